//! One GPU context: its zone stacks and query ids.

use std::{collections::BTreeMap, num::NonZeroU32, sync::Arc, time::SystemTime};

use slab::Slab;

use super::{
    findings::Findings,
    gpu_clock::GpuClock,
    names::LocationId,
    place::{Place, Siblings},
};
use crate::{GpuRow, GpuZone, Location, Rule, Total, UNSET, Unfinished, tree};

const MAX_TIME: i64 = (1 << 47) - 1;

/// What a Begin says about its zone.
#[derive(Clone, Copy)]
pub struct Begin {
    pub location: LocationId,
    pub thread: u32,
    pub time: i64,
    pub callstack: Option<usize>,
}

#[derive(Clone, Copy)]
struct Record {
    begin: Begin,
    depth: usize,
    cpu_end: i64,
    start: i64,
    end: i64,
    arrived: Option<SystemTime>,
}

/// A zone that waits for its End or for a time.
struct Waiting {
    record: Record,
    /// Its lane and its index there, unless zones are only counted.
    kept_at: Option<(u32, usize)>,
    place: Place,
    has_first_time: bool,
}

/// One zone stack. A row bound to a thread has only lane 0, any other row has one per thread.
#[derive(Default)]
struct Lane {
    top: Siblings,
    open: Vec<usize>,
    kept: Vec<Record>,
}

pub struct Row {
    /// Everything but the zones.
    pub header: GpuRow,
    pub clock: GpuClock,
    keep_zones: bool,
    lanes: BTreeMap<u32, Lane>,
    waiting: Slab<Waiting>,
    /// For each query id, one more than the key of the zone that holds it.
    queries: Vec<Option<NonZeroU32>>,
}

impl Row {
    pub fn new(header: GpuRow, clock: GpuClock, keep_zones: bool) -> Self {
        Self {
            header,
            clock,
            keep_zones,
            lanes: BTreeMap::new(),
            waiting: Slab::new(),
            queries: vec![None; 1 << 16],
        }
    }

    pub fn begin(&mut self, begin: Begin, query: u16, findings: &mut Findings) {
        let lane_id = if self.header.thread == 0 {
            begin.thread
        } else {
            0
        };
        let lane = self.lanes.entry(lane_id).or_default();
        let place = match lane.open.last() {
            Some(&parent) => self.waiting[parent].place.children().append(),
            None => lane.top.append(),
        };
        let record = Record {
            begin,
            depth: lane.open.len(),
            cpu_end: UNSET,
            start: UNSET,
            end: UNSET,
            arrived: None,
        };
        let kept_at = self.keep_zones.then(|| {
            lane.kept.push(record);
            (lane_id, lane.kept.len() - 1)
        });
        let key = self.waiting.insert(Waiting {
            record,
            kept_at,
            place,
            has_first_time: false,
        });
        lane.open.push(key);
        self.occupy(query, key, findings);
    }

    pub fn end(&mut self, lane: u32, time: i64, query: u16, findings: &mut Findings) {
        let Some(key) = self.lanes.get_mut(&lane).and_then(|lane| lane.open.pop()) else {
            return findings.add(Rule::EndWithoutBegin, None, self.describe(query));
        };
        self.waiting[key].record.cpu_end = time;
        self.keep(key);
        self.occupy(query, key, findings);
    }

    pub fn time(
        &mut self,
        raw: i64,
        query: u16,
        arrived: SystemTime,
        totals: &mut BTreeMap<LocationId, Total>,
        findings: &mut Findings,
    ) {
        let (time, wrapped) = self.clock.convert(raw);
        let Some(holder) = self.queries[usize::from(query)].take() else {
            return findings.add(Rule::UnknownQuery, None, self.describe(query));
        };
        let key = holder.get() as usize - 1;
        let zone = &mut self.waiting[key];
        let location = zone.record.begin.location;
        let row = self.header.id;
        for (broken, rule) in [
            (wrapped, Rule::CounterWrap),
            (time < 0, Rule::NegativeTime),
            (time > MAX_TIME, Rule::TimeTooLarge),
        ] {
            if broken {
                findings.add(
                    rule,
                    Some(location),
                    format!("row {row}, raw time {raw} becomes {time}"),
                );
            }
        }
        if zone.record.start < 0 {
            zone.record.start = time;
        } else {
            zone.record.end = time;
        }
        zone.record.arrived = Some(arrived);
        let is_last = std::mem::replace(&mut zone.has_first_time, true);
        self.keep(key);
        if !is_last {
            return;
        }
        let Waiting {
            record: Record { start, end, .. },
            place,
            ..
        } = self.waiting.remove(key);
        if start >= 0 && end >= 0 {
            totals.entry(location).or_default().add(end - start);
            place.settle(start, end, |rule, why| {
                findings.add(
                    rule,
                    Some(location),
                    format!("row {row}, {start}..{end}: {why}"),
                );
            });
        }
    }

    fn occupy(&mut self, query: u16, key: usize, findings: &mut Findings) {
        let holder = NonZeroU32::new(key as u32 + 1);
        if std::mem::replace(&mut self.queries[usize::from(query)], holder).is_some() {
            let location = self.waiting[key].record.begin.location;
            findings.add(Rule::OccupiedQuery, Some(location), self.describe(query));
        }
    }

    fn keep(&mut self, key: usize) {
        let zone = &self.waiting[key];
        if let Some((lane, index)) = zone.kept_at {
            self.lanes.entry(lane).or_default().kept[index] = zone.record;
        }
    }

    fn describe(&self, query: u16) -> String {
        format!("row {}, query {query}", self.header.id)
    }

    pub fn snapshot(&self, locations: &[Arc<Location>]) -> GpuRow {
        let records = self.lanes.values().flat_map(|lane| &lane.kept);
        let zones = tree::build(records.map(|record| {
            let zone = GpuZone {
                location: locations[record.begin.location].clone(),
                thread: record.begin.thread,
                cpu_begin: record.begin.time,
                cpu_end: record.cpu_end,
                start: record.start,
                end: record.end,
                callstack: record.begin.callstack,
                arrived: record.arrived,
                children: Vec::new(),
            };
            (record.depth, zone)
        }));
        GpuRow {
            zones,
            ..self.header.clone()
        }
    }

    pub fn unfinished(&self, locations: &[Arc<Location>]) -> impl Iterator<Item = Unfinished> {
        self.waiting.iter().map(|(_, zone)| Unfinished {
            row: self.header.id,
            zone: locations[zone.record.begin.location].name.clone(),
            open: zone.record.cpu_end == UNSET,
        })
    }
}
