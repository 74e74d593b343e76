//! Samples of the host's threads.

use record::{Frame, Record, SampledFrame, ThreadSample};
use tracy_opencl_analysis::Summary;
use tracy_opencl_analysis::summary::OwnTime;

use crate::run::*;

const MAIN: u32 = 1;
const PARSE: u32 = 2;
const COPY: u32 = 3;
const SLEEP: u32 = 4;
const TRANSFORM: u32 = 5;
const NAMELESS: u32 = 6;

fn define(run: &mut Run, id: u32, outer: u32, frame: Frame, module: &str) {
    let module = module.into();
    run.emit(Record::SampledFrame(&SampledFrame {
        id,
        outer,
        frame,
        module,
    }));
}

fn with_frames() -> Run {
    let mut run = Run::new();
    define(&mut run, MAIN, 0, frame("main", 30), "/home/app");
    define(&mut run, PARSE, MAIN, frame("parse", 12), "/home/app");
    for (id, outer, function, module) in [
        (COPY, PARSE, "memcpy", "/usr/lib/libc.so.6"),
        (SLEEP, MAIN, "usleep", "/usr/lib/libc.so.6"),
        (TRANSFORM, MAIN, "transform", "/usr/lib/libfft.so"),
        (NAMELESS, TRANSFORM, "libfft.so+0x120", "/usr/lib/libfft.so"),
    ] {
        let frame = Frame {
            function: function.into(),
            file: module.into(),
            line: 0,
        };
        define(&mut run, id, outer, frame, module);
    }
    run
}

/// Spends that long, and then samples a thread at each of these frames. None of them runs at `SLEEP`.
fn spend(run: &mut Run, ns: u64, frames: &[u32]) {
    let began = at(run.now);
    let ended = at(run.compute(ns).now);
    for (thread, &frame) in (1..).zip(frames) {
        let running = if frame == SLEEP {
            0
        } else {
            frames.len() as u32
        };
        run.emit(Record::ThreadSample(ThreadSample {
            thread,
            began,
            ended,
            frame,
            running,
            is_guess: false,
        }));
    }
}

fn rows(summary: &Summary) -> Vec<(String, u64, u64)> {
    let rows = summary.own_code.iter().map(|its| (its.label(), its.time));
    rows.map(
        |(
            label,
            OwnTime {
                running_ns,
                blocked_ns,
            },
        )| (label, running_ns / MS, blocked_ns / MS),
    )
    .collect()
}

#[track_caller]
fn assert_verdict(summary: &Summary, words: &str) {
    let text = &summary.verdict.as_ref().unwrap().text;
    assert!(text.contains(words), "{text}");
}

#[test]
fn only_samples_in_the_devices_idle_time_count() {
    let mut run = with_frames();
    spend(&mut run, 40 * MS, &[COPY]);
    spend(&mut run, 10 * MS, &[PARSE]);
    spend(&mut run, 20 * MS, &[SLEEP]);
    run.launch("blur", 30 * MS);
    spend(&mut run, 25 * MS, &[TRANSFORM]);
    let summary = run.finish().exit();
    let expected = [
        ("parse (main.c:12), in memcpy", 50, 0),
        ("main (main.c:30), in usleep", 0, 20),
    ];
    assert_eq!(
        rows(&summary),
        expected.map(|(label, running, blocked)| (label.into(), running, blocked))
    );
    assert_eq!(summary.own_stacks.len(), 3);
    assert_eq!(stored(&summary).own_code, summary.own_code);
    assert_verdict(&summary, "ran for 50.0 ms in parse (main.c:12)");
    assert_verdict(&summary, "could save at most 30.0 ms");
}

#[test]
fn threads_that_run_at_once_share_the_time_and_a_library_names_its_caller() {
    let mut run = with_frames();
    spend(&mut run, 90 * MS, &[NAMELESS, NAMELESS, PARSE]);
    let rows = rows(&run.launch("blur", MS).finish().exit());
    let library = "transform (libfft.so), in libfft.so, from main (main.c:30)";
    assert_eq!(
        rows,
        [(library.into(), 60, 0), ("parse (main.c:12)".into(), 30, 0)]
    );
}

#[test]
fn a_starved_device_names_what_ran_in_its_own_gaps() {
    let mut run = with_frames();
    spend(&mut run, 500 * MS, &[TRANSFORM]);
    run.repeat(10, |run, _| {
        run.launch("blur", 2 * MS).finish();
        spend(run, 20 * MS, &[PARSE]);
    });
    let summary = run.exit();
    let evidence = &summary.findings[0].evidence;
    assert!(
        evidence.contains("in parse (main.c:12)") && evidence.contains("at most 20.0 ms"),
        "{evidence}"
    );
    assert_verdict(&summary, "500 ms in transform");
}

#[test]
fn a_sleeping_host_is_promised_nothing() {
    let mut run = with_frames();
    spend(&mut run, 100 * MS, &[SLEEP]);
    // It waits for a processor after its sleep.
    let (began, ended) = (at(run.now), at(run.compute(30 * MS).now));
    run.emit(Record::ThreadSample(ThreadSample {
        thread: 1,
        began,
        ended,
        frame: SLEEP,
        running: 1,
        is_guess: false,
    }));
    let summary = run.launch("blur", MS).finish().exit();
    assert_verdict(&summary, "The host was blocked for 100 ms");
    assert!(!summary.verdict.unwrap().text.contains("save"));
}

#[test]
fn the_smallest_of_many_stacks_count_for_their_callers() {
    let mut run = with_frames();
    for id in 10..3010 {
        define(&mut run, id, PARSE, frame("step", id), "/home/app");
        spend(&mut run, MS, &[id]);
    }
    let summary = run.launch("blur", MS).finish().exit();
    let times = summary.own_stacks.iter().map(|its| its.time.running_ns);
    assert_eq!(times.sum::<u64>(), 3000 * MS);
    assert!(summary.own_stacks.len() <= 1000);
    assert_eq!(summary.own_stacks[0].frames[0], frame("parse", 12));
    assert_eq!(summary.own_code[1000].function, "(other functions)");
}

#[test]
fn frames_that_call_each_other_in_a_damaged_recording_end() {
    let mut run = with_frames();
    define(&mut run, MAIN, PARSE, frame("main", 30), "/home/app");
    spend(&mut run, 20 * MS, &[PARSE]);
    spend(&mut run, 10 * MS, &[999]);
    let rows = rows(&run.launch("blur", MS).finish().exit());
    assert_eq!(
        rows,
        [
            ("parse (main.c:12)".into(), 20, 0),
            ("(unknown)".into(), 10, 0)
        ]
    );
}
