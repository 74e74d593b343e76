//! Puts the spans of one process on Tracy's rows.
//!
//! Tracy never sorts a row: zones must come by their start, each apart from its siblings and inside its parent.
//! Records come by their end. So spans are held back, and the older half is sorted and sent when there are many.
//! A span that does not fit its row, since it overlaps another or has come too late, goes to an overlap row.

use std::cmp::Reverse;

use record::Stack;
use record::viewer::{ERROR_COLOR, FRAMES_SHOWN, add_lines, overlap_row};
use rustc_hash::FxHashMap;

use crate::run::MAX_TIME;
use crate::stage::{DeviceRow, Excess, Stage};
use crate::wire::Location;

/// About 200,000 spans.
const MAX_HELD_BYTES: usize = 16 << 20;

/// A thread, or one thread's commands on a queue.
#[derive(Clone, Copy)]
pub struct TrackId(u32);

pub struct Span {
    pub track: TrackId,
    pub start: i64,
    pub end: i64,
    pub location: Location,
    /// Of spans with the same times, the one with the lower depth is the outer.
    pub depth: u16,
    pub body: Body,
}

pub enum Body {
    /// It lies in whichever span of its row has been open all the while.
    Host(Note),
    /// A zone that need not nest with its thread's calls.
    Interleaved,
    /// It lies only in its parent, since a command that runs beside another is no part of that one.
    Device(Submission),
}

#[derive(Default)]
pub struct Note {
    pub text: Box<str>,
    pub stack: u32,
    pub polls: Option<u64>,
    pub has_failed: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Submission {
    pub thread: u32,
    pub called: i64,
    pub returned: i64,
    /// The numbers of the zone that it is and of the one that it lies in. Zero is none.
    pub zone: u64,
    pub parent: u64,
}

struct Track {
    name: String,
    rows: Vec<Row>,
}

struct Row {
    home: Home,
    /// The ends of the spans that have begun and not ended, outermost first.
    open: Vec<(i64, Submission)>,
    /// The last time that has been sent.
    cursor: i64,
}

#[derive(Clone, Copy)]
enum Home {
    Thread(u32),
    Device(DeviceRow),
}

#[derive(Default)]
pub struct Rows {
    tracks: Vec<Track>,
    held: Vec<Span>,
    held_bytes: usize,
    /// By id. Their names come later than their calls, so they are looked up as late as can be.
    stacks: FxHashMap<u32, Box<str>>,
}

impl Span {
    fn bytes(&self) -> usize {
        match &self.body {
            Body::Host(note) => size_of::<Self>() + note.text.len(),
            _ => size_of::<Self>(),
        }
    }

    /// All zeros for a span of the host.
    fn submission(&self) -> Submission {
        match self.body {
            Body::Device(submission) => submission,
            _ => Submission::default(),
        }
    }
}

impl Rows {
    /// A thread's track has the thread as its first row. Any other gets its rows with its spans.
    pub fn add_track(&mut self, name: String, thread: Option<u32>) -> TrackId {
        let rows = Vec::from_iter(thread.map(|thread| Row::new(Home::Thread(thread))));
        self.tracks.push(Track { name, rows });
        TrackId(self.tracks.len() as u32 - 1)
    }

    pub fn add_stack(&mut self, stack: &Stack) {
        if stack.has_names || !self.stacks.contains_key(&stack.id) {
            self.stacks
                .insert(stack.id, stack.lines(FRAMES_SHOWN).into());
        }
    }

    pub fn add(&mut self, stage: &mut Stage, mut span: Span) {
        span.end = span.end.max(span.start);
        let Submission {
            called, returned, ..
        } = span.submission();
        if span.end.max(called).max(returned) > MAX_TIME {
            return stage.leave_out(Excess::Time);
        }
        self.held_bytes += span.bytes();
        self.held.push(span);
        if self.held_bytes > MAX_HELD_BYTES {
            self.send_earliest(stage, self.held.len().div_ceil(2));
        }
    }

