//! What speaks for a finding, while its call is known only by number.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use record::{Call, CommandKind, CommandName, Counted, Queue, Record};
use rustc_hash::FxBuildHasher;

use crate::limits;
use crate::summary::{Mistake, sum};

/// The commands of one name and program on one device. A name's id will not do, since a kernel can have several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub device: u32,
    hash: u64,
}

impl Key {
    pub fn new(queue: &Queue, text: &str, kind: CommandKind, program: Option<u64>) -> Self {
        Self {
            device: queue.device.id,
            hash: FxBuildHasher.hash_one((text, kind, program)),
        }
    }

    pub fn of(name: &CommandName, queue: &Queue) -> Self {
        let program = name.program.as_ref().map_or(0, |program| program.id);
        Self::new(queue, &name.text, name.kind, Some(program))
    }

    /// That of its command, if it has one.
    pub fn of_record(record: &Record<'_>) -> Self {
        match *record {
            Record::Call(&Call { command, .. }) | Record::Counted(&Counted { command, .. }) => {
                command.map_or_else(Self::default, |its| Self::of(its.name, its.queue))
            }
            Record::Timed(command) => Self::of(command.name, command.queue),
            _ => Self::default(),
        }
    }

    /// For a command of which only the device is known.
    pub fn on(device: u32) -> Self {
        Self { device, hash: 0 }
    }
}

/// Transfers of one class differ by less than a factor of two.
pub fn size_class(bytes: u64) -> u32 {
    u64::BITS - bytes.leading_zeros()
}

/// A call in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub subject: Subject,
    pub stack: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Function(u32),
    Command(Key),
}

impl Place {
    pub fn of(call: &Call<'_>) -> Self {
        Self {
            subject: Subject::Function(call.function.id),
            stack: call.stack,
        }
    }

    pub fn of_command(key: Key, stack: u32) -> Self {
        let subject = Subject::Command(key);
        Self { subject, stack }
    }
}

/// Transfers that cost about the same. Their times come later than their calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Transfers {
    pub key: Key,
    pub stack: u32,
    pub size_class: u32,
}

impl Transfers {
    pub fn of(call: &Call<'_>) -> Option<Self> {
        call.command.map(|command| Self {
            key: Key::of(command.name, command.queue),
            stack: call.stack,
            size_class: size_class(command.bytes),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Charge {
    pub mistake: Mistake,
    pub place: Place,
    /// Each of the [`Evidence::cases`] costs one of these too.
    pub transfers: Option<Transfers>,
}

impl Mistake {
    pub(crate) fn at(self, place: Place, transfers: Option<Transfers>) -> Charge {
        Charge {
            mistake: self,
            place,
            transfers,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// What the finding counts.
    pub count: u64,
    /// What must be frequent enough for there to be a finding.
    pub cases: u64,
    pub cost_ns: u64,
    /// How much of that rests on more than the records.
    pub guessed_ns: u64,
    pub bytes: u64,
}

impl Evidence {
    pub fn one(cost_ns: u64, bytes: u64) -> Self {
        Self {
            count: 1,
            cases: 1,
            bytes,
            ..Self::more(cost_ns)
        }
    }

    /// A further cost of a case that has been counted.
    pub fn more(cost_ns: u64) -> Self {
        Self {
            cost_ns,
            ..Self::default()
        }
    }

    pub fn guessed(cost_ns: u64) -> Self {
        Self {
            guessed_ns: cost_ns,
            ..Self::more(cost_ns)
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.count = sum([self.count, other.count]);
        self.cases = sum([self.cases, other.cases]);
        self.cost_ns = sum([self.cost_ns, other.cost_ns]);
        self.guessed_ns = sum([self.guessed_ns, other.guessed_ns]);
        self.bytes = sum([self.bytes, other.bytes]);
    }
}

#[derive(Debug, Default)]
pub struct Ledger {
    pub charges: BTreeMap<Charge, Evidence>,
    /// What there is to say of the first case at each place.
    pub details: BTreeMap<(Mistake, Place), String>,
    /// The call at hand lies outside the scope, so nothing is added for it.
    pub is_closed: bool,
}

impl Ledger {
    pub fn add(&mut self, mistake: Mistake, place: Place, evidence: Evidence) {
        self.charge(mistake.at(place, None), evidence);
    }

    pub fn explain(&mut self, mistake: Mistake, place: Place, detail: impl FnOnce() -> String) {
        if !self.is_closed && self.details.len() < limits::PROBLEMS {
            self.details.entry((mistake, place)).or_insert_with(detail);
        }
    }

    pub fn charge(&mut self, mut charge: Charge, evidence: Evidence) {
        if self.charges.len() >= limits::CHARGES && !self.charges.contains_key(&charge) {
            (charge.place.stack, charge.transfers) = (0, None);
        }
        if !self.is_closed {
            self.charges.entry(charge).or_default().merge(evidence);
        }
    }
}
