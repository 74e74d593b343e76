//! Decides what each zone's place on its row shows. Plain data in, data out.
//!
//! The viewer never sorts a row, so times go out in the order in which zones began and ended, and
//! never go back. A zone that cannot keep to that is *detached*: its place closes as a marker, and
//! it is shown whole on a spill row once it has finished.

#[cfg(test)]
mod tests;

use crate::locations::Location;
use crate::record::{Record, Records, Tree, Work};
use crate::time::{HostTime, MICROSECOND, MILLISECOND, Span};

/// Overlap up to this is timer granularity, and moves the later zone.
const TIMER_OVERLAP: i64 = MICROSECOND;
/// Zones that are apart on the device may be moved this far when the clock fit was corrected.
const CORRECTION_LIMIT: i64 = 100 * MICROSECOND;
/// A new anchor changes a zone's length by about 100 ns, so only zones this long may span one.
const LONG_ZONE: i64 = 500 * MILLISECOND;
/// A marker stands this much before its zone began, safely ahead of the next command's start.
const MARKER_LEAD: i64 = 200 * MICROSECOND;

/// Where the times go.
pub trait Timeline {
    /// Whether zones have a place here before they have times, which a marker must then fill.
    fn holds_places(&self) -> bool;
    fn begin(&mut self, location: &'static Location, at: HostTime);
    fn end(&mut self, at: HostTime, is_marker: bool);
    /// A chance to tie the row to Tracy's clock anew, between times `last` and `next`.
    /// Returns how much room later times must leave after `last`.
    fn reanchor(&mut self, last: HostTime, next: HostTime) -> i64;
    fn zone_has_no_event(&mut self, location: &'static Location);
}

/// Records that wait for their places' times. They are numbered in submission order.
#[derive(Debug)]
pub struct Backlog<C> {
    pub records: Records<C>,
    /// The number after that of the last record.
    pub end: u64,
    /// The numbers of the zones that have not ended, outermost first.
    pub open: Vec<u64>,
}

impl<C> Default for Backlog<C> {
    fn default() -> Self {
        Self {
            records: Records::new(),
            end: 0,
            open: Vec::new(),
        }
    }
}

impl<C> Backlog<C> {
    /// The number of the first record.
    #[inline]
    pub fn first(&self) -> u64 {
        self.end - self.records.len() as u64
    }

    #[inline]
    fn is_open(&self, depth: usize, number: u64) -> bool {
        self.open.get(depth) == Some(&number)
    }

    /// Whether records of the zone now being placed at `depth` remain.
    #[inline]
    fn continues(&self, depth: usize) -> bool {
        for record in &self.records {
            if record.opens_zone {
                return usize::from(record.depth) > depth;
            }
            if usize::from(record.depth) >= depth {
                return true;
            }
        }
        false
    }
}

/// The reasons not to wait for an unfinished zone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Urgency {
    /// The number of the newest record that has finished.
    pub newest_finished: u64,
    /// Records below this number must give up their query ids.
    pub evict_below: u64,
    /// Zones that began before this must show what has finished in them.
    pub overdue_before: HostTime,
}

/// A zone whose start has gone out, and whose end has not.
#[derive(Clone, Copy, Debug)]
struct Frame {
    number: u64,
    span: Span,
    /// The clock offset that its commands came with, before it was moved to fit.
    fitted_offset: i64,
    /// False if it starts at a marker's time, and so cannot stand for commands of its own.
    starts_with_command: bool,
}

enum Step {
    Wait,
    Enter(Option<Span>),
    Detach,
}

/// The state of one row.
#[derive(Debug, Default)]
pub struct Placer {
    /// No time may go out that is earlier.
    cursor: HostTime,
    cursor_offset: i64,
    frames: Vec<Frame>,
    is_full: bool,
    /// The size of the device clock's rate error, by which a zone may shrink to catch up.
    pub rate_error: f64,
}

impl Placer {
    /// A row on which nothing fits, so that every zone is detached.
    pub fn full() -> Self {
        Self {
            cursor: HostTime(i64::MAX / 2),
            is_full: true,
            ..Self::default()
        }
    }

    pub fn cursor(&self) -> HostTime {
        self.cursor
    }

    #[inline]
    pub fn fits(&self, span: Span) -> bool {
        let overlap = self.cursor - span.start;
        let correction = self.cursor_offset.saturating_sub(span.offset);
        overlap <= TIMER_OVERLAP || (overlap <= correction && correction <= CORRECTION_LIMIT)
    }

