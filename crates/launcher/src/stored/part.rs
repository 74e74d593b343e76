//! The part of a run that `--after`, `--for` and `--zone` ask for, and where its sites lie.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use analysis::Scope;
use anyhow::{Result, bail};
use record::overlap::Busy;
use record::time::{HostTime, Window};
use record::{Record, Stack};
use recording::{Origin, Recording};
use settings::Boundary;

const NAMES_OFFERED: usize = 20;

#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The run's first call, on this process's clock.
    pub began: HostTime,
    pub window: Window,
    pub zone: Option<&'a str>,
    pub boundary: Option<&'a Boundary>,
}

impl Part<'_> {
    pub fn whole(began: HostTime) -> Self {
        Self {
            began,
            window: Window::default(),
            zone: None,
            boundary: None,
        }
    }

    /// What is left of it in a recording that may have dropped its beginning.
    pub fn within(self, origin: &Origin) -> Self {
        let Some(kept_from) = origin.kept_from_ns.map(HostTime) else {
            return self;
        };
        let dropped_ns = kept_from.since(self.began);
        let missed_ns = self.window.length_until(dropped_ns);
        let window = Window {
            after_ns: self.window.after_ns.max(dropped_ns),
            for_ns: self.window.for_ns.map(|ns| ns - missed_ns),
        };
        Self { window, ..self }
    }

    /// For a process whose first call was at `first_call`.
    pub fn scope(&self, first_call: HostTime) -> Scope {
        let missed_ns = self.window.length_until(first_call.since(self.began));
        let length_ns = self.window.for_ns.map(|ns| ns - missed_ns);
        Scope {
            began: first_call.max(self.began + self.window.after_ns as i64),
            first_call,
            // A zone's wall time lasts until its commands have ended, which may be after the window.
            length_ns: length_ns.filter(|_| self.zone.is_none()),
            is_zone: self.zone.is_some(),
        }
    }

    /// A stack whose site `--skip` or `--focus` has changed.
    #[inline]
    pub fn moved(&self, record: &Record<'_>) -> Option<Stack> {
        match (record, self.boundary) {
            (Record::Stack(stack), Some(boundary)) => boundary.moved(stack),
            _ => None,
        }
    }

    #[inline]
    pub fn has(&self, record: &Record<'_>) -> bool {
        let is_in_window = |called: HostTime| self.window.contains(called.since(self.began));
        let is_in_zone = |zone| record.zones().is_some_and(|zones| zones.has(zone));
        let is_wanted = |called| is_in_window(called) && self.zone.is_none_or(is_in_zone);
        record.called().is_none_or(is_wanted)
    }
}

/// How long a zone was open, or a command of it was on its way.
#[derive(Default)]
pub struct ZoneTime {
    stretches: Busy<65_536>,
    pub total_ns: u64,
}

impl ZoneTime {
    pub fn add(&mut self, record: &Record<'_>) {
        let (start, end) = match *record {
            Record::Zone(zone) => (zone.began, zone.ended),
            Record::Timed(command) => match command.timing {
                Ok(timing) => (command.enqueued, timing.span.end),
                Err(_) => return,
            },
            _ => return,
        };
        if start < end {
            let overlap_ns = self.stretches.add(start.0, end.0);
            let new_ns = end.since(start).saturating_sub(overlap_ns);
            self.total_ns = self.total_ns.saturating_add(new_ns);
        }
    }
}

/// A mistyped name must not give an empty report, nor cost an earlier output.
pub fn require_zone<'a>(zone: &str, recordings: impl Iterator<Item = &'a Path>) -> Result<()> {
    let mut names = BTreeSet::new();
    for path in recordings {
        let mut last = 0;
        let note = |_, record: &Record<'_>| {
            if let Some(zones) = record.zones().filter(|zones| zones.id != last) {
                last = zones.id;
                names.extend(zones.levels().map(|level| level.name.clone()));
            }
        };
        // The report itself tells what is wrong with it.
        if (|| Recording::open(File::open(path)?)?.replay(note))().is_err() {
            return Ok(());
        }
        if names.contains(zone) {
            return Ok(());
        }
    }
    match names.iter().take(NAMES_OFFERED).collect::<Vec<_>>() {
        none if none.is_empty() => bail!("there is no zone {zone:?}: the program opened none"),
        some => bail!("there is no zone {zone:?}. Among those that there are: {some:?}"),
    }
}
