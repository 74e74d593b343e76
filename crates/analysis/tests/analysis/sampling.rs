//! Estimates, and whether their errors cover the truth.

use tracy_opencl_analysis::summary::DeviceEntry;
use tracy_opencl_analysis::{Merged, Summary};

use crate::run::*;

const LAUNCHES: u64 = 20_000;

/// Launches of 1 µs, of which one in 2,000 takes `rare_ns`. `between` follows each `batch` of them.
fn work(
    seed: u64,
    rare_ns: u64,
    batch: u64,
    mut between: impl FnMut(&mut Run, u64),
) -> (Summary, u64) {
    let (mut run, mut truth) = (Run::sampled(100, seed), 0);
    for index in 0..LAUNCHES {
        let ns = if index % 2000 == 777 {
            rare_ns
        } else {
            900 + run.random(200)
        };
        truth += ns;
        run.launch("work", ns);
        if index % batch == batch - 1 {
            between(&mut run, index / batch);
        }
    }
    (run.finish().exit(), truth)
}

fn covers(entry: &DeviceEntry, truth: u64) -> bool {
    entry.total_ns.abs_diff(truth) <= entry.error_ns
}

#[track_caller]
fn assert_covered(rare_ns: u64, batch: u64, between: impl Fn(&mut Run, u64)) {
    for seed in 0..4 {
        let (summary, truth) = work(seed, rare_ns, batch, &between);
        let entry = command(&summary, "work");
        let (total, error) = (entry.total_ns, entry.error_ns);
        assert!(
            covers(entry, truth),
            "seed {seed}: {total} ± {error} for {truth}"
        );
        assert!(
            entry.missed_ns < 2 * truth,
            "seed {seed}: {}",
            entry.missed_ns
        );
    }
}

#[track_caller]
fn assert_tight(batch: u64, between: impl Fn(&mut Run, u64)) {
    for seed in 0..4 {
        let (summary, truth) = work(seed, US, batch, &between);
        let error = command(&summary, "work").error_ns;
        assert!(error < truth / 50, "seed {seed}: ± {error} for {truth}");
    }
}

#[test]
fn counts_are_exact_and_idle_time_is_not_known() {
    let (summary, _) = work(1, US, 10, |run, _| _ = run.finish().compute(MS));
    let entry = command(&summary, "work");
    assert_eq!((entry.count, entry.estimated), (LAUNCHES, true));
    assert!((200..=201).contains(&entry.timed));
    assert_eq!(
        calls(&summary, "clEnqueueNDRangeKernel").time.count(),
        LAUNCHES
    );
    assert_eq!(
        (summary.breakdown[0].own_code_ns, causes(&summary)),
        (0, vec![])
    );
}

#[test]
fn a_slow_first_launch_stands_for_no_other() {
    let mut run = Run::sampled(10, 1);
    run.launch("work", 50 * MS)
        .repeat(100, |run, _| _ = run.launch("work", 10 * US));
    assert_eq!(run.finish().exit().device[0].total_ns, 51 * MS);
}

#[test]
fn the_error_covers_varied_lengths_about_nineteen_times_in_twenty() {
    let is_covered = |&seed: &u64| {
        let (mut run, mut truth) = (Run::sampled(10, seed), 0);
        run.repeat(500, |run, _| {
            let ns = US + run.random(20 * US);
            truth += ns;
            run.launch("work", ns).finish();
        });
        let entry = &run.exit().device[0];
        assert!(entry.error_ns < truth / 4);
        covers(entry, truth)
    };
    assert!((0..100).filter(is_covered).count() >= 90);
}

#[test]
fn the_error_covers_rare_long_launches_of_any_length() {
    for rare_ns in [500 * US, 5 * MS, 20 * MS, 3000 * MS] {
        assert_covered(rare_ns, 10, |run, _| _ = run.finish());
    }
}

#[test]
fn the_error_covers_rare_long_launches_however_often_the_program_waits() {
    for batch in [1, 1000, LAUNCHES] {
        assert_covered(20 * MS, batch, |run, _| _ = run.finish());
    }
}

#[test]
fn the_error_covers_rare_long_launches_where_the_program_waits_for_events_or_polls() {
    assert_covered(20 * MS, 10, |run, _| _ = run.wait("clWaitForEvents", 0));
    assert_covered(20 * MS, 10, |run, _| {
        let poll = |run: &mut Run, poll| {
            _ = run.call_with("clGetEventInfo", US, &[], None, |call| {
                call.poll = Some(poll)
            })
        };
        while run.now < run.done_at() {
            poll(run, record::Poll::MoreMayFollow);
            run.compute(100 * US);
        }
        poll(run, record::Poll::Last);
        run.collect();
    });
}