    pub fn finish(mut self, stage: &mut Stage) {
        self.send_earliest(stage, self.held.len());
        for row in self.tracks.iter_mut().flat_map(|track| &mut track.rows) {
            row.close_down_to(stage, 0);
        }
    }

    fn send_earliest(&mut self, stage: &mut Stage, count: usize) {
        self.held
            .sort_by_key(|span| (span.start, Reverse(span.end), span.depth));
        for mut span in self.held.drain(..count) {
            self.held_bytes -= span.bytes();
            let track = &mut self.tracks[span.track.0 as usize];
            if let Body::Device(submission) = &mut span.body
                && track
                    .rows
                    .first()
                    .is_some_and(|row| span.start < row.cursor)
            {
                // Its first commands have been sent without it, and the rest shall stay beside them.
                submission.zone = 0;
            }
            let Some((row, depth)) = track.row_for(stage, &span) else {
                stage.leave_out(Excess::Threads);
                continue;
            };
            row.close_down_to(stage, depth);
            row.begin(stage, &span);
            if let Body::Host(note) = span.body {
                let mut text = String::from(note.text);
                self.stacks
                    .get(&note.stack)
                    .inspect(|lines| add_lines(&mut text, lines));
                let color = note.has_failed.then_some(ERROR_COLOR);
                stage
                    .items
                    .annotate(text.trim_end_matches('\n'), note.polls, color);
            }
        }
    }
}

impl Track {
    /// With how many of its open spans this one lies in.
    fn row_for(&mut self, stage: &mut Stage, span: &Span) -> Option<(&mut Row, usize)> {
        let skipped = usize::from(matches!(span.body, Body::Interleaved));
        let rows = self.rows.iter().enumerate().skip(skipped);
        let mut fitting = rows.filter_map(|(index, row)| Some((index, row.depth_for(span)?)));
        let has_parent = span.submission().parent != 0;
        let in_parent = has_parent.then(|| fitting.clone().find(|&(_, depth)| depth > 0));
        if let Some((index, depth)) = in_parent.flatten().or_else(|| fitting.next()) {
            return Some((&mut self.rows[index], depth));
        }
        let name = match self.rows.len() {
            0 => self.name.clone(),
            number => overlap_row(&self.name, number),
        };
        self.rows.push(Row::new(match span.body {
            Body::Device(_) => Home::Device(stage.add_device_row(&name)?),
            _ => Home::Thread(stage.add_thread(0, &name)?),
        }));
        Some((self.rows.last_mut()?, 0))
    }
}

impl Row {
    fn new(home: Home) -> Self {
        Self {
            home,
            open: Vec::new(),
            cursor: 0,
        }
    }

    /// How many of the open spans it would lie in, if it fits.
    fn depth_for(&self, span: &Span) -> Option<usize> {
        if span.start < self.cursor {
            return None;
        }
        for (index, (end, outer)) in self.open.iter().enumerate().rev() {
            let may_nest = match span.body {
                Body::Device(inner) => outer.zone != 0 && outer.zone == inner.parent,
                _ => span.start < *end,
            };
            if may_nest && span.end <= *end {
                return Some(index + 1);
            } else if span.start < *end {
                return None;
            }
        }
        Some(0)
    }

    fn begin(&mut self, stage: &mut Stage, span: &Span) {
        let (its, items) = (span.submission(), &mut stage.items);
        match self.home {
            Home::Thread(thread) => items.begin_zone(thread, span.start, span.location),
            Home::Device(row) => {
                items.begin_device_zone(row.lane(its.thread), its.called, span.start, span.location)
            }
        }
        self.cursor = span.start;
        self.open.push((span.end, its));
    }

    fn close_down_to(&mut self, stage: &mut Stage, depth: usize) {
        for (end, its) in self.open.drain(depth..).rev() {
            match self.home {
                Home::Thread(thread) => stage.items.end_zone(thread, end),
                Home::Device(row) => {
                    stage
                        .items
                        .end_device_zone(row.lane(its.thread), its.returned, end)
                }
            }
            self.cursor = end;
        }
    }
}
