//! The figures of one command, or one variant of a kernel, on one device.

use record::{Call, Command, CommandKind, CommandName, Magnitude, Queue, Selection, Timed, Timing};

use super::conclusions::Conclusions;
use super::magnitudes::Magnitudes;
use super::uses::{Figures, Use, Uses};
use crate::distribution::Distribution;
use crate::evidence::Key;
use crate::summary::{Costs, DeviceEntry, First, Shape, Variant, sum};

#[derive(Debug, Default)]
pub struct Commands {
    pub about: About,
    count: u64,
    bytes: u64,
    overlap_ns: u64,
    time: Distribution,
    wait: Distribution,
    magnitudes: Magnitudes,
    pub uses: Uses,
    /// How much longer than their estimate the waits show that they may have taken.
    pub missed_ns: u64,
    /// When the earliest was enqueued, with the length of its call, or its own.
    first_call: Option<(i64, u64)>,
    first_run: Option<(i64, u64)>,
}

#[derive(Clone, Debug, Default)]
pub struct About {
    pub name: String,
    pub demangled: Option<String>,
    pub kind: CommandKind,
    pub variant: String,
    pub options: String,
    pub device: String,
    pub sub_device: Option<u32>,
    pub compute_units: u32,
    pub bus_bytes_per_ns: u32,
}

impl About {
    pub fn new(name: &CommandName, queue: &Queue) -> Self {
        let program = name.program.as_deref();
        Self {
            name: name.text.clone(),
            demangled: name.demangled.clone(),
            kind: name.kind,
            variant: format!("{:016x}", program.map_or(0, |program| program.id)),
            options: program
                .map(|program| program.options.clone())
                .unwrap_or_default(),
            device: queue.device.label.clone(),
            sub_device: queue.device.sub_device,
            compute_units: queue.device.compute_units,
            bus_bytes_per_ns: queue.device.bus_bytes_per_ns,
        }
    }

    pub fn shown(&self) -> &str {
        self.demangled.as_ref().unwrap_or(&self.name)
    }
}

fn keep_earlier<T: Ord>(kept: &mut Option<T>, other: T) {
    if kept.as_ref().is_none_or(|kept| other < *kept) {
        *kept = Some(other);
    }
}

impl Commands {
    pub fn new(about: About) -> Self {
        Self {
            about,
            ..Self::default()
        }
    }

    pub fn add_command(
        &mut self,
        command: &Command<'_>,
        call: Option<&Call<'_>>,
        uses: &mut usize,
    ) {
        let is_left_out = command.selection == Selection::LeftOut;
        (self.count, self.bytes) = (self.count + 1, sum([self.bytes, command.bytes]));
        if is_left_out {
            self.magnitudes.add_left_out(command.magnitude);
        }
        let (stack, host_ns) = call.map_or((0, 0), |call| (call.stack, call.duration_ns()));
        let figures = Figures {
            count: 1,
            left_out: is_left_out.into(),
            host_ns,
            ..Figures::default()
        };
        let key = Use::new(stack, command.bytes, command.work, command.magnitude);
        self.uses.add(key, figures, uses);
        if let Some(call) = call {
            keep_earlier(&mut self.first_call, (call.began.0, host_ns));
        }
    }

    pub fn add_time(&mut self, command: &Timed<'_>, timing: &Timing, uses: &mut usize) {
        let device_ns = timing.duration_ns;
        self.time.record(device_ns);
        self.overlap_ns = sum([self.overlap_ns, timing.overlap_ns]);
        timing.waited_ns.inspect(|&ns| self.wait.record(ns));
        self.magnitudes.add_time(command, device_ns);
        let weights = match command.selection {
            Selection::First => 0,
            _ => command.weight.into(),
        };
        let figures = Figures {
            timed: 1,
            device_ns,
            weights,
            weighted_ns: device_ns.saturating_mul(weights),
            ..Figures::default()
        };
        let key = Use::new(
            command.stack,
            command.bytes,
            command.work,
            command.magnitude,
        );
        self.uses.add(key, figures, uses);
        keep_earlier(&mut self.first_run, (command.enqueued.0, device_ns));
    }

