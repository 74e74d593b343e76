//! Each record is shown where it belongs, at its time.

use std::path::Path;
use std::sync::Mutex;

use record::time::{HostTime, SECOND, Window};
use record::{
    Call, CommandKind, CommandName, Fault, Frame, Kernel, Object, ObjectKind, Program, ProgramText,
    Record, Stack, Unreturned,
};
use tracy_opencl_testkit::{Allocation, Options, Tracy, saved_text};

use crate::records;
use crate::support::{CALL_NS, Playback, Script, play};

fn block(handle: u64, bytes: u64) -> Object {
    Object {
        kind: ObjectKind::Memory,
        handle,
        bytes,
    }
}

#[test]
fn every_version_of_the_viewer_gets_the_recorded_times_and_texts() {
    // Each form of a compact time, and its limits.
    let durations = [0, 65_535, 65_536, (1 << 32) + 65_535, (1 << 32) + 65_536];
    let logs = [255, 256].map(|length| "x".repeat(length));
    for tracy in [Tracy::V0_15, Tracy::V0_14_1, Tracy::V0_13_1] {
        let options = Options::new().tracy(tracy);
        let (trace, _) = Playback {
            options,
            ..Playback::default()
        }
        .play(|script| {
            script.emit(Record::Made(block(0x10, 4096)));
            script.launch("blur", 1, 1000, [5000, 9000]);
            for (began, duration) in (1..).map(|step| step * 10 * SECOND).zip(durations) {
                script.call("clFinish", began, duration);
            }
            script.emit(Record::Released(block(0x10, 4096)));
            let build = records::function(1, "clBuildProgram");
            for (began, note) in [60 * SECOND, 61 * SECOND].into_iter().zip(&logs) {
                script.emit(Record::Call(&Call {
                    status: -11,
                    note,
                    ..records::call(&build, began, 10)
                }));
            }
        });
        let blur = trace.zone("blur");
        assert_eq!(
            [blur.cpu_begin, blur.cpu_end, blur.start, blur.end],
            [1000, 1100, 5000, 9000]
        );
        assert_eq!((blur.thread, &*trace.thread(7).name), (7, "main"));
        assert_eq!(trace.cpu_zone("clEnqueueTask").text, "blur, queue 1");
        let waits = trace.cpu_zones("clFinish");
        assert_eq!(
            Vec::from_iter(waits.iter().map(|zone| zone.end - zone.start)),
            durations
        );
        assert_eq!(waits[4].start, 50 * SECOND);
        for (zone, log) in trace.cpu_zones("clBuildProgram").iter().zip(&logs) {
            assert_eq!(
                (zone.color, &zone.text),
                (0xe02020, &format!("CL_BUILD_PROGRAM_FAILURE\n{log}"))
            );
        }
        assert_eq!(
            trace.message_texts(),
            logs.clone()
                .map(|log| format!("clBuildProgram failed:\n{log}"))
        );
        let (allocated, freed) = (1100, Some(60 * SECOND + 10));
        assert_eq!(
            trace.memory["OpenCL device memory"],
            [Allocation {
                address: 0x10,
                size: 4096,
                allocated,
                freed
            }]
        );
        assert_eq!(
            trace.plots["OpenCL commands in flight"],
            [(1000, 1.0), (9001, 0.0)]
        );
    }
}

#[test]
fn commands_that_overlap_get_further_rows_but_a_corrected_clock_makes_none() {
    let trace = play(|script| {
        script.launch("inside", 1, 200, [2000, 3000]);
        script.launch("long", 1, 0, [1000, 9000]);
        script.launch_with("first", 2, 400, [1000, 2000], |_| {});
        script.launch_with("second", 2, 600, [1900, 2500], |_| {});
        script.launch_with("failed", 2, 800, [0, 0], |timed| {
            timed.timing = Err(Fault::Failed(-5))
        });
    });
    assert_eq!(
        trace.tree(),
        "Queue 1: long\nQueue 2: first second marker:failed\nQueue 1 (overlap 1): inside"
    );
    assert_eq!(
        (trace.zone("second").start, trace.zone("second").end),
        (2000, 2600)
    );
    assert!(
        trace
            .app_info
            .concat()
            .contains("zero length: 1 (the command failed)")
    );
}

