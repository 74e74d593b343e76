//! `run --record`, and `report` on what it stored.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use serde_json::{Value, json};
use tracy_opencl_testkit::Program;

use crate::support::{Job, assert_contains, compile, perfetto, succeed};

const RECORD: &str = "--no-live --record run1";

fn files(job: &Job) -> Vec<std::path::PathBuf> {
    let entries = fs::read_dir(job.path("run1")).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text
        .lines()
        .map(|line| line.trim_end_matches(','))
        .collect();
    lines.sort_unstable();
    lines
}

#[test]
fn a_recording_gives_every_output_that_the_run_gave() {
    for (program, scenario, flags) in [
        ("observer.c", "everything", ""),
        ("life.c", "exit_without_waiting", ""),
        ("life.c", "worker_that_ends", "--sample 10"),
        ("life.c", "worker_that_ends", "--kernels blur"),
    ] {
        let job = Job::scripted("");
        let flags = format!("{RECORD} --log log --timeline timeline.json {flags}");
        let live = succeed(&mut job.scenario(&flags, &compile(program), scenario));
        let report =
            job.report("run1 --summary again.json --log again --timeline again-timeline.json");
        assert_eq!(job.text("again.json"), job.text("summary.json"));
        assert_contains(&live.stderr, &report.stdout);
        assert_contains(&report.stdout, "Where the time went");
        for (live, again) in [("log", "again"), ("timeline.json", "again-timeline.json")] {
            assert_eq!(
                sorted_lines(&job.text(live)),
                sorted_lines(&job.text(again)),
                "{scenario}"
            );
        }
    }
}

#[test]
fn a_window_confines_every_output_and_two_may_ask_for_one_name() {
    let job = Job::scripted("");
    succeed(&mut job.scenario(
        &format!("{RECORD} --log log"),
        &compile("life.c"),
        "worker_that_ends",
    ));
    let log = job.text("log");
    let second = |line: &str| line.split(' ').next().unwrap().parse::<f64>().unwrap();
    let finishes: Vec<_> = log
        .lines()
        .filter(|line| line.contains(" clFinish("))
        .map(second)
        .collect();
    // The log's times are rounded to a microsecond.
    let (after, length) = (finishes[0] + 2e-6, finishes[1] - finishes[0]);
    let report = job.report(&format!("run1 --after {after} --for {length} --timeline part.json --log part.txt --summary part.json"));
    assert_contains(
        &report.stderr,
        "part.2.json, since another output has its name",
    );
    assert_contains(&report.stdout, "Only calls made after");
    let summary = job.summary_in("part.2.json");
    assert_eq!(
        (summary.commands().len(), summary.counts("sharpen")),
        (1, (1000, 1000))
    );
    assert_eq!(summary["overview"]["wall_ns"], summary["window"]["for_ns"]);
    assert_eq!(
        perfetto(&job.path("part.json"))["device"],
        json!({"sharpen": 1000})
    );
    assert_eq!(job.text("part.txt").matches("clEnqueue").count(), 1000);
}

#[test]
fn every_call_that_returned_is_there_however_the_program_ends() {
    let program = compile("life.c");
    for (ending, signal) in [
        ("kill", Some(libc::SIGKILL)),
        ("abort", Some(libc::SIGABRT)),
        ("_exit", None),
        ("exec", None),
    ] {
        let job = Job::scripted("");
        let mut command = job.scenario(RECORD, &program, "abrupt");
        let exit = Program::start(command.arg(ending)).unwrap().wait().unwrap();
        assert_eq!(exit.status.signal(), signal, "{exit:?}");
        assert_contains(
            &job.report("run1 --summary again.json").stdout,
            "This summary is incomplete",
        );
        let summary = job.summary_in("again.json");
        assert_eq!(summary["complete"], false);
        assert_eq!(
            (summary.counts("blur"), summary.counts("sharpen").0),
            ((10, 10), 777)
        );
        assert_eq!(summary.call("clFlush")["count"], 1);
    }
}

#[test]
fn a_steady_loop_takes_a_few_bytes_a_call() {
    let job = Job::scripted("");
    succeed(&mut job.scenario(RECORD, &compile("life.c"), "steady"));
    let summary = job.summary();
    let count = |entry: &Value| entry["count"].as_u64().unwrap();
    let calls: u64 = summary["host"].as_array().unwrap().iter().map(count).sum();
    let commands: u64 = summary.commands().iter().map(count).sum();
    let bytes = fs::metadata(&files(&job)[0]).unwrap().len();
    assert!(
        commands > 20_000 && bytes <= 20 * (calls + commands),
        "{bytes} for {calls} and {commands}"
    );
}

