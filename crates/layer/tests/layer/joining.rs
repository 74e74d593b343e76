//! A program with a Tracy client of its own, with `--join` and without.

use tracy_opencl_testkit::Tracy::{self, V0_11_1, V0_12_2, V0_13_1, V0_14_1, V0_15};
use tracy_opencl_testkit::{Binary, Client, Compile, Library, Options, Port, Run, Viewer};

use crate::support::{Job, assert_contains, compiler};

const ON_DEMAND: &[&str] = &["-DTRACY_ON_DEMAND"];
const JOINED: &str = "is live in its own Tracy client";

fn with_client(tracy: Tracy, flags: &[&str]) -> Compile {
    compiler("own_client.cpp").client(&Client::build(tracy, flags).unwrap())
}

fn exporting(tracy: Tracy, flags: &[&str]) -> Binary {
    with_client(tracy, flags)
        .args(["-rdynamic"])
        .build()
        .unwrap()
}

/// Only our library can tell of this one's client.
fn with_library(tracy: Tracy, flags: &[&str]) -> Binary {
    let program = with_client(tracy, flags).args(["-DWITH_LIBRARY", "-lclblast"]);
    Library::build(V0_15, false).link(program).build().unwrap()
}

#[track_caller]
fn joined(job: &Job, tracy: Tracy, program: &Binary, scenario: &str) -> Run {
    let run = Options::new()
        .tracy(tracy)
        .capture(job.scenario("--join --wait", program, scenario));
    assert_contains(&run.stderr, JOINED);
    assert!(!run.stderr.contains("two traces"), "{}", run.stderr);
    run
}

/// The launcher's run, and the trace of the program's own client.
fn in_two_traces(flags: &str, program: &Binary) -> (Run, tracy_opencl_testkit::Trace) {
    let (job, own_port) = (Job::on_pocl(), Port::reserve().unwrap());
    let mut command = job.scenario(flags, program, "frame");
    command.env("TRACY_PORT", own_port.number().to_string());
    let mut program = job.options().start(command).unwrap();
    let own = Viewer::attach(own_port.number(), &Options::new()).unwrap();
    let ours = program.connect().unwrap();
    let (run, own) = (program.finish(ours).unwrap(), own.finish().unwrap());
    run.check().unwrap();
    assert_eq!(
        (run.trace.count("blur"), run.trace.cpu_zones("frame").len()),
        (10, 0)
    );
    (run, own)
}

#[test]
fn a_programs_own_client_keeps_its_port_and_its_zones_and_the_launcher_names_join() {
    let (run, own) = in_two_traces("--wait", &exporting(V0_15, &[]));
    assert_eq!(own.cpu_totals.keys().collect::<Vec<_>>(), ["frame"]);
    assert!(own.rows.is_empty());
    assert_contains(
        &run.stderr,
        "two traces; for one, use `tracy-opencl run --join`",
    );
}

#[test]
fn a_client_that_cannot_be_reached_is_left_alone_with_the_remedy() {
    let (run, _) = in_two_traces("--join --wait", &with_client(V0_15, &[]).build().unwrap());
    assert_contains(
        &run.stderr,
        "does not export its functions: link the program with -rdynamic",
    );
}

#[test]
fn each_kernel_appears_once_under_the_code_that_launched_it() {
    let job = Job::on_pocl();
    let run = joined(&job, V0_15, &with_library(V0_15, &[]), "annotated");
    assert_eq!(
        run.trace.only_row().tree(),
        "filters(blur*2) dot(Xdot XdotEpilogue) filters(blur*2) dot(Xdot XdotEpilogue)"
    );
    for (kernel, code) in [
        ("blur", "filter"),
        ("Xdot", "solve"),
        ("XdotEpilogue", "solve"),
    ] {
        for launch in run.trace.zones(kernel) {
            let code = run.trace.cpu_zones(code);
            let mut calls = code.iter().flat_map(|zone| &zone.children);
            let call = calls
                .find(|call| call.start <= launch.cpu_begin && launch.cpu_end <= call.end)
                .unwrap();
            assert_eq!(call.name, "clEnqueueNDRangeKernel");
            assert!(call.text.starts_with(kernel) && call.start - 5_000 <= launch.start);
        }
    }
    assert_eq!(
        run.trace.cpu_zones("clGetPlatformIDs").len() as u64,
        job.summary().call("clGetPlatformIDs")["count"]
    );
    assert_eq!(job.summary().zone("dot")["commands"], 4);
}

