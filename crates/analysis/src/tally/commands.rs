//! The figures of one command, or one variant of a kernel, on one device.

use record::{
    Call, Command, CommandKind, CommandName, Counted, Kernel, Queue, Resources, Selection, Timed,
    Timing,
};
use serde::{Deserialize, Serialize};

use super::conclusions::Conclusions;
use super::magnitudes::Magnitudes;
use super::uses::{Figures, Use, Uses};
use crate::distribution::Distribution;
use crate::summary::{Costs, DeviceEntry, First, Shape, Variant, sum};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Commands {
    pub about: About,
    /// The source, its first line, and what the driver tells.
    pub kernel: Option<(String, u32, Resources)>,
    sums: Sums,
    magnitudes: Magnitudes,
    pub uses: Uses,
    /// When the earliest was enqueued, with the length of its call, or its own.
    first_call: Option<(i64, u64)>,
    first_run: Option<(i64, u64)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct About {
    name: String,
    demangled: Option<String>,
    pub kind: CommandKind,
    program: u64,
    options: String,
    pub device: String,
    pub sub_device: Option<u32>,
    pub compute_units: u32,
    pub bus_bytes_per_ns: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Sums {
    count: u64,
    bytes: u64,
    overlap_ns: u64,
    time: Distribution,
    wait: Distribution,
}

impl About {
    #[cold]
    pub fn new(name: &CommandName, queue: &Queue) -> Self {
        let program = name.program.as_deref();
        Self {
            name: name.text.clone(),
            demangled: name.demangled.clone(),
            kind: name.kind,
            program: program.map_or(0, |program| program.id),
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

#[inline(always)]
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

    #[inline(always)]
    pub fn add_call(&mut self, call: &Call<'_>, command: &Command<'_>) {
        let (left_out, host_ns) = (
            u64::from(command.selection == Selection::LeftOut),
            call.duration_ns(),
        );
        self.sums.add(1, command.bytes);
        if left_out > 0 {
            self.magnitudes.add_left_out(command.magnitude, 1);
        }
        let figures = Figures {
            count: 1,
            left_out,
            host_ns,
            ..Figures::default()
        };
        self.uses.add(
            Use::new(call.stack, command.bytes, command.work, command.magnitude),
            figures,
        );
        keep_earlier(&mut self.first_call, (call.began.0, host_ns));
    }

    pub fn add_counted(&mut self, launches: &Counted<'_>) {
        let count = launches.count;
        self.sums.add(count, 0);
        self.magnitudes.add_left_out(launches.magnitude, count);
        self.uses.add(
            Use::new(0, 0, launches.work, launches.magnitude),
            Figures {
                count,
                left_out: count,
                ..Figures::default()
            },
        );
    }

    #[inline(always)]
    pub fn add_time(&mut self, command: &Timed<'_>, timing: &Timing) {
        let (sums, device_ns) = (&mut self.sums, timing.duration_ns);
        sums.time.record(device_ns);
        sums.overlap_ns = sums.overlap_ns.saturating_add(timing.overlap_ns);
        timing.waited_ns.inspect(|&ns| sums.wait.record(ns));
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
        self.uses.add(
            Use::new(
                command.stack,
                command.bytes,
                command.work,
                command.magnitude,
            ),
            figures,
        );
        keep_earlier(&mut self.first_run, (command.enqueued.0, device_ns));
    }

    pub fn describe(&mut self, kernel: &Kernel<'_>) {
        self.kernel = Some((kernel.source.into(), kernel.source_line, kernel.resources));
    }

    pub fn is_used(&self) -> bool {
        !self.uses.all.is_empty() || self.kernel.is_some()
    }

    pub fn move_into(&mut self, total: &mut Self) {
        total.sums.merge(&self.sums);
        self.sums.clear();
        self.magnitudes.move_into(&mut total.magnitudes);
        self.uses.move_into(&mut total.uses);
        total.kernel = total.kernel.take().or(self.kernel.take());
        for (own, all) in [
            (&mut self.first_call, &mut total.first_call),
            (&mut self.first_run, &mut total.first_run),
        ] {
            if let Some(own) = own.take() {
                keep_earlier(all, own);
            }
        }
    }

    /// An estimate for so many that were left out.
    pub fn time_of(&self, count: u64) -> u64 {
        self.magnitudes.time_of(count, None)
    }

    /// With an estimate for what was left out.
    pub fn costs_of(&self, key: &Use, figures: &Figures) -> Costs {
        let left_out_ns = match figures.weights {
            0 => (self.magnitudes).time_of(figures.left_out, Some(key.magnitude)),
            _ if self.uses.all.len() == 1 => {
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

    pub fn entry(&self, key: u64, conclusions: &Conclusions) -> DeviceEntry {
        let (all, total_ns) = (self.sums.clone(), self.magnitudes.total_ns());
        let estimated = all.time.count() > 0 && self.magnitudes.has_left_out();
        let about = self.about.clone();
        let mut entry = DeviceEntry {
            name: about.name,
            demangled: about.demangled,
            device: about.device,
            sub_device: about.sub_device,
            kind: about.kind,
            // Part of a run may hold the time of a command without its call.
            count: all.count.max(all.time.count()),
            timed: all.time.count(),
            total_ns,
            overlap_ns: scaled(
                all.overlap_ns.min(all.time.total_ns()),
                total_ns,
                all.time.total_ns(),
            ),
            estimated,
            error_ns: if estimated {
                self.magnitudes.error_ns().max(1)
            } else {
                0
            },
            bytes: all.bytes,
            time: all.time,
            wait: all.wait,
            variants: Vec::new(),
        };
        if entry.kind == CommandKind::Kernel {
            entry.variants = vec![self.variant(&entry, key, conclusions)];
        }
        entry
    }

    fn variant(&self, entry: &DeviceEntry, key: u64, conclusions: &Conclusions) -> Variant {
        let counters = conclusions.counters.get(&key).cloned().unwrap_or_default();
        let (source, source_line, resources) = self.kernel.clone().unwrap_or_default();
        let first = self.first_run.map(|(_, device_ns)| First {
            count: 1,
            device_ns,
            host_ns: self.first_call.map_or(0, |(_, ns)| ns),
            delay_ns: conclusions.first_delays.get(&key).copied().unwrap_or(0),
        });
        let shapes = self.uses.all.iter().map(|(key, figures)| {
            Shape::new(
                key.work,
                figures.count,
                self.costs_of(key, figures).device_ns,
            )
        });
        let mut variant = Variant {
            id: format!("{:016x}", self.about.program),
            count: entry.count,
            timed: entry.timed,
            total_ns: entry.total_ns,
            error_ns: entry.error_ns,
            options: self.about.options.clone(),
            source: Some(source).filter(|source| !source.is_empty()),
            source_line,
            resources,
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

impl Sums {
    #[inline]
    fn add(&mut self, count: u64, bytes: u64) {
        self.count = self.count.saturating_add(count);
        self.bytes = self.bytes.saturating_add(bytes);
    }

    fn merge(&mut self, other: &Self) {
        self.add(other.count, other.bytes);
        self.overlap_ns = sum([self.overlap_ns, other.overlap_ns]);
        self.time.merge(&other.time);
        self.wait.merge(&other.wait);
    }

    fn clear(&mut self) {
        (self.count, self.bytes, self.overlap_ns) = (0, 0, 0);
        self.time.clear();
        self.wait.clear();
    }
}

pub fn scaled(value: u64, times: u64, over: u64) -> u64 {
    let scaled = (u128::from(value) * u128::from(times)).checked_div(over.into());
    scaled.unwrap_or(0).try_into().unwrap_or(u64::MAX)
}