#[test]
fn the_error_covers_rare_long_launches_where_another_thread_waits_or_the_host_works_first() {
    assert_covered(20 * MS, 10, |run, _| {
        run.call("clFlush", US).stream = 1;
        run.finish().stream = 0;
        run.call("clGetDeviceInfo", 0);
    });
    assert_covered(20 * MS, 10, |run, _| _ = run.compute(5 * MS).finish());
}

#[test]
fn the_error_covers_rare_long_launches_among_noise_and_beside_another_queue() {
    assert_covered(20 * MS, 10, |run, index| {
        _ = run.wait("clFinish", (index % 2) * 300 * US)
    });
    assert_covered(20 * MS, 10, |run, _| {
        _ = run
            .on_queue(2)
            .launch("other", 5 * US)
            .finish()
            .on_queue(1)
            .finish()
    });
}

#[test]
fn missed_time_is_explained_and_does_not_cancel_out_between_processes() {
    let (mut merged, mut all) = (Merged::default(), 0);
    let runs = (0..8).map(|seed| work(seed, 20 * MS, 10, |run, _| _ = run.finish()));
    for (summary, truth) in runs.filter(|(its, _)| its.device[0].time.max_ns() < Some(MS)) {
        merged.add(stored(&summary));
        all += truth;
    }
    let summary = merged.into_summary();
    assert!(summary.processes.len() > 3 && covers(&summary.device[0], all));
    assert_says(
        &summary,
        "may have missed rare long commands, such as of work",
    );
}

#[test]
fn a_kernel_that_was_never_in_a_long_wait_keeps_its_small_error() {
    let (summary, _) = work(1, 20 * MS, 10, |run, _| {
        _ = run.finish().launch("innocent", US).finish()
    });
    assert_eq!(command(&summary, "innocent").missed_ns, 0);
}

#[test]
fn a_slow_round_trip_or_launch_latency_leaves_the_error_tight() {
    assert_tight(10, |run, _| _ = run.wait("clFinish", 400 * US));
    assert_tight(1000, |run, _| run.finish().latency = 15 * US);
}

#[test]
fn a_few_stalls_in_waits_leave_the_error_tight() {
    assert_tight(10, |run, index| {
        let late = match index {
            100 | 900 => 4 * MS,
            500 => MS,
            _ => run.random(120 * US),
        };
        run.wait("clFinish", late);
    });
}

#[test]
fn a_busy_machine_that_stalls_the_program_anywhere_leaves_the_error_tight() {
    assert_tight(10, |run, _| {
        let [before, late] =
            [150, 75].map(|odds| u64::from(run.random(odds) == 0) * (3 * MS + run.random(4 * MS)));
        run.compute(before).wait("clFinish", late);
    });
}

#[test]
fn a_user_event_that_another_thread_sets_late_leaves_the_error_tight() {
    assert_tight(10, |run, index| {
        if index % 200 == 50 {
            let now = run.hold_queue(30 * MS).launch("work", US).now;
            (run.stream, run.now) = (1, now + 30 * MS - 20 * US);
            run.call("clSetUserEventStatus", US);
            (run.stream, run.now) = (0, now);
        }
        run.finish();
    });
}

#[test]
fn a_lazy_build_leaves_the_error_tight() {
    assert_tight(10, |run, index| {
        if index % 200 == 50 {
            run.hold_queue(300 * MS)
                .launch(&format!("new {index}"), US)
                .launch("work", US);
        }
        run.finish();
    });
}

#[test]
fn long_work_of_another_thread_and_queue_leaves_the_error_tight() {
    assert_tight(10, |run, index| {
        if index % 10 == 5 {
            run.stream = 1;
            run.on_queue(2)
                .call("clGetDeviceInfo", 0)
                .launch("other", 30 * MS);
            let now = run.now;
            run.finish();
            (run.stream, run.now) = (0, now);
            run.on_queue(1).hold_queue(30 * MS);
        }
        run.finish();
    });
}

#[test]
fn a_driver_that_holds_commands_back_until_a_wait_leaves_the_error_tight() {
    assert_tight(10, |run, _| {
        _ = run.compute(20 * MS).finish().hold_queue(20 * MS + 30 * US)
    });
}
