//! Whether reading a batch's times had better be put off until the program waits for the next batch.
//!
//! Right after a wait the device stands idle for as long as we work. During one, our work is free.

use record::time::{HostTime, MICROSECOND, MILLISECOND};

/// That many batches in a row, each soon after the last, make a loop.
const LOOP: (u32, i64) = (64, 20 * MILLISECOND);
/// What reading one command's times can take beside running work. On NVIDIA it is six times the usual.
const READING: i64 = 4 * MICROSECOND;
/// What a wait takes beyond its command.
const ROUND_TRIP: i64 = 5 * MICROSECOND;

#[derive(Debug, Default)]
pub struct Rhythm {
    batches: u32,
    last_seen: HostTime,
}

impl Rhythm {
    /// After the program's own pass, which has found a batch finished unless it `has_left_some`.
    #[inline]
    pub fn note(&mut self, seen: HostTime, has_left_some: bool) {
        let is_soon = seen - std::mem::replace(&mut self.last_seen, seen) < LOOP.1;
        self.batches = if is_soon && !has_left_some {
            self.batches.saturating_add(1)
        } else {
            0
        };
    }

    /// The next wait is taken to last as long as a command of `length`.
    #[inline]
    pub fn can_hide(&self, commands: usize, length: i64) -> bool {
        self.batches >= LOOP.0 && commands as i64 * READING <= ROUND_TRIP + length
    }
}
