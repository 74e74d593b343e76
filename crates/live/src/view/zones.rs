//! The program's own zones, around their commands.
//!
//! A row is a queue's, and a zone is a thread's. So a zone begins on a row with its first command there.

use os::threads::Thread;
use record::time::HostTime;
use record::{Opening, Queue};

use super::commands::{DeviceZone, Shared};
use crate::client::Connection;
use crate::locations::Location;
use crate::tracy::Tracy;

/// The layer and the loader lie above the program's frames.
const FRAMES_ABOVE: u32 = 8;

struct Open {
    id: u64,
    only_queue: Option<u32>,
    /// Its location, the depth of its call stack, and when it began.
    begin: (&'static Location, u32, HostTime),
}

/// One thread's, outermost first.
#[derive(Default)]
pub struct Zones {
    open: Vec<Open>,
    /// With the ids of the zone and the queue.
    on_rows: Vec<(u64, u32, DeviceZone)>,
    viewer: Option<Connection>,
}

impl Zones {
    pub fn open(&mut self, zone: &Opening, location: &'static Location) {
        let call_stack = match zone.call_stack {
            0 => 0,
            depth => depth.saturating_add(FRAMES_ABOVE),
        };
        self.open.push(Open {
            id: zone.id,
            only_queue: zone.queue,
            begin: (location, call_stack, zone.began),
        });
    }

    /// Makes sure that each zone which covers the queue has begun on its row.
    pub fn begin_on(&mut self, tracy: &Tracy, (queue, tracks): (&Queue, &Shared), thread: &Thread) {
        if self.open.is_empty() {
            return;
        }
        let viewer = tracy.client.connection();
        if std::mem::replace(&mut self.viewer, viewer) != viewer {
            self.on_rows.clear();
        }
        for zone in &self.open {
            if zone.only_queue.is_none_or(|only| only == queue.number)
                && self.on_row(zone.id, queue).is_none()
            {
                let begun = DeviceZone::begin(tracy, tracks, &queue.name, thread, zone.begin);
                self.on_rows
                    .extend(begun.map(|begun| (zone.id, queue.number, begun)));
            }
        }
    }

    pub fn on_row(&self, zone: u64, queue: &Queue) -> Option<&DeviceZone> {
        let mut on_rows = self.on_rows.iter();
        let (.., found) = on_rows.rfind(|its| (its.0, its.1) == (zone, queue.number))?;
        Some(found)
    }

    /// Zones that began later lose their place, and begin again with their next command.
    pub fn end(&mut self, tracy: Option<&Tracy>, zone: u64) {
        let Some(index) = self.open.iter().rposition(|open| open.id == zone) else {
            return;
        };
        for id in self.open[index..].iter().map(|open| open.id) {
            for (.., on_row) in self.on_rows.extract_if(.., |its| its.0 == id) {
                if let Some(tracy) = tracy {
                    on_row.end(tracy);
                }
            }
        }
        self.open.remove(index);
    }
}
