//! The program's zones on the device. One reaches from the first start to the last end of its commands on a track.
//!
//! A call tells only the names of the zones around it. So a zone begins with the first command that has it, and
//! ends with its own record, or with the first command that lacks it.

use std::sync::Arc;

use record::Nesting;
use record::viewer::without_file;
use rustc_hash::FxHashMap;

use crate::out::Out;
use crate::rows::{Body, Span, Submission, TrackId};

/// The numbers and names of the zones that are open on a track, outermost first.
#[derive(Default)]
pub struct OpenZones(Vec<(u64, Arc<str>)>);

/// By number, those that are open or wait for times.
#[derive(Default)]
pub struct Zones {
    unsent: FxHashMap<u64, Unsent>,
    count: u64,
}

struct Unsent {
    name: Arc<str>,
    track: TrackId,
    depth: u16,
    submission: Submission,
    /// The times so far. Commands without times count only while there is no other.
    times: Option<Times>,
    /// Its commands and zones that have no times yet, and itself while it is open.
    awaited: u64,
    is_shown: bool,
}

#[derive(Clone, Copy)]
pub struct Times {
    pub start: i64,
    pub end: i64,
    pub is_marker: bool,
}

impl OpenZones {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Zones {
    /// Opens the zones around a command. Returns the innermost, which then [waits](Zones::add_times) for its times.
    pub fn enter(
        &mut self,
        out: &mut Out<'_>,
        (track, open): (TrackId, &mut OpenZones),
        nesting: Option<&Nesting>,
        command: Submission,
    ) -> u64 {
        let mut names = Vec::from_iter(
            nesting
                .iter()
                .flat_map(|its| its.levels())
                .map(|level| &level.name),
        );
        names.reverse();
        let kept = open
            .0
            .iter()
            .zip(&names)
            .take_while(|((_, its), name)| its == **name)
            .count();
        self.close_down_to(out, open, kept);
        let mut parent = open.0.last().map_or(0, |its| its.0);
        for &name in &names[kept..] {
            self.count += 1;
            self.await_more(parent, command);
            let zone = Unsent {
                name: name.clone(),
                track,
                depth: open.0.len() as u16,
                submission: Submission {
                    zone: self.count,
                    parent,
                    ..command
                },
                times: None,
                awaited: 1,
                is_shown: true,
            };
            self.unsent.insert(self.count, zone);
            open.0.push((self.count, name.clone()));
            parent = self.count;
        }
        self.await_more(parent, command);
        parent
    }

    fn await_more(&mut self, zone: u64, command: Submission) {
        if let Some(zone) = self.unsent.get_mut(&zone) {
            zone.awaited += 1;
            zone.submission.returned = command.returned;
        }
    }

    /// Ends the zone of that name and those host times, if it has a command on this track.
    pub fn end(
        &mut self,
        out: &mut Out<'_>,
        open: &mut OpenZones,
        name: &str,
        [began, ended]: [i64; 2],
        is_shown: bool,
    ) {
        // An outer zone of the same name has had a command before this one began.
        let is_it = |(number, its): &(u64, Arc<str>)| {
            **its == *name
                && self
                    .unsent
                    .get(number)
                    .is_some_and(|zone| zone.submission.called >= began)
        };
        if let Some(index) = open.0.iter().rposition(is_it) {
            if let Some(zone) = self.unsent.get_mut(&open.0[index].0) {
                (zone.submission.returned, zone.is_shown) = (ended, is_shown);
            }
            self.close_down_to(out, open, index);
        }
    }

    pub fn close_down_to(&mut self, out: &mut Out<'_>, open: &mut OpenZones, depth: usize) {
        for (zone, _) in open.0.drain(depth..).rev() {
            self.add_times(out, zone, None);
        }
    }

    /// One thing that the zone has waited for is over.
    pub fn add_times(&mut self, out: &mut Out<'_>, mut number: u64, mut times: Option<Times>) {
        while let Some(zone) = self.unsent.get_mut(&number) {
            zone.times = zone.times.into_iter().chain(times).reduce(Times::union);
            zone.awaited -= 1;
            if zone.awaited > 0 {
                return;
            }
            if let Some(Times { start, end, .. }) = zone.times.filter(|_| zone.is_shown) {
                let span = Span {
                    track: zone.track,
                    start,
                    end,
                    location: out.stage.locate(without_file(&zone.name)),
                    depth: zone.depth,
                    body: Body::Device(zone.submission),
                };
                out.add(span);
            }
            let parent = zone.submission.parent;
            times = zone.times;
            self.unsent.remove(&std::mem::replace(&mut number, parent));
        }
    }
}

impl Times {
    fn union(self, other: Self) -> Self {
        match (self.is_marker, other.is_marker) {
            (_, true) => self,
            (true, false) => other,
            (false, false) => Self {
                start: self.start.min(other.start),
                end: self.end.max(other.end),
                is_marker: false,
            },
        }
    }
}
