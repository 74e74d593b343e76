//! Device commands in the summary.

use std::collections::BTreeMap;

use record::text::truncated;
use record::{CommandKind, Device};
use serde::{Deserialize, Serialize};

use super::variant::Variant;
use super::{error_of_sum, is_zero, total};
use crate::distribution::Distribution;

/// The commands of one name on one device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceEntry {
    /// The kernel's, or else that of the function that enqueued it.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub demangled: Option<String>,
    /// The root device's label, such as `NVIDIA H100 #1`.
    pub device: String,
    /// The sub-device's number, if the commands ran on one.
    pub sub_device: Option<u32>,
    #[serde(default)]
    pub kind: CommandKind,
    /// How many were enqueued. Always exact.
    pub count: u64,
    #[serde(default)]
    pub timed: u64,
    /// Their time on the device; 0 if none was timed.
    pub total_ns: u64,
    /// How much of that other commands of the device have been counted for.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub overlap_ns: u64,
    /// Whether `total_ns` is scaled up from a sample.
    #[serde(default)]
    pub estimated: bool,
    /// How far off that may be: half its 95% interval, and `missed_ns`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub error_ns: u64,
    /// The time in waits that nothing explains, which long commands that were left out may have taken.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub missed_ns: u64,
    /// The bytes that they moved. Always exact.
    #[serde(default)]
    pub bytes: u64,
    /// START to END of the timed ones.
    #[serde(default)]
    pub time: Distribution,
    /// QUEUED to START of the timed ones.
    #[serde(default)]
    pub wait: Distribution,
    /// For a kernel, one for each program and set of options, the most expensive first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
}

/// What a reader gets a row for: a command, or one variant of a kernel.
pub struct Row<'a> {
    /// With the start of the variant's id, if there are several.
    pub name: String,
    pub entry: &'a DeviceEntry,
    pub variant: Option<&'a Variant>,
    pub count: u64,
    /// `None` if none was timed.
    pub total_ns: Option<u64>,
    error_ns: u64,
    pub time: &'a Distribution,
}

impl DeviceEntry {
    /// The name of the entry that stands for the names beyond a limit.
    pub(crate) fn others(kind: CommandKind) -> &'static str {
        match kind {
            CommandKind::Kernel => "(other kernels)",
            CommandKind::Transfer => "(other transfers)",
            CommandKind::Other => "(other commands)",
        }
    }

    /// Those of one name on all their devices as one entry, which has no device.
    pub fn on_all_devices<'a>(entries: impl IntoIterator<Item = &'a Self>) -> Self {
        total(entries, |all, entry| {
            all.merge(entry);
            (all.name, all.kind) = (entry.name.clone(), entry.kind);
        })
    }

    /// As [`DeviceEntry::merge`], for one of any name.
    pub fn add_totals(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.timed = self.timed.saturating_add(other.timed);
        self.total_ns = self.total_ns.saturating_add(other.total_ns);
        self.overlap_ns = self.overlap_ns.saturating_add(other.overlap_ns);
        self.error_ns =
            error_of_sum([&*self, other].map(|its| (its.estimated, its.error_ns, its.missed_ns)));
        self.missed_ns = self.missed_ns.saturating_add(other.missed_ns);
        self.estimated |= other.estimated;
        self.bytes = self.bytes.saturating_add(other.bytes);
    }

    /// Adds the figures of another entry, keeping this one's name and device.
    pub fn merge(&mut self, other: &Self) {
        self.add_totals(other);
        self.time.merge(&other.time);
        self.wait.merge(&other.wait);
        if self.demangled.is_none() {
            self.demangled.clone_from(&other.demangled);
        }
        let mut new: BTreeMap<_, _> = other.variants.iter().map(|its| (&its.id, its)).collect();
        for known in &mut self.variants {
            new.remove(&known.id).inspect(|its| known.merge(its));
        }
        self.variants.extend(new.into_values().cloned());
    }

    pub(crate) fn drop_details(&mut self) {
        self.time.drop_histogram();
        self.wait.drop_histogram();
    }

    pub fn shown(&self) -> &str {
        self.demangled.as_ref().unwrap_or(&self.name)
    }

    /// For all its variants together.
    pub fn row(&self) -> Row<'_> {
        Row {
            name: match self.variants.len() {
                ..=1 => self.shown().into(),
                count => format!("{} ({count} variants)", self.shown()),
            },
            entry: self,
            variant: self.variants.first().filter(|_| self.variants.len() == 1),
            count: self.count,
            total_ns: self.has_time().then_some(self.total_ns),
            error_ns: self.error_ns,
            time: &self.time,
        }
    }

    /// One for each variant.
    pub fn rows(&self) -> Vec<Row<'_>> {
        if self.variants.len() <= 1 {
            return vec![self.row()];
        }
        let rows = self.variants.iter().map(|variant| Row {
            name: match &*variant.id {
                Variant::OTHERS => format!("{} [other programs]", self.shown()),
                id => format!("{} [{}]", self.shown(), truncated(id, 6)),
            },
            entry: self,
            variant: Some(variant),
            count: variant.count,
            total_ns: (variant.timed > 0).then_some(variant.total_ns),
            error_ns: variant.error_ns,
            time: &variant.time,
        });
        rows.collect()
    }

    /// No link to the host carries a terabyte a second, so such a command has only handed memory over.
    pub fn bandwidth(&self) -> String {
        let stays_on_device = ["Copy", "Fill"].iter().any(|word| self.name.contains(word));
        match self.bytes.checked_div(self.total_ns) {
            Some(1000..) if !stays_on_device => "no copy".into(),
            _ => crate::units::bandwidth(self.bytes, self.total_ns),
        }
    }

    pub fn mean_ns(&self) -> Option<u64> {
        match self.estimated {
            true => self.total_ns.checked_div(self.count),
            false => self.time.mean_ns(),
        }
    }

    /// What they add to the time in which their device was busy.
    pub fn busy_ns(&self) -> u64 {
        self.total_ns.saturating_sub(self.overlap_ns)
    }

    /// Whether anything is known of the commands' time.
    pub fn has_time(&self) -> bool {
        self.timed > 0 || self.total_ns > 0
    }

    /// The device, with the sub-device if there is one: `NVIDIA H100 #1, sub-device 2`.
    pub fn place(&self) -> String {
        Device::place(&self.device, self.sub_device)
    }
}

impl Row<'_> {
    /// Such as `±1.2%`, if the total is an estimate.
    pub fn error(&self) -> Option<String> {
        let share = crate::units::share(self.error_ns, self.total_ns?);
        (self.error_ns > 0).then(|| format!("±{share}"))
    }
}
