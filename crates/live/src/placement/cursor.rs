//! How far a row is filled, and how a span is moved to come after that.

use record::time::{HostTime, MICROSECOND, MILLISECOND, Span};

/// Overlap up to this is timer granularity, and moves the later zone.
const TIMER_OVERLAP: i64 = MICROSECOND;
/// Zones that were apart on the device stay on one row if their clock offsets differ by no more than this.
/// Coarse QUEUED stamps move the offset by a millisecond.
const LARGEST_CORRECTION: i64 = 2 * MILLISECOND;
/// Where no gap takes up an anchor's room, zones shrink by one part in this many: 20 ppm.
const ANCHOR_SHRINKAGE: i64 = 50_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    /// No time may go out that is earlier.
    pub at: HostTime,
    /// How far `at` is from the device time that it stands for.
    offset: i64,
    /// How much of the zones' lateness comes from room that anchors took.
    anchor_delay: i64,
}

impl Cursor {
    pub fn at_the_end_of_time() -> Self {
        Self {
            at: HostTime(i64::MAX / 2),
            ..Self::default()
        }
    }

    #[inline]
    pub fn fits(&self, span: Span) -> bool {
        let overlap = self.at - span.start;
        let correction = self.offset.saturating_sub(span.offset);
        overlap <= TIMER_OVERLAP || (overlap <= correction && correction <= LARGEST_CORRECTION)
    }

    #[inline]
    pub fn leave_room(&mut self, room: i64) {
        self.at = self.at + room;
        self.offset = self.offset.saturating_add(room);
        self.anchor_delay += room;
    }

    /// Goes to the start of `span`, and returns the span as it can be shown from there.
    #[inline]
    pub fn enter(&mut self, span: Span, rate_error: f64) -> Span {
        let late = self.at - span.start;
        let span = if late <= 0 {
            self.anchor_delay = 0;
            span
        } else {
            // An end that was located with a later offset has made part of the move already.
            let made = span.end_offset.saturating_sub(span.offset).clamp(0, late);
            let moved = span.shifted(late).shortened(made.min(span.length() - 1));
            moved.shortened(self.shrinkage(late - made, moved, rate_error))
        };
        (self.at, self.offset) = (span.start, span.offset);
        span
    }

    /// Goes to the end of `span`, unless that has been passed.
    #[inline]
    pub fn leave(&mut self, span: Span) {
        if span.end > self.at {
            (self.at, self.offset) = (span.end, span.end_offset);
        }
    }

    /// A span of no length, here.
    pub fn marker(&self) -> Span {
        Span {
            start: self.at,
            end: self.at,
            offset: self.offset,
            end_offset: self.offset,
        }
    }

    /// How much a zone shrinks. With no gaps between zones, a fast device clock and the anchors
    /// would otherwise push them ever further right.
    fn shrinkage(&mut self, late: i64, span: Span, rate_error: f64) -> i64 {
        let length = span.length();
        // A long command has taken up all of its drift but the slack, and may now take that too.
        let (tolerated, allowed) = if span.end_offset < span.offset {
            (0, Span::SLACK)
        } else {
            (Span::SLACK, 1 + (length as f64 * rate_error) as i64)
        };
        let wanted = (late - tolerated).min(length - 1).max(0);
        let for_rate = wanted.min(allowed);
        self.anchor_delay = self.anchor_delay.min(late);
        let most = self.anchor_delay.min(length / ANCHOR_SHRINKAGE);
        let for_anchors = (wanted - for_rate).min(most);
        self.anchor_delay -= for_anchors;
        for_rate + for_anchors
    }
}
