//! The zones that one thread of the program has open. Each covers what the thread does meanwhile.

mod names;

use record::time::HostTime;
use record::{Nesting, Opening, Zone};

pub use names::{Nested, ZoneNames};

#[derive(Clone, Copy)]
struct Open {
    id: u64,
    name: &'static str,
    nesting: Nested,
    began: HostTime,
    only_queue: Option<u32>,
    /// How many commands the thread had submitted before it.
    first_command: u64,
    /// Since when no earlier zone of its name has been open.
    alone_since: Option<HostTime>,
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
        let is_alone = self.0.iter().all(|outer| outer.name != name);
        self.0.push(Open {
            id: zone.id,
            name,
            nesting: names.nesting(outer, name),
            began: zone.began,
            only_queue: zone.queue,
            first_command,
            alone_since: is_alone.then_some(zone.began),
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
        let open = self.0.remove(index);
        let ended = os::now();
        if let Some(next) = self.0.iter_mut().find(|zone| zone.name == open.name) {
            next.alone_since.get_or_insert(ended);
        }
        let mut outer = index.checked_sub(1).map(|outer| self.0[outer].nesting);
        for later in &mut self.0[index..] {
            later.nesting = names.nesting(outer, later.name);
            outer = Some(later.nesting);
        }
        let is_interleaved = is_elsewhere || index < self.0.len();
        Some(Zone {
            id,
            nesting: open.nesting,
            began: open.began,
            ended,
            shared_ns: open.alone_since.unwrap_or(ended).since(open.began),
            is_interleaved,
        })
    }

    /// Those around a call, which submits a command to `queue` if it has one.
    pub fn around(&self, names: &ZoneNames, queue: Option<u32>) -> Option<Nested> {
        let covers = |zone: &&Open| queue.is_none() || zone.covers(queue);
        match self.0.iter().all(|zone| covers(&zone)) {
            true => self.0.last().map(|zone| zone.nesting),
            false => nest(names, None, self.0.iter().filter(covers)),
        }
    }

    /// The zone `id` and those around it, but for the names that have counted a command already.
    /// The second nesting is `counted` with them.
    pub fn lacking(
        &self,
        names: &ZoneNames,
        id: u64,
        counted: Option<Nested>,
    ) -> Option<(Nested, Nested)> {
        let index = self.0.iter().rposition(|zone| zone.id == id)?;
        let is_lacking = |zone: &&Open| counted.is_none_or(|counted| !counted.has(zone.name));
        let inside = |outer| nest(names, outer, self.0[..=index].iter().filter(is_lacking));
        inside(None).zip(inside(counted))
    }

    /// Whether a viewer sees this thread's command of that `number` directly in the zone `id`.
    pub fn holds(&self, id: u64, queue: u32, number: u64) -> bool {
        self.0.last().is_some_and(|zone| {
            zone.id == id && number >= zone.first_command && zone.covers(Some(queue))
        })
    }
}

impl Open {
    fn covers(&self, queue: Option<u32>) -> bool {
        self.only_queue.is_none() || self.only_queue == queue
    }
}

fn nest<'a>(
    names: &ZoneNames,
    outer: Option<Nested>,
    zones: impl Iterator<Item = &'a Open>,
) -> Option<Nested> {
    zones.fold(outer, |outer, zone| Some(names.nesting(outer, zone.name)))
}
