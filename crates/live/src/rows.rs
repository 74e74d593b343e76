//! Hands out Tracy's 256 GPU context ids, which are never freed, and fills the overlap rows.

use std::sync::Arc;

use crate::client::{Client, Connection};
use crate::detached::Finished;
use crate::entry::{Entries, Entry};
use crate::notices::{Cause, Notices};
use crate::placement::{Backlog, Urgency};
use crate::row::Row;
use record::overlap::fullest_row;
use record::time::Span;

/// Ours are 255 down to 64. Tracy's own back ends count up from 0.
const IDS: usize = 192;
/// From this many on, a new thread takes over the row of one that has ended.
pub const SHORT_FROM: usize = 96;
/// Threads leave the last ids to overlap rows, and those leave the very last to shared rows.
const IDS_FOR_THREADS: usize = 144;
const IDS_FOR_NAMED_OVERLAP: usize = 176;
const SHARED_NAME: &str = "OpenCL, out of rows";

#[derive(Debug)]
enum Role {
    /// With its number.
    Thread(u64),
    /// It takes the detached zones of the contexts with this name.
    Overlap { of: Arc<str> },
}

#[derive(Debug)]
struct Slot {
    name: String,
    role: Role,
    /// Who knows this row; see [`Client::memory_of`].
    run: Option<u64>,
    /// A track has given it back, so it may show that one's zones.
    has_earlier_zones: bool,
    /// Absent while a track has it.
    row: Option<Row>,
}

/// Finished zones that have left their rows, on their way to overlap rows.
#[derive(Debug)]
struct Batch {
    /// Their contexts' name.
    of: Arc<str>,
    viewer: Connection,
    /// Whether each has left a marker on its thread's row.
    has_markers: bool,
    finished: Finished,
}

#[derive(Debug, Default)]
pub struct Rows {
    slots: Vec<Slot>,
    batches: Vec<Batch>,
    tree: Backlog,
    misfits: Entries,
}

impl Rows {
    pub fn are_short(&self) -> bool {
        self.slots.len() >= SHORT_FROM
    }

    /// A row for the calling thread. Tracy credits a row's zones to the thread that announced it.
    pub fn take(&mut self, name: String, thread: u64) -> Row {
        let free = |slots: &[Slot], any_thread: bool| {
            slots.iter().position(|slot| {
                matches!(slot.role, Role::Thread(its) if any_thread || its == thread)
                    && slot.row.is_some()
                    && slot.name == name
            })
        };
        let index = free(&self.slots, false).or_else(|| free(&self.slots, self.are_short()));
        let index = index.or_else(|| self.add(name, Role::Thread(thread), IDS_FOR_THREADS));
        let row = index.and_then(|index| self.slots[index].row.take());
        row.unwrap_or(Row::new(None, false))
    }

    pub fn give_back(&mut self, row: Row) {
        if let Some(slot) = row.id().and_then(|id| self.slots.get_mut(index_of(id))) {
            slot.has_earlier_zones = true;
            slot.row = Some(row);
        }
    }

    /// Returns false, and leaves the name, if the row shows another context's zones too.
    pub fn rename(&mut self, client: &Client, id: u8, name: String) -> bool {
        let slot = &mut self.slots[index_of(id)];
        if slot.name == name || slot.has_earlier_zones {
            return slot.name == name;
        }
        if slot.run.is_some() && slot.run == client.current_memory() {
            client.name_row(id, &name);
        }
        slot.name = name;
        true
    }

    /// Makes sure that the client knows the row. False if that must wait for a replay to end.
    pub fn announce(&mut self, client: &Client, connection: Connection, id: u8) -> bool {
        let run = Some(client.memory_of(connection));
        let slot = &mut self.slots[index_of(id)];
        if slot.run != run {
            if !client.replay_time_left(connection).is_zero() {
                return false;
            }
            client.new_row(id, os::now());
            client.name_row(id, &slot.name);
            slot.run = run;
        }
        true
    }

