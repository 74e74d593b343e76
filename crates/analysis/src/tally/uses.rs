//! The commands of one name, by where they were enqueued and how large they were.

use record::{Magnitude, WorkSize};
use rustc_hash::FxHashMap;

use crate::catalog::Stacks;
use crate::evidence::size_class;
use crate::limits;
use crate::summary::sum;

const FEWEST_TIMED: u64 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Use {
    pub stack: u32,
    pub size_class: u32,
    pub work: WorkSize,
    pub magnitude: Magnitude,
}

impl Use {
    pub fn new(stack: u32, bytes: u64, work: WorkSize, magnitude: Magnitude) -> Self {
        Self {
            stack,
            size_class: size_class(bytes),
            work,
            magnitude,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Figures {
    pub count: u64,
    pub left_out: u64,
    pub host_ns: u64,
    pub timed: u64,
    pub device_ns: u64,
    pub longest_ns: u64,
    /// How many the timed ones stand for, and how long those would take. A first command, which is
    /// often slow, stands for none.
    pub weights: u64,
    pub weighted_ns: u64,
}

impl Figures {
    pub fn merge(&mut self, other: Self) {
        self.count = sum([self.count, other.count]);
        self.left_out = sum([self.left_out, other.left_out]);
        self.host_ns = sum([self.host_ns, other.host_ns]);
        self.timed = sum([self.timed, other.timed]);
        self.device_ns = sum([self.device_ns, other.device_ns]);
        self.longest_ns = self.longest_ns.max(other.longest_ns);
        self.weights = sum([self.weights, other.weights]);
        self.weighted_ns = sum([self.weighted_ns, other.weighted_ns]);
    }

    /// Whether its own commands tell how long it takes.
    pub fn is_known(&self) -> bool {
        self.left_out == 0 || (self.weights > 0 && self.timed >= FEWEST_TIMED)
    }
}

#[derive(Debug, Default)]
pub struct Uses(FxHashMap<Use, Figures>);

impl Uses {
    /// `in_all_rows` counts the uses that are kept. Beyond the limits, first work sizes are no longer told apart,
    /// and then stacks.
    pub fn of(&mut self, mut key: Use, in_all_rows: &mut usize) -> &mut Figures {
        let is_full = *in_all_rows >= limits::USES;
        if (is_full || self.0.len() >= limits::USES_OF_A_VARIANT) && !self.0.contains_key(&key) {
            key.work = WorkSize::default();
        }
        if is_full && key.stack != 0 && !self.0.contains_key(&key) {
            key.stack = Stacks::OTHERS;
        }
        self.0.entry(key).or_insert_with(|| {
            *in_all_rows += 1;
            Figures::default()
        })
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Use, &Figures)> {
        self.0.iter()
    }
}
