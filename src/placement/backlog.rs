//! The records of one row that wait for their times.

use crate::record::Records;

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
    pub(super) fn is_open(&self, depth: usize, number: u64) -> bool {
        self.open.get(depth) == Some(&number)
    }

    /// The number of the next record of the zone now being placed at `depth`, if any remains.
    #[inline]
    pub(super) fn next_of_zone(&self, depth: usize) -> Option<u64> {
        for (number, record) in (self.first()..).zip(&self.records) {
            if record.opens_zone {
                return (usize::from(record.depth) > depth).then_some(number);
            }
            if usize::from(record.depth) >= depth {
                return Some(number);
            }
        }
        None
    }
}
