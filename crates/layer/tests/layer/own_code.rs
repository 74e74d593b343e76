//! `--stacks`: what the host did in its own code while the device was idle.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tracy_opencl_testkit::Binary;

use crate::support::*;

const FLAGS: &str = "--no-live --stacks";
const GUESSED: &str = "only guessed";

fn program(flags: &str) -> Binary {
    compiler("own_code.c")
        .args(flags.split(' '))
        .build()
        .unwrap()
}

/// The entry of `list` that has the most of that `time`.
#[track_caller]
fn largest<'a>(summary: &'a Summary, list: &str, time: &str) -> &'a Value {
    let entries = summary[list].as_array().unwrap().iter();
    entries.max_by_key(|its| its[time].as_u64()).unwrap()
}

#[track_caller]
fn assert_at(place: &Value, function: &str, file: &str, mark: &str) {
    assert_eq!(
        [&place["function"], &place["file"], &place["line"]],
        [
            &json!(function),
            &json!(source(file)),
            &json!(marked_line(file, mark))
        ],
        "{place}"
    );
}

fn has_frame(stack: &Value, mark: &str) -> bool {
    let mut frames = stack["frames"].as_array().unwrap().iter();
    frames.any(|its| its["function"] == "run" && its["line"] == marked_line("own_code.c", mark))
}

/// Where the system takes no snapshots, as it may not in CI, only the callers' lines are sure.
#[track_caller]
fn assert_runs_in_parse_input(summary: &Summary, printed: &str) {
    let running = largest(summary, "own_code", "running_ns");
    assert_eq!(running["function"], "parse_input", "{running}");
    assert_eq!(running["guess"] == true, printed.contains(GUESSED));
    if running["guess"] != true {
        assert_at(running, "parse_input", "own_code.c", "parse");
    }
}

#[track_caller]
fn assert_frames(summary: &Summary, printed: &str) {
    assert_runs_in_parse_input(summary, printed);
    assert_contains(&summary["verdict"]["text"].to_string(), "parse_input");
    assert!(has_frame(
        largest(summary, "own_stacks", "running_ns"),
        "frame"
    ));
    let blocked = largest(summary, "own_code", "blocked_ns");
    assert_at(blocked, "wait_for_frame", "own_code.c", "sleep");
    assert_eq!(blocked["within"], "usleep");
    assert!(has_frame(
        largest(summary, "own_stacks", "blocked_ns"),
        "pace"
    ));
}

/// The launcher and all that it starts, as in a container.
fn confined(job: &Job, confiner: &Binary, program: &Binary, scenario: &str) -> Command {
    let mut command = job.untraced(confiner.path());
    command.arg(job.launcher());
    command.args(format!("run --summary summary.json {FLAGS} --").split(' '));
    command.arg(program.path()).arg(scenario);
    command
}

#[test]
fn running_and_blocked_lines_are_found_however_the_program_was_optimised() {
    for flags in ["-g -O0", "-g -O2 -fomit-frame-pointer"] {
        let job = Job::scripted("");
        let printed = succeed(&mut job.scenario(FLAGS, &program(flags), "frames")).stderr;
        assert_frames(&job.summary(), &printed);
    }
}

#[test]
fn samples_are_in_the_recording_the_terminal_and_the_timeline_and_pocls_threads_are_not() {
    let job = Job::on_pocl();
    let flags = format!("{FLAGS} --record run1 --timeline timeline.json --html page.html");
    let printed = succeed(&mut job.scenario(&flags, &program("-g -O2"), "frames")).stderr;
    assert_contains(&printed, "parse_input (own_code.c:");
    assert_contains(
        &job.summary().findings("starved-device")[0].to_string(),
        "parse_input",
    );
    assert_contains(&job.text("page.html"), "wait_for_frame");
    job.assert_same_summary_from("run1");
    job.timeline();
    let timeline = job.text("timeline.json");
    assert_contains(&timeline, "\"wait_for_frame (blocked)\"");
    assert_eq!(timeline.matches("Own code of thread").count(), 1);
}

#[test]
fn a_helper_thread_counts_while_it_runs_and_one_that_only_waits_does_not() {
    let job = Job::scripted("");
    let printed = succeed(&mut job.scenario(FLAGS, &program("-g -O2"), "threads")).stderr;
    let summary = job.summary();
    assert_runs_in_parse_input(&summary, &printed);
    let blocked = largest(&summary, "own_code", "blocked_ns");
    assert_at(blocked, "run", "own_code.c", "join");
    let mut lines = summary["own_code"].as_array().unwrap().iter();
    assert!(lines.all(|its| its["function"] != "idle" || its["blocked_ns"] == 0));
}

