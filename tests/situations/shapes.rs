//! How zones and events are put together.

use crate::support::{Driver, Outcome, Scenario, on_both_drivers};

on_both_drivers!(
    plain_zones_keep_one_row_and_their_thread,
    a_zone_without_an_event_is_a_marker,
    several_events_make_one_zone,
    a_parent_covers_its_children_and_its_own_events,
    zones_ended_out_of_order_both_show,
    interleaved_zones_each_show_their_own_commands,
    an_event_may_be_older_than_its_zone,
    an_event_may_be_released_once_it_is_handed_over,
    zones_past_the_depth_limit_are_counted,
);

fn run(name: &str, driver: Driver) -> Outcome {
    Scenario::new("shapes", name, driver).run()
}

fn plain_zones_keep_one_row_and_their_thread(driver: Driver) {
    let run = run("plain", driver);
    run.assert_tree(&["GPU: k*1000"]);
    run.assert_times().assert_untroubled(1000);
    assert_eq!(
        run.trace.only_row().thread as i64,
        run.number("main_thread")
    );
    if driver != Driver::Real {
        assert_eq!(run.audit("live"), 0);
    }
}

fn a_zone_without_an_event_is_a_marker(driver: Driver) {
    run("no_event", driver)
        .assert_tree(&["GPU: marker:empty k*10 marker:null k*10"])
        .assert_times()
        .assert_told(&[&["\"empty\" has no event", "TracyCLZoneSetEvent"]])
        .assert_statistics("shown=20 no_event=2");
}

fn several_events_make_one_zone(driver: Driver) {
    run("several_events", driver)
        .assert_tree(&["GPU: several k"])
        .assert_times()
        .assert_untroubled(2);
}

fn a_parent_covers_its_children_and_its_own_events(driver: Driver) {
    run("nested", driver)
        .assert_tree(&["GPU: frame(upload pass(blur))*3"])
        .assert_times()
        .assert_untroubled(12);
}

fn zones_ended_out_of_order_both_show(driver: Driver) {
    run("ended_out_of_order", driver)
        .assert_tree(&["GPU: outer(marker:inner) inner k"])
        .assert_lengths()
        .assert_untroubled(3);
}

fn interleaved_zones_each_show_their_own_commands(driver: Driver) {
    run("interleaved", driver).assert_lengths().assert_told(&[]);
}

fn an_event_may_be_older_than_its_zone(driver: Driver) {
    let run = run("event_before_zone", driver);
    run.assert_tree(&["GPU: late k"]);
    run.assert_lengths().assert_untroubled(2);
    let late = run.trace.zone("late");
    assert!(late.cpu_begin - late.end > 249_000_000, "{late:?}");
    if driver != Driver::Real {
        run.assert_times();
    }
}

fn an_event_may_be_released_once_it_is_handed_over(driver: Driver) {
    run("released_at_once", driver)
        .assert_tree(&["GPU: k*100"])
        .assert_untroubled(100);
}

fn zones_past_the_depth_limit_are_counted(driver: Driver) {
    let tree = format!("GPU: {}deep{} k", "deep(".repeat(255), ")".repeat(255));
    run("too_deep", driver)
        .assert_tree(&[&tree])
        .assert_lengths()
        .assert_told(&[&["\"deep\" is nested too deeply"]])
        .assert_statistics("shown=257 dropped=44");
}
