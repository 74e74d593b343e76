//! The slowest zone of a name, and how it differs from a usual one.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::units::{bytes, counted, duration};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Slowest {
    /// When it began, as `report --after` counts.
    pub at_ns: u64,
    pub host_ns: u64,
    /// Its place among its process's zones of that name, from 1.
    pub number: u64,
    /// The name of its process's file in a recording, if `at_ns` counts from that process's first call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Only in a merged summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<String>,
    /// What its thread did in it, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<ZoneWork>,
    /// The median of each figure over the other zones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usual: Option<ZoneWork>,
}

/// Defines [`ZoneWork`], which is also a list of numbers.
macro_rules! figures {
    ($($name:ident),*) => {
        /// What a thread did while a zone was open. The times add up to the zone's.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct ZoneWork {
            $(pub $name: u64,)*
        }

        impl ZoneWork {
            /// Makes each figure with `make`, which is given the way to read that figure of any other.
            pub(crate) fn from_fn(mut make: impl FnMut(fn(&Self) -> u64) -> u64) -> Self {
                Self { $($name: make(|work| work.$name),)* }
            }
        }
    };
}

figures!(
    launches,
    transfers,
    transferred_bytes,
    builds,
    allocations,
    building_ns,
    allocating_ns,
    enqueuing_ns,
    waiting_ns,
    other_calls_ns,
    tracing_ns,
    own_code_ns
);

impl ZoneWork {
    fn counts(&self) -> [(u64, &'static str); 4] {
        [
            (self.builds, "build"),
            (self.allocations, "allocation"),
            (self.launches, "launch"),
            (self.transfers, "transfer"),
        ]
    }

    pub(crate) fn times(&self) -> [(u64, &'static str); 7] {
        [
            (self.building_ns, "building programs"),
            (self.allocating_ns, "allocating and freeing memory"),
            (self.enqueuing_ns, "in enqueue calls"),
            (self.waiting_ns, "waiting for the device"),
            (self.other_calls_ns, "in other OpenCL calls"),
            (self.tracing_ns, "in tracy-opencl"),
            (self.own_code_ns, "in the program's own code"),
        ]
    }
}

impl Slowest {
    /// What it did that a usual one does not, and where its further time went.
    pub fn differences(&self) -> Option<String> {
        let (work, usual) = self.work.zip(self.usual)?;
        let is_more = |slow: u64, usual: u64| slow > usual.saturating_add(usual / 4);
        let mut more = Vec::new();
        for ((slow, noun), (usual, _)) in work.counts().into_iter().zip(usual.counts()) {
            if is_more(slow, usual) {
                let usual = or_none(usual, |count| count.to_string());
                more.push(format!("{} (usually {usual})", counted(slow, noun)));
            }
        }
        if is_more(work.transferred_bytes, usual.transferred_bytes) {
            let slow = bytes(work.transferred_bytes);
            let usual = or_none(usual.transferred_bytes, bytes);
            more.push(format!("{slow} of transfers (usually {usual})"));
        }
        let did = match &*more.join(", ") {
            "" => "It had about the usual commands, and".into(),
            more => format!("It had {more}, and"),
        };

        let times = work.times().into_iter().zip(usual.times());
        let times = times.map(|((slow, part), (usual, _))| (slow, usual, part));
        let further = |&(slow, usual, _): &(u64, u64, _)| slow.saturating_sub(usual);
        let most = times.clone().map(|its| further(&its)).max()?;
        let mut spent = times
            .filter(|its| further(its) > most / 5)
            .sorted_by_key(|its| Reverse(further(its)))
            .map(|(slow, usual, part)| {
                let (slow, usual) = (duration(slow), or_none(usual, duration));
                format!("{slow} {part} (usually {usual})")
            });
        (most > 0).then(|| format!("{did} spent {}.", spent.join(" and ")))
    }
}

fn or_none(value: u64, show: fn(u64) -> String) -> String {
    match value {
        0 => "none".into(),
        _ => show(value),
    }
}
