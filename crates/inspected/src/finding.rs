//! What is slow or wrong at a line.

use serde::Serialize;

use crate::line::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Uncoalesced,
    BankConflict,
    Divergence,
    DoublePrecision,
    ContendedAtomics,
    GlobalAccumulator,
    OutOfBounds,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Uncoalesced => "uncoalesced",
            Self::BankConflict => "bank-conflict",
            Self::Divergence => "divergence",
            Self::DoublePrecision => "double-precision",
            Self::ContendedAtomics => "contended-atomics",
            Self::GlobalAccumulator => "global-accumulator",
            Self::OutOfBounds => "out-of-bounds",
        }
    }
}

/// A finding, or a problem.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: Kind,
    #[serde(flatten)]
    pub location: Location,
    pub evidence: String,
    pub fix: &'static str,
    #[serde(flatten)]
    pub overrun: Option<Overrun>,
}

/// The accesses of one place in the source that were outside their memory.
#[derive(Clone, Debug, Serialize)]
pub struct Overrun {
    /// `read`, `write` or `update`.
    pub access: &'static str,
    pub count: u64,
    /// The name of the argument or the local array.
    pub argument: String,
    /// The global id of the first one.
    pub work_item: Vec<u64>,
    /// How far the accesses reached.
    pub bytes_past: u64,
    pub bytes_before: u64,
}
