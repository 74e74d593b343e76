//! `leak`: objects that pile up.
//!
//! Many programs leave what they need to the end of the process. So memory counts only if the program had done with it
//! while its site went on making more, and a program or a kernel only if it has a twin.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use itertools::Itertools;
use record::{Action, Call, ObjectKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::evidence::Place;
use crate::model::{Effects, Model};
use crate::summary::{add_count, sum};

/// Fewer are a few.
const LEAST: usize = 16;
/// Memory must have piled up between this many launches.
const LEAST_STEPS: usize = 4;
/// So many that nothing uses are a leak even if they were made at once.
const LARGEST_SET: usize = 100;
/// Beyond this many objects, the events among them are only counted.
const MAX_OBJECTS: usize = 1 << 15;

type Site = (ObjectKind, Place);

#[derive(Debug, Default)]
pub struct Leaks {
    /// By handle.
    alive: FxHashMap<u64, Alive>,
    /// The serial of the last command before each site's latest release, and how many it has had.
    releases: BTreeMap<Site, (u64, usize)>,
    counted_events: BTreeMap<Place, u64>,
    /// Releases of those.
    unmatched_events: u64,
    added: usize,
}

#[derive(Clone, Copy, Debug)]
struct Alive {
    site: Site,
    bytes: u64,
    /// The serial of the last command before its creation.
    made_after: u64,
    /// That of the last launch.
    after_launch: u64,
    /// What a program or a kernel was made from.
    origin: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Leak {
    pub kind: ObjectKind,
    pub place: Place,
    pub count: u64,
    pub bytes: u64,
}

impl Leaks {
    /// `built` is the id of the program that the call has built.
    pub fn add(
        &mut self,
        call: &Call<'_>,
        effects: &Effects,
        model: &Model,
        built: Option<u64>,
        counts: bool,
    ) {
        let serial = model.order.serial;
        for object in &effects.released {
            match self.alive.remove(&object.handle) {
                Some(alive) => {
                    let (last, count) = self.releases.entry(alive.site).or_default();
                    (*last, *count) = (serial, *count + 1);
                }
                None => {
                    self.unmatched_events += u64::from(
                        object.kind == ObjectKind::Event && !self.counted_events.is_empty(),
                    )
                }
            }
        }
        for object in effects.made.iter().filter(|_| counts) {
            let named = (call.function.action == Action::MakeKernel && !call.text.is_empty())
                .then(|| (call.argument("program"), call.text));
            let alive = Alive {
                site: (object.kind, Place::of(call)),
                bytes: object.bytes,
                made_after: serial,
                after_launch: model.last_launch,
                origin: named.map_or(object.handle, |its| FxBuildHasher.hash_one(its)),
            };
            self.alive.insert(object.handle, alive);
            self.added += 1;
        }
        if let Some(id) = built
            && let Some(program) = call
                .made
                .or(call.argument("program"))
                .and_then(|its| self.alive.get_mut(&its))
        {
            program.origin = id;
        }
        if self.added >= MAX_OBJECTS && self.alive.len() >= MAX_OBJECTS {
            self.added = 0;
            for (_, event) in self
                .alive
                .extract_if(|_, its| its.site.0 == ObjectKind::Event)
            {
                add_count(&mut self.counted_events, event.site.1, 1);
            }
        }
    }

    pub fn found(&self, model: &Model) -> Vec<Leak> {
        let by_site = self
            .alive
            .iter()
            .into_group_map_by(|(_, its)| (its.site.0 as usize, its.site.1));
        let piles = by_site
            .into_values()
            .filter_map(|objects| self.judge(&objects, model));
        let mut leaks = Vec::from_iter(piles);
        let mut released = self.unmatched_events;
        for (&place, &count) in &self.counted_events {
            let (kind, its_released) = (ObjectKind::Event, released.min(count));
            released -= its_released;
            let count = count - its_released;
            leaks.extend((count > 0).then_some(Leak {
                kind,
                place,
                count,
                bytes: 0,
            }));
        }
        leaks
    }

    fn judge(&self, objects: &[(&u64, &Alive)], model: &Model) -> Option<Leak> {
        let site @ (kind, place) = objects.first()?.1.site;
        let (first, last) = objects
            .iter()
            .map(|(_, its)| its.made_after)
            .minmax()
            .into_option()?;
        let needless = match kind {
            ObjectKind::Memory | ObjectKind::Svm | ObjectKind::Usm => {
                let is_done_with = |handle| {
                    model
                        .block_of(handle)
                        .is_some_and(|block| model.last_of(block).used <= last)
                };
                let done_with = objects
                    .iter()
                    .filter(|(handle, _)| is_done_with(**handle))
                    .count();
                let parts = objects
                    .iter()
                    .filter_map(|(handle, _)| model.part_of(**handle));
                let twins = parts.clone().count() - parts.unique().count();
                // A set of buffers is made at once, whether or not all of it is needed later.
                let steps = objects
                    .iter()
                    .map(|(_, its)| its.after_launch)
                    .unique()
                    .count();
                let has_grown = steps >= LEAST_STEPS || (model.last_launch == 0 && first < last);
                if has_grown || objects.len() >= LARGEST_SET {
                    done_with.max(twins)
                } else {
                    0
                }
            }
            ObjectKind::Program | ObjectKind::Kernel => {
                objects.len() - objects.iter().map(|(_, its)| its.origin).unique().count()
            }
            ObjectKind::Context => objects.len(),
            // A pool is made at once.
            _ => objects
                .iter()
                .map(|(_, its)| its.made_after)
                .unique()
                .count(),
        };
        // A run that is ended between two clean-ups has a pile too.
        let awaits_clean_up = self
            .releases
            .get(&site)
            .is_some_and(|&(released, count)| released <= first && objects.len() <= 2 * count);
        (needless >= LEAST && 2 * needless >= objects.len() && !awaits_clean_up).then(|| Leak {
            kind,
            place,
            count: objects.len() as u64,
            bytes: sum(objects.iter().map(|(_, its)| its.bytes)),
        })
    }
}
