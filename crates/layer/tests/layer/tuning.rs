//! `tune`, and `run --apply`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tracy_opencl_testkit::{Binary, Exit, Program};

use crate::support::*;

fn job() -> Job {
    let job = Job::on_pocl();
    fs::write(job.path("step.h"), "#define STEP 1\n").unwrap();
    job
}

fn tune(job: &Job, flags: &str, program: &Binary, scenario: &str) -> Command {
    let mut command = job.untraced(job.launcher());
    command.arg("tune").args(flags.split(' ')).arg("--");
    command.arg(program.path()).arg(scenario);
    command
}

fn finish(command: &mut Command) -> Exit {
    Program::start(command).and_then(Program::wait).unwrap()
}

/// Whatever the lines' breaks.
#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert_contains(&Vec::from_iter(text.split_whitespace()).join(" "), part);
}

/// In groups of one byte PoCL is tens of times slower than in larger ones, which no noise hides.
#[test]
fn a_poor_size_is_replaced_unless_the_kernel_can_tell() {
    let program = compiler("tunable.c").args(["-g"]).build().unwrap();
    let job = job();
    let report = succeed(&mut tune(&job, "--time-limit 10m", &program, "slow")).stdout;
    let line = marked_line("tunable.c", "launch");
    assert_says(
        &report,
        &format!("tunable.c:{line} in enqueue: give the local size {{251}} in place of {{1}}"),
    );
    assert_says(
        &report,
        "it may depend on its work-group, through `get_local_id`",
    );
    assert_says(&report, "The whole run takes");
    let tuned: Value = serde_json::from_str(&job.text("tuned.json")).unwrap();
    let entries = tuned["kernels"].as_array().unwrap().iter();
    let entries = entries.map(|its| json!([its["name"], its["from"], its["local"]]));
    assert_eq!(Vec::from_iter(entries), [json!(["add", [1], [251]])]);

    let applied = job.watch("--apply tuned.json --record run", &program, "slow");
    assert_eq!(applied.stdout, format!("{}\n", 251 * 8209 * 6 + 7));
    let sentence = "Applied: add runs in work-groups of 251, in place of 1.";
    assert_contains(&applied.stderr, &format!("\n{sentence}"));
    assert_contains(&applied.trace.message_texts().join("\n"), sentence);
    let summary = job.summary();
    assert_eq!(summary["applied"][0]["local"], json!([251]));
    let shapes = summary.command("add")["variants"][0]["shapes"]
        .as_array()
        .unwrap();
    let count = |local| {
        shapes
            .iter()
            .find(|its| its["local"] == json!([local]))
            .map(|its| &its["count"])
    };
    assert_eq!(json!([count(251), count(1)]), json!([6, 1]));
    job.assert_same_summary_from("run");

    fs::write(job.path("step.h"), "#define STEP get_local_size(0)\n").unwrap();
    let edited = succeed(&mut job.scenario("--no-live --apply tuned.json", &program, "slow"));
    assert_eq!(edited.stdout, applied.stdout);
    assert_contains(
        &edited.stderr,
        "add keeps its own work-group size: step.h has changed",
    );
}

#[test]
fn only_launches_that_fit_an_entry_change_and_a_refused_size_does_no_harm() {
    let (job, program) = (job(), compile("tunable.c"));
    fs::write(job.path("step.h"), "#define STEP 1").unwrap();
    let run = |flags: &str, sizes: &str| {
        let mut command = job.scenario(&format!("--no-live --quiet {flags}"), &program, "sizes");
        succeed(command.args(sizes.split(' ')))
    };
    run("", "8 2");
    let summary = job.summary();
    let kernel = summary.command("measure");
    let step = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(b"#define STEP 1"));
    let apply = |changes: Value, sizes: &str| {
        let mut entry = json!({
            "name": "measure", "program": kernel["variants"][0]["id"], "device": kernel["device"],
            "includes": [step], "from": [2], "local": [4],
        });
        entry
            .as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        let file = json!({"version": 1, "kernels": [entry]});
        fs::write(job.path("tuned.json"), file.to_string()).unwrap();
        run("--apply tuned.json --sample 2", sizes)
    };

    let fitting = apply(json!({}), "8 2 8 2 8 2 8 2 6 2 8 1");
    assert_eq!(fitting.stdout, "4 4 4 4 2 1 ");
    assert_eq!(fitting.stderr.matches("Applied: measure").count(), 1);
    assert_eq!(apply(json!({"from": []}), "8 0 8 2").stdout, "4 2 ");
    for (changes, cause) in [
        (json!({"name": "other"}), "it was not launched"),
        (json!({"device": "other"}), "another device"),
        (
            json!({"program": "0123456789abcdef"}),
            "source or build options have changed",
        ),
        (json!({"includes": []}), "step.h has changed"),
        (
            json!({"includes": [step, "0123456789abcdef"]}),
            "was not found again",
        ),
        (json!({"global": [4]}), "no launch could take it"),
        (
            json!({"local": [1 << 16]}),
            "the driver refused the new one with error -5",
        ),
    ] {
        let exit = apply(changes, "65536 2 65536 2");
        assert_eq!(exit.stdout, "2 2 ");
        assert_contains(&exit.stderr, cause);
        assert_eq!(job.summary()["errors"], json!([]));
    }

    fs::write(job.path("tuned.json"), "{\"version\": 1").unwrap();
    let refused = finish(&mut job.scenario("--apply tuned.json", &program, "slow"));
    assert_eq!((refused.status.code(), &*refused.stdout), (Some(125), ""));
    assert_contains(&refused.stderr, "tuned.json: the file is cut short");
}

#[test]
fn a_program_that_never_ends_is_stopped_and_nothing_is_claimed() {
    let (job, program) = (Job::scripted("duration=1ms"), compile("tunable.c"));
    let report = succeed(&mut tune(
        &job,
        "--time-limit 12s --output none.json",
        &program,
        "endless",
    ));
    assert_says(&report.stdout, "No work-group size was found");
    let tuned: Value = serde_json::from_str(&job.text("none.json")).unwrap();
    assert_eq!(tuned, json!({"version": 1, "kernels": []}));
}

#[test]
fn what_cannot_be_tuned_is_an_error_that_names_the_cause() {
    let (job, program) = (Job::scripted(""), compile("tunable.c"));
    for (flags, cause) in [
        (
            "--output out.json",
            "ran no kernel that could be timed (exit status: 1)",
        ),
        ("--output out.json", "scenario_ran"),
        ("--output missing/out.json", "its folder does not exist"),
    ] {
        let exit = finish(&mut tune(&job, flags, &program, "unknown"));
        assert_eq!(exit.status.code(), Some(2));
        assert_contains(&exit.stderr, cause);
    }
    assert!(!job.path("out.json").exists());
}
