//! Calls that a sample only counts. A thread counts them in the shared memory, which takes no lock and no record.
//!
//! Its stream is told the totals before its next record. If that never comes, the reader finds them here.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::memory::{Memory, PipeWord};
use crate::schema::{self, EXAMPLES, Encoder, slot_of};

/// A slot's word has the id of its example above the total. No example stands for so many calls.
const TOTAL_BITS: u32 = u16::BITS;

/// Those of one pipe.
#[derive(Clone, Copy)]
pub struct Counts<'a>(pub &'a Memory, pub usize);

impl Counts<'_> {
    /// It has a bit for each slot whose total the stream has not been told.
    #[inline(always)]
    fn untold(&self) -> &AtomicU64 {
        self.0.pipe(self.1, PipeWord::UntoldCounts)
    }

    /// The stream has defined this example.
    pub fn open(self, example: u64) {
        let word = self.0.count(self.1, slot_of(example));
        if word.load(Relaxed) >> TOTAL_BITS != example {
            word.store(example << TOTAL_BITS, Relaxed);
        }
    }

    /// The stream has forgotten its examples.
    pub fn close_all(self) {
        (0..EXAMPLES).for_each(|slot| self.0.count(self.1, slot).store(0, Relaxed));
    }

    /// False if the example is not open.
    #[inline(always)]
    pub fn add(self, example: u64) -> bool {
        let (slot, untold) = (slot_of(example), self.untold());
        let word = self.0.count(self.1, slot);
        let next = word.load(Relaxed) + 1;
        let is_open = next >> TOTAL_BITS == example;
        if is_open {
            untold.store(untold.load(Relaxed) | 1 << slot, Relaxed);
            word.store(next, Relaxed);
        }
        is_open
    }

    #[inline(always)]
    pub fn are_told(self) -> bool {
        self.untold().load(Relaxed) == 0
    }

    /// It does no harm to tell a total twice.
    pub fn tell(self, to: &mut Encoder) {
        let mut untold = self.untold().load(Relaxed) % (1 << EXAMPLES);
        while untold != 0 {
            let slot = untold.trailing_zeros() as usize;
            let word = self.0.count(self.1, slot).load(Relaxed);
            schema::counted_up_to(to, word >> TOTAL_BITS, (word as u16).into());
            untold &= untold - 1;
        }
    }

    pub fn note_told(self) {
        self.untold().store(0, Relaxed);
    }
}
