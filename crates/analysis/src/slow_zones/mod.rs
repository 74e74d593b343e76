//! Finds the slowest zone of each name, and what a usual one does.

mod threads;

use std::sync::Arc;

use itertools::{Itertools, chain};
use record::time::HostTime;
use record::{Process, Record, Zone};
use rustc_hash::FxHashMap;

use crate::summary::{Slowest, ZoneEntry, ZoneWork, slowest_of};
use crate::{limits, of_stream};
use threads::Thread;

/// What is usual is taken from a sample of so many zones, for so many names.
const SAMPLED: usize = 64;
const SAMPLED_NAMES: usize = 2000;

#[derive(Debug, Default)]
pub struct SlowZones {
    /// By stream.
    threads: Vec<Thread>,
    by_name: FxHashMap<Arc<str>, Named>,
    name_bytes: usize,
}

#[derive(Debug, Default)]
struct Named {
    count: u64,
    first: Option<Ended>,
    slowest_later: Option<Ended>,
    /// Each with its number.
    sample: Option<Vec<(u64, ZoneWork)>>,
}

#[derive(Clone, Copy, Debug)]
struct Ended {
    number: u64,
    began: HostTime,
    host_ns: u64,
    work: Option<ZoneWork>,
}

impl SlowZones {
    /// It takes the records outside the scope too, since a zone may reach beyond it.
    pub fn add(&mut self, stream: usize, record: &Record<'_>, counts: bool) {
        let thread = of_stream(&mut self.threads, stream);
        match *record {
            Record::Call(call) => thread.add_call(call),
            Record::Tracing(work) => thread.add_tracing(work),
            Record::Zone(zone) if counts => {
                let work = thread.end(zone);
                self.add_zone(zone, work)
            }
            Record::Zone(zone) => _ = thread.end(zone),
            _ => {}
        }
    }

    fn add_zone(&mut self, zone: &Zone<'_>, work: Option<ZoneWork>) {
        let (name, names) = (&zone.nesting.name, self.by_name.len());
        if let Some(named) = self.by_name.get_mut(name) {
            named.add(zone, work);
        } else if names < limits::ZONES && self.name_bytes < limits::TEXT_BYTES {
            self.name_bytes += name.len();
            let named = self.by_name.entry(name.clone()).or_default();
            named.sample = (names < SAMPLED_NAMES).then(Vec::new);
            named.add(zone, work);
        }
    }

    /// Gives the entries their slowest zones. What those did is not known if records were lost.
    pub fn name_in(
        &self,
        entries: &mut [ZoneEntry],
        (process, first_call): (&Process, HostTime),
        has_lost_records: bool,
    ) {
        for entry in entries {
            let Some(named) = self.by_name.get(&*entry.name) else {
                continue;
            };
            let all = chain!(named.first, named.slowest_later).map(|its| Slowest {
                at_ns: its.began.since(first_call),
                host_ns: its.host_ns,
                number: its.number,
                file: Some(process.recording_name(1)),
                process: None,
                work: its.work.filter(|_| !has_lost_records),
                usual: named.usual(its.number).filter(|_| !has_lost_records),
            });
            (entry.slowest, entry.slowest_after_first) = slowest_of(all);
        }
    }
}

impl Named {
    fn add(&mut self, zone: &Zone<'_>, work: Option<ZoneWork>) {
        self.count += 1;
        let (number, host_ns) = (self.count, zone.ended.since(zone.began));
        let slowest = match number {
            1 => &mut self.first,
            _ => &mut self.slowest_later,
        };
        if slowest.is_none_or(|its| its.host_ns < host_ns) {
            *slowest = Some(Ended {
                number,
                began: zone.began,
                host_ns,
                work,
            });
        }
        match (&mut self.sample, work) {
            (Some(sample), Some(work)) if sample.len() < SAMPLED => sample.push((number, work)),
            // Reservoir sampling, seeded so that `run` and `report` agree.
            (Some(sample), Some(work)) => {
                let place = fastrand::Rng::with_seed(number).u64(..number);
                if let Some(replaced) = sample.get_mut(place as usize) {
                    *replaced = (number, work);
                }
            }
            _ => {}
        }
    }

    /// The medians of all but the zone with that number.
    fn usual(&self, number: u64) -> Option<ZoneWork> {
        let others = self.sample.iter().flatten().filter(|its| its.0 != number);
        let others = others.map(|(_, work)| work).collect_vec();
        let middle = others.len().checked_sub(1)? / 2;
        Some(ZoneWork::from_fn(|of| {
            let mut values = others.iter().map(|&work| of(work)).collect_vec();
            *values.select_nth_unstable(middle).1
        }))
    }
}
