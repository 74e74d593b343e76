//! Device clocks that drift and step.

use std::time::Duration;

use tracy_opencl_testkit::Options;

use crate::support::{Driver, Outcome, Scenario};

const TOLERANCE: i64 = 5_000;

/// How far any zone starts before its enqueue call began, and ends after its wait returned.
/// Negative figures are room to spare.
fn worst_early_start_and_late_end(run: &Outcome) -> (i64, i64) {
    let zones = || run.trace.all_zones();
    let early = zones().map(|zone| zone.cpu_begin - zone.start);
    let awaited = zones().filter(|zone| zone.name != "long");
    let late = awaited.map(|zone| zone.end - zone.cpu_end);
    (early.max().unwrap(), late.max().unwrap())
}

#[track_caller]
fn assert_all_within_their_calls(run: &Outcome) {
    let (early, late) = worst_early_start_and_late_end(run);
    let count = run.ledger.values().map(Vec::len).sum();
    println!(
        "{}: {count} zones, worst early start {:.3} µs, worst late end {:.3} µs",
        run.printed("device"),
        early as f64 / 1e3,
        late as f64 / 1e3
    );
    assert_eq!(run.trace.row_names(), ["GPU"]);
    run.assert_untroubled(count).assert_times();
    assert!(early <= TOLERANCE && late <= TOLERANCE);
}

fn on_clock(name: &str, settings: &str, argument: i64) -> Outcome {
    let settings = format!("offset=1.8e18,tick=1us,{settings}");
    let scenario = Scenario::new("clocks", name, Driver::Scripted(&settings));
    scenario.argument(argument).run()
}

mod real_driver {
    use super::*;

    #[test]
    fn zones_lie_between_their_enqueue_and_their_wait() {
        let scenario = Scenario::new("clocks", "mixed", Driver::Real);
        assert_all_within_their_calls(&scenario.unsanitized().run());
    }

    #[test]
    #[ignore = "takes over two minutes"]
    fn zones_stay_between_their_enqueue_and_their_wait_for_minutes() {
        let options = Options::new().time_limit(Duration::from_secs(480));
        let scenario = Scenario::new("clocks", "minutes", Driver::Real).argument(120);
        assert_all_within_their_calls(&scenario.options(options).unsanitized().run());
    }
}

#[test]
fn a_fast_clock_is_followed() {
    assert_all_within_their_calls(&on_clock("mixed", "ppm=100", 0));
}

#[test]
fn a_slow_clock_is_followed() {
    assert_all_within_their_calls(&on_clock("mixed", "ppm=-100", 0));
}

#[test]
fn slow_enqueue_calls_do_not_loosen_the_fit() {
    let settings = "ppm=100,enqueue=50us,queued_at=2";
    assert_all_within_their_calls(&on_clock("mixed", settings, 0));
}

#[test]
fn a_step_forward_is_followed() {
    assert_all_within_their_calls(&on_clock("step", "", 5_000_000_000));
}

#[test]
fn a_step_backward_is_followed() {
    assert_all_within_their_calls(&on_clock("step", "", -5_000_000_000));
}

/// Stamps stay plausible after such a step, so only a probe reveals it.
#[test]
fn a_step_of_a_millisecond_is_followed_from_the_next_probe() {
    for step in [1_000_000, -1_000_000] {
        let mut run = on_clock("small_step", "", step);
        run.assert_told(&[]).assert_lengths();
        let (shown, places) = (run.shown_by_name(), run.places_by_name());
        for (zone, place) in shown["settling"].iter().zip(&places["settling"]) {
            let (early, late) = (place.cpu_begin - zone.start, zone.end - place.cpu_end);
            assert!(early.max(late) <= step.abs() + TOLERANCE, "{zone:?}");
        }
        run.ledger.remove("settling");
        run.assert_times();
    }
}

#[test]
fn stray_stamps_are_not_followed() {
    assert_all_within_their_calls(&on_clock("stray_queued", "ppm=100", 0));
}

/// START and END are a millisecond ahead of QUEUED, or QUEUED moves in steps of one.
const LOOSE_QUEUED: [&str; 2] = ["suspended=1ms", "queued_step=1ms"];

#[test]
fn loose_queued_stamps_keep_an_in_order_queue_on_one_row() {
    for habit in LOOSE_QUEUED {
        for (name, microseconds) in [("batches", 50), ("batches", 700), ("pipelined", 3000)] {
            let scenario = Scenario::new("clocks", name, Driver::Scripted(habit));
            let run = scenario.argument(microseconds).run();
            run.assert_tree(&["GPU: k*300"]).assert_lengths();
            let zones = run.trace.only_row().zones.iter();
            for (zone, entry) in zones.zip(&run.ledger["k"]) {
                let error = entry.position_error(zone.start, zone);
                assert!(error <= 2_000_000, "{habit}, {name}: {error} ns off");
            }
        }
    }
}
