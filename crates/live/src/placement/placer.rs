//! Walks a row's backlog, and sends each zone's start and end.

use super::cursor::Cursor;
use super::decision::{Blocker, Step, Turn};
use super::{Backlog, Timeline, Urgency};
use crate::entry::{Entries, Entry, Tree, Work};
use crate::locations::Location;
use record::time::{HostTime, MICROSECOND, MILLISECOND, Span};

/// A new anchor changes a zone's length by about 100 ns, so only zones this long may span one.
const LONG_ZONE: i64 = 500 * MILLISECOND;
/// A marker stands this much before its zone began, safely ahead of the next command's start.
const MARKER_LEAD: i64 = 200 * MICROSECOND;

/// A zone whose start has gone out, and whose end has not.
#[derive(Clone, Copy, Debug)]
struct Frame {
    number: u64,
    /// It lasts at least until the entry with this number has been placed.
    lasts_until: u64,
    span: Span,
    /// The clock offset that its commands came with, before it was moved to fit. `None` if it
    /// starts at a marker's time, and so cannot stand for commands.
    fitted_offset: Option<i64>,
    /// Its location, while it has been given neither an event nor a zone.
    empty: Option<&'static Location>,
}

/// The state of one row.
#[derive(Debug, Default)]
pub struct Placer {
    cursor: Cursor,
    frames: Vec<Frame>,
    blocker: Option<Blocker>,
    is_full: bool,
    /// The size of the device clock's rate error, by which a late zone may shrink.
    pub rate_error: f64,
}

impl Placer {
    /// A row on which nothing fits, so that every zone is detached.
    pub fn full() -> Self {
        Self {
            cursor: Cursor::at_the_end_of_time(),
            is_full: true,
            ..Self::default()
        }
    }

    pub fn cursor(&self) -> HostTime {
        self.cursor.at
    }

    #[inline]
    pub fn fits(&self, span: Span) -> bool {
        self.cursor.fits(span)
    }

    /// Sends times for as many leading entries as allow it.
    pub fn place(
        &mut self,
        backlog: &mut Backlog,
        urgency: Urgency,
        timeline: &mut impl Timeline,
        detached: &mut Entries,
    ) {
        loop {
            self.leave_ended_zones(backlog, timeline);
            if self.place_leaves(backlog, timeline) {
                continue;
            }
            let Some(front) = backlog.entries.front() else {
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
                if self.frames.is_empty() && not_before > self.cursor.at {
                    self.reanchor(not_before, timeline);
                }
                return;
            }
        }
    }

    #[inline]
    fn leave_ended_zones(&mut self, backlog: &Backlog, timeline: &mut impl Timeline) {
        while let Some(depth) = self.frames.len().checked_sub(1) {
            let frame = &mut self.frames[depth];
            if backlog.is_open(depth, frame.number) || backlog.first() <= frame.lasts_until {
                return;
            }
            if let Some(next) = backlog.next_of_zone(depth) {
                frame.lasts_until = next;
                return;
            }
            let Frame { span, empty, .. } = *frame;
            if let Some(location) = empty {
                timeline.zone_has_no_event(location);
            }
            self.reanchor(span.end, timeline);
            self.cursor.leave(span);
            timeline.end(self.cursor.at, self.cursor.at == span.start);
            self.frames.pop();
        }
    }

    /// The common case of [`Placer::place_zone`], with no survey and no frame: a run of short
    /// siblings that have ended, each with one finished command that fits. Returns whether any led.
    #[inline]
    fn place_leaves(&mut self, backlog: &mut Backlog, timeline: &mut impl Timeline) -> bool {
        let depth = self.frames.len();
        let is_sibling = |entry: &Entry| entry.opens_zone && usize::from(entry.depth) == depth;
        let parents_offset = self.frames.last().and_then(|parent| parent.fitted_offset);
        let mut entries = backlog.entries.iter().peekable();
        let mut placed = 0;
        while let Some(zone) = entries.next_if(|zone| is_sibling(zone)) {
            let Work::Timed(span) = zone.work else { break };
            let is_whole = match entries.peek() {
                Some(next) => next.opens_zone && usize::from(next.depth) <= depth,
                None => !backlog.is_open(depth, backlog.end - 1),
            };
            let span = parents_offset.map_or(span, |offset| span.aligned_to(offset));
            if !is_whole || span.length() > LONG_ZONE || !self.fits(span) {
                break;
            }
            self.reanchor(span.start, timeline);
            let span = self.cursor.enter(span, self.rate_error);
            timeline.begin(zone.location, span.start);
            self.cursor.leave(span);
            timeline.end(self.cursor.at, self.cursor.at == span.start);
            placed += 1;
        }
        if placed > 0 {
            backlog.entries.drain(..placed);
            if let Some(parent) = self.frames.last_mut() {
                parent.empty = None;
            }
        }
        placed > 0
    }

