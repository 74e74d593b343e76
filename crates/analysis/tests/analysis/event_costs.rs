use record::{Cost, EventCost, Record, Setup};

use crate::run::*;

const COST: EventCost = EventCost {
    event_ns: 500,
    timed_ns: 3000,
    profiled_transfer_ns: 0,
    profiled_kernel_ns: 1000,
};

fn launches(mut run: Run, setup: Option<Setup>) -> Run {
    run.setup = setup;
    run.repeat(101, |run, _| _ = run.launch("step", 5 * US).finish());
    run
}

#[test]
fn commands_are_priced_with_their_devices_last_cost_even_if_it_comes_at_the_end() {
    let mut run = Run::new();
    run.emit(Record::EventCost(0, &EventCost::flat(9000)));
    let mut run = launches(run, Some(Setup::default()));
    run.emit(Record::EventCost(0, &COST));
    run.emit(Record::EventCost(1, &EventCost::flat(7000)));
    let summary = run.exit();
    let overview = summary.overview;
    assert_eq!(
        (overview.added_ns, overview.counting_ns, overview.unpriced),
        (303 * US, 101 * US, 0)
    );
    assert_eq!(summary.breakdown[0].tracing_ns, 303 * US);
}

#[test]
fn a_command_that_is_left_out_costs_only_its_queues_profiling() {
    let mut run = launches(Run::sampled(10, 1), Some(Setup::default()));
    run.emit(Record::EventCost(0, &COST));
    let overview = run.compute(MS).exit().overview;
    assert_eq!(
        (overview.added_ns, overview.counting_ns),
        ((101 + 11 * 2) * US, 101 * US)
    );
}

#[test]
fn without_a_cost_only_commands_that_would_have_one_are_unpriced() {
    for (has_own_event, has_own_profiling, unpriced) in [
        (false, false, 101),
        (true, false, 101),
        (false, true, 11),
        (true, true, 0),
    ] {
        let setup = Setup {
            has_own_event,
            has_own_profiling,
        };
        let overview = launches(Run::sampled(10, 1), Some(setup)).exit().overview;
        assert_eq!(
            (overview.unpriced, overview.added_ns),
            (unpriced, 0),
            "{setup:?}"
        );
    }
}

#[test]
fn an_old_recording_keeps_the_figures_of_its_cost_records() {
    let mut run = launches(Run::new(), None);
    let cost = Cost {
        events_ns: 200 * US,
        avoidable_ns: 150 * US,
        unpriced: 4,
        ..Cost::default()
    };
    run.emit(Record::Cost(&cost));
    let overview = run.exit().overview;
    assert_eq!(
        (overview.added_ns, overview.counting_ns, overview.unpriced),
        (200 * US, 50 * US, 4)
    );
}
