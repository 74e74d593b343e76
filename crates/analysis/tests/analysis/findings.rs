//! Each mistake, and a program that is like it and innocent.

use record::{CacheMiss, Detail, Object, ObjectKind, Record};
use tracy_opencl_analysis::summary::Mistake::{self, *};

use crate::run::*;

pub fn found(program: impl FnOnce(&mut Run) -> &mut Run) -> Vec<Mistake> {
    causes(&program(&mut Run::new()).finish().exit())
}

#[test]
fn a_wait_after_each_short_launch_is_found_at_its_line() {
    let mut run = Run::new();
    run.repeat(100, |run, _| {
        _ = run.line(3).launch("step", 5 * US).line(4).finish()
    });
    let summary = run.exit();
    let finding = &summary.findings[0];
    assert_eq!(
        (finding.cause, finding.count, finding.is_guess),
        (WaitAfterEach, 100, false)
    );
    assert_eq!(
        (finding.location.line, finding.path.code.as_deref()),
        (Some(4), Some("go();"))
    );
    assert_eq!(finding.cost_ns, 97 * ROUND_TRIP);
}

#[test]
fn waits_for_long_launches_or_for_batches_are_no_mistake() {
    assert_eq!(
        found(|run| run.repeat(100, |run, _| _ = run.launch("step", 300 * US).finish())),
        []
    );
    let batch = |run: &mut Run, _| _ = run.launch("one", US).launch("two", US).finish();
    assert_eq!(found(|run| run.repeat(100, batch)), []);
}

#[test]
fn a_wait_for_each_result_is_only_a_guess() {
    let mut run = Run::new();
    let result = run.buffer(4);
    run.repeat(100, |run, _| {
        _ = run.launch("step", US).download(result).finish()
    });
    let summary = run.exit();
    assert_eq!(causes(&summary), [WaitForEachResult]);
    assert!(summary.findings[0].is_guess);
}

#[test]
fn own_code_starves_the_device_unless_the_device_works_meanwhile() {
    let in_turn = |run: &mut Run, _| _ = run.launch("step", MS).finish().compute(MS);
    let at_once = |run: &mut Run, _| _ = run.launch("step", MS).compute(MS).finish();
    assert_eq!(found(|run| run.repeat(5, in_turn)), [StarvedDevice]);
    assert_eq!(found(|run| run.repeat(5, at_once)), []);
}

#[test]
fn a_build_is_repeated_only_with_the_same_source() {
    assert_eq!(found(|run| run.build(1, MS).build(1, MS)), [RepeatedBuild]);
    assert_eq!(found(|run| run.build(1, MS).build(2, MS)), []);
    let with_includes = |run: &mut Run, _| {
        run.call_with("clBuildProgram", MS, &[], None, |call| {
            call.detail = Detail::BuildsWithIncludes(1)
        });
    };
    assert_eq!(
        found(|run| run.repeat(2, with_includes)),
        [RepeatedBuildWithIncludes]
    );
}

#[test]
fn buffers_churn_only_if_their_size_comes_again() {
    for (growth, expected) in [(0, &[AllocationChurn][..]), (1, &[])] {
        let step = |run: &mut Run, index| {
            let buffer = run.buffer(MB + index * growth);
            run.bind(buffer, true).release(buffer);
        };
        assert_eq!(found(|run| run.repeat(10, step)), expected);
    }
}

#[test]
fn an_upload_is_repeated_only_if_no_kernel_can_have_changed_the_bytes() {
    for (is_written, second, expected) in [
        (false, 1, &[RepeatedUpload][..]),
        (true, 1, &[]),
        (false, 2, &[]),
    ] {
        let mistakes = found(|run| {
            let buffer = run.buffer(10 * MB);
            run.bind(buffer, is_written)
                .upload(buffer, 1)
                .launch("step", MS)
                .upload(buffer, second)
        });
        assert_eq!(mistakes, expected);
    }
}

#[test]
fn an_upload_is_wasted_only_if_nothing_read_it() {
    for (is_read, expected) in [(false, &[OverwrittenUpload][..]), (true, &[])] {
        let mistakes = found(|run| {
            let buffer = run.buffer(10 * MB);
            run.bind(buffer, true).upload(buffer, 1);
            run.repeat(is_read.into(), |run, _| _ = run.launch("step", US))
                .upload(buffer, 2)
        });
        assert_eq!(mistakes, expected);
    }
}

