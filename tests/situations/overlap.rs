//! Commands that are blocked, overlap, or run long.

use std::time::Duration;

use tracy_opencl_testkit::{Options, Trace};

use crate::support::{Driver, Outcome, Scenario, is_spill_row, on_both_drivers};

on_both_drivers!(
    others_show_before_a_blocked_command_and_it_shows_when_it_ends,
    a_command_that_never_ends_is_counted,
    finished_commands_between_blocked_ones_show_without_collect,
    a_child_does_not_wait_for_its_blocked_sibling,
    commands_of_two_queues_show_whole,
    commands_of_an_out_of_order_queue_show_whole,
    a_three_second_command_moves_no_zone,
);

fn scenario<'a>(name: &str, driver: Driver<'a>) -> Scenario<'a> {
    Scenario::new("overlap", name, driver)
}

/// The most zones that run at one instant.
fn most_at_once(trace: &Trace) -> i32 {
    let zones = trace.all_zones().filter(|zone| !zone.is_marker());
    let mut edges: Vec<_> = zones.flat_map(|z| [(z.start, 1), (z.end, -1)]).collect();
    edges.sort_unstable();
    let running = edges.iter().scan(0, |running, (_, change)| {
        *running += change;
        Some(*running)
    });
    running.max().unwrap()
}

/// The thread's own row keeps submission order, so it may be one more than the overlap needs.
#[track_caller]
fn assert_whole_on_few_rows(run: &Outcome, count: u64) {
    run.assert_times().assert_told(&[]);
    assert_eq!(
        (run.trace.total_count(), run.statistic("shown")),
        (count, count)
    );
    let spill_rows = run.trace.rows.iter().filter(|row| is_spill_row(row));
    let spilled: usize = spill_rows.clone().map(|row| row.zones.len()).sum();
    assert_eq!(run.statistic("spilled"), spilled as u64);
    assert!(
        spill_rows.count() as i32 <= most_at_once(&run.trace),
        "{}",
        run.trace.tree()
    );
    for (index, name) in run.trace.row_names().into_iter().enumerate().skip(1) {
        assert_eq!(name, format!("GPU (overlap {index})"));
    }
}

fn others_show_before_a_blocked_command_and_it_shows_when_it_ends(driver: Driver) {
    let mut running = scenario("blocked", driver).start();
    let viewer = running.connect();
    running.await_hold();
    let held = viewer.wait_until(|trace| trace.count("k") == 100).unwrap();
    assert_eq!(held.tree(), "GPU: marker:blocked k*100");
    running.resume();
    running.await_hold();
    viewer.wait_until(|t| t.count("blocked") == 1).unwrap();
    running.resume();
    running
        .finish(viewer)
        .assert_tree(&["GPU: marker:blocked k*100", "GPU (overlap 1): blocked"])
        .assert_times()
        .assert_told(&[])
        .assert_statistics("shown=101 spilled=1");
}

fn a_command_that_never_ends_is_counted(driver: Driver) {
    scenario("blocked_for_ever", driver)
        .run()
        .assert_tree(&["GPU: marker:blocked k*100"])
        .assert_times()
        .assert_told(&[&["\"blocked\" had not finished", "clFinish"]])
        .assert_statistics("shown=100 unfinished=1");
}

fn finished_commands_between_blocked_ones_show_without_collect(driver: Driver) {
    let mut running = scenario("blocked_at_both_ends", driver).start();
    let viewer = running.connect();
    running.await_hold();
    viewer.wait_until(|trace| trace.count("k") == 100).unwrap();
    running.resume();
    running
        .finish(viewer)
        .assert_tree(&["GPU: marker:blocked k*100 marker:blocked"])
        .assert_times()
        .assert_statistics("shown=100 unfinished=2");
}

fn a_child_does_not_wait_for_its_blocked_sibling(driver: Driver) {
    let mut running = scenario("blocked_child", driver).start();
    let viewer = running.connect();
    running.await_hold();
    viewer.wait_until(|t| t.count("quick") == 1).unwrap();
    running.resume();
    running
        .finish(viewer)
        .assert_tree(&[
            "GPU: marker:frame(marker:blocked marker:quick)",
            "GPU (overlap 1): quick",
            "GPU (overlap 2): frame(blocked)",
        ])
        .assert_told(&[])
        .assert_statistics("shown=3 spilled=3")
        .assert_times();
}

fn commands_of_two_queues_show_whole(driver: Driver) {
    let run = scenario("two_queues", driver).run();
    assert_whole_on_few_rows(&run, 40);
    if driver != Driver::Real {
        assert_eq!(run.trace.row_names(), ["GPU", "GPU (overlap 1)"]);
    }
}

fn commands_of_an_out_of_order_queue_show_whole(driver: Driver) {
    let run = scenario("out_of_order", driver).argument(4).run();
    assert_whole_on_few_rows(&run, 4);
    if driver != Driver::Real {
        run.assert_tree(&[
            "GPU: k0 marker:k1 marker:k2 marker:k3",
            "GPU (overlap 1): k1",
            "GPU (overlap 2): k2",
            "GPU (overlap 3): k3",
        ]);
    }
}

fn a_three_second_command_moves_no_zone(driver: Driver) {
    let run = scenario("three_seconds", driver).run();
    assert_whole_on_few_rows(&run, 121);
    let rows = run.trace.rows.iter().filter(|row| !is_spill_row(row));
    for zone in rows
        .flat_map(|row| &row.zones)
        .filter(|z| z.name == "short" && z.start < z.end)
    {
        assert!(zone.end <= zone.cpu_end + 5_000, "{zone:?}");
    }
    if driver != Driver::Real {
        run.assert_tree(&[
            "GPU: short*10 marker:long short*110",
            "GPU (overlap 1): long",
        ]);
    }
}

#[test]
fn short_commands_show_while_one_runs_for_an_hour() {
    scenario("an_hour", Driver::Scripted(""))
        .argument(1000)
        .run()
        .assert_tree(&["GPU: marker:long short*20"])
        .assert_times()
        .assert_statistics("shown=20 unfinished=1");
}

#[test]
#[ignore = "takes an hour"]
fn a_command_of_an_hour_moves_no_zone() {
    scenario("an_hour", Driver::Scripted("ppm=50"))
        .argument(170_000_000)
        .options(Options::new().time_limit(Duration::from_secs(4000)))
        .run()
        .assert_tree(&["GPU: marker:long short*20", "GPU (overlap 1): long"])
        .assert_times()
        .assert_statistics("shown=21 spilled=1");
}

#[test]
fn when_rows_really_run_out_the_rest_are_counted() {
    let run = scenario("out_of_order", Driver::Scripted(""))
        .argument(250)
        .run();
    run.assert_told(&[&["Tracy has no free row"]])
        .assert_statistics("shown=192 spilled=191 dropped=58");
    assert_eq!((run.trace.rows.len(), run.trace.total_count()), (192, 192));
    assert!(run.trace.rows.iter().all(|row| row.id >= 64));
    assert_eq!(run.trace.rows[191].name, "OpenCL, out of rows (overlap 16)");
}
