//! What one thread did in each of its zones.
//!
//! A zone has a record only when it ends. So the thread's running totals are noted at the first call in it.

use std::sync::Arc;

use record::time::HostTime;
use record::{Call, CommandKind, Nesting, Role, Tracing, Zone};

use crate::summary::{ZoneWork, sum};

#[derive(Debug, Default)]
pub struct Thread {
    /// Its figures wrap, since only differences are used.
    total: ZoneWork,
    open: Vec<Open>,
    /// The id of a nesting whose zones are all open.
    entered: u32,
}

#[derive(Debug)]
struct Open {
    name: Arc<str>,
    first_call: HostTime,
    before: ZoneWork,
}

fn add(total: &mut u64, more: u64) {
    *total = total.wrapping_add(more);
}

impl Thread {
    pub fn add_call(&mut self, call: &Call<'_>) {
        self.enter(call.zones, call.began);
        if self.open.is_empty() {
            return;
        }
        let (total, role) = (&mut self.total, call.function.role);
        let kind = call.command.map(|command| command.name.kind);
        add(
            &mut total.launches,
            (kind == Some(CommandKind::Kernel)).into(),
        );
        add(&mut total.builds, (role == Role::Builds).into());
        add(&mut total.allocations, (role == Role::Allocates).into());
        add(&mut total.transferred_bytes, call.bytes);
        if let (Some(command), Some(CommandKind::Transfer)) = (call.command, kind) {
            add(&mut total.transfers, 1);
            add(&mut total.transferred_bytes, command.bytes);
        }
        let waits = call.poll.is_some() || call.command.is_some_and(|its| its.is_blocking);
        let part = match role {
            // The call around it has its time.
            _ if call.depth > 0 => return,
            _ if waits => &mut total.waiting_ns,
            Role::Waits => &mut total.waiting_ns,
            Role::Enqueues => &mut total.enqueuing_ns,
            Role::Builds | Role::MayBuild => &mut total.building_ns,
            Role::Allocates | Role::Frees => &mut total.allocating_ns,
            _ => &mut total.other_calls_ns,
        };
        add(part, call.duration_ns());
    }

    pub fn add_tracing(&mut self, work: &Tracing<'_>) {
        self.enter(work.zones, work.began);
        add(&mut self.total.tracing_ns, work.ended.since(work.began));
    }

    /// `None` if its calls cannot be told from those of another zone.
    pub fn end(&mut self, zone: &Zone<'_>) -> Option<ZoneWork> {
        let Nesting { name, outer, .. } = zone.nesting;
        if outer.as_ref().is_some_and(|outer| outer.has(name)) && !zone.is_interleaved {
            return None;
        }
        self.entered = 0;
        let open = self.open.extract_if(.., |its| its.name == *name).next();
        let (first_call, before) =
            open.map_or((zone.began, self.total), |its| (its.first_call, its.before));
        let mut work = ZoneWork::from_fn(|of| of(&self.total).wrapping_sub(of(&before)));
        let length_ns = zone.ended.since(zone.began);
        let tracing_ns = std::mem::take(&mut work.tracing_ns);
        let outside_calls_ns = length_ns.saturating_sub(sum(work.times().map(|(ns, _)| ns)));
        // Some of our work is done inside the program's waits.
        work.tracing_ns = tracing_ns.min(outside_calls_ns);
        work.own_code_ns = outside_calls_ns - work.tracing_ns;
        (first_call >= zone.began && !zone.is_interleaved && zone.shared_ns == 0).then_some(work)
    }

    fn enter(&mut self, nesting: Option<&Nesting>, now: HostTime) {
        let id = Nesting::id_of(nesting);
        if std::mem::replace(&mut self.entered, id) == id {
            return;
        }
        for Nesting { name, .. } in nesting.into_iter().flat_map(Nesting::levels) {
            if self.open.iter().all(|its| its.name != *name) {
                // The end of a zone may have been lost.
                if self.open.len() > Nesting::MAX_DEPTH {
                    self.open.remove(0);
                }
                self.open.push(Open {
                    name: name.clone(),
                    first_call: now,
                    before: self.total,
                });
            }
        }
    }
}
