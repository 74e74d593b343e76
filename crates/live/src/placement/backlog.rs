//! The entries of one row that wait for their times.

use record::list::push;
use record::time::HostTime;

use crate::entry::{Entries, Entry, Work};
use crate::locations::Location;

/// Entries that wait for their places' times. They are numbered in submission order.
#[derive(Debug, Default)]
pub struct Backlog {
    pub entries: Entries,
    /// The number after that of the last entry.
    pub end: u64,
    /// The numbers of the zones that have not ended, outermost first.
    pub open: Vec<u64>,
}

impl Backlog {
    pub fn starting_at(first: u64) -> Self {
        Self {
            end: first,
            ..Self::default()
        }
    }

    /// The number of the first entry.
    pub fn first(&self) -> u64 {
        self.end - self.entries.len() as u64
    }

    /// Opens a zone inside the open ones, and returns its number.
    #[inline(always)]
    pub fn begin(&mut self, location: &'static Location, not_before: HostTime) -> u64 {
        let (number, depth) = (self.end, self.open.len() as u16);
        self.push(Entry {
            location,
            not_before,
            work: Work::NoEvent,
            number: number as u32,
            depth,
            opens_zone: true,
        });
        self.open.push(number);
        number
    }

    /// Gives an event to the open zone at `depth`. `work` gets the number of the event's entry.
    #[inline(always)]
    pub fn add(
        &mut self,
        depth: usize,
        (location, not_before): (&'static Location, HostTime),
        work: impl FnOnce(u64) -> Work,
    ) -> u64 {
        let is_newest = self.is_open(depth, self.end - 1);
        let has_room =
            |zone: &&mut Entry| is_newest && zone.opens_zone && matches!(zone.work, Work::NoEvent);
        if let Some(zone) = self.entries.back_mut().filter(has_room) {
            (zone.work, zone.not_before) = (work(self.end - 1), not_before);
        } else {
            let (work, number, depth) = (work(self.end), self.end as u32, depth as u16);
            self.push(Entry {
                location,
                not_before,
                work,
                number,
                depth,
                opens_zone: false,
            });
        }
        self.end - 1
    }

    #[inline(always)]
    fn push(&mut self, entry: Entry) {
        push(&mut self.entries, entry);
        self.end += 1;
    }

    pub(super) fn is_open(&self, depth: usize, number: u64) -> bool {
        self.open.get(depth) == Some(&number)
    }

    /// The number of the next entry of the zone now being placed at `depth`, if any remains.
    pub(super) fn next_of_zone(&self, depth: usize) -> Option<u64> {
        for (number, entry) in (self.first()..).zip(&self.entries) {
            if entry.opens_zone {
                return (usize::from(entry.depth) > depth).then_some(number);
            }
            if usize::from(entry.depth) >= depth {
                return Some(number);
            }
        }
        None
    }
}
