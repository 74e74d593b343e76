//! The records that the reader makes itself.

use std::collections::BTreeMap;
use std::path::PathBuf;

use record::{Call, Counted, DeviceIdentity, RawStack, Record};
use recording::channel::Receiver;
use settings::{Boundary, Settings};

use super::build_cache::BuildCache;
use super::host_samples::HostSamples;
use super::metrics::Metrics;
use super::source::Sources;
use super::symbols::Symbols;
use crate::event_cost;

/// Fewer commands than this cost less than measuring their cost.
const MEASURED_FROM: u64 = 256;
/// A live view shows no more of a stack.
const FRAMES_FOR_VIEW: usize = 8;

pub struct Additions {
    symbols: Symbols,
    sources: Sources,
    boundary: Boundary,
    build_cache: BuildCache,
    metrics: Option<Metrics>,
    host_samples: Option<HostSamples>,
    /// By id, the devices whose event cost is wanted and not known, each with how many commands it has had.
    unpriced: BTreeMap<u32, (DeviceIdentity, u64)>,
}

impl Additions {
    pub fn new(settings: &Settings, working_folder: PathBuf, receiver: &Receiver) -> Self {
        Self {
            symbols: Symbols::default(),
            sources: Sources::within(working_folder),
            boundary: settings.boundary.clone(),
            build_cache: BuildCache::default(),
            metrics: settings.metrics.then(Metrics::default),
            host_samples: HostSamples::start(settings, receiver),
            unpriced: BTreeMap::new(),
        }
    }

    #[inline]
    pub fn consume(&mut self, record: &Record<'_>, receiver: &mut Receiver) {
        if let Record::Call(call) = record {
            self.build_cache.add_call(call);
        }
        match *record {
            Record::RawStack(stack) => self.add_stack(stack, receiver),
            Record::Device(device) => self.add_device(device, receiver),
            Record::Call(&Call { command, .. }) | Record::Counted(&Counted { command, .. }) => {
                if let Some(command) = command
                    && let Some((_, commands)) = self.unpriced.get_mut(&command.queue.device.id)
                {
                    *commands += 1;
                }
            }
            _ => {}
        }
    }

    fn add_stack(&mut self, raw: &RawStack, receiver: &mut Receiver) {
        let mut stack = self.symbols.name(raw);
        let newest_module = raw
            .native
            .iter()
            .map(|(module, _)| module.id)
            .max()
            .unwrap_or(0);
        self.sources.add_to(&mut stack, newest_module, |code| {
            receiver.add(&Record::Code(code))
        });
        receiver.add(&Record::Stack(&stack));
        if receiver.greeting.has_view {
            let mut stack = self.boundary.moved(&stack).unwrap_or(stack);
            let frames = stack.frames.into_iter().skip(stack.site);
            stack.frames = frames.take(FRAMES_FOR_VIEW).collect();
            stack.site = 0;
            receiver.reply(&Record::Stack(&stack));
        }
    }

    fn add_device(&mut self, device: &DeviceIdentity, receiver: &mut Receiver) {
        self.build_cache.add_device(device);
        if let Some(metrics) = &mut self.metrics {
            metrics.watch(device);
        }
        if !device.wants_event_cost {
            return;
        }
        match event_cost::remembered(device) {
            Some(Some(cost)) => {
                let record = Record::EventCost(device.device.id, &cost);
                receiver.add(&record);
                receiver.reply(&record);
            }
            Some(None) => {}
            None => _ = self.unpriced.insert(device.device.id, (device.clone(), 0)),
        }
    }

    pub fn add_host_samples(&mut self, receiver: &mut Receiver) {
        if let Some(samples) = &mut self.host_samples {
            samples.add_to(receiver, &mut self.symbols);
        }
    }

    pub fn add_samples(&mut self, receiver: &mut Receiver) {
        let metrics = self.metrics.as_ref().filter(|_| !receiver.has_ended());
        for sample in metrics.into_iter().flat_map(Metrics::samples) {
            receiver.add(&Record::Sample(&sample));
            if receiver.greeting.has_view {
                receiver.reply(&Record::Sample(&sample));
            }
        }
    }

    /// For when the program has ended, and commands of ours can disturb none of its own. Returns whether a further round is needed.
    pub fn add_last(&mut self, receiver: &mut Receiver) -> bool {
        self.host_samples.iter_mut().for_each(HostSamples::stop);
        self.add_host_samples(receiver);
        self.metrics.take().into_iter().for_each(Metrics::stop);
        self.build_cache
            .tell_misses(|miss| receiver.add(&Record::CacheMiss(miss)));
        for (id, (device, commands)) in std::mem::take(&mut self.unpriced) {
            if commands >= MEASURED_FROM
                && let Some(cost) = event_cost::measure_once(&device)
            {
                receiver.add(&Record::EventCost(id, &cost));
            }
        }
        receiver.has_own_records()
    }
}
