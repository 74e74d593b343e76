//! Each mistake is found at its line, and what only looks like it is not.

use serde_json::{Value, json};

use crate::support::*;

const MS: u64 = 1_000_000;

fn run(job: &Job, scenario: &str) -> (Summary, String) {
    let program = compiler("mistakes.c").args(["-g"]).build().unwrap();
    let flags = "--no-live --stacks --hash-transfers --record run1";
    let printed = succeed(&mut job.scenario(flags, &program, scenario)).stderr;
    (job.summary(), printed)
}

/// The only finding of that kind, which is at the line marked with its cause, also in print and from the recording.
#[track_caller]
fn found(job: &Job, scenario: &str, kind: &str, cause: &str) -> Value {
    let (summary, printed) = run(job, scenario);
    let [finding] = summary.findings(kind)[..] else {
        panic!("not one {kind} in:\n{printed}");
    };
    let line = marked_line("mistakes.c", cause);
    assert_eq!(
        [&finding["cause"], &finding["file"], &finding["line"]],
        [&json!(cause), &json!(source("mistakes.c")), &json!(line)]
    );
    assert_contains(&printed, &format!("mistakes.c:{line}"));
    assert!(printed.lines().all(|line| line.len() <= 100), "{printed}");
    job.report("run1 --summary later.json");
    assert_eq!(job.summary_in("later.json").findings(kind), [finding]);
    finding.clone()
}

#[track_caller]
fn assert_none(job: &Job, scenarios: &str, kind: &str) {
    for scenario in scenarios.split(' ') {
        let (summary, printed) = run(job, scenario);
        assert!(summary.findings(kind).is_empty(), "{scenario}:\n{printed}");
    }
}

#[track_caller]
fn assert_count_and_cost(finding: &Value, count: u64, cost_ns: u64) {
    assert_eq!([&finding["count"], &finding["cost_ns"]], [count, cost_ns]);
}

#[test]
fn a_sound_program_has_no_finding() {
    let (summary, printed) = run(&Job::scripted("discrete"), "sound");
    assert_eq!(summary["findings"], json!([]));
    assert_eq!(summary["problems"], json!([]));
    assert_eq!(summary["verdict"]["part"], "kernels_ns");
    assert_contains(&printed, "\nVerdict: Kernels took 500 ms");
    assert_contains(&summary["verdict"].to_string(), "tracy-opencl tune");
}

#[test]
fn a_wait_after_each_short_command() {
    let (job, kind) = (Job::scripted(""), "wait-after-each");
    let finding = found(&job, "waits", kind, kind);
    assert_eq!(
        [&finding["name"], &finding["count"]],
        [&json!("clFinish"), &json!(2000)]
    );
    assert_none(&job, "waits_for_long_kernels waits_for_batches", kind);
}

#[test]
fn a_wait_that_brings_data_may_be_needed() {
    let finding = found(
        &Job::scripted(""),
        "needs_results",
        "wait-after-each",
        "wait-for-each-result",
    );
    assert_eq!(finding["is_guess"], true);
}

#[test]
fn threads_that_wait_at_once_waste_that_time_once() {
    let (summary, printed) = run(&Job::scripted(""), "waits_in_threads");
    let part = |name: &str| summary["breakdown"][0][name].as_u64().unwrap();
    let cost_ns = summary.findings("wait-after-each")[0]["cost_ns"]
        .as_u64()
        .unwrap();
    assert!(
        cost_ns <= part("queued_ns") + part("other_calls_ns"),
        "{printed}"
    );
}

#[test]
fn a_device_that_idles_while_the_program_computes() {
    let (job, kind) = (Job::scripted(""), "starved-device");
    assert_eq!(
        run(&job, "sleeps").0.findings(kind)[0]["cause"],
        "sleeping-host"
    );
    let finding = found(&job, "starves", kind, kind);
    assert_eq!(finding["is_guess"], false);
    assert_eq!(finding["count"], 20);
    assert!(finding["cost_ns"].as_u64() > Some(190 * MS), "{finding}");
    assert_none(&job, "works_meanwhile", kind);
}

