//! A simulated device whose true times are known.

use std::ops::Range;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::clock::{Sample, Stamps};
use record::time::{DeviceTime, HostTime, MICROSECOND, SECOND, Span};

pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const TICK: i64 = MICROSECOND;
/// When each simulation starts, in host time.
pub const BEGIN: i64 = 10 * SECOND;
const EPOCH: i64 = 1_800_000_000_000_000_000;

/// How long enqueue calls take, and where in them the stamp is read.
#[derive(Clone, Copy, Debug)]
pub enum Calls {
    /// 2 to 50 µs, and anywhere.
    Scattered,
    /// 2 to 50 µs, and at once.
    StampFirst,
    /// As measured on an NVIDIA H200.
    H200,
}

#[derive(Clone, Copy, Debug)]
pub enum Call {
    FirstProbe,
    Probe,
    Kernel,
    Quick,
}

/// A command as it truly ran, and as the driver tells it.
#[derive(Clone, Copy, Debug)]
pub struct Command {
    pub start: i64,
    pub end: i64,
    pub sample: Sample,
    pub stamps: Stamps,
}

impl Command {
    pub fn error_of(&self, span: Span) -> i64 {
        let (start, end) = (span.start.0 - self.start, span.end.0 - self.end);
        start.abs().max(end.abs())
    }
}

pub struct World {
    random: TestRng,
    pub calls: Calls,
    /// What the device's clock has gained at each whole second.
    gained: Vec<f64>,
    /// When the device's clock jumps, and how far.
    pub steps: Vec<(i64, i64)>,
}

impl World {
    /// The rate starts at `ppm`, and always moves by 1 ppm a minute, one way or the other.
    pub fn new(seed: u8, ppm: f64, calls: Calls) -> Self {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let (mut rate, mut wander, mut sum) = (ppm, 1.0 / 60.0, 0.0);
        let gain = |_| {
            if random.next_u32().is_multiple_of(200) {
                wander *= -1.0;
            }
            rate += wander;
            sum += rate * 1000.0;
            sum
        };
        let gained = (0..2 * HOUR / SECOND).map(gain).collect();
        Self {
            random,
            calls,
            gained,
            steps: Vec::new(),
        }
    }

    pub fn pick(&mut self, range: Range<i64>) -> i64 {
        range.start + (self.random.next_u64() % (range.end - range.start) as u64) as i64
    }

    /// What the device's clock has gained by `host`, steps aside.
    pub fn drift(&self, host: i64) -> i64 {
        let (second, part) = ((host / SECOND) as usize, (host % SECOND) as f64 / 1e9);
        (self.gained[second] * (1.0 - part) + self.gained[second + 1] * part) as i64
    }

    pub fn stamp(&self, host: i64) -> DeviceTime {
        let steps = self.steps.iter().filter(|step| step.0 <= host);
        let time = EPOCH + host + self.drift(host) + steps.map(|step| step.1).sum::<i64>();
        DeviceTime(time - time % TICK)
    }

    pub fn enqueue(&mut self, at: i64, call: Call) -> Sample {
        let (length, stamped) = match (self.calls, call) {
            (_, Call::Quick) => (4_000, self.pick(0..4_000)),
            (Calls::Scattered, _) => {
                let length = self.pick(2_000..50_000);
                (length, self.pick(0..length))
            }
            (Calls::StampFirst, _) => (self.pick(2_000..50_000), 0),
            (Calls::H200, Call::FirstProbe) => {
                (self.pick(65_000..75_000), self.pick(5_000..30_000))
            }
            (Calls::H200, Call::Probe) => (self.pick(9_000..12_000), self.pick(2_000..2_300)),
            (Calls::H200, Call::Kernel) => (self.pick(24_000..28_000), self.pick(8_500..9_500)),
        };
        Sample {
            stamp: self.stamp(at + stamped),
            earliest: HostTime(at),
            latest: HostTime(at + length),
        }
    }

    /// A command that starts soon after its call, and is seen finished soon after it ends.
    pub fn run(&mut self, at: i64, call: Call, length: i64) -> Command {
        let sample = self.enqueue(at, call);
        let start = sample.latest.0 + self.pick(0..20_000);
        let end = start + length;
        let stamps = Stamps {
            start: self.stamp(start),
            end: self.stamp(end),
            not_before: sample.earliest,
            not_after: HostTime(end + self.pick(2_000..200_000)),
        };
        Command {
            start,
            end,
            sample,
            stamps,
        }
    }

    /// From 5 µs to 20 ms, most of them short.
    pub fn run_any(&mut self, at: i64) -> Command {
        let length = 5_000 << self.pick(0..13);
        self.run(at, Call::Kernel, length)
    }
}

/// Three minutes in every ten have no commands.
pub fn is_idle(host: i64) -> bool {
    (4..7).contains(&(host / MINUTE % 10))
}
