//! What a process tells only once, and any part of its run may need.

mod stacks;

use record::{EventCost, Kernel, Record, SampledStacks};
use rustc_hash::FxHashMap;

use crate::evidence::Key;
use crate::limits;
use crate::summary::Variant;
pub use stacks::Stacks;

#[derive(Debug, Default)]
pub struct Catalog {
    pub applied: Vec<record::Applied>,
    pub stacks: Stacks,
    pub sampled: SampledStacks,
    /// Each has only its source and its resources.
    pub kernels: FxHashMap<Key, Variant>,
    /// How many work-items of each a GPU runs in step.
    pub widths: FxHashMap<Key, u32>,
    source_bytes: usize,
    /// By the device's id.
    pub event_costs: FxHashMap<u32, EventCost>,
}

impl Catalog {
    pub fn add(&mut self, record: &Record<'_>) {
        match *record {
            Record::Stack(stack) => self.stacks.add(stack),
            Record::Code(code) => self.stacks.add_code(code),
            Record::SampledFrame(frame) => self.sampled.add(frame),
            Record::Applied(applied) => self.applied.push(applied.clone()),
            Record::Kernel(kernel) => self.describe(kernel),
            Record::EventCost(device, &cost) => _ = self.event_costs.insert(device, cost),
            _ => {}
        }
    }

    fn describe(&mut self, kernel: &Kernel<'_>) {
        let key = Key::of(kernel.name, kernel.queue);
        if self.kernels.len() < limits::VARIANTS && !self.kernels.contains_key(&key) {
            let has_source = !kernel.source.is_empty() && self.source_bytes < limits::TEXT_BYTES;
            self.source_bytes += kernel.source.len();
            let description = Variant {
                source: has_source.then(|| kernel.source.into()),
                source_line: kernel.source_line,
                resources: kernel.resources,
                ..Variant::default()
            };
            self.kernels.insert(key, description);
            self.widths
                .extend((kernel.width > 0).then_some((key, kernel.width)));
        }
    }
}
