//! Device memory over time, and what it was made of at its highest.

use rustc_hash::FxHashMap;

use crate::SharedMap;
use crate::bins::{Bin, Bins};
use crate::evidence::Place;
use crate::summary::Series;

/// The highest and the last use in a bin.
type Level = Option<(u64, u64)>;

impl Bin for Level {
    fn joined(self, next: Self) -> Self {
        match (self, next) {
            (Some((highest, _)), Some((next, last))) => Some((highest.max(next), last)),
            _ => self.or(next),
        }
    }
}

#[derive(Debug, Default)]
pub struct Peak {
    bytes: u64,
    pub highest: u64,
    /// How many peaks there have been.
    number: u64,
    /// By place and size.
    groups: SharedMap<(Place, u64), Group>,
    /// How many blocks the groups that are gone had at the peak.
    gone: FxHashMap<(Place, u64), u64>,
    over_time: Bins<Level>,
}

/// A new peak touches no group: each notes what it had then, when it next changes.
#[derive(Clone, Debug, Default)]
struct Group {
    count: u64,
    /// A peak's number, and the count at that peak.
    noted: (u64, u64),
}

impl Group {
    fn at_peak(&self, number: u64) -> u64 {
        let (peak, count) = self.noted;
        if peak == number { count } else { self.count }
    }
}

impl Peak {
    /// `blocks` is 1 or -1.
    pub fn change(&mut self, place: Place, bytes: u64, blocks: i64) {
        let key = (place, bytes);
        let mut group = self.groups.get(&key).cloned().unwrap_or_default();
        let at_peak = group.at_peak(self.number);
        group.noted = (self.number, at_peak);
        group.count = group.count.saturating_add_signed(blocks);
        if group.count > 0 {
            self.groups.insert_mut(key, group);
        } else {
            self.groups.remove_mut(&key);
            self.gone.extend((at_peak > 0).then_some((key, at_peak)));
        }
        self.bytes = match blocks {
            1.. => self.bytes.saturating_add(bytes),
            _ => self.bytes.saturating_sub(bytes),
        };
    }

    /// The present use counts, for the moment `ns`.
    pub fn note(&mut self, ns: u64) {
        if self.bytes > self.highest {
            (self.highest, self.number) = (self.bytes, self.number + 1);
            self.gone = FxHashMap::default();
        }
        let level = self.over_time.at(ns);
        *level = level.joined(Some((self.bytes, self.bytes)));
    }

    /// For a scope that begins now.
    pub fn carried_over(&self) -> Self {
        let mut peak = Self {
            bytes: self.bytes,
            number: self.number + 1,
            groups: self.groups.clone(),
            ..Self::default()
        };
        peak.note(0);
        peak
    }

    /// The place, the size and the number of the blocks at the peak.
    pub fn blocks(&self) -> impl Iterator<Item = (Place, u64, u64)> {
        let groups = self.groups.iter();
        let kept = groups.map(|(key, group)| (key, group.at_peak(self.number)));
        let all = kept.chain(self.gone.iter().map(|(key, &count)| (key, count)));
        all.filter_map(|(&(place, bytes), count)| (count > 0).then_some((place, bytes, count)))
    }

    /// The highest use in each step.
    pub fn series(&self, until_ns: u64) -> Series {
        let (mut bins, mut before) = (self.over_time.clone(), 0);
        bins.at(until_ns);
        bins.series(|level| {
            let (highest, last) = level.unwrap_or((before, before));
            highest.max(std::mem::replace(&mut before, last))
        })
    }
}