#[test]
fn every_version_of_a_client_that_is_exported_gets_calls_commands_memory_and_plots() {
    for tracy in [V0_15, V0_14_1, V0_13_1, V0_12_2, V0_11_1] {
        let run = joined(&Job::on_pocl(), tracy, &exporting(tracy, &[]), "frame");
        assert_eq!(run.trace.only_row().tree(), "blur*10", "{tracy}");
        let frame = run.trace.cpu_zone("frame");
        assert_eq!(frame.children.len(), 11);
        assert_eq!(frame.children[0].text, "blur, global 1, queue 1");
        let block = &run.trace.memory["OpenCL device memory"][0];
        assert!(block.size == 4096 && block.freed.is_some());
        assert_eq!(
            run.trace.plots["OpenCL commands in flight"]
                .last()
                .unwrap()
                .1,
            0.0
        );
    }
}

#[test]
fn an_on_demand_client_serves_one_viewer_after_another() {
    for (tracy, binary) in [
        (V0_15, exporting(V0_15, ON_DEMAND)),
        (V0_13_1, with_library(V0_13_1, ON_DEMAND)),
        (V0_11_1, with_library(V0_11_1, ON_DEMAND)),
    ] {
        let job = Job::on_pocl();
        let mut program = Options::new()
            .tracy(tracy)
            .start(job.scenario("--join", &binary, "frames"))
            .unwrap();
        program.wait_for_stdout("ready").unwrap();
        let first = program.connect().unwrap();
        program.send_line("").unwrap();
        first.wait_until(|trace| trace.count("blur") == 10).unwrap();
        first.disconnect().unwrap().check_rules().unwrap();
        let second = program.connect().unwrap();
        program.send_line("").unwrap();
        let run = program.finish(second).unwrap();
        run.check().unwrap();
        assert_eq!(run.trace.only_row().tree(), "blur*10", "{tracy}");
        assert_contains(&run.stderr, JOINED);
    }
}

#[test]
fn polls_never_cross_the_programs_zones() {
    let run = joined(&Job::on_pocl(), V0_15, &exporting(V0_15, &[]), "polls");
    assert!(
        run.trace
            .cpu_zones("try")
            .iter()
            .all(|zone| zone.children.is_empty())
    );
    assert!(
        run.trace
            .cpu_zone("clGetEventInfo")
            .text
            .starts_with("3 polls, over ")
    );
}

#[test]
fn commands_that_nobody_waits_for_show_while_the_program_is_idle() {
    let (job, binary) = (Job::on_pocl(), exporting(V0_15, &[]));
    let mut program = Options::new()
        .start(job.scenario("--join", &binary, "unwaited"))
        .unwrap();
    let viewer = program.connect().unwrap();
    viewer
        .wait_until(|trace| trace.count("blur") == 10)
        .unwrap();
    program.finish(viewer).unwrap().check().unwrap();
}

#[test]
fn the_client_is_left_before_it_is_destroyed_though_a_thread_goes_on() {
    let (job, binary) = (Job::scripted("duration=10us"), exporting(V0_15, &[]));
    for _ in 0..3 {
        assert_eq!(
            joined(&job, V0_15, &binary, "busy_at_exit")
                .trace
                .count("sharpen"),
            100
        );
    }
}

#[test]
fn a_client_with_a_manual_lifetime_gets_what_happens_while_it_runs() {
    let binary = exporting(V0_15, &["-DTRACY_MANUAL_LIFETIME", "-DTRACY_DELAYED_INIT"]);
    let job = Job::on_pocl();
    let mut program = Options::new()
        .start(job.scenario("--join --wait", &binary, "manual"))
        .unwrap();
    program.wait_for_stdout("started").unwrap();
    let viewer = program.connect().unwrap();
    let run = program.finish(viewer).unwrap();
    run.trace.check_rules().unwrap();
    assert!(run.status.success(), "{}", run.stderr);
    assert_eq!(
        (run.trace.count("blur"), job.summary().counts("sharpen")),
        (15, (7, 7))
    );
    assert_contains(&run.stderr, "--wait holds nothing");
}

#[test]
fn capture_is_refused_with_the_reason() {
    let job = Job::on_pocl();
    let refusal = job
        .traced("--join --capture app.tracy", "true")
        .output()
        .unwrap();
    assert_eq!(refusal.status.code(), Some(125));
    assert_contains(
        &String::from_utf8_lossy(&refusal.stderr),
        "only the program knows its client's port",
    );
}