    /// Sends times for as many leading records as allow it.
    pub fn place<C>(
        &mut self,
        backlog: &mut Backlog<C>,
        urgency: Urgency,
        timeline: &mut impl Timeline,
        detached: &mut Records<C>,
    ) {
        loop {
            self.leave_ended_zones(backlog, timeline);
            let Some(front) = backlog.records.front() else {
                return;
            };
            let not_before = front.not_before;
            let advanced = if front.opens_zone {
                self.place_zone(backlog, urgency, timeline, detached)
            } else {
                self.place_event(backlog, urgency, detached)
            };
            if !advanced {
                // The command may run for hours: its start needs an anchor from about now.
                if self.frames.is_empty() && not_before > self.cursor {
                    self.reanchor(not_before, timeline);
                }
                return;
            }
        }
    }

    #[inline]
    fn leave_ended_zones<C>(&mut self, backlog: &Backlog<C>, timeline: &mut impl Timeline) {
        while let Some(&frame) = self.frames.last() {
            let depth = self.frames.len() - 1;
            if backlog.is_open(depth, frame.number) || backlog.continues(depth) {
                return;
            }
            self.reanchor(frame.span.end, timeline);
            if frame.span.end > self.cursor {
                (self.cursor, self.cursor_offset) = (frame.span.end, frame.span.offset);
            }
            timeline.end(self.cursor, self.cursor == frame.span.start);
            self.frames.pop();
        }
    }

    #[inline]
    fn place_zone<C>(
        &mut self,
        backlog: &mut Backlog<C>,
        urgency: Urgency,
        timeline: &mut impl Timeline,
        detached: &mut Records<C>,
    ) -> bool {
        let number = backlog.first();
        let is_open = backlog.is_open(self.frames.len(), number);
        let is_evicted = number < urgency.evict_below;
        let is_overdue = |zone: &Record<C>| zone.not_before < urgency.overdue_before;
        let is_overdue = backlog.records.front().is_some_and(is_overdue);
        if is_open && !is_evicted && !is_overdue {
            return false;
        }
        let tree = Tree::at(&backlog.records, 0);
        let span = tree.span.map(|span| self.aligned(span));
        let fitting = span.filter(|&span| self.fits(span));
        let stays = span == fitting && !self.is_full;
        let enter_or_detach = if stays {
            Step::Enter(span)
        } else {
            Step::Detach
        };
        let step = if tree.awaits_clock && !is_evicted {
            Step::Wait
        } else if is_open {
            if span.is_some() || is_evicted {
                Step::Enter(fitting)
            } else {
                Step::Wait
            }
        } else if tree.is_finished() {
            enter_or_detach
        } else if is_evicted || urgency.newest_finished >= number + tree.len as u64 {
            Step::Detach
        } else if is_overdue && tree.has_children && span.is_some() {
            if tree.is_out_of_order {
                Step::Detach
            } else {
                enter_or_detach
            }
        } else {
            Step::Wait
        };
        match step {
            Step::Wait => return false,
            Step::Detach => self.detach(backlog, tree, timeline, detached),
            Step::Enter(span) => {
                let Some(zone) = backlog.records.front_mut() else {
                    return false;
                };
                if !is_open && !tree.has_event && !tree.has_children {
                    timeline.zone_has_no_event(zone.location);
                }
                self.enter(zone, number, span, timeline);
                if span.is_some() && !zone.is_pending() {
                    backlog.records.pop_front();
                } else {
                    zone.opens_zone = false;
                }
            }
        }
        true
    }

    /// Adds an event to a zone whose start has gone out.
    fn place_event<C>(
        &mut self,
        backlog: &mut Backlog<C>,
        urgency: Urgency,
        detached: &mut Records<C>,
    ) -> bool {
        let number = backlog.first();
        let Some(record) = backlog.records.front() else {
            return false;
        };
        let is_evicted = number < urgency.evict_below;
        let stands_alone = match record.work {
            Work::Running(_) if is_evicted || number < urgency.newest_finished => true,
            Work::Stamped { .. } if is_evicted => true,
            Work::Running(_) | Work::Stamped { .. } => return false,
            Work::Timed(span) => !self.extend(usize::from(record.depth), span),
            Work::NoEvent | Work::Untimed => false,
        };
        if let Some(record) = backlog.records.pop_front().filter(|_| stands_alone) {
            detached.push_back(Record {
                depth: 0,
                opens_zone: true,
                ..record
            });
        }
        true
    }

