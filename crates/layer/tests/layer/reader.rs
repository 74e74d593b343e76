//! The process that reads a program's records: the program never depends on it, and it outlives the program.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use tracy_opencl_testkit::{Binary, Program};

use crate::support::*;

/// The pid of the job's one reader, which has the job's folder from the program.
fn reader_of(job: &Job) -> u32 {
    let is_it = |process: &Path| {
        let words = fs::read_to_string(process.join("cmdline")).unwrap_or_default();
        words.split('\0').nth(1) == Some("read")
            && fs::read_link(process.join("cwd")).is_ok_and(|folder| folder == job.path(""))
    };
    let mut all = fs::read_dir("/proc").unwrap().flatten();
    let found = all.find(|entry| is_it(&entry.path())).unwrap();
    found.file_name().to_str().unwrap().parse().unwrap()
}

fn ready(job: &Job, command: Command) -> Program {
    let mut program = job.start(command);
    program.wait_for_stdout("ready").unwrap();
    program
}

fn with_layer_alone(job: &Job, layer: &Path, program: &Binary, scenario: &str) -> Command {
    let mut command = job.untraced(program.path());
    command
        .arg(scenario)
        .env("OPENCL_LAYERS", layer)
        .env("TRACY_OPENCL_LIVE", "0")
        .env("TRACY_OPENCL_SUMMARY", "summary.json");
    command
}

#[test]
fn the_program_has_no_child_to_wait_for_and_gets_no_sigchld() {
    let (job, program) = (Job::scripted(""), compile("life.c"));
    let mut command = job.traced("--no-live", "env");
    succeed(
        command
            .arg("--block-signal=CHLD")
            .arg(program.path())
            .arg("no_children"),
    );
    assert_eq!(job.summary().counts("blur"), (10, 10));
}

#[test]
fn a_reader_that_is_held_up_holds_up_nothing_and_loses_nothing() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut program = ready(
        &job,
        job.scenario("--no-live --record run1", &binary, "rounds"),
    );
    let reader = reader_of(&job);
    send_signal("STOP", reader);
    (0..500).for_each(|_| program.send_line("").unwrap());
    let has_gone_on = program.wait_for_stdout("round 500\n");
    send_signal("CONT", reader);
    has_gone_on.unwrap();
    assert!(program.wait().unwrap().status.success());
    assert_eq!(job.summary()["complete"], true);
    assert_eq!(job.summary().counts("sharpen"), (10_000, 10_000));
    job.assert_same_summary_from("run1");
}

#[test]
fn records_that_have_no_room_are_dropped_and_counted() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut program = ready(&job, job.scenario("--no-live", &binary, "long_records"));
    let reader = reader_of(&job);
    send_signal("STOP", reader);
    program.send_line("").unwrap();
    let has_gone_on = program.wait_for_stdout("flooded");
    send_signal("CONT", reader);
    has_gone_on.unwrap();
    assert_contains(&program.wait().unwrap().stderr, "incomplete");
    let summary = job.summary();
    let [kept, lost] = [
        &summary.call("clBuildProgram")["count"],
        &summary["lost_records"],
    ]
    .map(|its| its.as_u64().unwrap());
    assert!(kept < 2000 && kept + lost > 2000, "{kept} and {lost}");
    assert_eq!(summary["complete"], false);
}

#[test]
fn a_program_goes_on_without_its_reader() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut program = ready(&job, job.scenario("--no-live", &binary, "rounds"));
    send_signal("KILL", reader_of(&job));
    program.send_line("").unwrap();
    let exit = program.wait().unwrap();
    assert!(exit.status.success(), "{exit:#?}");
    assert_contains(&exit.stderr, "since its reader was killed");
    assert_eq!(job.summary()["complete"], false);
}

#[test]
fn a_killed_program_has_every_call_that_had_returned_and_the_one_that_had_not() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut program = ready(&job, with_layer_alone(&job, &job.layer(), &binary, "wait"));
    // The scripted driver does not sleep before that wait.
    let status = format!("/proc/{}/status", program.pid());
    let is_asleep = || fs::read_to_string(&status).unwrap().contains("State:\tS");
    wait_until("wait", is_asleep);
    program.kill().unwrap();
    job.wait_for_text("summary.json", "unreturned");
    let summary = job.summary();
    assert_eq!(summary["complete"], false);
    assert_eq!(
        [summary.counts("blur"), summary.counts("sharpen")],
        [(10, 10), (1, 0)]
    );
    assert_eq!(summary["unreturned"][0]["name"], "clFinish");
}

#[test]
fn a_program_whose_launcher_is_killed_gets_its_summary() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut launcher = ready(&job, job.scenario("--no-live", &binary, "rounds"));
    launcher.kill().unwrap();
    // The program ends with its launcher.
    job.wait_for_text("summary.json", "blur");
    assert_eq!(job.summary()["complete"], false);
    assert_eq!(job.summary().counts("blur"), (10, 10));
}

#[test]
fn a_wait_for_events_collects_the_queue_of_each() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let exit = job
        .start(job.scenario("--no-live", &binary, "two_queues_then_kill"))
        .wait()
        .unwrap();
    assert_eq!(exit.status.signal(), Some(libc::SIGKILL));
    assert_eq!(job.summary().counts("sharpen"), (2, 2));
}

#[test]
fn a_recording_that_is_truncated_harms_nothing_else() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut program = ready(
        &job,
        job.scenario("--no-live --record run1", &binary, "rounds"),
    );
    let recordings = || ::recording::folder::list(&job.path("run1")).unwrap();
    wait_until("recording", || !recordings().is_empty());
    fs::write(&recordings()[0], "").unwrap();
    (0..100).for_each(|_| program.send_line("").unwrap());
    assert!(program.wait().unwrap().status.success());
    assert_eq!(job.summary().counts("sharpen"), (2000, 2000));
}

#[test]
fn outputs_whose_folder_is_deleted_are_written_again() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    fs::create_dir(job.path("out")).unwrap();
    let flags = "--no-live --log out/log --record out/run1";
    let mut program = ready(&job, job.scenario(flags, &binary, "rounds"));
    job.wait_for_text("out/log", "clFinish");
    fs::remove_dir_all(job.path("out")).unwrap();
    program.send_line("").unwrap();
    let exit = program.wait().unwrap();
    assert_eq!(
        exit.stderr.matches("was deleted during the run").count(),
        2,
        "{exit:#?}"
    );
    assert_eq!(job.text("out/log").matches("[sharpen, ").count(), 20);
    job.assert_same_summary_from("out/run1");
}

#[test]
fn a_layer_with_no_reader_records_and_says_how_to_get_the_rest() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let layer = job.path("libtracy_opencl_layer.so");
    fs::copy(job.layer(), &layer).unwrap();
    let mut command = with_layer_alone(&job, &layer, &binary, "plain");
    let told = succeed(command.env("TMPDIR", job.path(""))).stderr;
    let (_, rest) = told.split_once("run `tracy-opencl report ").unwrap();
    job.report(&format!(
        "{} --summary summary.json",
        rest.split('`').next().unwrap()
    ));
    assert_eq!(job.summary()["complete"], true);
    assert_eq!(job.summary().counts("blur"), (10, 10));

    let told = succeed(command.env("TRACY_OPENCL_READER", job.launcher())).stderr;
    assert_contains(&told, "Where the time went");
}