#[test]
fn threads_that_end_before_the_next_look_keep_their_samples() {
    let job = Job::scripted("");
    succeed(&mut job.scenario(FLAGS, &program("-g -O2"), "brief_threads"));
    let summary = job.summary();
    let total = |time: &str| -> u64 {
        let lines = summary["own_code"].as_array().unwrap().iter();
        lines.map(|its| its[time].as_u64().unwrap()).sum()
    };
    // Whenever the main thread is blocked, a helper runs.
    let lines = &summary["own_code"];
    assert!(total("running_ns") > total("blocked_ns") / 2, "{lines}");
}

#[test]
fn time_in_a_system_call_counts_for_its_caller_and_not_for_the_next_function() {
    let job = Job::scripted("");
    let printed = succeed(&mut job.scenario(FLAGS, &program("-g -O2"), "system_calls")).stderr;
    let summary = job.summary();
    let lines = &summary["own_code"];
    let running_ns = |function: &str| -> u64 {
        let all = lines.as_array().unwrap().iter();
        let its = all.filter(|its| its["function"] == function);
        its.map(|its| its["running_ns"].as_u64().unwrap()).sum()
    };
    let [load, verify, run, main] = ["load", "verify", "run", "main"].map(running_ns);
    // Without snapshots nothing tells that the thread is in the kernel, and a guess may stop at a caller.
    let callers = if printed.contains(GUESSED) {
        run + main
    } else {
        0
    };
    assert!(load + callers > verify + run + main - callers, "{lines}");
}

#[test]
fn a_wait_in_a_driver_outside_opencl_counts_for_its_caller() {
    let driver = compiler("libgallium.c").args(["-O2", "-shared", "-fPIC"]);
    let (job, driver) = (Job::scripted(""), driver.build().unwrap());
    succeed(
        job.scenario(FLAGS, &program("-g -O2"), "graphics")
            .arg(driver.path()),
    );
    let summary = job.summary();
    let blocked = largest(&summary, "own_code", "blocked_ns");
    assert_at(blocked, "run", "own_code.c", "swap");
}

#[test]
fn no_call_is_interrupted_and_no_signal_comes() {
    let job = Job::scripted("");
    succeed(&mut job.scenario(FLAGS, &program("-g -O2"), "fragile"));
    let summary = job.summary();
    let blocked = largest(&summary, "own_code", "blocked_ns");
    assert_eq!(blocked["function"], "run", "{blocked}");
}

#[test]
fn without_perf_event_open_running_functions_are_guessed_and_one_message_names_the_cure() {
    let confiner = compile("confined.c");
    for flags in ["-g -O0", "-g -O2"] {
        let job = Job::scripted("");
        let printed = succeed(&mut confined(&job, &confiner, &program(flags), "frames")).stderr;
        assert_eq!(printed.matches(GUESSED).count(), 1, "{printed}");
        assert_frames(&job.summary(), &printed);
    }
}

#[test]
fn a_process_that_cannot_be_read_gets_one_message_and_the_rest_of_its_summary() {
    let (job, confiner) = (Job::scripted(""), compile("confined.c"));
    let program = program("-g -O2 -DUNREADABLE");
    let printed = succeed(&mut confined(&job, &confiner, &program, "threads")).stderr;
    assert_eq!(printed.matches("is not sampled").count(), 1, "{printed}");
    assert_contains(&printed, "PR_SET_DUMPABLE");
    let summary = job.summary();
    assert_eq!(summary["own_code"], json!([]));
    assert_eq!(summary.counts("blur"), (1, 1));
}

/// `SAMPLED_PYTHONS` lists further ones, like `PATH`.
#[test]
fn python_has_its_functions_and_lines() {
    let further = std::env::var_os("SAMPLED_PYTHONS");
    let further = further.iter().flat_map(std::env::split_paths);
    for python in further.chain([PathBuf::from("python3")]) {
        let job = Job::scripted("");
        succeed(job.traced(FLAGS, python).arg(source("own_code.py")));
        let summary = job.summary();
        let running = largest(&summary, "own_code", "running_ns");
        assert_at(running, "größe", "own_code.py", "compute");
        let lines = summary["own_code"].as_array().unwrap();
        let rest = lines.iter().find(|its| its["function"] == "rest").unwrap();
        assert_at(rest, "rest", "own_code.py", "sleep");
        let is_in_threading = |its: &&Value| its["file"].to_string().contains("/threading.py");
        let join = lines.iter().find(is_in_threading).unwrap();
        assert_at(&join["site"], "<module>", "own_code.py", "join");
    }
}
