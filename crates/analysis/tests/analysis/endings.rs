//! Abrupt ends, calls that never return, and lost records.

use record::{Record, Unreturned};
use tracy_opencl_analysis::Merged;
use tracy_opencl_analysis::summary::Mistake;

use crate::run::*;

fn stuck<'a>(run: &'a mut Run, function: &str, ns: u64, stack: u32) -> &'a mut Run {
    let began = Some(at(run.now));
    run.emit(Record::Unreturned(&Unreturned {
        thread: 42,
        function,
        began,
        stack,
    }));
    run.compute(ns)
}

#[test]
fn a_killed_process_has_every_call_and_counts_the_commands_without_times() {
    let mut run = Run::new();
    run.launch("step", MS).finish().compute(2 * MS);
    let summary = run
        .launch("step", MS)
        .launch("step", MS)
        .compute(50 * MS)
        .kill();
    assert!(!summary.complete);
    assert_says(&summary, "Every call that had returned is here");
    assert_eq!((summary.device[0].count, summary.device[0].timed), (3, 1));
    assert_eq!(
        summary.untimed["the process ended before their times were collected"],
        2
    );
    let parts = &summary.breakdown[0];
    assert_eq!(
        (parts.own_code_ns, parts.unknown_ns),
        (2 * MS, 50 * MS + 2 * ENQUEUE)
    );
}

#[test]
fn a_command_without_times_may_outlast_later_ones_of_other_queues() {
    let mut run = Run::new();
    run.launch("endless", 1000 * MS).on_queue(2);
    let summary = run
        .repeat(5, |run, _| _ = run.launch("step", MS).finish().compute(MS))
        .kill();
    assert_eq!(
        (summary.breakdown[0].own_code_ns, causes(&summary)),
        (0, vec![])
    );
}

#[test]
fn a_command_without_times_makes_unknown_what_was_added_up_long_before() {
    let mut run = Run::new();
    run.launch("endless", 1 << 50).on_queue(2);
    let summary = run
        .repeat(100_000, |run, _| {
            _ = run.launch("step", MS).finish().compute(MS)
        })
        .kill();
    assert_eq!(
        (summary.breakdown[0].own_code_ns, causes(&summary)),
        (0, vec![])
    );
}

#[test]
fn a_killed_process_with_nothing_in_flight_was_in_its_own_code_and_wasted_no_buffer() {
    let mut run = Run::new();
    run.buffer(MB);
    let summary = run.launch("step", MS).finish().compute(3 * MS).kill();
    assert_eq!(summary.breakdown[0].own_code_ns, 3 * MS);
    assert!(summary.untimed.is_empty() && summary.findings.is_empty());
}

#[test]
fn an_unreturned_wait_is_named_and_counts_as_waiting() {
    let summary = stuck(Run::new().line(12), "clWaitForEvents", 2000 * MS, 12).kill();
    assert_says(
        &summary,
        "thread 42 had been in clWaitForEvents for 2.00 s, at main.c:12 in main.",
    );
    assert_eq!(summary.overview.host_waiting_ns, 2000 * MS);
    assert_eq!(summary.breakdown[0].other_calls_ns, 2000 * MS);
    assert_eq!(stored(&summary), summary);
}

#[test]
fn an_unreturned_build_is_building_and_an_unreturned_read_may_have_been_running() {
    let building = stuck(Run::new().build(1, MS), "clBuildProgram", 5 * MS, 0).kill();
    assert_eq!(
        [
            building.overview.building_ns,
            building.breakdown[0].building_ns
        ],
        [6 * MS; 2]
    );
    let reading = stuck(&mut Run::new(), "clEnqueueReadBuffer", 5 * MS, 0).kill();
    assert_eq!(
        [
            reading.overview.host_waiting_ns,
            reading.breakdown[0].unknown_ns
        ],
        [5 * MS; 2]
    );
}

#[test]
fn an_unreturned_call_without_a_start_is_given_no_length() {
    let mut run = Run::sampled(10, 0);
    let function = "clSetKernelArg";
    run.emit(Record::Unreturned(&Unreturned {
        thread: 7,
        function,
        began: None,
        stack: 0,
    }));
    assert_says(&run.compute(MS).kill(), "thread 7 was in clSetKernelArg.");
}

#[test]
fn lost_records_leave_no_claim_that_they_could_falsify() {
    let program = |lost| {
        let mut run = Run::new();
        run.buffer(MB);
        run.build(1, MS).build(1, MS);
        run.repeat(lost, |run, _| run.emit(Record::Lost(5)));
        run.repeat(3, |run, _| {
            _ = run
                .launch("step", 300 * US)
                .finish()
                .compute(MS)
                .launch("step", US)
                .finish()
        })
        .exit()
    };
    let (whole, lossy) = (program(0), program(2));
    assert_eq!(
        causes(&whole),
        [
            Mistake::StarvedDevice,
            Mistake::RepeatedBuild,
            Mistake::UnusedBuffer
        ]
    );
    assert_eq!(causes(&lossy), [Mistake::RepeatedBuild]);
    assert_eq!((lossy.complete, lossy.lost_records), (false, 10));
    assert_says(&lossy, "it lacks 10 records");
    let parts = &lossy.breakdown[0];
    assert_eq!(
        (parts.kernels_ns, parts.kernels_ns + parts.unknown_ns),
        (903 * US, parts.wall_ns)
    );
    assert!(lossy.unreleased.is_empty());
}

#[test]
fn a_kernel_is_not_known_to_run_alone_if_records_were_lost() {
    let mut run = Run::new();
    run.work.global[0] = 64;
    run.emit(Record::Lost(1));
    assert_eq!(causes(&run.launch("step", MS).finish().exit()), []);
}

#[test]
fn a_merged_summary_keeps_what_was_lost_and_who_was_stuck() {
    let mut merged = Merged::default();
    for rank in 0..2 {
        let mut run = Run::new();
        run.emit(Record::Lost(3));
        let mut summary = stuck(&mut run, "clFinish", MS, 0).kill();
        summary.process.rank = Some(rank);
        merged.add(summary);
    }
    let summary = merged.into_summary();
    assert_eq!(summary.lost_records, 6);
    assert_says(&summary, "thread 42 of rank 1 had been in clFinish");
}