#[test]
fn a_buffer_is_unused_only_if_no_kernel_was_given_it() {
    for (is_bound, expected) in [(false, &[UnusedBuffer][..]), (true, &[])] {
        let mistakes = found(|run| {
            let buffer = run.buffer(MB);
            run.repeat(is_bound.into(), |run, _| _ = run.bind(buffer, false))
        });
        assert_eq!(mistakes, expected);
    }
}

#[test]
fn pageable_memory_is_slow_only_beside_a_faster_bus() {
    // A single transfer does not pay for pinning its memory.
    for (speed, times, expected) in [
        (40, 20, &[PageableMemory][..]),
        (40, 1, &[]),
        (10, 20, &[]),
        (0, 20, &[]),
    ] {
        let mistakes = found(|run| {
            run.bus_bytes_per_ns = speed;
            let buffer = run.buffer(100 * MB);
            run.repeat(times, |run, _| _ = run.download(buffer))
        });
        assert_eq!(mistakes, expected);
    }
}

#[test]
fn small_transfers_are_pieces_only_with_no_launch_between_them() {
    for (launches, expected) in [(0, &[SmallPieces][..]), (1, &[])] {
        let mistakes = found(|run| {
            run.bus_bytes_per_ns = 10;
            let buffer = run.buffer(1000);
            run.repeat(100, |run, _| {
                _ = run
                    .download(buffer)
                    .repeat(launches, |run, _| _ = run.launch("step", US))
            })
        });
        assert_eq!(mistakes, expected);
    }
}

#[test]
fn groups_are_too_few_only_in_a_long_kernel_that_leaves_units_idle() {
    for (items, ns, expected) in [
        (128, MS, &[TooFewGroups][..]),
        (1024, MS, &[]),
        (128, 10 * US, &[]),
    ] {
        let mistakes = found(|run| {
            run.work.global[0] = items;
            run.launch("step", ns).launch("step", ns)
        });
        assert_eq!(mistakes, expected);
    }
}

#[test]
fn what_would_save_under_a_hundredth_of_the_run_is_left_out() {
    assert_eq!(
        found(|run| run.build(1, MS).build(1, MS).launch("step", 200 * MS)),
        []
    );
}

#[test]
fn a_host_that_sleeps_is_promised_nothing() {
    for (running_ns, sleeps, expected) in [
        (0, 1, SleepingHost),
        (10 * MS, 1, StarvedDevice),
        (0, 0, StarvedDevice),
    ] {
        let mut run = Run::new();
        run.repeat(5, |run, frame| {
            run.launch("step", MS)
                .finish()
                .usage(frame * running_ns, frame * sleeps);
            run.compute(10 * MS)
                .usage((frame + 1) * running_ns, (frame + 1) * sleeps);
        });
        let summary = run.exit();
        assert_eq!(causes(&summary), [expected]);
        let is_asleep = expected == SleepingHost;
        assert_eq!(summary.findings[0].is_guess, is_asleep);
        assert_eq!(
            summary.breakdown[0].of_which.asleep_ns,
            50 * MS * u64::from(is_asleep)
        );
        assert_eq!(summary.verdict.unwrap().text.contains("slept"), is_asleep);
    }
}

#[test]
fn programs_that_differ_only_in_numbers_are_shown_with_their_difference() {
    let built = |text: fn(u64) -> String| {
        let mut run = Run::new();
        run.repeat(5, |run, index| {
            _ = run.build_text(index + 1, &text(index), "-DA=1")
        });
        run.exit()
    };
    let summary = built(|index| {
        format!(
            "float4 f() {{\n  return x * {}.5e-3f;\n}}",
            index as i64 - 1
        )
    });
    assert_eq!(
        (causes(&summary), summary.findings[0].count),
        (vec![SimilarBuilds], 4)
    );
    assert_eq!(
        summary.findings[0].detail,
        "`return x * -1.5e-3f;` became `return x * 0.5e-3f;`"
    );
    assert_eq!(summary.builds.len(), 5);
    assert_eq!(causes(&built(|index| format!("float{index} f();"))), []);
}