#[test]
fn a_callbacks_calls_lie_inside_the_call_that_made_them_and_stacks_get_their_late_names() {
    let trace = play(|script| {
        script.call("clGetEventInfo", 200, 100);
        let finish = records::function(1, "clFinish");
        script.emit(Record::Call(&Call {
            stack: 3,
            ..records::call(&finish, 100, 900)
        }));
        let frames = vec![Frame {
            function: "solve".into(),
            file: "a.c".into(),
            line: 12,
        }];
        script.emit(Record::Stack(&Stack {
            id: 3,
            frames,
            has_names: true,
            ..Stack::default()
        }));
        let began = Some(HostTime(5000));
        script.emit(Record::Unreturned(&Unreturned {
            thread: 7,
            function: "clWaitForEvents",
            began,
            stack: 0,
        }));
    });
    assert_eq!(
        trace.thread(7).tree(),
        "clFinish(clGetEventInfo) clWaitForEvents"
    );
    assert_eq!(trace.cpu_zone("clFinish").text, "solve (a.c:12)");
    assert_eq!(trace.cpu_zone("clWaitForEvents").end, 1_000_000);
}

#[test]
fn a_part_has_the_memory_from_before_it_and_no_zone_that_began_earlier() {
    let window = Window {
        after_ns: 1000,
        for_ns: Some(1000),
    };
    let (trace, _) = Playback {
        window,
        ..Playback::default()
    }
    .play(|script| {
        script.emit(Record::Made(block(1, 10)));
        script.emit(Record::Made(block(2, 20)));
        script.emit(Record::Released(block(2, 20)));
        script.zone("cut", 0, |script| {
            script.launch("before", 1, 0, [500, 600]);
            script.zone("whole", 1100, |script| {
                script.launch("inside", 1, 1200, [2500, 2600]);
                1400
            });
            script.emit(Record::Released(block(1, 10)));
            script.launch("after", 1, 2000, [3000, 3100]);
            2200
        });
    });
    assert_eq!(trace.tree(), "Queue 1: whole(inside)");
    assert_eq!(trace.thread(7).tree(), "whole(clEnqueueTask)");
    assert_eq!(
        trace.memory["OpenCL device memory"],
        [Allocation {
            address: 1,
            size: 10,
            allocated: 1100,
            freed: None
        }]
    );
}

#[test]
fn a_handle_that_is_given_out_again_before_its_release_has_returned_stays_allocated() {
    let trace = play(|script| {
        for (time, record) in [
            (0, Record::Made(block(1, 10))),
            (100, Record::Made(block(1, 20))),
            (200, Record::Released(block(1, 10))),
        ] {
            script.emit(record);
            script.call("clSomething", time, 10);
        }
    });
    let blocks = trace.memory["OpenCL device memory"]
        .iter()
        .map(|its| (its.size, its.freed));
    assert_eq!(Vec::from_iter(blocks), [(10, Some(110)), (20, None)]);
}

