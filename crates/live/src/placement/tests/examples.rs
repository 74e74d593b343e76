//! Small programs, and the rows that they give. A name with no times is a marker.

use super::bench::{Bench, CALM, ORIGIN, OVERDUE, timed};
use crate::entry::Work;
use crate::placement::Urgency;
use record::time::MICROSECOND;

fn ran(start: i64, end: i64) -> Work {
    timed(ORIGIN + start * MICROSECOND, ORIGIN + end * MICROSECOND, 0)
}

/// A bench with a zone for each name, each with one running command.
fn leaves<const N: usize>(names: [&str; N]) -> (Bench, [u64; N]) {
    let mut bench = Bench::new();
    let commands = names.map(|name| bench.leaf(name));
    (bench, commands)
}

#[track_caller]
fn expect(bench: &mut Bench, urgency: Urgency, rows: &[&str]) {
    bench.pass(urgency);
    let shown: Vec<_> = bench.rows().map(|row| row.text(ORIGIN)).collect();
    assert_eq!(shown, rows);
}

#[test]
fn failed_and_eventless_zones_are_markers_between_the_others() {
    let (mut bench, [a, failed]) = leaves(["a", "failed"]);
    bench.begin("empty");
    bench.end();
    let b = bench.leaf("b");
    bench.settle(a, ran(10, 20));
    bench.settle(failed, Work::Untimed);
    bench.settle(b, ran(20, 30));
    expect(&mut bench, CALM, &["a 10-20 failed empty b 20-30"]);
    assert_eq!(bench.row.without_event, ["empty"]);
}

#[test]
fn a_parent_covers_its_children_and_its_own_events() {
    let mut bench = Bench::new();
    bench.begin("outer");
    bench.begin("inner");
    let commands = [1, 0, 1].map(|depth| bench.event(depth));
    bench.end();
    bench.end();
    for (command, work) in commands
        .into_iter()
        .zip([ran(40, 50), ran(10, 90), ran(20, 30)])
    {
        expect(&mut bench, CALM, &[""]);
        bench.settle(command, work);
    }
    expect(&mut bench, CALM, &["outer 10-90 [inner 20-50]"]);
}

#[test]
fn overlapping_zones_take_as_few_rows_as_they_need() {
    let (mut bench, commands) = leaves(["a", "b", "c", "d"]);
    for (command, work) in
        commands
            .into_iter()
            .zip([ran(10, 90), ran(50, 54), ran(20, 30), ran(25, 55)])
    {
        bench.settle(command, work);
    }
    expect(
        &mut bench,
        CALM,
        &["a 10-90 b c d", "c 20-30 b 50-54", "d 25-55"],
    );
}

#[test]
fn a_blocked_command_holds_nothing_up_and_shows_when_it_ends() {
    let (mut bench, [blocked, a]) = leaves(["blocked", "a"]);
    bench.settle(a, ran(10, 20));
    expect(&mut bench, CALM, &["blocked a 10-20"]);
    bench.settle(blocked, ran(70, 80));
    expect(&mut bench, CALM, &["blocked a 10-20", "blocked 70-80"]);
}

#[test]
fn a_blocked_child_holds_its_siblings_up_only_until_they_are_overdue() {
    let mut bench = Bench::new();
    bench.begin("outer");
    let [blocked, a] = ["blocked", "a"].map(|name| bench.leaf(name));
    bench.end();
    bench.settle(a, ran(10, 20));
    expect(&mut bench, CALM, &[""]);
    expect(&mut bench, OVERDUE, &["outer [blocked a]", "a 10-20"]);
    bench.settle(blocked, ran(70, 80));
    expect(
        &mut bench,
        CALM,
        &[
            "outer [blocked a]",
            "a 10-20",
            "outer 10-80 [blocked 70-80]",
        ],
    );
}

#[test]
fn a_zone_that_stays_open_shows_its_children_once_overdue() {
    let mut bench = Bench::new();
    bench.begin("frame");
    let a = bench.leaf("a");
    bench.settle(a, ran(10, 20));
    expect(&mut bench, OVERDUE, &["frame 10- [a 10-20]"]);
    let b = bench.leaf("b");
    bench.end();
    bench.settle(b, ran(30, 40));
    expect(&mut bench, CALM, &["frame 10-40 [a 10-20 b 30-40]"]);
}

#[test]
fn a_zone_whose_times_have_not_come_keeps_its_place_unless_evicted() {
    let (mut bench, [a, b]) = leaves(["a", "b"]);
    expect(&mut bench, OVERDUE, &[""]);
    expect(
        &mut bench,
        Urgency {
            evict_below: 1,
            ..CALM
        },
        &["a"],
    );
    bench.settle(b, ran(30, 40));
    expect(&mut bench, CALM, &["a b 30-40"]);
    bench.settle(a, ran(10, 20));
    expect(&mut bench, CALM, &["a b 30-40", "a 10-20"]);
}

#[test]
fn a_corrected_clock_moves_a_zone_and_does_not_detach_it() {
    let (mut bench, [a, b]) = leaves(["a", "b"]);
    bench.settle(a, ran(10, 20));
    bench.settle(b, timed(ORIGIN + 20_000, ORIGIN + 30_000, -2_000));
    expect(&mut bench, CALM, &["a 10-20 b 20-30"]);
}

#[test]
fn a_pass_does_not_survey_a_waiting_tree_again() {
    let mut bench = Bench::new();
    bench.begin("outer");
    let [a, _, _] = ["a", "b", "c"].map(|name| bench.leaf(name));
    bench.end();
    bench.settle(a, ran(10, 20));
    expect(&mut bench, CALM, &[""]);
    // A survey would now find a finished tree that ends before "b".
    bench.backlog.entries[2].depth = 0;
    expect(&mut bench, CALM, &[""]);
}
