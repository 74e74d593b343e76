use record::{Record, Tracing};

use crate::run::*;

#[test]
fn each_moment_counts_for_what_held_the_device_up() {
    let mut run = Run::new();
    let buffer = run.build(1, 7 * MS).compute(5 * MS).buffer(10_000_000);
    run.upload(buffer, 1).finish();
    run.hold_queue(2 * MS).launch("blur", 3 * MS).finish();
    let (began, ended) = (at(run.now), at(run.compute(MS).now));
    run.emit(Record::Tracing(&Tracing {
        began,
        ended,
        zones: None,
    }));

    let parts = &run.exit().breakdown[0];
    assert_eq!((parts.kernels_ns, parts.transfers_ns), (3 * MS, MS));
    assert_eq!(parts.queued_ns, 2 * MS - ENQUEUE);
    assert_eq!((parts.building_ns, parts.allocating_ns), (7 * MS, 100 * US));
    assert_eq!(parts.other_calls_ns, 2 * (ENQUEUE + ROUND_TRIP));
    assert_eq!(
        (parts.own_code_ns, parts.tracing_ns, parts.unknown_ns),
        (5 * MS, MS, 0)
    );
}

#[test]
fn what_the_host_does_while_the_device_works_is_no_idle_time() {
    let summary = Run::new()
        .launch("blur", 9 * MS)
        .build(1, 4 * MS)
        .compute(4 * MS)
        .finish()
        .exit();
    let parts = &summary.breakdown[0];
    assert_eq!(
        (parts.kernels_ns, parts.building_ns, parts.own_code_ns),
        (9 * MS, 0, 0)
    );
}

#[test]
fn each_device_has_its_own_parts() {
    let mut run = Run::new();
    run.launch("short", MS).on_queue(100).launch("long", 5 * MS);
    let summary = run.finish().exit();
    let busy = summary
        .breakdown
        .iter()
        .map(|its| (&*its.device, its.kernels_ns));
    assert_eq!(Vec::from_iter(busy), [("GPU", MS), ("CPU", 5 * MS)]);
}

#[test]
fn calls_of_two_threads_at_once_count_once() {
    let mut run = Run::new();
    run.build(1, 4 * MS);
    (run.stream, run.now) = (1, MS);
    assert_eq!(run.build(2, 4 * MS).exit().breakdown[0].building_ns, 5 * MS);
}

#[test]
fn a_command_without_times_is_not_known_until_the_next_one_starts() {
    let mut run = Run::new();
    run.launch("blur", MS).fail_last_command().compute(4 * MS);
    let parts = &run.launch("blur", MS).finish().compute(MS).exit().breakdown[0];
    assert_eq!(
        (parts.unknown_ns, parts.own_code_ns),
        (4 * MS + 2 * ENQUEUE, MS)
    );
}

#[test]
fn a_run_that_is_added_up_as_it_goes_stays_exact() {
    let mut run = Run::new();
    run.repeat(100_000, |run, _| {
        _ = run.launch("blur", 20 * US).finish().compute(5 * US)
    });
    let parts = &run.exit().breakdown[0];
    assert_eq!((parts.kernels_ns, parts.own_code_ns), (2000 * MS, 500 * MS));
}

#[test]
fn long_tracing_beside_few_commands_is_not_blamed_on_their_shortness() {
    for (launches, advice) in [(1, "--save-launches"), (1000, "--overhead")] {
        let mut run = Run::new();
        for _ in 0..launches {
            run.launch("blur", US);
        }
        let (began, ended) = (at(run.finish().now), at(run.compute(50 * MS).now));
        run.emit(Record::Tracing(&Tracing {
            began,
            ended,
            zones: None,
        }));
        let verdict = run.launch("blur", US).finish().exit().verdict.unwrap();
        assert!(verdict.text.contains(advice), "{}", verdict.text);
    }
}
