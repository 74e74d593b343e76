//! `make soak`.

use std::time::Duration;

use tracy_opencl_testkit::Options;

use crate::support::{Driver, Scenario};

const MILLIONS: u64 = 10;

#[test]
#[ignore = "run by `make soak`"]
fn ten_million_zones_all_show_in_flat_memory() {
    let options = Options::new()
        .counting()
        .time_limit(Duration::from_secs(1800));
    let scenario = Scenario::new("soak", "soak", Driver::Scripted("fast")).argument(MILLIONS);
    // A whole million may wait for the viewer.
    let mut running = scenario
        .viewer_buffer(1000)
        .options(options)
        .unsanitized()
        .start();
    let viewer = running.connect();
    for million in 1..=MILLIONS {
        running.await_hold();
        viewer
            .wait_until(|t| t.count("k") == million * 1_000_000)
            .unwrap();
        running.resume();
    }
    let run = running.finish(viewer);
    let heap: Vec<u64> = run
        .printed_lines("heap")
        .map(|n| n.parse().unwrap())
        .collect();
    println!("heap after each million, in bytes: {heap:?}");
    run.assert_untroubled(10_000_000);
    assert_eq!((run.trace.rows.len(), run.trace.markers("k")), (4, 0));
    assert_eq!(run.audit("live"), 0);
    // Scheduling decides when a ring's buffers reach full size. This is under half a byte a zone.
    assert!(heap.iter().all(|&later| later <= heap[0] + (4 << 20)));
}
