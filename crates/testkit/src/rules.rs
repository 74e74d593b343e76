//! The rules that Tracy's server expects a stream to keep.

use std::fmt;

/// A way to crash the server, lose the capture or have it drawn wrongly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// A context id was announced twice, be it by an on-demand replay.
    DuplicateContext,
    /// An item names a context that was never announced.
    UnknownContext,
    /// A Begin or End took a query id that still waits for its time.
    OccupiedQuery,
    /// A time came for a query id that no zone holds.
    UnknownQuery,
    /// An End came on a row with no open zone.
    EndWithoutBegin,
    /// A zone ends before it starts.
    EndBeforeStart,
    /// A zone starts before the sibling that was sent before it ends.
    SiblingsOverlap,
    /// A zone reaches outside its parent.
    ChildOutsideParent,
    /// A time lies before the profiler's start, which the server takes for unset.
    NegativeTime,
    /// A time does not fit the server's 48 bits.
    TimeTooLarge,
    /// A raw time fell by more than 2^31, which the server takes for counter wrap.
    CounterWrap,
    /// A calibration came without the context's flag, or without a step in device time.
    BadCalibration,
    /// There are more static or allocated source locations than the server can number.
    TooManySourceLocations,
    /// An item lacks the call stack or source location that must come before it on its queue.
    MissingPayload,
    /// A CPU zone was ended or annotated while it was not the innermost open one.
    UnbalancedCpuZone,
    /// The program ended inside a CPU zone, for whose end the server would wait for ever.
    CpuZoneOpenAtExit,
    /// An address was allocated twice in one pool.
    DoubleAlloc,
    /// An address was freed that is not allocated. On-demand clients may do that.
    FreeWithoutAlloc,
}

/// One breach of a [`Rule`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub rule: Rule,
    /// The name of the zone at fault, where there is one.
    pub zone: Option<String>,
    pub detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.rule, self.detail)?;
        self.zone
            .iter()
            .try_for_each(|zone| write!(f, " (zone {zone:?})"))
    }
}

/// A device zone that was open or lacked a time when the trace ended.
///
/// A viewer that leaves in mid-run sees these legitimately. One that stays to the end must not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfinished {
    pub row: u8,
    pub zone: String,
    /// Its End never came.
    pub open: bool,
}

impl fmt::Display for Unfinished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = if self.open { "open" } else { "untimed" };
        write!(
            f,
            "zone {:?} on row {} was left {state}",
            self.zone, self.row
        )
    }
}
