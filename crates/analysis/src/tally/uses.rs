//! The commands of one name, by where they were enqueued and how large they were.

use record::{Magnitude, WorkSize};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::evidence::size_class;
use crate::summary::sum;

/// Beyond this many, a new work size is not told from others.
const MAX_USES: usize = 1024;
const FEWEST_TIMED: u64 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Use {
    pub stack: u32,
    pub size_class: u32,
    pub work: WorkSize,
    pub magnitude: Magnitude,
}

impl Use {
    #[inline(always)]
    pub fn new(stack: u32, bytes: u64, work: WorkSize, magnitude: Magnitude) -> Self {
        Self {
            stack,
            size_class: size_class(bytes),
            work,
            magnitude,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Figures {
    pub count: u64,
    pub left_out: u64,
    pub host_ns: u64,
    pub timed: u64,
    pub device_ns: u64,
    /// How many the timed ones stand for, and how long those would take. A first command, which is
    /// often slow, stands for none.
    pub weights: u64,
    pub weighted_ns: u64,
}

impl Figures {
    #[inline(always)]
    pub fn merge(&mut self, other: Self) {
        self.count = sum([self.count, other.count]);
        self.left_out = sum([self.left_out, other.left_out]);
        self.host_ns = sum([self.host_ns, other.host_ns]);
        self.timed = sum([self.timed, other.timed]);
        self.device_ns = sum([self.device_ns, other.device_ns]);
        self.weights = sum([self.weights, other.weights]);
        self.weighted_ns = sum([self.weighted_ns, other.weighted_ns]);
    }

    /// Whether its own commands tell how long it takes.
    pub fn is_known(&self) -> bool {
        self.left_out == 0 || (self.weights > 0 && self.timed >= FEWEST_TIMED)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(Use, Figures)>", into = "Vec<(Use, Figures)>")]
pub struct Uses {
    pub all: Vec<(Use, Figures)>,
    indices: FxHashMap<Use, usize>,
    /// It is likely to come again.
    last: usize,
}

impl Uses {
    #[inline(always)]
    pub fn add(&mut self, key: Use, figures: Figures) {
        match self.all.get_mut(self.last) {
            Some((last, all)) if *last == key => all.merge(figures),
            _ => self.add_other(key, figures),
        }
    }

    #[inline(never)]
    fn add_other(&mut self, mut key: Use, figures: Figures) {
        if self.all.len() >= MAX_USES && !self.indices.contains_key(&key) {
            key.work = WorkSize::default();
        }
        self.last = *self.indices.entry(key).or_insert_with(|| {
            self.all.push((key, Figures::default()));
            self.all.len() - 1
        });
        self.all[self.last].1.merge(figures);
    }

    pub fn move_into(&mut self, total: &mut Self) {
        self.indices.clear();
        self.all
            .drain(..)
            .for_each(|(key, figures)| total.add(key, figures));
    }
}

impl From<Vec<(Use, Figures)>> for Uses {
    fn from(all: Vec<(Use, Figures)>) -> Self {
        let mut uses = Self::default();
        all.into_iter()
            .for_each(|(key, figures)| uses.add(key, figures));
        uses
    }
}

impl From<Uses> for Vec<(Use, Figures)> {
    fn from(uses: Uses) -> Self {
        uses.all
    }
}
