//! Each mistake, and a program that is like it and innocent.

use record::Detail;
use tracy_opencl_analysis::summary::Mistake::{self, *};

use crate::run::*;

fn found(program: impl FnOnce(&mut Run) -> &mut Run) -> Vec<Mistake> {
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
        (finding.location.line, finding.code.as_deref()),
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
            run.repeat(is_read.into(), |run, _| _ = run.download(buffer))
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
    for (speed, expected) in [(40, &[PageableMemory][..]), (10, &[]), (0, &[])] {
        let mistakes = found(|run| {
            run.bus_bytes_per_ns = speed;
            let buffer = run.buffer(100 * MB);
            run.download(buffer)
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
            run.launch("step", ns)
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