#[test]
fn a_kernel_points_at_its_line_in_the_longest_program_that_is_recorded() {
    let definition = "kernel void blur() {}";
    let source = format!(
        "// before{}{definition}",
        "\n".repeat(ProgramText::MAX_BYTES - 30)
    );
    let name = CommandName {
        program: Some(
            Program {
                id: 9,
                ..Program::default()
            }
            .into(),
        ),
        ..records::name(1, "blur", CommandKind::Kernel)
    };
    let queue = records::queue(1, "Queue 1", "GPU", None);
    let capture = Path::new(env!("CARGO_TARGET_TMPDIR")).join("longest-program.tracy");
    let options = Options::new().output(&capture);
    let (trace, _) = Playback {
        options,
        ..Playback::default()
    }
    .play(|script| {
        script.emit(Record::ProgramText(&ProgramText {
            id: 9,
            hash: 1,
            source: &source,
        }));
        let (name, queue) = (&name, &queue);
        let resources = Default::default();
        script.emit(Record::Kernel(&Kernel {
            name,
            queue,
            source: definition,
            source_line: 2,
            width: Default::default(),
            resources,
        }));
        script.emit(Record::Timed(&records::timed(
            records::command(1, name, queue),
            0,
            10,
            10,
        )));
    });
    assert_eq!(trace.zone("blur").line as usize, source.lines().count());
    assert!(saved_text(&capture).unwrap().contains(&source));
}

/// Nested zones and commands on three queues, which start and end in any order.
struct Random {
    state: u64,
    now: i64,
    /// The name, the start and the end of each device zone that there must be.
    expected: Vec<(String, i64, i64)>,
}

impl Random {
    fn below(&mut self, limit: u64) -> i64 {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        ((self.state >> 33) % limit) as i64
    }

    /// Returns the queue and the times of each command.
    fn steps(&mut self, script: &mut Script<'_>, count: i64, depth: u32) -> Vec<(i64, i64, i64)> {
        let mut commands = Vec::new();
        for _ in 0..count {
            self.now += CALL_NS + self.below(3) * 50;
            if depth == 4 || self.below(4) > 0 {
                let (queue, start) = (self.below(3), self.now + self.below(10) * 50);
                let end = start + self.below(8) * 50;
                script.launch("kernel", queue as u32, self.now, [start, end]);
                self.expected.push(("kernel".into(), start, end));
                commands.push((queue, start, end));
                continue;
            }
            let (name, count, before) = (
                ["a", "b"][self.below(2) as usize],
                self.below(5),
                commands.len(),
            );
            script.zone(name, self.now, |script| {
                commands.extend(self.steps(script, count, depth + 1));
                self.now += CALL_NS;
                self.now
            });
            for queue in 0..3 {
                let its = || {
                    commands[before..]
                        .iter()
                        .filter(|command| command.0 == queue)
                };
                let times = its()
                    .map(|its| its.1)
                    .min()
                    .zip(its().map(|its| its.2).max());
                self.expected
                    .extend(times.map(|(start, end)| (name.into(), start, end)));
            }
        }
        commands
    }
}

#[test]
fn random_programs_keep_every_rule_and_every_zone_its_times() {
    let expected = Mutex::new(vec![Vec::new(); 4]);
    let (trace, _) = Playback {
        ranks: 4,
        ..Playback::default()
    }
    .play(|script| {
        let mut random = Random {
            state: script.rank.into(),
            now: 0,
            expected: Vec::new(),
        };
        random.steps(script, 1500, 0);
        expected.lock().unwrap()[script.rank as usize] = random.expected;
    });
    for (rank, mut expected) in expected.into_inner().unwrap().into_iter().enumerate() {
        let rows = trace
            .rows
            .iter()
            .filter(|row| row.name.starts_with(&format!("rank {rank}: Queue")));
        let zones = rows.flat_map(|row| row.all_zones());
        let mut shown = Vec::from_iter(zones.map(|zone| (zone.name.clone(), zone.start, zone.end)));
        shown.sort();
        expected.sort();
        assert!(
            shown == expected,
            "rank {rank}: {} of {}",
            shown.len(),
            expected.len()
        );
    }
    assert!(
        trace
            .zones("kernel")
            .iter()
            .all(|zone| zone.children.is_empty())
    );
    let threads = Vec::from_iter(trace.threads.iter().map(|thread| &*thread.name));
    assert_eq!(
        threads,
        [
            "rank 0: main",
            "rank 1: main",
            "rank 2: main",
            "rank 3: main"
        ]
    );
}
