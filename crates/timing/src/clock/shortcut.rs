//! Locates the common command, short and recent, with a copy of the line and no lock.

use super::{Line, Stamps};
use record::time::{DeviceTime, HostTime, MILLISECOND, Span};

/// At any rate that is followed, a command this short drifts by less than [`Span::SLACK`].
const SHORT: i64 = MILLISECOND;

/// The default locates nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shortcut {
    pub(super) line: Line,
    /// The stamps for which the line is sure.
    pub(super) from: DeviceTime,
    pub(super) until: DeviceTime,
    /// Earlier times may belong to the clock as it was before a step.
    pub(super) since: HostTime,
}

impl Shortcut {
    /// Where it gives a span, [`Clock::locate`](super::Clock::locate) is sure of the same one.
    pub fn locate(&self, stamps: Stamps) -> Option<Span> {
        self.extrapolate(stamps).filter(|_| self.is_sure_of(stamps))
    }

    pub fn is_sure_of(&self, stamps: Stamps) -> bool {
        stamps.end <= self.until
    }

    /// `Some` if the stamps look right, though they may lie too far past the newest sample to be sure of.
    #[inline(always)]
    pub fn extrapolate(&self, stamps: Stamps) -> Option<Span> {
        let length = stamps.end.0.wrapping_sub(stamps.start.0);
        if stamps.start < self.from || !(1..=SHORT).contains(&length) {
            return None;
        }
        let offset = self.line.offset_at(stamps.start);
        let start = HostTime(stamps.start.0.checked_add(offset)?);
        let end = HostTime(start.0.checked_add(length)?);
        let is_inside =
            start >= stamps.not_before && start >= self.since && end <= stamps.not_after;
        is_inside.then_some(Span {
            start,
            end,
            offset,
            end_offset: offset,
        })
    }
}
