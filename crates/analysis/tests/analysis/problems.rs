//! What is wrong and not slow, and programs that only look so.

use record::{Access, Detail, ObjectKind, Record, Unreturned};
use tracy_opencl_analysis::Merged;
use tracy_opencl_analysis::summary::Trouble::{self, *};

use crate::run::*;

/// A kernel writes a buffer on queue 1, and after `between` a read fetches it on queue 2.
fn write_then_read(between: impl FnOnce(&mut Run) -> &mut Run) -> Vec<Trouble> {
    let mut run = Run::new();
    let buffer = run.buffer(MB);
    run.event = 1;
    between(run.bind(buffer, true).launch("step", MS))
        .on_queue(2)
        .download(buffer);
    troubles(&run.finish().exit())
}

#[test]
fn a_race_needs_nothing_to_order_two_commands() {
    assert_eq!(write_then_read(|run| run), [RaceOfQueues]);
    assert_eq!(
        write_then_read(|run| run.on_queue(3).finish()),
        [RaceOfQueues]
    );
    assert_eq!(write_then_read(|run| run.finish()), []);
    assert_eq!(write_then_read(|run| run.after(2)), []);
    assert_eq!(write_then_read(|run| run.wait_for(2)), []);
    assert_eq!(
        write_then_read(|run| run.command("clEnqueueMarkerWithWaitList").after(3)),
        []
    );
    assert_eq!(
        write_then_read(|run| run
            .on_queue(2)
            .after(2)
            .command("clEnqueueBarrierWithWaitList")),
        []
    );
    for (function, detail) in [
        ("clGetEventInfo", Detail::IsOver),
        ("clGetEventProfilingInfo", Detail::None),
        ("clSetEventCallback", Detail::None),
    ] {
        assert_eq!(
            write_then_read(|run| run
                .call_with(function, 0, &[("event", 2)], None, |call| call.detail =
                    detail)),
            []
        );
    }
}

#[test]
fn what_the_model_cannot_see_may_order_them() {
    assert_eq!(write_then_read(|run| run.after(999)), []);
    assert_eq!(
        write_then_read(|run| run.on_queue(2).command("clEnqueueWaitSemaphoresKHR")),
        []
    );
    let behind_user_event = write_then_read(|run| {
        let gate = run.make("clCreateUserEvent", ObjectKind::Event, &[]);
        run.after(gate)
    });
    assert_eq!(behind_user_event, []);
    let with_loss = write_then_read(|run| {
        run.emit(Record::Lost(1));
        run
    });
    assert_eq!(with_loss, []);
}

#[test]
fn an_out_of_order_queue_orders_only_by_barriers_and_events() {
    for (between, expected) in [
        ("clEnqueueMarkerWithWaitList", &[RaceInQueue][..]),
        ("clEnqueueBarrierWithWaitList", &[]),
    ] {
        let mut run = Run::new();
        run.emit(Record::OutOfOrder(1));
        let buffer = run.buffer(MB);
        run.bind(buffer, true)
            .launch("step", MS)
            .command(between)
            .download(buffer);
        assert_eq!(troubles(&run.finish().exit()), expected);
    }
}

#[test]
fn a_race_needs_a_writer_and_common_bytes_and_is_a_guess_between_kernels() {
    for (access, second_start, expected) in [
        (Access::Writes, 0, Some(true)),
        (Access::Writes, MB, None),
        (Access::Unknown, 0, None),
    ] {
        let mut run = Run::new();
        let buffer = run.buffer(2 * MB);
        for (queue, start) in [(1, 0), (2, second_start)] {
            let view = run.view(buffer, start, MB);
            run.bind(view, true).access = vec![access];
            run.on_queue(queue).line(queue).launch("step", MS);
        }
        let summary = run.finish().exit();
        assert_eq!(summary.problems.first().map(|its| its.is_guess), expected);
        for race in &summary.problems {
            assert_eq!(
                (race.location.line, race.other.as_ref().unwrap().line),
                (Some(2), Some(1))
            );
        }
    }
}

#[test]
fn buffers_leak_if_they_pile_up_and_not_if_they_stay_in_use() {
    for (count, is_used_later, expected) in
        [(100, false, &[Leak][..]), (100, true, &[]), (5, false, &[])]
    {
        let mut run = Run::new();
        let all = Vec::from_iter((0..count).map(|_| {
            let buffer = run.buffer(MB);
            run.bind(buffer, true).launch("step", US);
            buffer
        }));
        all.iter()
            .filter(|_| is_used_later)
            .for_each(|&buffer| _ = run.download(buffer));
        let summary = run.finish().exit();
        assert_eq!(troubles(&summary), expected);
        assert!(
            summary
                .problems
                .iter()
                .all(|its| (its.count, its.bytes) == (100, 100 * MB))
        );
    }
}

