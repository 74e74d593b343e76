//! `wait-after-each`: what it costs to wait for short commands one by one.

use super::log::LoneWait;
use crate::evidence::{Evidence, Ledger};
use crate::stretches::Stretches;

/// Beside a longer command, a wait costs little.
const LONGEST_COMMAND_NS: u64 = 250_000;
/// No round trip to a device takes longer. The rest has another cause, such as a lazy build.
const LONGEST_ROUND_TRIP_NS: u64 = 100_000;

/// A wait costs the time in it in which nothing was `busy`: no device `running`, and no other thread at work.
/// Where the waits of several threads overlap, that time counts once.
pub fn charge(
    mut waits: Vec<LoneWait>,
    running: &Stretches,
    busy: &Stretches,
    ledger: &mut Ledger,
) {
    waits.sort_by_key(|wait| wait.time);
    let mut charged_until = 0;
    for wait in waits {
        let is_case =
            wait.is_habit && running.within((wait.enqueued, wait.time.1)) <= LONGEST_COMMAND_NS;
        let mut cost_ns = 0;
        if is_case {
            let from = wait.time.0.max(charged_until);
            charged_until = wait.time.1.max(from);
            let idle_ns = (charged_until - from).saturating_sub(busy.within((from, charged_until)));
            cost_ns = idle_ns.min(LONGEST_ROUND_TRIP_NS);
        }
        let mut evidence = Evidence::one(cost_ns, 0);
        evidence.cases = is_case.into();
        ledger.add(wait.mistake, wait.place, evidence);
    }
}
