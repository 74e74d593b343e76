//! `report --serve` and `report --capture`.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::LazyLock;

use tracy_opencl_testkit::{Binary, Library, Trace, Tracy, saved_text, workspace_root};

use crate::support::{Job, assert_contains, compile, compiler, succeed, wait_until};

static SHOWING: LazyLock<Binary> = LazyLock::new(|| compile("showing.c"));

fn report(job: &Job, arguments: &str) -> Command {
    let mut command = job.untraced(job.launcher());
    command.arg("report").args(arguments.split(' '));
    command
}

fn serving(job: &Job, arguments: &str) -> Command {
    report(job, &format!("{arguments} --serve --port {}", job.port()))
}

#[track_caller]
fn served(job: &Job, arguments: &str) -> Trace {
    job.options().capture(serving(job, arguments)).trace
}

#[track_caller]
fn assert_refused(mut command: Command, cause: &str) {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&String::from_utf8_lossy(&output.stderr), cause);
}

/// All but the times.
fn outline(trace: &Trace) -> Vec<String> {
    let commands = trace.all_zones().map(|zone| format!("{:?}", zone.location));
    let calls = trace.threads.iter().flat_map(|thread| {
        let named = |zone: &tracy_opencl_testkit::CpuZone| {
            format!(
                "{} {} {:?} {:?}",
                thread.id, thread.name, zone.location, zone.text
            )
        };
        thread.all_zones().map(named)
    });
    let blocks = trace.memory.iter().flat_map(|(pool, blocks)| {
        blocks.iter().map(move |block| {
            format!(
                "{pool} {} {} {}",
                block.address,
                block.size,
                block.freed.is_some()
            )
        })
    });
    let names = trace
        .rows
        .iter()
        .map(|row| row.name.clone())
        .chain(trace.plots.keys().cloned());
    commands.chain(calls).chain(blocks).chain(names).collect()
}

#[test]
fn a_recording_looks_as_the_live_view_did() {
    for scenario in ["frame", "polls", "memory"] {
        let job = Job::scripted("duration=50us");
        let live = job.watch("--record run", &SHOWING, scenario).trace;
        assert_eq!(outline(&served(&job, "run")), outline(&live), "{scenario}");
    }
}

#[test]
fn zones_cover_their_commands_and_a_zone_can_be_shown_alone() {
    let program = Library::build(Tracy::V0_15, false).link(compiler("zones.c"));
    let (job, program) = (Job::scripted("duration=50us"), program.build().unwrap());
    let record =
        |scenario| succeed(&mut job.scenario("--no-live --record run", &program, scenario));
    record("phases");
    let trace = served(&job, "run");
    assert_eq!(
        trace.only_row().tree(),
        "warm-up(sharpen) frame(blur*2 post(sharpen))*3 blur"
    );
    assert_contains(
        &trace.threads[0].tree(),
        "frame(clEnqueueNDRangeKernel*2 post(",
    );
    let part = served(&job, "run --zone post");
    assert_eq!(part.only_row().tree(), "post(sharpen)*3");
    assert_eq!(part.zones("post")[2].start, trace.zones("post")[2].start);

    let frames = trace.cpu_zones("frame");
    let (after, length) = (frames[1].start, frames[2].start - frames[1].start);
    let part = served(&job, &format!("run --after {after}ns --for {length}ns"));
    assert_eq!(part.only_row().tree(), "frame(blur*2 post(sharpen))");
    assert_eq!(part.cpu_zone("frame").start, after);

    record("recursion");
    assert_eq!(
        served(&job, "run").only_row().tree(),
        "recurse(blur recurse(blur recurse(blur)))"
    );
    record("given");
    let trace = served(&job, "run");
    assert_eq!(
        ["late", "delegated"].map(|zone| trace.zone(zone).duration()),
        [50_000; 2]
    );
}

#[test]
fn all_ranks_are_in_one_trace_at_the_times_of_the_timeline() {
    let job = Job::scripted("duration=50us");
    let mut command = job.traced("--no-live --record run", "sh");
    let ranks = r#"PMI_RANK=0 "$0" frame && PMI_RANK=1 "$0" released_while_busy"#;
    succeed(command.args(["-c", ranks]).arg(SHOWING.path()));
    let trace = served(&job, "run --timeline timeline.json");
    let first = &trace.rows[0];
    assert!(
        first.name.starts_with("rank 0: Queue 1 on "),
        "{}",
        first.name
    );
    assert_eq!(
        first.tree(),
        "clEnqueueWriteBuffer blur*3 sharpen clEnqueueReadBuffer"
    );
    let overlapping = trace
        .rows
        .iter()
        .filter(|row| row.name.starts_with("rank 1: Queue 2"));
    assert_eq!(
        Vec::from_iter(overlapping.map(|row| row.tree())),
        ["blur"; 3]
    );
    assert_eq!(
        Vec::from_iter(trace.memory.keys()),
        [
            "rank 0: OpenCL device memory",
            "rank 1: OpenCL device memory"
        ]
    );

    let events: Vec<serde_json::Value> = serde_json::from_str(&job.text("timeline.json")).unwrap();
    let builds = events
        .iter()
        .filter(|event| event["name"] == "clBuildProgram");
    let began = builds.map(|event| (event["ts"].as_f64().unwrap() * 1e3).round() as i64);
    let mut shown = Vec::from_iter(
        trace
            .cpu_zones("clBuildProgram")
            .iter()
            .map(|zone| zone.start),
    );
    shown.sort();
    assert_eq!((shown.len(), shown), (2, Vec::from_iter(began)));

    assert_contains(
        &job.report("run --capture run.tracy").stderr,
        "saved the capture of 2 processes",
    );
    assert_eq!(job.saved("run.tracy", "blur"), 6);
    assert_contains(
        &saved_text(&job.path("run.tracy")).unwrap(),
        "kernel void sharpen(global int *a)",
    );
}