#[test]
fn a_set_that_is_made_at_once_is_no_leak_and_one_release_excuses_none() {
    let mut run = Run::new();
    let tables = Vec::from_iter((0..32).map(|_| run.buffer(MB)));
    run.bind(tables[0], false)
        .repeat(10, |run, _| _ = run.launch("step", US));
    assert_eq!(troubles(&run.finish().exit()), []);

    let mut run = Run::new();
    run.repeat(100, |run, index| {
        let buffer = run.buffer(MB);
        run.bind(buffer, true).launch("step", US);
        if index == 0 {
            run.release(buffer);
        }
    });
    assert_eq!(troubles(&run.finish().exit()), [Leak]);
}

#[test]
fn views_leak_if_they_repeat_each_other() {
    for (different, expected) in [(2, &[Leak][..]), (100, &[])] {
        let mut run = Run::new();
        let buffer = run.buffer(100 * MB);
        run.repeat(100, |run, index| {
            let view = run.view(buffer, index % different * MB, MB);
            run.bind(view, true).launch("step", US);
        });
        assert_eq!(troubles(&run.finish().exit()), expected);
    }
}

#[test]
fn leaked_events_are_counted_beyond_those_that_are_remembered() {
    let mut run = Run::new();
    run.event = 1 << 50;
    let summary = run
        .repeat(40_000, |run, _| _ = run.launch("step", 0).collect())
        .exit();
    assert_eq!(
        (troubles(&summary), summary.problems[0].count),
        (vec![Leak], 40_000)
    );
}

#[test]
fn a_stuck_call_names_what_it_waits_for() {
    for (is_gated, stood_ns, expected) in [
        (true, 2000 * MS, &[StuckOnEvent][..]),
        (false, 2000 * MS, &[StuckOnCommand]),
        (false, MS, &[]),
    ] {
        let mut run = Run::new();
        if is_gated {
            let gate = run
                .line(7)
                .make("clCreateUserEvent", ObjectKind::Event, &[]);
            run.after(gate);
        }
        let began = Some(at(run.line(8).launch("step", 9000 * MS).now));
        run.compute(stood_ns).emit(Record::Unreturned(&Unreturned {
            thread: 1,
            function: "clFinish",
            began,
            stack: 0,
        }));
        let summary = run.kill();
        assert_eq!(troubles(&summary), expected);
        for stuck in &summary.problems {
            assert_eq!(
                stuck.other.as_ref().unwrap().line,
                Some(if is_gated { 7 } else { 8 })
            );
            assert!(summary.verdict.as_ref().unwrap().text.contains("stuck"));
        }
    }
}

#[test]
fn a_refused_question_is_no_problem() {
    let mut run = Run::new();
    run.call_with("clGetDeviceInfo", US, &[], None, |call| call.status = -30);
    run.call_with("clEnqueueTask", US, &[], None, |call| {
        (call.status, call.note) = (-54, "blur: too large")
    });
    let summary = run.exit();
    assert_eq!(troubles(&summary), [FailedCall]);
    let expected =
        "clEnqueueTask gave CL_INVALID_WORK_GROUP_SIZE once for the kernel blur: too large.";
    assert_eq!(summary.problems[0].evidence, expected);
}

#[test]
fn of_several_ranks_a_finding_is_a_share_of_its_own_and_the_verdict_is_the_slowest() {
    let mut merged = Merged::default();
    for rank in 0..4 {
        let mut run = Run::new();
        match rank {
            2 => run.build(1, 50 * MS).build(1, 50 * MS),
            _ => run.launch("step", 60 * MS + rank * MS).finish(),
        };
        let mut summary = run.exit();
        summary.process.rank = Some(rank as u32);
        merged.add(summary);
    }
    let all = stored(&merged.into_summary());
    assert_eq!(
        all.findings[0].saving(0),
        "a fix would save about 50.0 ms in rank 2 (50.0% of its run)"
    );
    assert_eq!(
        (&*all.slowest.unwrap().process, &*all.verdict.unwrap().part),
        ("rank 2", "building_ns")
    );
}
