//! One track with its row and its overlap rows. A command's handle is its number.

use super::server::{ServerRow, Zone};
use crate::detached::Finished;
use crate::entry::{Entries, Entry, Work};
use crate::locations::Location;
use crate::placement::{Backlog, Placer, Urgency};
use record::Source;
use record::time::{HostTime, SECOND, Span};

/// When each program starts.
pub const ORIGIN: i64 = 10 * SECOND;
const OFFSET: i64 = -1_800_000_000 * SECOND;

pub const CALM: Urgency = Urgency {
    newest_finished: 0,
    evict_below: 0,
    overdue_before: HostTime(0),
};
pub const OVERDUE: Urgency = Urgency {
    overdue_before: HostTime(i64::MAX),
    ..CALM
};

/// A command's true times, located by a clock fit that is `error` late.
pub fn timed(start: i64, end: i64, error: i64) -> Work {
    let span = Span {
        start: HostTime(start),
        end: HostTime(end),
        offset: OFFSET,
        end_offset: OFFSET,
    };
    Work::Timed(span.shifted(error))
}

#[derive(Default)]
pub struct Bench {
    pub now: i64,
    pub row: ServerRow,
    pub placer: Placer,
    pub backlog: Backlog,
    pub overlap_rows: Vec<(Placer, ServerRow)>,
    open: Vec<(&'static Location, HostTime)>,
    newest_finished: u64,
    detached: Entries,
    finished: Finished,
}

impl Bench {
    pub fn new() -> Self {
        let mut bench = Self::default();
        (bench.now, bench.row.holds_places) = (ORIGIN, true);
        bench
    }

    /// The track of a thread that got no row.
    pub fn without_row() -> Self {
        let (now, placer) = (ORIGIN, Placer::full());
        Self {
            now,
            placer,
            ..Self::default()
        }
    }

    pub fn begin(&mut self, name: &str) {
        let (function, file, line, color) = ("", "", 0, 0);
        let (_, location) = Location::leak(Source {
            name,
            function,
            file,
            line,
            color,
        });
        self.backlog.begin(location, HostTime(self.now));
        self.open.push((location, HostTime(self.now)));
        self.hold_place(Some(location.name()));
    }

    pub fn end(&mut self) {
        self.backlog.open.pop();
        self.open.pop();
        self.hold_place(None);
    }

    /// Gives a running command to the open zone at `depth`.
    pub fn event(&mut self, depth: usize) -> u64 {
        self.backlog.add(depth, self.open[depth], Work::Running)
    }

    /// A whole zone with one command.
    pub fn leaf(&mut self, name: &str) -> u64 {
        self.begin(name);
        let command = self.event(self.open.len() - 1);
        self.end();
        command
    }

    pub fn settle(&mut self, command: u64, work: Work) {
        if matches!(work, Work::Timed(_)) {
            self.newest_finished = self.newest_finished.max(command);
        }
        let mut entries = self.backlog.entries.iter_mut().chain(&mut self.detached);
        let entry =
            entries.find(|entry| matches!(entry.work, Work::Running(its) if its == command));
        entry.expect("no command is lost").work = work;
    }

    pub fn pass(&mut self, urgency: Urgency) {
        let urgency = Urgency {
            newest_finished: self.newest_finished,
            ..urgency
        };
        self.placer.place(
            &mut self.backlog,
            urgency,
            &mut self.row,
            &mut self.detached,
        );
        self.finished
            .take_from(&mut self.detached, 0..usize::MAX, urgency.overdue_before);
        let mut misfits = Entries::new();
        while !self.finished.is_empty() {
            self.finished.drain(|span, tree| {
                show_overlapping(&mut self.overlap_rows, span, tree, &mut misfits)
            });
            self.finished
                .take_from(&mut misfits, 0..usize::MAX, HostTime(0));
        }
    }

    pub fn is_complete(&self) -> bool {
        self.backlog.entries.is_empty()
            && self.detached.is_empty()
            && self.rows().all(ServerRow::is_complete)
    }

    /// The rows that a viewer gets.
    pub fn rows(&self) -> impl Iterator<Item = &ServerRow> {
        let own = Some(&self.row).filter(|row| row.holds_places);
        own.into_iter()
            .chain(self.overlap_rows.iter().map(|(_, row)| row))
    }

    /// The zones of this name that have ended, and are no markers.
    pub fn shown(&self, name: &str) -> Vec<Zone> {
        let zones = self.rows().flat_map(|row| &row.zones).copied();
        zones
            .filter(|zone| zone.name == name && (zone.start + 1..i64::MAX).contains(&zone.end))
            .collect()
    }

    fn hold_place(&mut self, place: Option<&'static str>) {
        if self.row.holds_places {
            self.row.places.push_back(place);
        }
    }
}

fn show_overlapping(
    rows: &mut Vec<(Placer, ServerRow)>,
    span: Option<Span>,
    tree: &[Entry],
    misfits: &mut Entries,
) {
    if span.is_none() && !tree.iter().all(|entry| matches!(entry.work, Work::NoEvent)) {
        return;
    }
    let fitting = (0..rows.len()).filter(|&index| span.is_none_or(|span| rows[index].0.fits(span)));
    let index = fitting
        .max_by_key(|&index| rows[index].0.cursor())
        .unwrap_or(rows.len());
    rows.resize_with(rows.len().max(index + 1), Default::default);
    let (placer, row) = &mut rows[index];
    let mut backlog = Backlog {
        entries: tree.iter().copied().collect(),
        end: tree.len() as u64,
        open: Vec::new(),
    };
    placer.place(&mut backlog, CALM, row, misfits);
    assert!(backlog.entries.is_empty() && row.is_complete());
}