#[test]
fn a_file_size_limit_stops_the_recording_once_and_nothing_else() {
    let (job, program) = (Job::scripted(""), compile("life.c"));
    let mut command = job.traced(RECORD, "sh");
    let exit = succeed(
        command
            .args(["-c", r#"ulimit -f 200; exec "$0" steady"#])
            .arg(program.path()),
    );
    assert_eq!(
        exit.stderr.matches("stopped recording to").count(),
        1,
        "{}",
        exit.stderr
    );
    assert_eq!(
        (&job.summary()["complete"], job.summary().counts("sharpen")),
        (&json!(true), (10_000, 10_000))
    );
    job.report("run1 --summary again.json");
    let again = job.summary_in("again.json");
    assert!(again["complete"] == false && (1..10_000).contains(&again.counts("sharpen").0));
}

#[test]
fn a_child_lies_inside_its_parent_on_one_timeline() {
    let job = Job::scripted("");
    succeed(&mut job.scenario(RECORD, &compile("life.c"), "spawn"));
    let report = job.report("run1 --timeline timeline.json --summary both.json --log log.txt");
    assert!(!report.stderr.contains("wall clock"), "{}", report.stderr);
    let (timeline, both) = (job.timeline(), job.summary_in("both.json"));
    assert_eq!(
        timeline["flows"],
        json!({"clEnqueueNDRangeKernel -> blur": 25})
    );
    assert_eq!(timeline["processes"].as_array().unwrap().len(), 2);
    assert_eq!(
        (
            both.counts("blur"),
            both["processes"].as_array().unwrap().len()
        ),
        ((25, 25), 2)
    );
    assert_eq!(
        ["log.txt", "log.2.txt"].map(|log| job.text(log).matches("[blur").count()),
        [15, 10]
    );
    assert_contains(&job.report("both.json").stdout, "summary of 2 processes");

    let events: Vec<Value> = serde_json::from_str(&job.text("timeline.json")).unwrap();
    let mut finishes: Vec<_> = events
        .iter()
        .filter(|event| event["name"] == "clFinish")
        .collect();
    finishes.sort_by(|a, b| {
        a["ts"]
            .as_f64()
            .unwrap()
            .total_cmp(&b["ts"].as_f64().unwrap())
    });
    let is_parents = finishes
        .iter()
        .map(|event| event["pid"] == job.summary()["pid"]);
    assert_eq!(is_parents.collect::<Vec<_>>(), [true, false, true]);
}

#[test]
fn ranks_keep_each_others_files_and_a_new_run_replaces_them_all() {
    let (job, program) = (Job::scripted(""), compile("life.c"));
    for _ in 0..2 {
        for rank in ["0", "1", "2"] {
            succeed(
                job.scenario(RECORD, &program, "plain")
                    .envs([("PMI_RANK", rank), ("PMI_SIZE", "3")]),
            );
        }
        assert_contains(&job.report("run1").stdout, "Processes: 3,");
    }
    fs::write(job.path("run1/notes.txt"), "mine").unwrap();
    let mut alone = job.untraced(program.path());
    succeed(
        alone
            .arg("spawn")
            .env("OPENCL_LAYERS", job.layer())
            .envs([("TRACY_OPENCL_RECORD", "run1"), ("TRACY_OPENCL_LIVE", "0")]),
    );
    assert_contains(&job.report("run1").stdout, "Processes: 2,");
    assert_eq!(
        (files(&job).len(), job.text("run1/notes.txt")),
        (3, "mine".into())
    );
}

#[test]
fn a_bad_file_is_named_and_a_cut_one_gives_what_it_holds() {
    let job = Job::scripted("");
    succeed(&mut job.scenario(RECORD, &compile("life.c"), "steady"));
    let mut bytes = fs::read(&files(&job)[0]).unwrap();
    fs::write(job.path("cut"), &bytes[..bytes.len() / 2]).unwrap();
    let report = job.report("cut");
    assert_contains(&report.stderr, "cut is cut short");
    assert_contains(&report.stdout, "sharpen");

    bytes[600] ^= 1;
    fs::write(job.path("damaged"), &bytes).unwrap();
    fs::write(job.path("text.tclrec"), "some text").unwrap();
    fs::create_dir(job.path("empty")).unwrap();
    for (arguments, cause) in [
        ("damaged", "damaged: the recording is damaged near byte"),
        ("run1 text.tclrec", "text.tclrec: not a recording"),
        ("empty", "empty: not a recording"),
        ("summary.json --timeline t.json", "need recordings"),
        ("cut --summary cut", "is not written over"),
    ] {
        let output = job
            .untraced(job.launcher())
            .arg("report")
            .args(arguments.split(' '))
            .output()
            .unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
        assert_contains(&String::from_utf8_lossy(&output.stderr), cause);
    }
}
