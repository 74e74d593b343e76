//! The zones that one thread of the program has open. Each covers what the thread does meanwhile.

use record::time::HostTime;
use record::{Nesting, Opening, Zone};

use crate::zone_names::{Nested, ZoneNames};

#[derive(Clone, Copy)]
struct Open {
    id: u64,
    name: &'static str,
    nesting: Nested,
    began: HostTime,
    only_queue: Option<u32>,
    /// How many commands the thread had submitted before it.
    first_command: u64,
    is_recursive: bool,
}

/// Outermost first.
#[derive(Default)]
pub struct OpenZones(Vec<Open>);

impl OpenZones {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// False if it is nested too deeply.
    pub fn open(&mut self, names: &ZoneNames, zone: &Opening, first_command: u64) -> bool {
        if self.0.len() >= Nesting::MAX_DEPTH {
            return false;
        }
        let (name, outer) = (zone.source.name, self.0.last().map(|outer| outer.nesting));
        self.0.push(Open {
            id: zone.id,
            name,
            nesting: names.nesting(outer, name),
            began: zone.began,
            only_queue: zone.queue,
            first_command,
            is_recursive: self.0.iter().any(|outer| outer.name == name),
        });
        true
    }

    pub fn innermost(&self) -> Option<u64> {
        self.0.last().map(|zone| zone.id)
    }

    pub fn has(&self, id: u64) -> bool {
        self.0.iter().rev().any(|zone| zone.id == id)
    }

    /// `is_elsewhere` if another thread ends it, or this one inside a call.
    pub fn end(&mut self, names: &ZoneNames, id: u64, is_elsewhere: bool) -> Option<Zone<'static>> {
        let index = self.0.iter().rposition(|zone| zone.id == id)?;
        let Open {
            nesting,
            began,
            is_recursive,
            ..
        } = self.0.remove(index);
        let mut outer = index.checked_sub(1).map(|outer| self.0[outer].nesting);
        for later in &mut self.0[index..] {
            later.nesting = names.nesting(outer, later.name);
            outer = Some(later.nesting);
        }
        let is_interleaved = is_elsewhere || index < self.0.len();
        Some(Zone {
            id,
            nesting,
            began,
            ended: os::now(),
            is_recursive,
            is_interleaved,
        })
    }

    /// Those around a call, which submits a command to `queue` if it has one.
    pub fn around(&self, names: &ZoneNames, queue: Option<u32>) -> Option<Nested> {
        let covers = |zone: &&Open| queue.is_none() || zone.covers(queue);
        match self.0.iter().all(|zone| covers(&zone)) {
            true => self.0.last().map(|zone| zone.nesting),
            false => nest(names, self.0.iter().filter(covers)),
        }
    }

    /// Those that must count a command which the zone `id` is given, since they do not cover it.
    /// `number` is its place among this thread's commands, if it is one of them.
    pub fn lacking(
        &self,
        names: &ZoneNames,
        id: u64,
        queue: u32,
        number: Option<u64>,
    ) -> Option<Nested> {
        let lacks = |zone: &&Open| number < Some(zone.first_command) || !zone.covers(Some(queue));
        let index = self
            .0
            .iter()
            .rposition(|zone| zone.id == id && lacks(&zone))?;
        nest(names, self.0[..=index].iter().filter(lacks))
    }
}

impl Open {
    fn covers(&self, queue: Option<u32>) -> bool {
        self.only_queue.is_none() || self.only_queue == queue
    }
}

fn nest<'a>(names: &ZoneNames, zones: impl Iterator<Item = &'a Open>) -> Option<Nested> {
    zones.fold(None, |outer, zone| Some(names.nesting(outer, zone.name)))
}
