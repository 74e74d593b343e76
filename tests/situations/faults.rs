//! Commands that give no usable times, and drivers that answer oddly.

use crate::support::{Driver, Outcome, Scenario, on_both_drivers};

on_both_drivers!(
    a_queue_without_profiling_gives_markers,
    a_failed_command_is_a_marker,
    a_user_event_is_a_marker,
    a_gated_command_never_takes_an_earlier_ones_times,
    a_failed_command_never_takes_an_earlier_ones_times,
);

fn run(name: &str, driver: Driver) -> Outcome {
    Scenario::new("faults", name, driver).run()
}

fn a_queue_without_profiling_gives_markers(driver: Driver) {
    let run = run("no_profiling", driver);
    run.assert_times();
    // Oclgrind times every queue, and then there is nothing to tell.
    if run.ledger["unprofiled"][0].is_timed() {
        assert_eq!((driver, run.statistic("shown")), (Driver::Real, 13));
        run.assert_told(&[]);
        return;
    }
    run.assert_tree(&["GPU: k*5 marker:unprofiled*3 k*5"])
        .assert_told(&[&["\"unprofiled\"", "CL_QUEUE_PROFILING_ENABLE"]])
        .assert_statistics("shown=10 no_profiling=3");
}

fn a_failed_command_is_a_marker(driver: Driver) {
    let run = run("failed", driver);
    run.assert_tree(&["GPU: marker:doomed k*100"])
        .assert_times();
    // Intel's driver calls a failed command complete, and gives it no START.
    let (phrase, statistics) = match run.number("status") {
        0 => ("has no usable times", "shown=100 bad_times=1"),
        _ => ("its command failed with ", "shown=100 failed=1"),
    };
    run.assert_told(&[&["\"doomed\"", phrase]])
        .assert_statistics(statistics);
}

fn a_user_event_is_a_marker(driver: Driver) {
    run("user_event", driver)
        .assert_tree(&["GPU: marker:user k*5"])
        .assert_times()
        .assert_told(&[&["\"user\"", "its event is a user event"]])
        .assert_statistics("shown=5 bad_times=1");
}

fn a_gated_command_never_takes_an_earlier_ones_times(driver: Driver) {
    let mut running = Scenario::new("faults", "stale_times", driver).start();
    let viewer = running.connect();
    running.await_hold();
    let held = viewer.wait_until(|trace| trace.count("k") == 20).unwrap();
    assert_eq!(held.tree(), "GPU: marker:gated k*20");
    running.resume();
    running
        .finish(viewer)
        .assert_tree(&["GPU: marker:gated k*20", "GPU (overlap 1): gated"])
        .assert_times()
        .assert_told(&[])
        .assert_statistics("shown=21 spilled=1");
}

fn a_failed_command_never_takes_an_earlier_ones_times(driver: Driver) {
    let run = run("failed_with_stale_times", driver);
    run.assert_tree(&["GPU: marker:doomed k*20"])
        .assert_times()
        .assert_told(&[&["\"doomed\""]]);
    assert_eq!(run.statistic("failed") + run.statistic("bad_times"), 1);
}

#[test]
fn a_failure_is_told_once_with_its_status_by_name() {
    run("failed_twice", Driver::Scripted(""))
        .assert_tree(&["GPU: marker:doomed k*5 marker:doomed k*5"])
        .assert_times()
        .assert_told(&[&["\"doomed\"", "failed with CL_OUT_OF_RESOURCES"]])
        .assert_statistics("shown=10 failed=2");
}

#[test]
fn false_times_give_markers_and_leave_the_clock_alone() {
    let tree = format!("GPU: {}after*20", "marker:bad k*5 ".repeat(7));
    run("false_times", Driver::Scripted("offset=1.8e18"))
        .assert_tree(&[&tree])
        .assert_times()
        .assert_told(&[&["\"bad\" has no usable times"]])
        .assert_statistics("shown=55 bad_times=7");
}

#[test]
fn a_false_end_is_no_guide_to_when_other_commands_finished() {
    run("ends_during_a_pass", Driver::Scripted("offset=1.8e18"))
        .assert_times()
        .assert_told(&[&["\"bad\" has no usable times"]])
        .assert_statistics("shown=2 bad_times=1");
}

#[test]
fn a_status_that_cannot_be_read_gives_a_marker() {
    run("status_error", Driver::Scripted(""))
        .assert_tree(&["GPU: k*5 marker:bad"])
        .assert_times()
        .assert_told(&[&["\"bad\"", "clGetEventInfo gave CL_OUT_OF_HOST_MEMORY"]])
        .assert_statistics("shown=5 bad_times=1");
}

#[test]
fn an_event_that_cannot_be_retained_gives_a_marker() {
    run("retain_fails", Driver::Scripted(""))
        .assert_tree(&["GPU: marker:bad k*5"])
        .assert_times()
        .assert_told(&[&["\"bad\"", "clRetainEvent gave CL_OUT_OF_RESOURCES"]])
        .assert_statistics("shown=5 bad_times=1");
}

/// Each quirk meets a blocked command and a failed one, among good ones.
macro_rules! quirks {
    ($($test:ident: $settings:literal,)*) => {$(
        #[test]
        fn $test() {
            let driver = Driver::Scripted($settings);
            a_gated_command_never_takes_an_earlier_ones_times(driver);
            a_failed_command_never_takes_an_earlier_ones_times(driver);
            a_failed_command_is_a_marker(driver);
        }
    )*};
}

quirks! {
    a_driver_may_answer_with_a_released_commands_times: "recycled_times,offset=1.8e18,tick=32",
    a_driver_may_give_unfinished_commands_zero_times: "unfinished_times_zero",
    a_driver_may_give_unfinished_commands_plausible_times: "unfinished_times_stale",
    a_driver_may_call_a_failed_command_complete: "failed_looks_complete",
    a_driver_may_give_failed_commands_zero_times: "failed_times_zero",
    a_driver_may_leave_markers_unstamped: "marker_queued_zero",
    a_driver_may_do_nothing_before_a_flush: "needs_flush",
    a_driver_may_reuse_the_addresses_of_events: "reuse_addresses",
}