    #[inline(never)]
    fn place_zone(
        &mut self,
        backlog: &mut Backlog,
        urgency: Urgency,
        timeline: &mut impl Timeline,
        detached: &mut Entries,
    ) -> bool {
        let number = backlog.first();
        let is_open = backlog.is_open(self.frames.len(), number);
        let turn = Turn::new(&backlog.entries[0], number, is_open, urgency);
        if turn.plainly_waits(&backlog.entries, self.blocker) {
            return false;
        }
        self.blocker = None;
        let tree = Tree::at(&backlog.entries, 0);
        let mut span = tree.span;
        if let Some(parent) = self.frames.last_mut() {
            parent.empty = None;
            span = span.map(|span| span.aligned_to(parent.fitted_offset.unwrap_or(span.offset)));
        }
        let fits = !self.is_full && span.is_none_or(|span| self.fits(span));
        let commands = match turn.step(&tree, fits) {
            Step::Wait => {
                self.blocker = turn.blocker(&tree);
                return false;
            }
            Step::Detach => {
                self.detach(backlog, tree, timeline, detached);
                return true;
            }
            Step::Enter => span,
            Step::EnterEmpty => None,
        };
        let zone = &mut backlog.entries[0];
        if self.is_full && tree.has_children {
            timeline.parent_has_no_row(zone.location);
        }
        let span = match commands {
            Some(span) => {
                self.reanchor(span.start, timeline);
                self.cursor.enter(span, self.rate_error)
            }
            None => self.marker(zone.not_before, timeline),
        };
        timeline.begin(zone.location, span.start);
        self.frames.push(Frame {
            number,
            lasts_until: number,
            span,
            fitted_offset: commands.map(|span| span.offset),
            empty: tree.is_empty().then_some(zone.location),
        });
        if commands.is_some() && !zone.is_pending() {
            backlog.entries.pop_front();
        } else {
            zone.opens_zone = false;
        }
        true
    }

    /// Adds an event to a zone whose start has gone out.
    fn place_event(
        &mut self,
        backlog: &mut Backlog,
        urgency: Urgency,
        detached: &mut Entries,
    ) -> bool {
        let (number, entry) = (backlog.first(), &backlog.entries[0]);
        let depth = usize::from(entry.depth);
        let is_evicted = number < urgency.evict_below;
        let stands_alone = match entry.work {
            Work::Running(_) if is_evicted || number < urgency.newest_finished => true,
            Work::Running(_) => return false,
            Work::Timed(span) => !self.extend(depth, span),
            Work::NoEvent | Work::Untimed => false,
        };
        if let Some(frame) = self.frames.get_mut(depth) {
            frame.empty = frame.empty.filter(|_| matches!(entry.work, Work::NoEvent));
        }
        if let Some(entry) = backlog.entries.pop_front().filter(|_| stands_alone) {
            detached.push_back(Entry {
                depth: 0,
                opens_zone: true,
                ..entry
            });
        }
        true
    }

    /// Makes the zone at `depth` cover `span`, unless it started too late for that.
    fn extend(&mut self, depth: usize, span: Span) -> bool {
        let Some(frame) = self.frames.get_mut(depth) else {
            return false;
        };
        let Some(fitted_offset) = frame.fitted_offset else {
            return false;
        };
        let span = span.aligned_to(fitted_offset);
        let moved = frame.span.offset.saturating_sub(fitted_offset);
        let covered =
            span.start + moved + Span::SLACK >= frame.span.start || !span.starts_before(frame.span);
        if covered {
            frame.span = frame.span.extended_over(span);
        }
        covered
    }

    #[cold]
    fn marker(&mut self, not_before: HostTime, timeline: &mut impl Timeline) -> Span {
        if self.frames.is_empty() {
            let at = not_before - MARKER_LEAD;
            self.reanchor(at, timeline);
            self.cursor.at = self.cursor.at.max(at);
        }
        self.cursor.marker()
    }

    #[inline]
    fn reanchor(&mut self, next: HostTime, timeline: &mut impl Timeline) {
        let is_long = |frame: &Frame| next - frame.span.start > LONG_ZONE;
        if self.frames.last().is_none_or(is_long) {
            let room = timeline.reanchor(self.cursor.at, next);
            self.cursor.leave_room(room);
        }
    }

    /// Fills the places of the leading tree with markers, and moves its entries to `detached`.
    fn detach(
        &mut self,
        backlog: &mut Backlog,
        tree: Tree,
        timeline: &mut impl Timeline,
        detached: &mut Entries,
    ) {
        let root = &backlog.entries[0];
        let depth = root.depth;
        if timeline.holds_places() {
            let at = self.marker(root.not_before, timeline).start;
            fill_with_markers(&mut backlog.entries, tree.len, at, timeline);
        }
        for parent in &mut self.frames {
            if let (Some(span), Some(offset)) = (tree.span, parent.fitted_offset) {
                parent.span = parent.span.extended_over(span.aligned_to(offset));
            }
        }
        let mut of_enclosing_zones = Vec::new();
        for entry in backlog.entries.drain(..tree.len) {
            match entry.depth.checked_sub(depth) {
                Some(depth) => record::list::push(detached, Entry { depth, ..entry }),
                None => of_enclosing_zones.push(entry),
            }
        }
        for entry in of_enclosing_zones.into_iter().rev() {
            backlog.entries.push_front(entry);
        }
    }
}

/// Closes every zone of the tree in `entries[..len]` at one time.
fn fill_with_markers(
    entries: &mut Entries,
    len: usize,
    at: HostTime,
    timeline: &mut impl Timeline,
) {
    let root = entries[0].depth;
    let mut open = root;
    for index in 0..len {
        let zone = &entries[index];
        if !zone.opens_zone {
            continue;
        }
        (zone.depth..open).for_each(|_| timeline.end(at, true));
        timeline.begin(zone.location, at);
        open = zone.depth + 1;
        // Told now, since a tree that gets no times never reaches an overlap row.
        if matches!(zone.work, Work::NoEvent) && Tree::at(entries, index).is_empty() {
            timeline.zone_has_no_event(zone.location);
            entries[index].work = Work::Untimed;
        }
    }
    (root..open).for_each(|_| timeline.end(at, true));
}
