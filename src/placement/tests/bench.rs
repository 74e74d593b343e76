//! One lane with its row and its spill rows. A command's handle is its number.

use super::server::{ServerRow, Zone};
use crate::detached::Finished;
use crate::locations::{Location, Source};
use crate::placement::{Backlog, Placer, Urgency};
use crate::query_ring::QueryRing;
use crate::record::{Record, Records, Work};
use crate::time::{DeviceTime, HostTime, SECOND, Span};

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
pub const STAMPED: Work<usize> = Work::Stamped {
    start: DeviceTime(1),
    end: DeviceTime(2),
    seen: HostTime(0),
    predates_zone: false,
};

/// A command's true times, located by a clock fit that is `error` late.
pub fn timed(start: i64, end: i64, error: i64) -> Work<usize> {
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
    pub backlog: Backlog<usize>,
    pub spill_rows: Vec<(Placer, ServerRow)>,
    ring: QueryRing<usize>,
    open: Vec<(&'static Location, HostTime)>,
    commands: usize,
    newest_finished: u64,
    detached: Records<usize>,
    finished: Finished,
}

impl Bench {
    pub fn new() -> Self {
        let mut bench = Self::default();
        (bench.now, bench.row.holds_places) = (ORIGIN, true);
        bench
    }

    /// The lane of a thread that got no row.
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
        let location = Location::of(Source {
            name,
            function,
            file,
            line,
            color,
        });
        self.ring.begin(location, HostTime(self.now));
        self.open.push((location, HostTime(self.now)));
        self.hold_place(Some(location.name()));
    }

    pub fn end(&mut self) {
        self.ring.end();
        self.open.pop();
        self.hold_place(None);
    }

    /// Gives a running command to the open zone at `depth`.
    pub fn event(&mut self, depth: usize) -> usize {
        let (location, not_before) = self.open[depth];
        self.ring.add(Record {
            location,
            not_before,
            work: Work::Running(self.commands),
            call_ns: 0,
            depth: depth as u16,
            opens_zone: false,
        });
        self.commands += 1;
        self.commands - 1
    }

    /// A whole zone with one command.
    pub fn leaf(&mut self, name: &str) -> usize {
        self.begin(name);
        let command = self.event(self.open.len() - 1);
        self.end();
        command
    }

    /// What polling does. A stamped record keeps its command's number in `call_ns`.
    pub fn settle(&mut self, command: usize, work: Work<usize>) {
        self.ring.hand_over(&mut self.backlog);
        let is_it = |record: &Record<usize>| match record.work {
            Work::Running(its) => its == command,
            Work::Stamped { .. } => record.call_ns as usize == command,
            _ => false,
        };
        let index = self.backlog.records.iter().position(is_it);
        let record = match index {
            Some(index) => {
                if matches!(self.backlog.records[index].work, Work::Running(_))
                    && !matches!(work, Work::Untimed)
                {
                    let number = self.backlog.first() + index as u64;
                    self.newest_finished = self.newest_finished.max(number);
                }
                &mut self.backlog.records[index]
            }
            None => self
                .detached
                .iter_mut()
                .find(|record| is_it(record))
                .expect("no command is lost"),
        };
        (record.work, record.call_ns) = (work, command as u32);
    }

    pub fn pass(&mut self, urgency: Urgency) {
        self.ring.hand_over(&mut self.backlog);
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
        let mut misfits = Records::new();
        while !self.finished.is_empty() {
            self.finished
                .drain(|span, tree| spill(&mut self.spill_rows, span, tree, &mut misfits));
            self.finished
                .take_from(&mut misfits, 0..usize::MAX, HostTime(0));
        }
    }

    pub fn is_complete(&self) -> bool {
        self.backlog.records.is_empty()
            && self.detached.is_empty()
            && self.rows().all(ServerRow::is_complete)
    }

    /// The rows that a viewer gets.
    pub fn rows(&self) -> impl Iterator<Item = &ServerRow> {
        let own = Some(&self.row).filter(|row| row.holds_places);
        own.into_iter()
            .chain(self.spill_rows.iter().map(|(_, row)| row))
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

fn spill(
    rows: &mut Vec<(Placer, ServerRow)>,
    span: Option<Span>,
    tree: &[Record<()>],
    misfits: &mut Records<()>,
) {
    if span.is_none()
        && !tree
            .iter()
            .all(|record| matches!(record.work, Work::NoEvent))
    {
        return;
    }
    let fitting = (0..rows.len()).filter(|&index| span.is_none_or(|span| rows[index].0.fits(span)));
    let index = fitting
        .max_by_key(|&index| rows[index].0.cursor())
        .unwrap_or(rows.len());
    rows.resize_with(rows.len().max(index + 1), Default::default);
    let (placer, row) = &mut rows[index];
    let mut backlog = Backlog {
        records: tree.iter().copied().collect(),
        end: tree.len() as u64,
        open: Vec::new(),
    };
    placer.place(&mut backlog, CALM, row, misfits);
    assert!(backlog.records.is_empty() && row.is_complete());
}