#[test]
fn a_cache_miss_counts_once_and_with_the_first_launch() {
    let mut run = Run::new();
    run.build_text(1, "a", "")
        .build_text(1, "a", "")
        .hold_queue(5 * MS)
        .launch("step", US)
        .finish();
    for began in [0, 10 * MS].map(at) {
        run.emit(Record::CacheMiss(&CacheMiss {
            began,
            is_off: false,
            cache: "/cache",
        }));
    }
    let summary = run.exit();
    let costs = Vec::from_iter(summary.findings.iter().map(|its| (its.cause, its.cost_ns)));
    assert_eq!(costs, [(ColdCache, 15 * MS), (RepeatedBuild, 10 * MS)]);
}

#[test]
fn a_kernel_object_for_each_launch_costs_its_preparation_too() {
    let mut run = Run::new();
    run.repeat(20, |run, _| {
        let handle = run.make("clCreateKernel", ObjectKind::Kernel, &[("program", 1)]);
        run.compute(300 * US)
            .call_with("clGetKernelInfo", 0, &[("kernel", handle)], None, |_| ());
        run.launch("step", MS).emit(Record::Released(Object {
            kind: ObjectKind::Kernel,
            handle,
            bytes: 0,
        }));
        run.call("clReleaseKernel", 0).finish();
    });
    let summary = run.exit();
    assert_eq!(causes(&summary), [KernelChurn]);
    assert_eq!(
        (summary.findings[0].cost_ns, summary.findings[0].is_guess),
        (19 * 310 * US, true)
    );
}

#[test]
fn kernels_that_are_made_together_are_no_churn() {
    let mut run = Run::new();
    run.repeat(20, |run, _| {
        let handle = run.make("clCreateKernel", ObjectKind::Kernel, &[("program", 1)]);
        run.compute(300 * US)
            .call_with("clGetKernelInfo", 0, &[("kernel", handle)], None, |_| ());
    });
    assert_eq!(causes(&run.launch("step", MS).finish().exit()), []);
}

#[test]
fn groups_are_tiny_where_given_so_or_where_only_those_divide_the_size() {
    for (global, local, expected) in [
        (1 << 20, 1, &[TinyGroups][..]),
        (1_000_003, 0, &[IndivisibleSize]),
        (1_000_000, 0, &[]),
        (1 << 20, 64, &[]),
        // It may be the only way to use every compute unit.
        (1024, 1, &[]),
    ] {
        let mistakes = found(|run| {
            (run.work.global[0], run.work.local[0], run.width) = (global, local, 32);
            run.describe("step", "").launch("step", MS)
        });
        assert_eq!(mistakes, expected, "{global} in groups of {local}");
    }
}

#[test]
fn what_a_first_launch_compiles_is_no_fault_of_its_groups() {
    let mistakes = found(|run| {
        run.work.global[0] = 64;
        run.launch("step", 100 * MS)
            .repeat(9, |run, _| _ = run.launch("step", 10 * US))
    });
    assert_eq!(mistakes, []);
}

#[test]
fn a_first_launch_behind_another_has_not_its_delay() {
    let mut run = Run::new();
    let summary = run
        .hold_queue(50 * MS)
        .launch("one", US)
        .launch("two", US)
        .finish()
        .exit();
    let delays = ["one", "two"].map(|name| command(&summary, name).variants[0].first.delay_ns);
    assert_eq!(delays, [50 * MS, 0]);
}

#[test]
fn no_upload_is_priced_twice() {
    let mut run = Run::new();
    run.bus_bytes_per_ns = 40;
    let buffer = run.buffer(10 * MB);
    run.bind(buffer, false).repeat(100, |run, step| {
        _ = run.upload(buffer, step / 2).launch("step", US).finish()
    });
    let summary = run.exit();
    let counts = Vec::from_iter(summary.findings.iter().map(|its| (its.cause, its.count)));
    assert_eq!(counts, [(RepeatedUpload, 50), (PageableMemory, 50)]);
    assert!(
        summary.findings.iter().map(|its| its.cost_ns).sum::<u64>() <= summary.overview.transfer_ns
    );
}

#[test]
fn the_sites_of_one_loop_are_one_finding() {
    let mut run = Run::new();
    run.repeat(10, |run, _| {
        let buffers = [1, 2, 3].map(|line| run.line(line).buffer(u64::from(line) * MB));
        buffers
            .into_iter()
            .for_each(|buffer| _ = run.bind(buffer, true).release(buffer));
    });
    let summary = run.exit();
    assert_eq!(causes(&summary), [AllocationChurn]);
    assert_eq!(
        (summary.findings[0].count, summary.findings[0].also.len()),
        (27, 2)
    );
}