    /// An estimate for so many that were left out.
    pub fn time_of(&self, count: u64) -> u64 {
        self.magnitudes.time_of(count, None)
    }

    /// The same for one magnitude, unless no command was timed.
    pub fn expected_ns(&self, count: u64, magnitude: Magnitude) -> Option<u64> {
        (self.time.count() > 0).then(|| self.magnitudes.time_of(count, Some(magnitude)))
    }

    /// How likely a command was to be timed.
    pub fn timed_share(&self) -> f64 {
        self.magnitudes.timed_share()
    }

    /// With an estimate for what was left out.
    pub fn costs_of(&self, key: &Use, figures: &Figures) -> Costs {
        let left_out_ns = match figures.weights {
            0 => (self.magnitudes).time_of(figures.left_out, Some(key.magnitude)),
            _ if self.uses.iter().len() == 1 => {
                self.magnitudes.total_ns().saturating_sub(figures.device_ns)
            }
            weights => scaled(figures.weighted_ns, figures.left_out, weights),
        };
        Costs {
            count: figures.count,
            host_ns: figures.host_ns,
            device_ns: sum([figures.device_ns, left_out_ns]),
        }
    }

    pub fn entry(&self, key: Key, conclusions: &Conclusions<'_>) -> DeviceEntry {
        let total_ns = self.magnitudes.total_ns();
        let estimated = self.time.count() > 0 && self.magnitudes.has_left_out();
        let about = self.about.clone();
        let mut entry = DeviceEntry {
            name: about.name,
            demangled: about.demangled,
            device: about.device,
            sub_device: about.sub_device,
            kind: about.kind,
            // Part of a run may hold the time of a command without its call.
            count: self.count.max(self.time.count()),
            timed: self.time.count(),
            total_ns,
            overlap_ns: scaled(
                self.overlap_ns.min(self.time.total_ns()),
                total_ns,
                self.time.total_ns(),
            ),
            estimated,
            error_ns: if estimated {
                sum([self.magnitudes.error_ns().max(1), self.missed_ns])
            } else {
                0
            },
            missed_ns: self.missed_ns,
            bytes: self.bytes,
            time: self.time.clone(),
            wait: self.wait.clone(),
            variants: Vec::new(),
        };
        if entry.kind == CommandKind::Kernel {
            entry.variants = vec![self.variant(&entry, key, conclusions)];
        }
        entry
    }

    fn variant(&self, entry: &DeviceEntry, key: Key, conclusions: &Conclusions<'_>) -> Variant {
        let counters = conclusions
            .kernel_counters
            .get(&key)
            .cloned()
            .unwrap_or_default();
        let kernel = conclusions
            .catalog
            .kernels
            .get(&key)
            .cloned()
            .unwrap_or_default();
        let first = self.first_run.map(|(_, device_ns)| First {
            count: 1,
            device_ns,
            host_ns: self.first_call.map_or(0, |(_, ns)| ns),
            delay_ns: conclusions
                .activity
                .first_delays
                .get(&key)
                .copied()
                .unwrap_or(0),
        });
        let shapes = self.uses.iter().map(|(key, figures)| {
            Shape::new(
                key.work,
                figures.count,
                self.costs_of(key, figures).device_ns,
            )
        });
        let mut variant = Variant {
            id: self.about.variant.clone(),
            count: entry.count,
            timed: entry.timed,
            total_ns: entry.total_ns,
            error_ns: entry.error_ns,
            missed_ns: entry.missed_ns,
            options: self.about.options.clone(),
            source: kernel.source,
            source_line: kernel.source_line,
            resources: kernel.resources,
            first: first.unwrap_or_default(),
            shapes: shapes.collect(),
            counters,
            time: entry.time.clone(),
            ..Variant::default()
        };
        variant.work_out();
        variant
    }
}

pub fn scaled(value: u64, times: u64, over: u64) -> u64 {
    let scaled = (u128::from(value) * u128::from(times)).checked_div(over.into());
    scaled.unwrap_or(0).try_into().unwrap_or(u64::MAX)
}
