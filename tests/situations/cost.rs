//! How often the driver is called.

use crate::support::{Driver, Outcome, Scenario};

fn run(name: &str) -> Outcome {
    Scenario::new("cost", name, Driver::Scripted("")).run()
}

#[test]
fn collect_with_nothing_pending_calls_no_driver() {
    let run = run("nothing_pending");
    assert_eq!(run.number("calls"), 0);
    run.assert_tree(&["GPU: k*10"]).assert_times();
}

#[test]
fn collect_with_ten_thousand_unfinished_zones_makes_two_calls() {
    let run = run("nothing_finished");
    assert_eq!(run.number("calls"), 2);
    run.assert_tree(&["GPU: k*10000"]).assert_times();
}

#[test]
fn inactive_zones_call_no_driver() {
    let run = run("inactive");
    assert_eq!((run.number("calls"), run.audit("retains.event")), (0, 0));
    run.assert_tree(&[]).assert_told(&[]).assert_statistics("");
}
