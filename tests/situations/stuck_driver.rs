//! A driver call that does not return until the program lets it.

use crate::support::{Driver, Scenario};

#[test]
fn destroy_returns_while_the_driver_is_stuck_and_the_zones_show_once_it_is_not() {
    let mut running = Scenario::new("stuck_driver", "destroy", Driver::Scripted("")).start();
    let viewer = running.connect();
    running.await_hold();
    viewer.wait_until(|trace| trace.count("k") == 10).unwrap();
    running.resume();
    let run = running.finish(viewer);
    assert_eq!(run.number("shown_while_stuck"), 0);
    run.assert_tree(&["GPU: marker:blocked k*10"])
        .assert_lengths()
        .assert_statistics("shown=10 unfinished=1");
    let told = run.told_on_stderr();
    assert_eq!(told.len(), 2, "{told:#?}");
    assert!(told[0].contains("the driver is holding up a context's last zones"));
    assert!(told[1].contains("\"blocked\" had not finished"));
    assert_eq!(run.audit("live"), 0);
}
