//! What the program's driver said of each zone, as `ledger.c` prints it.

use std::collections::BTreeMap;

use tracy_opencl_testkit::GpuZone;

/// The largest rate error of any clock in these tests, what a young fit may add to that, and the
/// 20 ppm that zones without gaps give up.
const RATE_ERROR: f64 = 100e-6 + 10e-6 + 20e-6;
const LENGTH_TOLERANCE: i64 = 2;
pub const POSITION_TOLERANCE: i64 = 5_000;

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// Host times around the call that began the zone.
    pub began: (i64, i64),
    /// The driver's own stamps. Zero where no command finished well.
    pub start: i64,
    pub end: i64,
    /// The host time of `start`, which only the scripted driver knows.
    pub true_start: i64,
    /// The span of its own commands, without its children's.
    pub own_length: i64,
}

impl Entry {
    pub fn is_timed(&self) -> bool {
        self.start != 0
    }

    pub fn has_length(&self, length: i64) -> bool {
        let own = self.end - self.start;
        (length - own).abs() <= LENGTH_TOLERANCE + drift_over(own)
    }

    /// How far `start` is from the truth, beyond what the ledger cannot know. `place` is what the
    /// zone left on its thread's row, and ties the host's clock to Tracy's.
    pub fn position_error(&self, start: i64, place: &GpuZone) -> i64 {
        let lag = start - place.cpu_begin;
        let (most, least) = (
            self.true_start - self.began.0,
            self.true_start - self.began.1,
        );
        (lag - most).max(least - lag) - drift_over(most.abs())
    }
}

fn drift_over(nanoseconds: i64) -> i64 {
    (nanoseconds as f64 * RATE_ERROR).ceil() as i64
}

/// Each name's zones, in the order in which they began.
pub fn parse(stdout: &str) -> BTreeMap<String, Vec<Entry>> {
    let mut ledger = BTreeMap::<_, Vec<_>>::new();
    for line in stdout.lines().rev() {
        if let Some((name, numbers)) = line.strip_prefix("zone ").and_then(|l| l.split_once(' ')) {
            let numbers: Vec<i64> = numbers.split(' ').map(|n| n.parse().unwrap()).collect();
            ledger.entry(name.to_owned()).or_default().push(Entry {
                began: (numbers[0], numbers[1]),
                start: numbers[2],
                end: numbers[3],
                true_start: numbers[4],
                own_length: numbers[5],
            });
        }
    }
    ledger
}
