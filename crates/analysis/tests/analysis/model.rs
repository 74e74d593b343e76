//! What the model proves, and what it leaves in doubt.

use record::{Access, Detail, Object, ObjectKind, Record, Region};
use tracy_opencl_analysis::summary::Mistake::*;

use crate::findings::found;
use crate::run::*;

fn waits(step: impl Fn(&mut Run, Object, u64)) -> Vec<tracy_opencl_analysis::summary::Mistake> {
    found(|run| {
        let buffer = run.buffer(4096);
        run.bind(buffer, true).repeat(100, |run, index| {
            step(run, buffer, index);
            run.launch("step", US).finish();
        })
    })
}

#[test]
fn waits_are_needless_only_on_one_ordered_queue_with_memory_of_its_own() {
    assert_eq!(waits(|_, _, _| ()), [WaitAfterEach]);
    assert_eq!(waits(|run, _, _| run.emit(Record::OutOfOrder(1))), []);
    assert_eq!(waits(|run, _, index| run.queue = 1 + index as u32 % 2), []);
    assert_eq!(
        waits(|run, _, _| _ = run.command("clEnqueueAcquireGLObjects")),
        []
    );
    assert_eq!(
        waits(|run, buffer, index| _ = run.upload(buffer, index)),
        [WaitForEachUpload]
    );
    assert_eq!(
        waits(|run, _, _| _ = run.call("clGetEventProfilingInfo", 0)),
        [WaitForEachTime]
    );
    let now_and_then = |run: &mut Run, buffer, index| {
        if index % 40 == 39 {
            run.on_queue(2).download(buffer).finish().on_queue(1);
        }
    };
    assert_eq!(waits(now_and_then), [WaitOfUnknownUse]);
    let shared = |run: &mut Run, _, index| {
        if index == 0 {
            run.emit(Record::Region(Region {
                start: 1 << 30,
                bytes: 4096,
            }));
            let handle = run.make("clCreateBuffer", ObjectKind::Memory, &[("flags", 8)]);
            run.bind(
                Object {
                    kind: ObjectKind::Memory,
                    handle,
                    bytes: 0,
                },
                true,
            );
        }
    };
    assert_eq!(waits(shared), []);
}

#[test]
fn an_older_recording_proves_no_wait_needless() {
    let summary = Run::of_version_1()
        .repeat(100, |run, _| _ = run.launch("step", US).finish())
        .exit();
    assert_eq!(
        (causes(&summary), summary.findings[0].is_guess),
        (vec![WaitOfUnknownUse], true)
    );
}

#[test]
fn an_upload_is_repeated_only_if_nothing_unseen_lies_between() {
    let twice = |between: fn(&mut Run, Object)| {
        found(|run| {
            let buffer = run.buffer(10 * MB);
            run.bind(buffer, false).upload(buffer, 1).launch("step", US);
            between(run, buffer);
            run.upload(buffer, 1)
        })
    };
    assert_eq!(twice(|_, _| ()), [RepeatedUpload]);
    assert_eq!(
        twice(|run, _| _ = run.command("clEnqueueCommandBufferKHR")),
        []
    );
    assert_eq!(twice(|run, _| _ = run.on_queue(2)), []);
    let with_access = |run: &mut Run, access| {
        run.access = vec![access];
        run.launch("step", US);
    };
    assert_eq!(
        found(|run| {
            let buffer = run.buffer(10 * MB);
            with_access(
                run.bind(buffer, false).upload(buffer, 1),
                Access::ProbablyReads,
            );
            run.upload(buffer, 1)
        }),
        [RepeatedUploadToConst]
    );
    let through_view = |run: &mut Run, buffer| {
        let view = run.view(buffer, MB, MB);
        run.bind(view, true).launch("step", US);
    };
    assert_eq!(twice(through_view), []);
    let behind_event = |run: &mut Run, _| {
        let gate = run.make("clCreateUserEvent", ObjectKind::Event, &[]);
        run.after(gate);
    };
    assert_eq!(twice(behind_event), []);
    let still_filling = |run: &mut Run, _| {
        run.emit(Record::Region(Region {
            start: run.host,
            bytes: MB,
        }));
        let handle = run.make(
            "clCreateBuffer",
            ObjectKind::Memory,
            &[("flags", 8), ("size", MB), ("host_ptr", 0)],
        );
        run.bind(
            Object {
                kind: ObjectKind::Memory,
                handle,
                bytes: 0,
            },
            true,
        )
        .launch("fill", US);
    };
    assert_eq!(twice(still_filling), []);
}

