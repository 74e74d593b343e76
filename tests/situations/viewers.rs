//! On demand: viewers come and go.

use tracy_opencl_testkit::Options;

use crate::support::{Driver, Running, Scenario, on_both_drivers};

on_both_drivers!(each_viewer_gets_a_sound_trace_of_its_own_time);

fn start(name: &str, driver: Driver) -> Running {
    let mut running = Scenario::new("viewers", name, driver).on_demand().start();
    running.await_hold();
    running
}

fn each_viewer_gets_a_sound_trace_of_its_own_time(driver: Driver) {
    let mut running = start("come_and_go", driver);
    for name in ["seen0", "seen1", "seen2"] {
        let viewer = running.connect();
        running.resume();
        running.await_hold();
        let expected = format!("GPU: {name}*10 untimed:pending*5 open:open");
        viewer.wait_until(|trace| trace.tree() == expected).unwrap();
        viewer.disconnect().unwrap().check_rules().unwrap();
    }
    let viewer = running.connect();
    running.resume();
    let mut run = running.finish(viewer);
    run.ledger.retain(|name, _| name == "last");
    run.assert_tree(&["GPU: last*10"])
        .assert_times()
        .assert_statistics("shown=40 dropped=18");
    let told = run.told_on_stderr();
    assert!(
        matches!(told[..], [line] if line.contains("the viewer left")),
        "{told:?}"
    );
}

#[test]
fn with_no_viewer_the_driver_is_never_called() {
    let mut running = start("no_viewer", Driver::Scripted("ppm=100"));
    let viewer = running.connect();
    running.resume();
    let run = running.finish(viewer);
    assert_eq!(run.number("calls"), 0);
    run.assert_tree(&["GPU: k*10"]);
    run.assert_times().assert_untroubled(10);
}

#[test]
fn events_are_released_when_the_viewer_leaves() {
    let mut running = start("viewer_leaves", Driver::Scripted(""));
    let viewer = running.connect();
    running.resume();
    running.await_hold();
    viewer.disconnect().unwrap().check_rules().unwrap();
    running.resume();
    running.await_hold();
    let viewer = running.connect();
    running.resume();
    running
        .finish(viewer)
        .assert_tree(&["GPU: "])
        .assert_statistics("dropped=100");
}

#[test]
fn zones_show_again_once_a_slow_viewer_has_caught_up() {
    let options = Options::new().standalone().counting();
    let scenario = Scenario::new("viewers", "viewer_stalls", Driver::Scripted("fast"));
    let scenario = scenario.options(options).unsanitized();
    for scenario in [scenario.clone().on_demand(), scenario] {
        let mut running = scenario.start();
        running.await_hold();
        let viewer = running.connect();
        viewer.stall();
        running.resume();
        running.await_hold();
        viewer.resume();
        running.resume();
        let run = running.finish(viewer);
        let told = run.told_on_stderr().join("\n");
        assert!(told.contains("later ones are left out"), "{told}");
        let total = format!("too slow, and lacks {} zones", run.statistic("dropped"));
        assert!(told.ends_with(&total), "{told}");
    }
}
