//! `wait-after-each`: what it costs to wait for short commands one by one.

use super::log::LoneWait;
use super::stretches::Stretches;
use crate::evidence::{Evidence, Ledger};
use crate::summary::Mistake;

/// Beside a longer command, a wait costs little.
const LONGEST_COMMAND_NS: u64 = 250_000;
/// No round trip to a device takes longer. The rest has another cause, such as a lazy build.
const LONGEST_ROUND_TRIP_NS: u64 = 100_000;

/// A wait costs the time in it in which no device was `running`.
pub fn charge(wait: &LoneWait, running: &Stretches, ledger: &mut Ledger) {
    let is_case =
        wait.is_habit && running.within((wait.enqueued, wait.time.1)) <= LONGEST_COMMAND_NS;
    let idle_ns = wait
        .time
        .1
        .saturating_sub(wait.time.0)
        .saturating_sub(running.within(wait.time));
    let evidence = Evidence {
        count: 1,
        cases: is_case.into(),
        cost_ns: if is_case {
            idle_ns.min(LONGEST_ROUND_TRIP_NS)
        } else {
            0
        },
        bytes: 0,
    };
    ledger.add(Mistake::WaitAfterEach, wait.place, evidence);
}