    /// Makes the zone at `depth` cover `span`, unless it started too late for that.
    fn extend(&mut self, depth: usize, span: Span) -> bool {
        let Some(frame) = self.frames.get_mut(depth) else {
            return false;
        };
        let span = span.aligned_to(frame.fitted_offset);
        let moved = (frame.span.offset - frame.fitted_offset).max(0);
        let covered =
            frame.starts_with_command && span.start + moved + Span::SLACK >= frame.span.start;
        if covered {
            frame.span.end = frame.span.end.max(span.end);
        }
        covered
    }

    #[inline]
    fn aligned(&self, span: Span) -> Span {
        match self.frames.last() {
            Some(parent) => span.aligned_to(parent.fitted_offset),
            None => span,
        }
    }

    #[inline]
    fn enter<C>(
        &mut self,
        zone: &Record<C>,
        number: u64,
        commands: Option<Span>,
        timeline: &mut impl Timeline,
    ) {
        let span = match commands {
            Some(span) => {
                self.reanchor(span.start, timeline);
                self.moved_to_fit(span)
            }
            None => {
                let at = self.marker_time(zone, timeline);
                Span {
                    start: at,
                    end: at,
                    offset: self.cursor_offset,
                }
            }
        };
        (self.cursor, self.cursor_offset) = (span.start, span.offset);
        timeline.begin(zone.location, span.start);
        self.frames.push(Frame {
            number,
            span,
            fitted_offset: commands.unwrap_or(span).offset,
            starts_with_command: commands.is_some(),
        });
    }

    #[inline]
    fn moved_to_fit(&self, span: Span) -> Span {
        let late = self.cursor - span.start;
        if late <= 0 {
            return span;
        }
        // With no gaps between zones, a fast device clock would push them ever further right.
        let may_shrink = 1 + (span.length() as f64 * self.rate_error) as i64;
        let shrink = (late - Span::SLACK)
            .min(may_shrink)
            .min(span.length() - 1)
            .max(0);
        let moved = span.shifted(late);
        Span {
            end: moved.end - shrink,
            ..moved
        }
    }

    fn marker_time<C>(&mut self, zone: &Record<C>, timeline: &mut impl Timeline) -> HostTime {
        if self.frames.is_empty() {
            let at = zone.not_before - MARKER_LEAD;
            self.reanchor(at, timeline);
            self.cursor = self.cursor.max(at);
        }
        self.cursor
    }

    #[inline]
    fn reanchor(&mut self, next: HostTime, timeline: &mut impl Timeline) {
        if self
            .frames
            .last()
            .is_none_or(|frame| next - frame.span.start > LONG_ZONE)
        {
            let room = timeline.reanchor(self.cursor, next);
            self.cursor = self.cursor + room;
            self.cursor_offset = self.cursor_offset.saturating_add(room);
        }
    }

    /// Fills the places of the leading tree with markers, and moves its records to `detached`.
    fn detach<C>(
        &mut self,
        backlog: &mut Backlog<C>,
        tree: Tree,
        timeline: &mut impl Timeline,
        detached: &mut Records<C>,
    ) {
        let Some(root) = backlog.records.front() else {
            return;
        };
        let depth = root.depth;
        if timeline.holds_places() {
            let at = self.marker_time(root, timeline);
            let mut open = depth;
            for zone in backlog
                .records
                .range(..tree.len)
                .filter(|record| record.opens_zone)
            {
                (zone.depth..open).for_each(|_| timeline.end(at, true));
                timeline.begin(zone.location, at);
                open = zone.depth + 1;
            }
            (depth..open).for_each(|_| timeline.end(at, true));
        }
        if let Some(span) = tree.span {
            for parent in self
                .frames
                .iter_mut()
                .filter(|frame| frame.starts_with_command)
            {
                parent.span.end = parent
                    .span
                    .end
                    .max(span.aligned_to(parent.fitted_offset).end);
            }
        }
        let mut of_enclosing_zones = Vec::new();
        for record in backlog.records.drain(..tree.len) {
            match record.depth.checked_sub(depth) {
                Some(depth) => detached.push_back(Record { depth, ..record }),
                None => of_enclosing_zones.push(record),
            }
        }
        for record in of_enclosing_zones.into_iter().rev() {
            backlog.records.push_front(record);
        }
    }
}