#[test]
fn a_real_drivers_commands_keep_their_durations() {
    let job = Job::on_pocl();
    succeed(&mut job.scenario("--no-live --record run", &SHOWING, "threads"));
    let blur = served(&job, "run").totals["blur"];
    let total_ns = job.summary().command("blur")["total_ns"].as_i64().unwrap();
    assert_eq!(blur.count + blur.markers, 2000);
    assert!(
        (blur.nanoseconds - total_ns).abs() <= total_ns / 100,
        "{blur:?}, {total_ns}"
    );
}

#[test]
fn recordings_of_earlier_versions_are_served_whole() {
    let job = Job::on_pocl();
    for version in [1, 2] {
        let stored = format!("crates/recording/tests/data/recording-v{version}.tclrec");
        std::fs::copy(workspace_root().join(stored), job.path("old.tclrec")).unwrap();
        let trace = served(&job, "old.tclrec --log log.txt");
        let calls = job.text("log.txt").matches(" clEverything(").count();
        // Of every five calls one has a command, and two are polls, which are shown as one.
        assert_eq!(
            (trace.cpu_zones("clEverything").len(), calls % 5),
            (calls / 5 * 4, 0)
        );
        assert_eq!(trace.count("saxpy(float*)"), calls as u64 / 5);
        assert_eq!(trace.zones("saxpy(float*)")[0].line, 40);
        assert_eq!(trace.plots["Café GPU: core clock (MHz)"][0].1, 100.0);
    }
}

#[test]
fn it_waits_for_a_viewer_that_takes_the_whole_trace() {
    let job = Job::scripted("");
    succeed(&mut job.scenario("--no-live --record run", &SHOWING, "frame"));
    let mut program = job.start(serving(&job, "run"));
    wait_until("address", || {
        program
            .stderr()
            .contains(&format!("127.0.0.1:{}", job.port()))
    });
    let answer = |greeting: &[u8]| {
        let (mut socket, mut status) =
            (TcpStream::connect(("127.0.0.1", job.port())).unwrap(), [0]);
        socket.write_all(greeting).unwrap();
        socket.read_exact(&mut status).ok().map(|()| status[0])
    };
    let greetings = [
        &b"GET / HTTP/1"[..],
        b"TracyPrf\x45\0\0\0",
        b"TracyPrf\x53\0\0\0",
    ];
    assert_eq!(greetings.map(answer), [None, Some(2), Some(1)]);
    let viewer = program.connect().unwrap();
    let run = program.finish(viewer).unwrap();
    run.check().unwrap();
    assert_eq!(run.trace.count("blur"), 3);
    for said in [
        "not a Tracy viewer",
        "speaks protocol 69",
        "left before",
        "has the whole trace",
    ] {
        assert_contains(&run.stderr, said);
    }
}

#[test]
fn what_cannot_work_is_refused_with_its_cause() {
    let job = Job::scripted("");
    succeed(&mut job.scenario("--no-live --record run", &SHOWING, "frame"));
    assert_refused(serving(&job, "summary.json"), "need recordings");
    assert_refused(
        report(&job, "run --capture run/new.tclrec"),
        "is not written over",
    );
    assert_refused(
        report(&job, "run --capture /dev/null"),
        "must be a regular file",
    );
    let taken = TcpListener::bind(("127.0.0.1", job.port())).unwrap();
    assert_refused(serving(&job, "run"), "is in use");
    drop(taken);

    let with_tools_in_job = || {
        let mut command = Command::new(job.launcher());
        command.args(["report", "run", "--capture", "run.tracy"]);
        command.current_dir(job.path("")).env("PATH", job.path(""));
        command
    };
    assert_refused(with_tools_in_job(), "needs tracy-capture");
    let tool = "printf '#!/bin/sh\necho tracy-capture 0.14.0; exit 3' >tracy-capture; chmod +x tracy-capture";
    succeed(job.untraced("sh").args(["-c", tool]));
    assert_refused(
        with_tools_in_job(),
        "the capture tool saved nothing (exit status: 3)",
    );
    assert!(!job.path("run.tracy").exists());
}
