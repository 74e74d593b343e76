//! How long to pause between two looks, so that they stay cheap however many threads and frames there are.

use std::time::Duration;

use os::observe::own_processor_time;

const PAUSE: (Duration, Duration) = (Duration::from_millis(4), Duration::from_millis(500));
/// A pause is this many times as long as a look. The rest of 1% is for the program's interrupts, and for naming frames.
const PAUSE_PER_COST: u32 = 200;
/// The cost is a mean over about this many looks.
const REMEMBERED: u32 = 16;

pub struct Pace {
    spent: Duration,
    cost: Duration,
}

impl Pace {
    pub fn of_this_thread() -> Self {
        Self {
            spent: own_processor_time(),
            cost: PAUSE.0 / PAUSE_PER_COST,
        }
    }

    /// Call it after each look.
    pub fn next_pause(&mut self) -> Duration {
        let before = std::mem::replace(&mut self.spent, own_processor_time());
        // Reading a module's tables is slow, and happens once.
        let cost = self.spent.saturating_sub(before).min(4 * self.cost);
        self.cost = (self.cost * (REMEMBERED - 1) + cost) / REMEMBERED;
        let pause = (self.cost * PAUSE_PER_COST).clamp(PAUSE.0, PAUSE.1);
        // So that it cannot fall into step with a loop of the program.
        pause.mul_f64(0.5 + fastrand::f64())
    }
}
