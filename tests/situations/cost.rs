//! How often the driver is called.

use tracy_opencl_testkit::wait_until_asleep;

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

#[test]
fn nothing_wakes_or_probes_while_the_program_rests_and_the_next_zone_is_in_place() {
    let mut running = Scenario::new("cost", "rest", Driver::Scripted("ppm=100")).start();
    let viewer = running.connect();
    for _ in 0..2 {
        running.await_hold();
        wait_until_asleep(running.pid()).unwrap();
        running.resume();
    }
    running.await_hold();
    viewer
        .wait_until(|trace| trace.count("after") == 1)
        .unwrap();
    running.resume();
    let run = running.finish(viewer);
    assert_eq!(run.number("calls"), 0);
    run.assert_tree(&["GPU: before*10 after"]).assert_times();
}

/// On these drivers Collect leaves a zone's times for the next wait to hide.
#[test]
fn a_tight_loop_shows_every_zone_once_and_at_its_time() {
    for driver in [
        Driver::Real,
        Driver::Scripted("platform=NVIDIA CUDA,recycled_times"),
    ] {
        let mut running = Scenario::new("cost", "tight_loop", driver).start();
        let viewer = running.connect();
        running.await_hold();
        viewer.wait_until(|trace| trace.count("k") == 1500).unwrap();
        running.resume();
        running
            .finish(viewer)
            .assert_tree(&["GPU: k*1500"])
            .assert_times()
            .assert_untroubled(1500);
    }
}

#[test]
fn a_tight_loop_gives_no_failed_or_running_command_an_earlier_ones_times() {
    let driver = Driver::Scripted("platform=NVIDIA CUDA,recycled_times");
    Scenario::new("cost", "troubled_loop", driver)
        .run()
        .assert_tree(&["GPU: k*100 marker:odd k*100 odd k*100 marker:odd k*100 odd"])
        .assert_times()
        .assert_statistics("shown=402 failed=2");
}
