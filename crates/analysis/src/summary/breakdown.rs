//! Where a device's time went, and other figures over time.

use std::collections::BTreeMap;

use itertools::izip;
use record::Device;
use serde::{Deserialize, Serialize};

use super::Limited;
use super::site::Location;

pub(super) const OTHER_DEVICES: &str = "(other devices)";

/// One value for each step, from the start of the summary.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Series {
    pub step_ns: u64,
    pub values: Vec<u64>,
}

impl Series {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn highest(&self) -> u64 {
        self.values.iter().copied().max().unwrap_or(0)
    }
}

/// One device's wall time, in parts that add up to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Breakdown {
    /// Empty if the process enqueued no command.
    pub device: String,
    pub sub_device: Option<u32>,
    /// Whose it is, in a merged summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<String>,
    pub wall_ns: u64,
    pub kernels_ns: u64,
    pub transfers_ns: u64,
    pub other_commands_ns: u64,
    pub queued_ns: u64,
    pub building_ns: u64,
    pub allocating_ns: u64,
    pub other_calls_ns: u64,
    pub own_code_ns: u64,
    pub tracing_ns: u64,
    pub unknown_ns: u64,
    pub estimated: bool,
    pub of_which: OfWhich,
    /// The busy nanoseconds of each step.
    #[serde(skip_serializing_if = "Series::is_empty")]
    pub kernels_over_time: Series,
    #[serde(skip_serializing_if = "Series::is_empty")]
    pub transfers_over_time: Series,
    /// The same for each other part that has any time, by its field's name without `_ns`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub others_over_time: BTreeMap<String, Series>,
}

/// Parts of a breakdown's parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OfWhich {
    /// Of `other_calls_ns`: creating and releasing contexts.
    pub contexts_ns: u64,
    /// Of `own_code_ns`: the threads that call OpenCL were asleep, or blocked.
    pub asleep_ns: u64,
}

impl Breakdown {
    const PARTS: [&str; 10] = [
        "busy in kernels",
        "busy in transfers",
        "busy in other commands",
        "idle, a command was queued but not started",
        "idle, the host was building",
        "idle, the host was allocating",
        "idle, the host was in other OpenCL calls",
        "idle, the host was in its own code",
        "idle, the host was in tracy-opencl",
        "not known, since some commands were not timed",
    ];

    /// The fields of the parts, without their `_ns`.
    pub(super) const FIELDS: [&str; 10] = [
        "kernels",
        "transfers",
        "other_commands",
        "queued",
        "building",
        "allocating",
        "other_calls",
        "own_code",
        "tracing",
        "unknown",
    ];
    const OTHER_CALLS: usize = 6;
    pub(super) const OWN_CODE: usize = 7;

    /// In the order of `PARTS`.
    pub fn parts(&self) -> [u64; 10] {
        [
            self.kernels_ns,
            self.transfers_ns,
            self.other_commands_ns,
            self.queued_ns,
            self.building_ns,
            self.allocating_ns,
            self.other_calls_ns,
            self.own_code_ns,
            self.tracing_ns,
            self.unknown_ns,
        ]
    }

    pub fn place(&self) -> String {
        match &*self.device {
            "" => "no device".into(),
            device => Device::place(device, self.sub_device),
        }
    }

    /// The index, the name and the time of each part that has any.
    pub fn used_parts(&self) -> impl Iterator<Item = (usize, &'static str, u64)> {
        izip!(0.., Self::PARTS, self.parts()).filter(|&(.., ns)| ns > 0)
    }

    /// The name and the time of what is known to lie in the part with this index.
    pub fn inside(&self, index: usize) -> Option<(&'static str, u64)> {
        let inside = match index {
            Self::OTHER_CALLS => (
                "of which creating and releasing contexts",
                self.of_which.contexts_ns,
            ),
            Self::OWN_CODE => ("of which not running", self.of_which.asleep_ns),
            _ => return None,
        };
        Some(inside).filter(|&(_, ns)| ns > 0)
    }

    /// Call it when the parts are final.
    pub(crate) fn fit_inner_parts(&mut self) {
        self.of_which.contexts_ns = self.of_which.contexts_ns.min(self.other_calls_ns);
        self.of_which.asleep_ns = self.of_which.asleep_ns.min(self.own_code_ns);
    }

    /// The busy ones first, and last those that are least certain.
    fn parts_mut(&mut self) -> [&mut u64; 10] {
        [
            &mut self.kernels_ns,
            &mut self.transfers_ns,
            &mut self.other_commands_ns,
            &mut self.queued_ns,
            &mut self.unknown_ns,
            &mut self.building_ns,
            &mut self.allocating_ns,
            &mut self.other_calls_ns,
            &mut self.tracing_ns,
            &mut self.own_code_ns,
        ]
    }

    /// Leaves only the time in which the device is known to have been busy.
    pub(crate) fn forget_idle_time(&mut self) {
        let [_, _, _, not_busy @ ..] = self.parts_mut();
        self.unknown_ns = not_busy.into_iter().map(std::mem::take).sum();
    }

    /// Cuts the parts down to `wall_ns`, the later ones first, and returns what they leave of it.
    pub(crate) fn fit(&mut self, wall_ns: u64) -> u64 {
        let mut left = wall_ns;
        for part in self.parts_mut() {
            *part = left.min(*part);
            left -= *part;
        }
        self.wall_ns = wall_ns;
        left
    }
}

impl Limited for Breakdown {
    fn others() -> Self {
        Self {
            device: OTHER_DEVICES.into(),
            ..Self::default()
        }
    }

    fn merge(&mut self, other: &Self) {
        for (part, ns) in self.parts_mut().into_iter().zip(other.clone().parts_mut()) {
            *part = part.saturating_add(*ns);
        }
        self.wall_ns = self.wall_ns.saturating_add(other.wall_ns);
        self.estimated |= other.estimated;
        self.of_which.contexts_ns = self
            .of_which
            .contexts_ns
            .saturating_add(other.of_which.contexts_ns);
        self.of_which.asleep_ns = self
            .of_which
            .asleep_ns
            .saturating_add(other.of_which.asleep_ns);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub peak_bytes: u64,
    /// What was allocated at the peak, the largest total first.
    pub blocks: Vec<Blocks>,
    /// The highest use in each step.
    #[serde(skip_serializing_if = "Series::is_empty")]
    pub over_time: Series,
}

/// Blocks of one size from one call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Blocks {
    pub count: u64,
    /// Of each.
    pub bytes: u64,
    #[serde(flatten)]
    pub location: Location,
}

/// One of a device's own counters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct MetricEntry {
    pub device: String,
    pub name: String,
    pub unit: String,
    pub mean: u64,
    pub over_time: Series,
    /// The steps that no sample covers, as the first of each stretch and the one after its last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unsampled: Vec<[usize; 2]>,
}

impl MetricEntry {
    /// The value of each step, if it was sampled.
    pub fn sampled(&self) -> impl Iterator<Item = Option<u64>> {
        let is_gap = |step| {
            self.unsampled
                .iter()
                .any(|&[from, to]| (from..to).contains(&step))
        };
        let values = self.over_time.values.iter().enumerate();
        values.map(move |(step, &value)| (!is_gap(step)).then_some(value))
    }
}
