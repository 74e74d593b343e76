//! `race`: two commands use the same memory, one of them to write, and nothing orders them.

use std::collections::BTreeMap;

use record::{Access, Action};

use crate::evidence::Place;
use crate::limits;
use crate::model::{Conflict, Ordered, Step, Touch, covers};

#[derive(Clone, Copy, Debug, Default)]
pub struct Race {
    pub count: u64,
    /// Some of them are sure to touch the same bytes.
    pub is_sure: bool,
    pub has_one_queue: bool,
}

/// By the later command and the earlier one.
#[derive(Debug, Default)]
pub struct Races(pub BTreeMap<(Place, Place), Race>);

impl Races {
    pub fn add(&mut self, step: &Step) {
        let races = step
            .conflicts
            .iter()
            .filter(|its| its.ordered == Ordered::No);
        let judged = races.filter_map(|conflict| Some((is_sure(conflict)?, conflict)));
        // One for each command will do, since one change orders it after all.
        let Some((is_sure, Conflict { earlier, later, .. })) =
            judged.max_by_key(|&(is_sure, _)| is_sure)
        else {
            return;
        };
        let key = (later.place, earlier.place);
        if self.0.len() < limits::PROBLEMS || self.0.contains_key(&key) {
            let race = self.0.entry(key).or_default();
            (race.count, race.is_sure) = (race.count + 1, race.is_sure || is_sure);
            race.has_one_queue = earlier.stamp.queue == later.stamp.queue;
        }
    }
}

/// `None` where there is too little reason to believe in a race.
fn is_sure(Conflict { earlier, later, .. }: &Conflict) -> Option<bool> {
    let is_kernel = |its: &Touch| its.action == Action::Launch;
    let meets_all_of = |one: &Touch, other: &Touch| {
        !is_kernel(one) && (!is_kernel(other) || covers(one.range, other.range))
    };
    let is_sure = meets_all_of(earlier, later) || meets_all_of(later, earlier);
    let is_known = |its: &Touch| match its.action {
        Action::Launch => is_sure || !its.has_offset,
        Action::Unmap => false,
        _ => its.is_exact,
    };
    let has_writer = earlier.access == Access::Writes || later.access == Access::Writes;
    (has_writer && is_known(earlier) && is_known(later)).then_some(is_sure)
}