    /// Takes finished zones for [`Rows::show_overlapping`].
    pub fn queue(
        &mut self,
        of: &Arc<str>,
        viewer: Connection,
        has_markers: bool,
        zones: &mut Finished,
    ) {
        let is_like = |batch: &Batch| {
            (&batch.of, batch.viewer, batch.has_markers) == (of, viewer, has_markers)
        };
        let index = self.batches.iter().position(is_like).unwrap_or_else(|| {
            let (of, finished) = (of.clone(), Finished::default());
            self.batches.push(Batch {
                of,
                viewer,
                has_markers,
                finished,
            });
            self.batches.len() - 1
        });
        self.batches[index].finished.absorb(zones);
    }

    /// Shows the queued zones, unless a replay is under way. Those of threads without a row wait
    /// for a call with `all`: shown thread by thread, each one's earlier zones would need a further row.
    pub fn show_overlapping(&mut self, to: (&Client, &Notices), all: bool) {
        let viewer = to.0.connection();
        if viewer.is_some_and(|viewer| !to.0.replay_time_left(viewer).is_zero()) {
            return;
        }
        let mut batches = std::mem::take(&mut self.batches);
        for batch in batches.iter_mut().filter(|batch| all || batch.has_markers) {
            while !batch.finished.is_empty() {
                batch.finished.drain(|span, tree| {
                    let lost = match (span, viewer.filter(|&viewer| viewer == batch.viewer)) {
                        (None, viewer) if batch.has_markers || viewer.is_none() => None,
                        (_, Some(viewer)) => self.show(to, viewer, &batch.of, span, tree).err(),
                        (_, None) => Some(Cause::ViewerLeft),
                    };
                    if let Some(cause) = lost {
                        to.1.report_zones(cause, tree);
                    }
                });
                // Children that overlap each other need further rows.
                let finished = &mut batch.finished;
                finished.take_from(&mut self.misfits, 0..usize::MAX, Default::default());
            }
        }
        if !all {
            self.batches = batches;
        }
    }

    fn show(
        &mut self,
        to: (&Client, &Notices),
        viewer: Connection,
        of: &Arc<str>,
        span: Option<Span>,
        tree: &[Entry],
    ) -> Result<(), Cause> {
        let named = self.overlap_row(viewer, of, span, IDS_FOR_NAMED_OVERLAP);
        let shared = || self.overlap_row(viewer, &SHARED_NAME.into(), span, IDS);
        let index = named.or_else(shared).ok_or(Cause::OutOfRows)?;
        if !self.announce(to.0, viewer, id_of(index)) {
            return Err(Cause::ViewerLeft);
        }
        if let Some(row) = &mut self.slots[index].row {
            row.follow(viewer);
            self.tree.entries.extend(tree);
            self.tree.end += tree.len() as u64;
            row.place(to, &mut self.tree, Urgency::default(), &mut self.misfits);
        }
        Ok(())
    }

    fn overlap_row(
        &mut self,
        viewer: Connection,
        of: &Arc<str>,
        span: Option<Span>,
        ids: usize,
    ) -> Option<usize> {
        let mut count = 0;
        let slots = self.slots.iter_mut().enumerate();
        let rows = slots.filter_map(|(index, slot)| {
            let is_ours = matches!(&slot.role, Role::Overlap { of: its } if its == of);
            let row = slot.row.as_mut().filter(|_| is_ours)?;
            count += 1;
            row.follow(viewer);
            let fits = span.is_none_or(|span| row.placer.fits(span));
            Some((index, fits.then(|| row.placer.cursor())))
        });
        fullest_row(rows).or_else(|| {
            let name = record::viewer::overlap_row(of, count + 1);
            self.add(name, Role::Overlap { of: of.clone() }, ids)
        })
    }

    fn add(&mut self, name: String, role: Role, ids: usize) -> Option<usize> {
        let index = self.slots.len();
        (index < ids).then(|| {
            let row = Row::new(Some(id_of(index)), matches!(role, Role::Overlap { .. }));
            self.slots.push(Slot {
                name,
                role,
                run: None,
                has_earlier_zones: false,
                row: Some(row),
            });
            index
        })
    }
}

fn id_of(index: usize) -> u8 {
    u8::MAX - index as u8
}

fn index_of(id: u8) -> usize {
    usize::from(u8::MAX - id)
}