#[test]
fn a_build_of_the_same_source_with_the_same_options() {
    let (job, kind) = (Job::on_pocl(), "repeated-build");
    assert_eq!(found(&job, "rebuilds", kind, kind)["count"], 3);
    assert_eq!(run(&job, "includes").0.findings(kind)[0]["is_guess"], true);
    assert_none(&job, "builds_variants", kind);
}

#[test]
fn programs_that_differ_in_a_number_and_a_cache_that_is_cold_only_once() {
    let job = Job::on_pocl();
    let (cold, printed) = run(&job, "builds_constants");
    assert_contains(
        cold.findings("similar-builds")[0]["evidence"]
            .as_str()
            .unwrap(),
        "`-DN=1` became `-DN=2`",
    );
    assert_eq!(cold.findings("cold-cache").len(), 1, "{printed}");
    assert_eq!(cold["builds"].as_array().unwrap().len(), 6);
    assert_none(&job, "builds_constants", "cold-cache");
}

#[test]
fn an_upload_of_what_was_just_read() {
    let finding = found(&Job::scripted(""), "bounces", "round-trip", "round-trip");
    assert_count_and_cost(&finding, 10, 200 * MS);
}

#[test]
fn buffers_of_one_size_made_again_and_again() {
    let (job, kind) = (Job::scripted(""), "allocation-churn");
    assert_eq!(found(&job, "churns", kind, kind)["count"], 11);
    assert_none(&job, "grows", kind);
}

#[test]
fn an_upload_of_bytes_that_no_kernel_can_have_changed() {
    let (job, kind) = (Job::scripted(""), "repeated-upload");
    assert_count_and_cost(&found(&job, "uploads_again", kind, kind), 9, 45 * MS);
    assert_none(&job, "uploads_changes restores", kind);
}

#[test]
fn bytes_that_nothing_reads() {
    let (job, kind) = (Job::scripted(""), "wasted-memory");
    let unused = found(&job, "never_uses", kind, "unused-buffer");
    assert_eq!([&unused["count"], &unused["bytes"]], [1, 1 << 20]);
    let overwritten = found(&job, "overwrites", kind, "overwritten-upload");
    assert_count_and_cost(&overwritten, 1, 50 * MS);
    assert_none(&job, "patches uploads_changes", kind);
}

#[test]
fn slow_transfers_count_only_on_a_discrete_device_and_as_guesses() {
    let (job, kind) = (Job::scripted("discrete"), "slow-transfer");
    let pageable = found(&job, "pageable", kind, "pageable-memory");
    assert_count_and_cost(&pageable, 10, 210 * MS - (10 << 20) - (6 << 20));
    let pieces = found(&job, "pieces", kind, "small-pieces");
    assert_eq!(pieces["count"], 100);
    assert_eq!([&pageable["is_guess"], &pieces["is_guess"]], [true; 2]);
    assert_none(&job, "pinned few_inputs", kind);
    assert_none(&Job::scripted(""), "pageable pieces", kind);
}

#[test]
fn a_slow_first_transfer_stands_for_none_that_a_sample_left_out() {
    let program = compile("mistakes.c");
    for flags in ["--no-live --sample 100", "--no-live --overhead 0.01%"] {
        let job = Job::scripted("discrete");
        succeed(&mut job.scenario(flags, &program, "slow_first_upload"));
        let summary = job.summary();
        assert!(summary.counts("clEnqueueWriteBuffer").1 < 100, "{flags}");
        assert_eq!(summary.findings("slow-transfer"), [&Value::Null; 0]);
    }
}

#[test]
fn too_few_groups_for_eight_compute_units() {
    let (job, kind) = (Job::scripted(""), "too-few-groups");
    assert_count_and_cost(&found(&job, "two_groups", kind, kind), 10, 60 * MS);
    assert_none(&job, "eight_groups", kind);
}

#[test]
fn without_stacks_a_finding_names_its_call_and_the_flag() {
    let job = Job::scripted("");
    let printed =
        succeed(&mut job.scenario("--no-live", &compile("mistakes.c"), "two_groups")).stderr;
    let summary = job.summary();
    let finding = summary.findings("too-few-groups")[0];
    assert_eq!(
        [&finding["name"], &finding["line"]],
        [&json!("blur"), &Value::Null]
    );
    assert_contains(&finding.to_string(), "tracy-opencl tune");
    assert_contains(&printed, "Run with --stacks");
}
