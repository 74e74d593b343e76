//! Very many zones, and programs that never collect.

use tracy_opencl_testkit::{Options, saved_totals};

use crate::support::{Driver, Outcome, Scenario, on_both_drivers};

on_both_drivers!(
    zones_arrive_without_collect_while_the_program_is_held,
    zones_arrive_without_collect_while_the_program_submits,
    a_hundred_thousand_finished_zones_need_no_collect,
    thirty_two_thousand_zones_in_flight_keep_their_row_and_their_link,
    a_hundred_thousand_blocked_zones_all_show,
    one_open_parent_holds_more_children_than_there_are_query_ids,
    names_past_the_limit_share_one,
);

fn scenario<'a>(name: &str, driver: Driver<'a>) -> Scenario<'a> {
    Scenario::new("volume", name, driver)
}

fn blocked(count: usize, driver: Driver) -> Outcome {
    let mut running = scenario("blocked", driver).argument(count).start();
    let viewer = running.connect();
    running.await_hold();
    assert_eq!(viewer.trace().count("k"), 0);
    running.resume();
    running.finish(viewer)
}

fn zones_arrive_without_collect_while_the_program_is_held(driver: Driver) {
    let mut running = scenario("never_collects", driver).start();
    let viewer = running.connect();
    for count in [10, 20] {
        running.await_hold();
        viewer.wait_until(|t| t.count("k") == count).unwrap();
        running.resume();
    }
    let run = running.finish(viewer);
    run.assert_tree(&["GPU: k*20"]);
    run.assert_times().assert_untroubled(20);
}

fn zones_arrive_without_collect_while_the_program_submits(driver: Driver) {
    let mut running = scenario("never_collects_nor_rests", driver).start();
    let viewer = running.connect();
    viewer.wait_until(|trace| trace.count("k") > 1).unwrap();
    running.resume();
    let run = running.finish(viewer);
    let count = run.ledger["k"].len();
    assert!(count < 30_000, "only the full ring made them show");
    run.assert_tree(&[&format!("GPU: k*{count}")]);
    run.assert_times().assert_untroubled(count);
}

fn a_hundred_thousand_finished_zones_need_no_collect(driver: Driver) {
    scenario("finished", driver)
        .run()
        .assert_tree(&["GPU: k*100000"])
        .assert_times()
        .assert_untroubled(100_000);
}

fn thirty_two_thousand_zones_in_flight_keep_their_row_and_their_link(driver: Driver) {
    let run = blocked(32_000, driver);
    run.assert_tree(&["GPU: k*32000"]);
    run.assert_times().assert_untroubled(32_000);
    let row = run.trace.only_row();
    assert_eq!(row.thread as i64, run.number("main_thread"));
    let was_sent_when_submitted = row.zones[31_999].cpu_end < row.zones[0].start;
    assert!(was_sent_when_submitted);
}

fn a_hundred_thousand_blocked_zones_all_show(driver: Driver) {
    let run = blocked(100_000, driver);
    let spilled = run.statistic("spilled");
    assert!(spilled <= 69_000, "{spilled} left their row");
    // A pass that runs while the queue drains may move a few more, from the middle of the row.
    let rows = &run.trace.rows;
    assert_eq!((rows.len(), rows[1].tree()), (2, format!("k*{spilled}")));
    assert_eq!(
        (run.trace.count("k"), run.trace.markers("k")),
        (100_000, spilled)
    );
    run.assert_times()
        .assert_told(&[])
        .assert_statistics(&format!("shown=100000 spilled={spilled}"));
}

fn one_open_parent_holds_more_children_than_there_are_query_ids(driver: Driver) {
    let mut run = scenario("one_parent", driver).run();
    run.ledger.remove("parent");
    run.assert_tree(&["GPU: parent(k*50000)"]);
    run.assert_times().assert_untroubled(50_001);
    let parent = run.trace.zone("parent");
    let (first, last) = (&parent.children[0], &parent.children[49_999]);
    assert!(first.start - parent.start < 5_000 && parent.end - last.end < 5_000);
}

fn names_past_the_limit_share_one(driver: Driver) {
    const SHARED: &str = "OpenCL zone (too many names)";
    let folder = tempfile::tempdir().unwrap();
    let capture = folder.path().join("names.tracy");
    let options = Options::new().output(&capture);
    let mut run = scenario("names", driver).options(options).run();
    let names: Vec<_> = (0..24_000).map(|index| format!("k{index}")).collect();
    run.ledger
        .retain(|name, _| name[1..].parse::<usize>().unwrap() < names.len());
    run.assert_tree(&[&format!("GPU: {} {SHARED}*9000", names.join(" "))])
        .assert_times()
        .assert_told(&[&["\"k24000\" and all later new names share one name"]])
        .assert_statistics("shown=33000 renamed=9000");
    assert_eq!(saved_totals(&capture).unwrap()[SHARED].count, 9000);
}

#[test]
fn zones_that_never_finish_are_given_up_only_past_the_limit() {
    const LIMIT: i64 = 293_000;
    const COUNT: i64 = 300_000;
    let run = scenario("never_finishing", Driver::Scripted(""))
        .argument(COUNT)
        .run();
    let given_up = run.number("given_up");
    assert!(
        (COUNT - LIMIT - 2000..=COUNT - LIMIT).contains(&given_up),
        "{given_up}"
    );
    run.assert_tree(&["GPU: marker:k*300000 after"])
        .assert_times()
        .assert_told(&[&["\"k\" was given up"], &["\"k\" had not finished"]])
        .assert_statistics("shown=1 unfinished=300000");
}

#[test]
fn overtaken_zones_that_never_finish_are_given_up_past_the_limit_too() {
    const LIMIT_OFF_THE_ROW: i64 = 262_144;
    let run = scenario("overtaken", Driver::Scripted(""))
        .argument(LIMIT_OFF_THE_ROW)
        .run();
    assert_eq!(run.number("kept"), LIMIT_OFF_THE_ROW);
    run.assert_tree(&[&format!("GPU:{}", " marker:blocked*26500 k".repeat(10))])
        .assert_lengths()
        .assert_told(&[
            &["\"blocked\" was given up"],
            &["\"blocked\" had not finished"],
        ])
        .assert_statistics("shown=10 unfinished=265000");
}
