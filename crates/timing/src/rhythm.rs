//! How much of collecting a batch had better be put off until the program waits for the next batch.
//!
//! Right after a wait the device stands idle for as long as we work. During one, our work is free.

use record::time::{HostTime, MICROSECOND, MILLISECOND};

use crate::habits::Habits;

/// That many batches in a row, each soon after the last, make a loop.
const LOOP: (u32, i64) = (64, 20 * MILLISECOND);
/// What a wait takes beyond its command.
const ROUND_TRIP: i64 = 5 * MICROSECOND;
/// What one command can take beside running work on NVIDIA: to read its times, and to pass them on.
const READING: i64 = 4 * MICROSECOND;
const DELIVERING: i64 = 300;
/// Where reading is cheap, a wait hides it for about this many short commands.
const MOST: i64 = 128;

/// What is put off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delay {
    Nothing,
    /// The times are read now. They are passed on later, and the events released.
    Delivery,
    Everything,
}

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
    pub fn delay(&self, habits: &Habits, commands: usize, length: i64) -> Delay {
        match commands as i64 {
            _ if !habits.starts_at_once || self.batches < LOOP.0 => Delay::Nothing,
            ..=MOST if !habits.is_nvidia => Delay::Everything,
            // That driver answers six times slower while it starts a command, and starts it later.
            count if count * READING <= length - ROUND_TRIP => Delay::Everything,
            count if count * DELIVERING <= ROUND_TRIP => Delay::Delivery,
            _ => Delay::Nothing,
        }
    }
}
