//! Which rows threads and contexts get, and what they are called.

use tracy_opencl_testkit::System;

use crate::support::{Driver, Outcome, Scenario, is_spill_row, on_both_drivers};

on_both_drivers!(
    threads_that_share_a_context_get_a_row_each,
    passing_threads_reuse_rows,
    threads_beyond_the_rows_show_on_spill_rows,
    three_hundred_contexts_of_one_name_reuse_one_row,
    three_hundred_contexts_of_different_names_all_show,
    a_thread_without_a_row_still_gets_its_markers,
    a_context_is_named_after_its_device,
    renaming_a_context_renames_its_row,
    renaming_leaves_an_earlier_contexts_zones_under_their_name,
);

fn run(name: &str, driver: Driver) -> Outcome {
    Scenario::new("rows", name, driver).run()
}

fn threads_that_share_a_context_get_a_row_each(driver: Driver) {
    let run = run("shared_context", driver);
    run.assert_times().assert_untroubled(4000);
    let mut trees: Vec<_> = run.trace.rows.iter().map(|row| row.tree()).collect();
    trees.sort();
    assert_eq!(trees, [0, 1, 2, 3].map(|n| format!("frame{n}(k{n})*500")));
    let mut names = run.trace.row_names();
    names.sort_unstable();
    assert_eq!(
        names,
        ["GPU", "GPU (thread 2)", "GPU (thread 3)", "GPU (thread 4)"]
    );
    for row in &run.trace.rows {
        assert!(row.all_zones().all(|zone| zone.thread == row.thread));
    }
}

fn passing_threads_reuse_rows(driver: Driver) {
    // Wine takes milliseconds for each.
    let count = match System::current() {
        System::Windows => 500,
        _ => 10_000,
    };
    let scenario = Scenario::new("rows", "passing_threads", driver);
    let run = scenario.argument(count).run();
    run.assert_times().assert_untroubled(count);
    assert_eq!(run.trace.rows.len(), 96);
}

fn threads_beyond_the_rows_show_on_spill_rows(driver: Driver) {
    let run = run("live_threads", driver);
    run.assert_lengths()
        .assert_told(&[])
        .assert_statistics("shown=200 spilled=56");
    let own_rows = run.trace.rows.iter().filter(|row| !is_spill_row(row));
    assert_eq!(own_rows.count(), 144);
}

fn three_hundred_contexts_of_one_name_reuse_one_row(driver: Driver) {
    run("contexts", driver)
        .assert_tree(&["GPU: k*600"])
        .assert_times()
        .assert_untroubled(600);
}

fn three_hundred_contexts_of_different_names_all_show(driver: Driver) {
    let own = (0..144).map(|index| format!("GPU {index}: k*2"));
    let named = (144..176).map(|index| format!("GPU {index} (overlap 1): k*2"));
    let rows: Vec<_> = own.chain(named).collect();
    run("named_contexts", driver)
        .assert_tree(&[&rows.join("\n"), "OpenCL, out of rows (overlap 1): k*248"])
        .assert_lengths()
        .assert_told(&[])
        .assert_statistics("shown=600 spilled=312");
}

fn a_thread_without_a_row_still_gets_its_markers(driver: Driver) {
    let run = run("faults_without_a_row", driver);
    let spill_row = run.trace.row("GPU 144 (overlap 1)");
    assert_eq!(spill_row.tree(), "marker:user marker:empty");
    run.assert_lengths()
        .assert_told(&[&["\"user\""], &["\"empty\""]])
        .assert_statistics("shown=144 no_event=1 bad_times=1");
}

fn a_context_is_named_after_its_device(driver: Driver) {
    let run = run("unnamed", driver);
    run.assert_tree(&[&format!("{}: k*2", run.printed("device"))]);
    run.assert_times().assert_untroubled(2);
}

fn renaming_a_context_renames_its_row(driver: Driver) {
    run("renamed", driver)
        .assert_tree(&["Renamed: before*2 after*2"])
        .assert_times()
        .assert_untroubled(4);
}

fn renaming_leaves_an_earlier_contexts_zones_under_their_name(driver: Driver) {
    run("renamed_on_a_reused_row", driver)
        .assert_tree(&["GPU: first before", "Renamed: after"])
        .assert_times()
        .assert_untroubled(3);
}

#[test]
fn renaming_inside_a_zone_on_a_reused_row_keeps_its_tree() {
    run("renamed_inside_a_zone", Driver::Scripted(""))
        .assert_tree(&["GPU: first parent(child)", "Renamed: after"])
        .assert_times()
        .assert_untroubled(4);
}

#[test]
fn threads_without_a_row_that_take_turns_share_few_spill_rows() {
    let run = run("live_threads_in_turn", Driver::Scripted(""));
    let (shown, spilled) = (256 * 30, (256 - 144) * 30);
    run.assert_lengths()
        .assert_told(&[])
        .assert_statistics(&format!("shown={shown} spilled={spilled}"));
    // A zone that ends just after a pass has visited its thread needs a further row.
    let spill_rows = run.trace.rows.iter().filter(|r| is_spill_row(r)).count();
    assert!(spill_rows <= 8, "{spill_rows} spill rows");
}

#[test]
fn a_long_open_parent_on_a_thread_without_a_row_is_counted_as_dropped() {
    let scenario = Scenario::new("rows", "long_parent_without_a_row", Driver::Scripted(""));
    let mut running = scenario.start();
    let viewer = running.connect();
    running.await_hold();
    viewer.wait_until(|t| t.count("early") == 1).unwrap();
    running.resume();
    let run = running.finish(viewer);
    assert_eq!(run.trace.row("GPU 144 (overlap 1)").tree(), "early late");
    run.assert_lengths()
        .assert_statistics("shown=146 spilled=2 dropped=1")
        .assert_told(&[&["\"parent\"", "no free row"]]);
}
