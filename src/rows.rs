//! Hands out Tracy's 256 GPU context ids, which are never freed, and fills the spill rows.

use std::sync::Arc;

use crate::client::{Client, Connection};
use crate::detached::Finished;
use crate::diagnostics::{self, Cause};
use crate::os;
use crate::placement::{Backlog, Urgency};
use crate::record::{Record, Records};
use crate::row::Row;
use crate::time::Span;

/// Ours are 255 down to 64. Tracy's own back ends count up from 0.
const IDS: usize = 192;
/// From this many on, a new thread takes over the row of one that has ended.
pub const SHORT_FROM: usize = 96;
/// Threads leave the last ids to spill rows, and those leave the very last to shared rows.
const IDS_FOR_THREADS: usize = 144;
const IDS_FOR_NAMED_SPILL: usize = 176;
const SHARED_NAME: &str = "OpenCL, out of rows";

#[derive(Debug)]
enum Role {
    Thread {
        thread: u64,
        has_earlier_zones: bool,
    },
    /// It takes the detached zones of the contexts with this name.
    Spill { of: Arc<str> },
}

#[derive(Debug)]
struct Slot {
    name: String,
    role: Role,
    /// The run of the client that knows this row.
    run: Option<u64>,
    /// Absent while a lane has it.
    row: Option<Row>,
}

/// Where detached zones come from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Their context's.
    pub name: &'a Arc<str>,
    /// Whether each has left a marker on its thread's row.
    pub has_markers: bool,
}

#[derive(Debug, Default)]
pub struct Rows {
    slots: Vec<Slot>,
    tree: Backlog<()>,
    misfits: Records<()>,
}

impl Rows {
    pub fn are_short(&self) -> bool {
        self.slots.len() >= SHORT_FROM
    }

    /// A row for the calling thread. Tracy credits a row's zones to the thread that announced it.
    pub fn take(&mut self, name: String, thread: u64) -> Row {
        let free = |slots: &[Slot], any_thread: bool| {
            slots.iter().position(|slot| {
                matches!(slot.role, Role::Thread { thread: its, .. } if any_thread || its == thread)
                    && slot.row.is_some()
                    && slot.name == name
            })
        };
        let index = free(&self.slots, false).or_else(|| free(&self.slots, self.are_short()));
        let role = Role::Thread {
            thread,
            has_earlier_zones: false,
        };
        let index = index.or_else(|| self.add(name, role, IDS_FOR_THREADS));
        index
            .and_then(|index| self.slots[index].row.take())
            .unwrap_or(Row::new(None, false))
    }

    pub fn give_back(&mut self, row: Row) {
        if let Some(slot) = row.id().and_then(|id| self.slots.get_mut(index_of(id))) {
            if let Role::Thread {
                has_earlier_zones, ..
            } = &mut slot.role
            {
                *has_earlier_zones = true;
            }
            slot.row = Some(row);
        }
    }

    /// Returns false, and leaves the name, if the row shows another context's zones too.
    pub fn rename(&mut self, client: &Client, id: u8, name: String) -> bool {
        let Some(slot) = self
            .slots
            .get_mut(index_of(id))
            .filter(|slot| slot.name != name)
        else {
            return true;
        };
        if !matches!(
            slot.role,
            Role::Thread {
                has_earlier_zones: false,
                ..
            }
        ) {
            return false;
        }
        if slot.run.is_some() && slot.run == client.current_run() {
            client.name_row(id, &name);
        }
        slot.name = name;
        true
    }

    /// Makes sure that the client knows the row.
    pub fn announce(&mut self, client: &Client, connection: Connection, id: u8) {
        let run = Some(Client::run_of(connection));
        if let Some(slot) = self
            .slots
            .get_mut(index_of(id))
            .filter(|slot| slot.run != run)
        {
            std::thread::sleep(client.replay_time_left(connection));
            client.new_row(id, os::now());
            client.name_row(id, &slot.name);
            slot.run = run;
        }
    }

    /// Shows each finished tree on a spill row of the contexts with its source's name.
    pub fn spill(
        &mut self,
        client: &Client,
        connection: Connection,
        of: Source<'_>,
        finished: &mut Finished,
    ) {
        while !finished.is_empty() {
            finished.drain(|span, tree| self.spill_tree(client, connection, of, span, tree));
            // Children that overlap each other need further rows.
            finished.take_from(&mut self.misfits, 0..usize::MAX, Default::default());
        }
    }

    fn spill_tree(
        &mut self,
        client: &Client,
        connection: Connection,
        of: Source<'_>,
        span: Option<Span>,
        tree: &[Record<()>],
    ) {
        if span.is_none() && of.has_markers {
            return;
        }
        let index = self
            .spill_row(connection, of.name, span, IDS_FOR_NAMED_SPILL)
            .or_else(|| self.spill_row(connection, &SHARED_NAME.into(), span, IDS));
        let Some(index) = index else {
            for zone in tree.iter().filter(|record| record.opens_zone) {
                diagnostics::report(Cause::OutOfRows, zone.location.name(), format_args!(""));
            }
            return;
        };
        self.announce(client, connection, id_of(index));
        if let Some(row) = &mut self.slots[index].row {
            row.follow(connection);
            self.tree.records.extend(tree);
            self.tree.end += tree.len() as u64;
            row.place(
                client,
                &mut self.tree,
                Urgency::default(),
                &mut self.misfits,
            );
        }
    }

    /// The fullest row that `span` fits on, which keeps the emptier ones for earlier spans.
    fn spill_row(
        &mut self,
        connection: Connection,
        of: &Arc<str>,
        span: Option<Span>,
        ids: usize,
    ) -> Option<usize> {
        let (mut rows, mut best) = (0, None);
        for (index, slot) in self.slots.iter_mut().enumerate() {
            if let (Role::Spill { of: its }, Some(row)) = (&slot.role, &mut slot.row)
                && its == of
            {
                rows += 1;
                row.follow(connection);
                if span.is_none_or(|span| row.placer.fits(span)) {
                    best = best.max(Some((row.placer.cursor(), index)));
                }
            }
        }
        best.map(|(_, index)| index).or_else(|| {
            let name = format!("{of} (overlap {})", rows + 1);
            self.add(name, Role::Spill { of: of.clone() }, ids)
        })
    }

    fn add(&mut self, name: String, role: Role, ids: usize) -> Option<usize> {
        let index = self.slots.len();
        (index < ids).then(|| {
            let row = Row::new(Some(id_of(index)), matches!(role, Role::Spill { .. }));
            self.slots.push(Slot {
                name,
                role,
                run: None,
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
