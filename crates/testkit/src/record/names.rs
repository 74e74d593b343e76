//! Strings and source locations, which the stream gives by address until a viewer asks.

use std::{
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
    sync::Arc,
};

use anyhow::{Context, Result};

use super::findings::Findings;
use crate::{
    Location, Rule, Total,
    wire::{Item, Query},
};

/// The server numbers locations in an `i16`, and reserves two of the static numbers.
const MAX_STATIC: usize = i16::MAX as usize - 2;
const MAX_ALLOCATED: usize = i16::MAX as usize;
const UNANSWERED: &str = "???";

pub type LocationId = usize;

enum Source {
    Static(u64),
    Allocated(Arc<Location>),
}

struct StaticLocation {
    name: u64,
    function: u64,
    file: u64,
    line: u32,
    color: u32,
}

#[derive(Default)]
pub struct Names {
    sources: Vec<Source>,
    static_ids: BTreeMap<u64, LocationId>,
    allocated_ids: HashMap<Vec<u8>, LocationId>,
    statics: HashMap<u64, StaticLocation>,
    texts: HashMap<Query, String>,
    unanswered: HashSet<Query>,
    /// Queries that a viewer of our own has yet to send.
    pub to_ask: Vec<Query>,
    /// Locations that the client was asked for, in the order in which it answers.
    pub asked_locations: VecDeque<u64>,
}

impl Names {
    pub fn want(&mut self, query: Query) {
        if query != Query::String(0)
            && !self.texts.contains_key(&query)
            && self.unanswered.insert(query)
        {
            self.to_ask.push(query);
        }
    }

    pub fn answer(&mut self, query: Query, text: String) {
        self.unanswered.remove(&query);
        self.texts.insert(query, text);
    }

    pub fn unanswered(&self) -> impl Iterator<Item = &Query> {
        self.unanswered.iter()
    }

    pub fn known(&self, query: Query) -> Option<&String> {
        self.texts.get(&query)
    }

    pub fn text(&self, query: Query) -> String {
        match self.known(query) {
            Some(text) => text.clone(),
            None if query == Query::String(0) => String::new(),
            None => UNANSWERED.into(),
        }
    }

    pub fn answer_location(&mut self, item: &Item) -> Result<()> {
        let address = self
            .asked_locations
            .pop_front()
            .context("a source location came that nobody asked for")?;
        let location = StaticLocation {
            name: item.u64(0),
            function: item.u64(8),
            file: item.u64(16),
            line: item.u32(24),
            color: item.color(28),
        };
        for string in [location.name, location.function, location.file] {
            self.want(Query::String(string));
        }
        self.unanswered.remove(&Query::SourceLocation(address));
        self.statics.insert(address, location);
        Ok(())
    }

    pub fn static_location(&mut self, address: u64, findings: &mut Findings) -> LocationId {
        if let Some(&id) = self.static_ids.get(&address) {
            return id;
        }
        if self.static_ids.len() == MAX_STATIC {
            findings.add(
                Rule::TooManySourceLocations,
                None,
                format!("over {MAX_STATIC} static"),
            );
        }
        if !self.statics.contains_key(&address) {
            self.want(Query::SourceLocation(address));
        }
        self.static_ids.insert(address, self.sources.len());
        self.sources.push(Source::Static(address));
        self.sources.len() - 1
    }

    pub fn allocated_location(
        &mut self,
        payload: &[u8],
        findings: &mut Findings,
    ) -> Result<LocationId> {
        if let Some(&id) = self.allocated_ids.get(payload) {
            return Ok(id);
        }
        if self.allocated_ids.len() == MAX_ALLOCATED {
            findings.add(
                Rule::TooManySourceLocations,
                None,
                format!("over {MAX_ALLOCATED} allocated"),
            );
        }
        let location = parse_allocated(payload).context("a source location is cut short")?;
        self.allocated_ids
            .insert(payload.into(), self.sources.len());
        self.sources.push(Source::Allocated(Arc::new(location)));
        Ok(self.sources.len() - 1)
    }

    /// Every location as far as it is known, indexed by [`LocationId`].
    pub fn locations(&self) -> Vec<Arc<Location>> {
        let resolve = |source: &Source| match source {
            Source::Allocated(location) => location.clone(),
            Source::Static(address) => Arc::new(self.resolve(*address)),
        };
        self.sources.iter().map(resolve).collect()
    }

    fn resolve(&self, address: u64) -> Location {
        let Some(raw) = self.statics.get(&address) else {
            return Location {
                name: UNANSWERED.into(),
                ..Location::default()
            };
        };
        let string = |address| self.text(Query::String(address));
        Location {
            name: string(if raw.name == 0 {
                raw.function
            } else {
                raw.name
            }),
            function: string(raw.function),
            file: string(raw.file),
            line: raw.line,
            color: raw.color,
        }
    }
}

fn parse_allocated(payload: &[u8]) -> Option<Location> {
    let (color, rest) = payload.split_first_chunk()?;
    let (line, rest) = rest.split_first_chunk()?;
    let mut strings = rest
        .splitn(3, |&byte| byte == 0)
        .map(String::from_utf8_lossy);
    let (function, file, name) = (strings.next()?, strings.next()?, strings.next()?);
    Some(Location {
        name: if name.is_empty() { &function } else { &name }.to_string(),
        function: function.into(),
        file: file.into(),
        line: u32::from_le_bytes(*line),
        color: u32::from_le_bytes(*color) & 0xff_ffff,
    })
}

/// Merges the totals of locations that share a name.
pub fn totals_by_name(
    totals: &BTreeMap<LocationId, Total>,
    locations: &[Arc<Location>],
) -> BTreeMap<String, Total> {
    let mut by_name = BTreeMap::<_, Total>::new();
    for (&id, &total) in totals {
        by_name
            .entry(locations[id].name.clone())
            .or_default()
            .merge(total);
    }
    by_name
}
