//! One thread's CPU zones.

use std::{collections::BTreeMap, mem, sync::Arc};

use super::{findings::Findings, names::LocationId, row::Begin};
use crate::{CpuZone, Location, Rule, Total, UNSET, tree};

/// What a program can add to its innermost open zone.
#[derive(Default)]
pub struct Notes {
    pub name: Option<String>,
    pub color: Option<u32>,
    pub texts: Vec<String>,
    pub value: Option<u64>,
}

struct Record {
    begin: Begin,
    depth: usize,
    end: i64,
    notes: Notes,
}

#[derive(Default)]
pub struct ThreadZones {
    /// The id by which the C API names the zone of its next item; 0 from C++.
    pub next_id: u32,
    /// The depth of a call stack that waits for its item.
    pub callstack: Option<usize>,
    /// The index and id of each open zone.
    open: Vec<(usize, u32)>,
    records: Vec<Record>,
}

impl ThreadZones {
    pub fn begin(&mut self, begin: Begin) {
        let depth = self.open.len();
        self.open
            .push((self.records.len(), mem::take(&mut self.next_id)));
        self.records.push(Record {
            begin,
            depth,
            end: UNSET,
            notes: Notes::default(),
        });
    }

    pub fn end(
        &mut self,
        time: i64,
        keep: bool,
        totals: &mut BTreeMap<LocationId, Total>,
        findings: &mut Findings,
    ) {
        if let Some(zone) = self.innermost("an end", findings) {
            zone.end = time;
            totals
                .entry(zone.begin.location)
                .or_default()
                .add(time - zone.begin.time);
            self.open.pop();
            if !keep {
                self.records.pop();
            }
        }
    }

    pub fn annotate(&mut self, findings: &mut Findings, change: impl FnOnce(&mut Notes)) {
        if let Some(zone) = self.innermost("an annotation", findings) {
            change(&mut zone.notes);
        }
    }

    pub fn innermost_open(&self) -> Option<LocationId> {
        self.open
            .last()
            .map(|&(index, _)| self.records[index].begin.location)
    }

    fn innermost(&mut self, what: &str, findings: &mut Findings) -> Option<&mut Record> {
        let meant = mem::take(&mut self.next_id);
        let Some(&(index, id)) = self.open.last() else {
            findings.add(
                Rule::UnbalancedCpuZone,
                None,
                format!("{what} with no zone open"),
            );
            return None;
        };
        if id != meant {
            findings.add(
                Rule::UnbalancedCpuZone,
                self.innermost_open(),
                format!("{what} for another zone"),
            );
        }
        Some(&mut self.records[index])
    }

    pub fn snapshot(&self, locations: &[Arc<Location>]) -> Vec<CpuZone> {
        tree::build(self.records.iter().map(
            |Record {
                 begin,
                 depth,
                 end,
                 notes,
             }| {
                let mut location = locations[begin.location].clone();
                if let Some(name) = &notes.name {
                    Arc::make_mut(&mut location).name.clone_from(name);
                }
                if let Some(color) = notes.color {
                    Arc::make_mut(&mut location).color = color;
                }
                let zone = CpuZone {
                    location,
                    thread: begin.thread,
                    start: begin.time,
                    end: *end,
                    text: notes.texts.join("\n"),
                    value: notes.value,
                    callstack: begin.callstack,
                    children: Vec::new(),
                };
                (*depth, zone)
            },
        ))
    }
}
