//! Places commands by cause and effect alone: each starts after its enqueue call began, and ends
//! before it was seen finished.

use record::time::{HostTime, MILLISECOND, Span};

use super::{Stamps, WINDOW_TOLERANCE, stretched};

/// An offset that misses a command's window by more than this belongs to another clock.
const STEP: i64 = 2 * MILLISECOND;

/// One offset serves for as long as it fits, so distances between commands stay the device's own.
/// It keeps as low as it can, since a command on an idle queue starts soon after its call.
#[derive(Debug, Default)]
pub struct CauseAndEffect {
    offset: Option<i64>,
    /// That of the clock before. One queue may mix two.
    other: Option<i64>,
    /// The most by which the last command can have been placed too early.
    pub doubt: i64,
}

impl CauseAndEffect {
    /// `None` if the command is too long for its window. It probably started no earlier than `likely`.
    pub fn locate(&mut self, stamps: Stamps, likely: HostTime, tick: i64) -> Option<Span> {
        let length = stamps.end - stamps.start;
        let window = stamps.not_after - stamps.not_before;
        if length > window.saturating_add(window / 1000 + tick + WINDOW_TOLERANCE) {
            return None;
        }
        let highest = stamps.not_after - HostTime(stamps.end.0);
        let lowest = (likely - HostTime(stamps.start.0)).min(highest);
        let distance = |offset: i64| offset.abs_diff(offset.clamp(lowest, highest));
        let miss = |offset: Option<i64>| offset.map_or(u64::MAX, distance);
        if miss(self.other) < miss(self.offset) {
            std::mem::swap(&mut self.offset, &mut self.other);
        }
        if miss(self.offset) > STEP as u64 {
            self.other = self.offset.take();
        }
        let offset = self.offset.unwrap_or(lowest).clamp(lowest, highest);
        self.offset = Some(offset);
        self.doubt = highest.saturating_sub(offset);
        Some(stretched(offset, length.max(1), &stamps))
    }
}