#[test]
fn a_command_buffer_keeps_its_memory_alive_and_in_use() {
    let mut run = Run::new();
    let handle = run.make("clCreateCommandBufferKHR", ObjectKind::CommandBuffer, &[]);
    run.repeat(10, |run, _| {
        let buffer = run.buffer(MB);
        run.call_with(
            "clCommandFillBufferKHR",
            0,
            &[("buffer", handle), ("argument_2", buffer.handle)],
            None,
            |_| (),
        );
        run.release(buffer);
    });
    run.release(Object {
        kind: ObjectKind::CommandBuffer,
        handle,
        bytes: 0,
    });
    let summary = run.exit();
    assert_eq!(
        (summary.memory.peak_bytes, causes(&summary)),
        (10 * MB, vec![])
    );
}

#[test]
fn one_size_in_different_contexts_is_no_churn() {
    for (contexts, expected) in [(1, &[AllocationChurn][..]), (10, &[])] {
        let step = |run: &mut Run, index: u64| {
            let buffer = Object {
                kind: ObjectKind::Memory,
                handle: 1,
                bytes: MB,
            };
            run.emit(Record::Made(buffer));
            run.call_with(
                "clCreateBuffer",
                MS,
                &[("context", index % contexts)],
                None,
                |_| (),
            );
            run.bind(buffer, true).release(buffer);
        };
        assert_eq!(found(|run| run.repeat(10, step)), expected);
    }
}

#[test]
fn a_round_trip_is_sure_only_with_equal_hashes() {
    let (read, sent) = (Detail::Downloads, Detail::Uploads);
    for (hashes, own_ns, is_launch_between, expected) in [
        ((read(1), sent(1)), 50 * US, false, &[RoundTrip][..]),
        ((read(1), sent(2)), 0, false, &[]),
        ((read(1), sent(1)), 0, true, &[]),
        ((Detail::None, Detail::None), 0, false, &[ProbableRoundTrip]),
        ((Detail::None, Detail::None), 150 * US, false, &[]),
    ] {
        let mistakes = found(|run| {
            let buffer = run.buffer(2 * MB);
            run.is_blocking = true;
            run.bind(buffer, true).repeat(5, |run, _| {
                run.launch("step", MS)
                    .transfer("clEnqueueReadBuffer", buffer, hashes.0)
                    .compute(own_ns);
                run.repeat(is_launch_between.into(), |run, _| {
                    _ = run.launch("step", MS)
                });
                run.transfer("clEnqueueWriteBuffer", buffer, hashes.1);
            })
        });
        assert_eq!(mistakes, expected, "{hashes:?} {own_ns}");
    }
}

#[test]
fn transfers_take_turns_with_kernels_only_where_they_share_no_memory() {
    for (buffers, expected) in [(8, &[TransfersTakeTurns][..]), (1, &[])] {
        let mistakes = found(|run| {
            run.bus_bytes_per_ns = 10;
            let all = Vec::from_iter((0..buffers).map(|_| run.buffer(10 * MB)));
            run.repeat(8, |run, index| {
                let buffer = all[index as usize % buffers];
                run.upload(buffer, index)
                    .bind(buffer, true)
                    .launch("step", MS);
            })
        });
        assert_eq!(mistakes, expected);
    }
}

#[test]
fn devices_take_turns_only_where_neither_needs_the_other() {
    for (buffers, waits, expected) in [(2, 1, &[DevicesTakeTurns][..]), (1, 1, &[]), (2, 0, &[])] {
        let mistakes = found(|run| {
            run.bus_bytes_per_ns = 10;
            let all = Vec::from_iter((0..buffers).map(|_| run.buffer(MB)));
            run.repeat(8, |run, index| {
                run.on_queue(1 + 100 * (index as u32 % 2))
                    .bind(all[index as usize % buffers], true)
                    .launch("step", 10 * MS);
                run.repeat(waits, |run, _| _ = run.finish());
            })
        });
        assert_eq!(mistakes, expected);
    }
}

#[test]
fn beside_an_unknown_enqueue_function_no_time_is_idle() {
    let mut run = Run::new();
    run.call_with(
        "clGetExtensionFunctionAddressForPlatform",
        0,
        &[],
        None,
        |call| (call.text, call.detail) = ("clEnqueueMagicVENDOR", Detail::Untraced),
    );
    let summary = run
        .repeat(5, |run, _| {
            _ = run.launch("step", MS).finish().compute(100 * MS)
        })
        .exit();
    assert_eq!(
        (causes(&summary), summary.breakdown[0].own_code_ns),
        (vec![], 0)
    );
    assert_says(&summary, "clEnqueueMagicVENDOR");
    assert_eq!(summary.verdict.unwrap().part, "unknown_ns");
}
