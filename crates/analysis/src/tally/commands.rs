//! The figures of one command, or one variant of a kernel, on one device.

use record::{
    Call, Command, CommandKind, CommandName, Device, Magnitude, Selection, Timed, Timing,
};

use super::Conclusions;
use super::magnitudes::Magnitudes;
use super::uses::{Figures, Use, Uses};
use crate::evidence::Key;
use crate::scaled;
use crate::summary::{Costs, DeviceEntry, First, Shape, Variant, sum};

#[derive(Debug, Default)]
pub struct Commands {
    /// It lacks the estimates, and the variant.
    pub entry: DeviceEntry,
    pub variant: String,
    pub program: u64,
    pub options: String,
    pub device: Device,
    pub magnitudes: Magnitudes,
    pub uses: Uses,
    /// When the earliest was enqueued, with the length of its call, or its own.
    first_call: Option<(i64, u64)>,
    first_run: Option<(i64, u64)>,
}

fn keep_earlier(kept: &mut Option<(i64, u64)>, other: (i64, u64)) {
    *kept = Some(kept.map_or(other, |kept| kept.min(other)));
}

impl Commands {
    pub fn new(name: &CommandName, device: &Device) -> Self {
        let program = name.program.as_deref();
        Self {
            entry: DeviceEntry {
                name: name.text.clone(),
                demangled: name.demangled.clone(),
                kind: name.kind,
                device: device.label.clone(),
                sub_device: device.sub_device,
                ..DeviceEntry::default()
            },
            variant: format!("{:016x}", program.map_or(0, |program| program.id)),
            program: program.map_or(0, |program| program.id),
            options: program.map(|its| its.options.clone()).unwrap_or_default(),
            device: device.clone(),
            ..Self::default()
        }
    }

    pub fn add_command(&mut self, its: &Command<'_>, call: Option<&Call<'_>>, uses: &mut usize) {
        self.entry.count += 1;
        self.entry.bytes = sum([self.entry.bytes, its.bytes]);
        let stack = call.map_or(0, |call| call.stack);
        let key = Use::new(stack, its.bytes, its.work, its.magnitude);
        let figures = self.uses.of(key, uses);
        figures.count += 1;
        if its.selection == Selection::LeftOut {
            figures.left_out += 1;
            self.magnitudes.add_left_out(its.magnitude);
        }
        if let Some(call) = call {
            figures.host_ns = sum([figures.host_ns, call.duration_ns()]);
            keep_earlier(&mut self.first_call, (call.began.0, call.duration_ns()));
        }
    }

    pub fn add_time(&mut self, its: &Timed<'_>, timing: &Timing, uses: &mut usize) {
        let (entry, device_ns) = (&mut self.entry, timing.duration_ns);
        entry.timed += 1;
        entry.time.record(device_ns);
        entry.overlap_ns = sum([entry.overlap_ns, timing.overlap_ns]);
        timing.waited_ns.inspect(|&ns| entry.wait.record(ns));
        self.magnitudes.add_time(its, device_ns);
        let weights = match its.selection {
            Selection::First => 0,
            _ => its.weight.into(),
        };
        let key = Use::new(its.stack, its.bytes, its.work, its.magnitude);
        self.uses.of(key, uses).merge(Figures {
            timed: 1,
            device_ns,
            longest_ns: device_ns,
            weights,
            weighted_ns: device_ns.saturating_mul(weights),
            ..Figures::default()
        });
        keep_earlier(&mut self.first_run, (its.enqueued.0, device_ns));
    }

    /// An estimate for so many that were left out, unless no command was timed.
    pub fn expected_ns(&self, count: u64, magnitude: Magnitude) -> Option<u64> {
        (self.entry.timed > 0).then(|| self.magnitudes.time_of(count, Some(magnitude)))
    }

    /// Of each use, with an estimate for what was left out.
    pub fn costs(&self) -> impl Iterator<Item = (&Use, &Figures, Costs)> {
        self.uses.iter().map(|(key, its)| {
            let left_out_ns = match its.weights {
                0 => self.magnitudes.time_of(its.left_out, Some(key.magnitude)),
                _ if self.uses.iter().len() == 1 => {
                    self.magnitudes.total_ns().saturating_sub(its.device_ns)
                }
                weights => scaled(its.weighted_ns, its.left_out, weights),
            };
            let costs = Costs {
                count: its.count,
                host_ns: its.host_ns,
                device_ns: sum([its.device_ns, left_out_ns]),
            };
            (key, its, costs)
        })
    }

    /// With its variant, if it is a kernel.
    pub fn finished(&self, key: Key, conclusions: &Conclusions<'_>) -> DeviceEntry {
        let (mut entry, timed_ns) = (self.entry.clone(), self.entry.time.total_ns());
        // Part of a run may hold the time of a command without its call.
        entry.count = entry.count.max(entry.timed);
        entry.total_ns = self.magnitudes.total_ns();
        entry.overlap_ns = scaled(entry.overlap_ns.min(timed_ns), entry.total_ns, timed_ns);
        entry.estimated = entry.timed > 0 && self.magnitudes.has_left_out();
        if entry.estimated {
            entry.error_ns = sum([self.magnitudes.error_ns().max(1), entry.missed_ns]);
        }
        if entry.kind == CommandKind::Kernel {
            entry.variants = vec![self.variant(&entry, key, conclusions)];
        }
        entry
    }

    fn variant(&self, entry: &DeviceEntry, key: Key, conclusions: &Conclusions<'_>) -> Variant {
        let (activity, kernels) = (conclusions.activity, &conclusions.catalog.kernels);

        let first = self.first_run.map(|(_, device_ns)| First {
            count: 1,
            device_ns,
            host_ns: self.first_call.map_or(0, |(_, ns)| ns),
            delay_ns: activity.first_delays.get(&key).copied().unwrap_or(0),
        });
        let shape =
            |(its, _, costs): (&Use, _, Costs)| Shape::new(its.work, costs.count, costs.device_ns);
        let mut variant = Variant {
            id: self.variant.clone(),
            count: entry.count,
            timed: entry.timed,
            total_ns: entry.total_ns,
            error_ns: entry.error_ns,
            missed_ns: entry.missed_ns,
            options: self.options.clone(),
            first: first.unwrap_or_default(),
            shapes: self.costs().map(shape).collect(),
            counters: activity.counters.of_kernel(key),
            time: entry.time.clone(),
            ..kernels.get(&key).cloned().unwrap_or_default()
        };
        variant.work_out();
        variant
    }
}
