//! What speaks for a finding, while its call is known only by number.

use std::collections::BTreeMap;

use record::{Call, CommandName, Queue};
use serde::{Deserialize, Serialize};

use crate::summary::{Mistake, sum};

/// The ids of a device and of a command's name.
#[inline(always)]
pub fn key_of(name: &CommandName, queue: &Queue) -> u64 {
    u64::from(queue.device.id) << 32 | u64::from(name.id)
}

#[inline]
pub fn device_of(key: u64) -> u32 {
    (key >> 32) as u32
}

/// Transfers of one class differ by less than a factor of two.
#[inline]
pub fn size_class(bytes: u64) -> u32 {
    u64::BITS - bytes.leading_zeros()
}

/// A call in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub subject: Subject,
    pub stack: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Subject {
    Function(u32),
    /// From [`key_of`].
    Command(u64),
}

impl Place {
    #[inline]
    pub fn of(call: &Call<'_>) -> Self {
        Self {
            subject: Subject::Function(call.function.id),
            stack: call.stack,
        }
    }
}

/// Transfers that cost about the same. Their times come later than their calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Transfers {
    pub key: u64,
    pub stack: u32,
    pub size_class: u32,
}

impl Transfers {
    pub fn of(call: &Call<'_>) -> Option<Self> {
        call.command.map(|command| Self {
            key: key_of(command.name, command.queue),
            stack: call.stack,
            size_class: size_class(command.bytes),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Charge {
    pub mistake: Mistake,
    pub place: Place,
    /// Each of the [`Evidence::cases`] costs one of these too.
    pub transfers: Option<Transfers>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// What the finding counts.
    pub count: u64,
    /// What must be frequent enough for there to be a finding.
    pub cases: u64,
    pub cost_ns: u64,
    pub bytes: u64,
}

impl Evidence {
    pub fn one(cost_ns: u64, bytes: u64) -> Self {
        Self {
            count: 1,
            cases: 1,
            cost_ns,
            bytes,
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.count = sum([self.count, other.count]);
        self.cases = sum([self.cases, other.cases]);
        self.cost_ns = sum([self.cost_ns, other.cost_ns]);
        self.bytes = sum([self.bytes, other.bytes]);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ledger(pub BTreeMap<Charge, Evidence>);

impl Ledger {
    pub fn add(&mut self, mistake: Mistake, place: Place, evidence: Evidence) {
        self.add_priced(mistake, place, None, evidence);
    }

    pub fn add_priced(
        &mut self,
        mistake: Mistake,
        place: Place,
        transfers: Option<Transfers>,
        evidence: Evidence,
    ) {
        self.0
            .entry(Charge {
                mistake,
                place,
                transfers,
            })
            .or_default()
            .merge(evidence);
    }
}
