//! The objects that are alive and the commands that are in flight, each with the calls that made it what it is.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use record::time::HostTime;
use record::{Action, Call, Detail, Object, ObjectKind, Record, Role, Selection, Timed};
use rustc_hash::FxHashMap;

use super::owned::{Announcement, Copier, OwnedCall, OwnedTimed};
use super::settings::{Made, Settings, changed_by};

/// So many events, other objects and commands are followed, each.
const MAX_FOLLOWED: usize = 100_000;
/// So many launches in flight keep their arguments.
const MAX_WITH_ARGUMENTS: usize = 4096;
const MAX_UNTRACED: usize = 64;

#[derive(Default)]
pub struct Live {
    /// By handle, the oldest first. A handle can be given out again before the call that released it has returned.
    objects: FxHashMap<u64, Vec<Alive>>,
    /// How many of those are not events, and how many are.
    counts: [usize; 2],
    /// The handles of such queues.
    pub out_of_order: BTreeSet<u64>,
    /// These two are by id. Times come on any stream, and can overtake their call.
    in_flight: FxHashMap<u64, Made>,
    timed_early: FxHashMap<u64, OwnedTimed>,
    /// By function, which tells what is usual for a call that never returns.
    longest_waits: FxHashMap<u32, (u64, Rc<OwnedCall>)>,
    /// By name, the look-ups of functions whose commands we do not see.
    untraced: BTreeMap<String, Rc<OwnedCall>>,
    last_told: HostTime,
    /// How many objects other than events there was no room for.
    pub forgotten: u64,
    pub has_lost_records: bool,
}

struct Alive {
    object: Object,
    made: Made,
    settings: Settings,
}

impl Live {
    pub fn add_call(&mut self, call: &Call<'_>, before: &[Announcement], copier: &mut Copier) {
        let (mut copy, action) = (None, call.function.action);
        let mut owned = || Rc::clone(copy.get_or_insert_with(|| copier.call(call, before)));
        let arguments = match action {
            Action::Launch if self.in_flight.len() >= MAX_WITH_ARGUMENTS => None,
            Action::Launch | Action::CloneKernel | Action::RecordLaunch => {
                let kernel = call.argument("kernel").and_then(|its| self.find(its));
                kernel.map(|kernel| kernel.settings.clone())
            }
            _ => None,
        };
        let made = |call, has_arguments: bool| Made {
            call,
            arguments: arguments
                .clone()
                .filter(|_| has_arguments)
                .unwrap_or_default(),
        };
        for announcement in before {
            match *announcement {
                Announcement::Made(object) => {
                    self.make(object, made(owned(), action == Action::CloneKernel))
                }
                Announcement::Released(object) => self.release(object.handle),
                _ => {}
            }
        }
        if let Some(alive) = changed_by(call).and_then(|handle| self.find(handle)) {
            alive.settings.change(call, made(owned(), true));
        }
        if let Some(command) = call.command
            && command.selection != Selection::LeftOut
            && self.timed_early.remove(&command.id).is_none()
            && self.in_flight.len() < MAX_FOLLOWED
        {
            self.in_flight.insert(command.id, made(owned(), true));
        }
        if call.function.role == Role::Waits || call.command.is_some_and(|its| its.is_blocking) {
            let (id, ns) = (call.function.id, call.duration_ns());
            if self.longest_waits.get(&id).is_none_or(|its| its.0 < ns) {
                self.longest_waits.insert(id, (ns, owned()));
            }
        }
        if call.detail == Detail::Untraced && self.untraced.len() < MAX_UNTRACED {
            self.untraced.entry(call.text.into()).or_insert_with(owned);
        }
    }

    pub fn add_time(&mut self, command: &Timed<'_>, copier: &mut Copier) {
        if self.in_flight.remove(&command.id).is_none() && self.timed_early.len() < MAX_FOLLOWED {
            self.timed_early.insert(command.id, copier.timed(command));
        }
    }

    /// The calls in the order in which they were made.
    pub fn tell(&mut self, at: HostTime, tell: &mut impl FnMut(&Record<'_>)) {
        let (mut calls, mut made) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        let alive = || self.objects.values().flatten();
        let needed = alive().flat_map(|its| its.settings.calls().chain([&its.made]));
        let needed = needed.chain(self.in_flight.values()).flat_map(Made::calls);
        let others = (self.longest_waits.values().map(|its| &its.1)).chain(self.untraced.values());
        calls.extend(
            needed
                .chain(others.map(Rc::as_ref))
                .map(|call| (call.order, call)),
        );
        for its in alive() {
            made.entry(its.made.call.order)
                .or_default()
                .push(its.object);
        }
        for (order, call) in calls {
            for object in made.remove(&order).unwrap_or_default() {
                tell(&Record::Made(object));
                if object.kind == ObjectKind::Queue && self.out_of_order.contains(&object.handle) {
                    tell(&Record::OutOfOrder(object.handle));
                }
            }
            call.tell(|id| self.in_flight.contains_key(&id), tell);
        }
        // The creation of some queues is not known.
        (self.out_of_order.iter()).for_each(|&queue| tell(&Record::OutOfOrder(queue)));
        // The calls of older ones were lost, or there was no room for them.
        let since = std::mem::replace(&mut self.last_told, at);
        self.timed_early.retain(|_, its| its.ended() >= since);
        self.timed_early.values().for_each(|its| its.tell(tell));
    }

    fn find(&mut self, handle: u64) -> Option<&mut Alive> {
        self.objects.get_mut(&handle)?.last_mut()
    }

    fn make(&mut self, object: Object, made: Made) {
        // An earlier object's release may never come.
        if self.has_lost_records {
            self.release(object.handle);
        }
        let is_event = object.kind == ObjectKind::Event;
        let count = &mut self.counts[usize::from(is_event)];
        if *count >= MAX_FOLLOWED {
            self.forgotten += u64::from(!is_event);
            return;
        }
        *count += 1;
        let all = self.objects.entry(object.handle).or_default();
        all.reserve_exact(1);
        all.push(Alive {
            object,
            made,
            settings: Settings::default(),
        });
    }

    fn release(&mut self, handle: u64) {
        if let Some(mut all) = self.objects.remove(&handle) {
            let kind = all.remove(0).object.kind;
            self.counts[usize::from(kind == ObjectKind::Event)] -= 1;
            match all.is_empty() {
                true => _ = self.out_of_order.remove(&handle),
                false => _ = self.objects.insert(handle, all),
            }
        }
    }
}
