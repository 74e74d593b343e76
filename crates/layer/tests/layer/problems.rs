//! Each problem is found at its line, and memory or commands that are hard to follow give no false answer.

use serde_json::{Value, json};
use tracy_opencl_testkit::Binary;

use crate::support::*;

const FLAGS: &str = "--no-live --stacks --hash-transfers --record run1";
const MB: u64 = 1 << 20;

fn program() -> Binary {
    compiler("problems.c").args(["-g"]).build().unwrap()
}

fn run(job: &Job, scenario: &str) -> (Summary, String) {
    let printed = succeed(&mut job.scenario(FLAGS, &program(), scenario)).stderr;
    (job.summary(), printed)
}

fn line(mark: &str) -> u64 {
    marked_line("problems.c", mark)
}

#[track_caller]
fn only_problem(summary: &Summary, kind: &str, mark: &str) -> Value {
    let [problem] = &summary["problems"].as_array().unwrap()[..] else {
        panic!("not one problem: {}", summary["problems"]);
    };
    assert_eq!(
        [&problem["kind"], &problem["line"]],
        [&json!(kind), &json!(line(mark))]
    );
    problem.clone()
}

#[test]
fn a_failed_call_has_its_reason_and_a_probe_is_none() {
    let job = Job::on_pocl();
    let (summary, printed) = run(&job, "refused");
    let launch = only_problem(&summary, "failed-call", "refused");
    assert_eq!(
        [&launch["kernel"], &launch["count"]],
        [&json!("blur"), &json!(2)]
    );
    for size in ["1000", "64"] {
        assert_contains(launch["detail"].as_str().unwrap(), size);
    }
    assert_contains(&printed, "\nProblems\n");
    job.assert_same_summary_from("run1");

    let build = only_problem(&run(&job, "broken").0, "failed-call", "broken");
    assert_contains(build["evidence"].as_str().unwrap(), "'undeclared'");
}

#[test]
fn buffers_that_pile_up_are_a_leak_and_a_pool_is_none() {
    let job = Job::scripted("");
    let leak = only_problem(&run(&job, "leaks").0, "leak", "leak");
    assert_eq!([&leak["count"], &leak["bytes"]], [40, 40 * MB]);
    assert_eq!(run(&job, "keeps_a_pool").0["problems"], json!([]));
}

#[test]
fn two_queues_race_unless_an_event_orders_them() {
    let job = Job::on_pocl();
    let race = only_problem(&run(&job, "races").0, "race", "race");
    assert_eq!(race["other"]["line"], line("earlier"));
    assert_eq!(run(&job, "orders").0["problems"], json!([]));
}

#[test]
fn a_wait_for_an_event_that_nobody_sets_is_stuck() {
    let job = Job::on_pocl();
    let program = program();
    job.start(job.scenario(FLAGS, &program, "hangs"))
        .wait()
        .unwrap();
    let summary = job.summary();
    let stuck = only_problem(&summary, "stuck", "stuck");
    assert_eq!(
        [&stuck["cause"], &stuck["other"]["line"]],
        [&json!("stuck-on-event"), &json!(line("gate"))]
    );
}

#[test]
fn a_command_behind_a_user_event_is_queued_and_no_slow_first_launch() {
    let (late, program) = ("platform=NVIDIA CUDA,queued_when_ready", program());
    for (settings, earlier_launch) in [("", None), (late, None), (late, Some("yes"))] {
        let job = Job::scripted(settings);
        let printed = succeed(
            job.scenario(FLAGS, &program, "opens_late")
                .args(earlier_launch),
        )
        .stderr;
        let summary = job.summary();
        assert!(
            summary["breakdown"][0]["queued_ns"].as_u64() >= Some(299_000_000),
            "{printed}"
        );
        assert_contains(summary["verdict"]["text"].as_str().unwrap(), "user event");
        assert_eq!(
            summary.command("blur")["variants"][0]["first"]["delay_ns"],
            0
        );
    }
}

#[test]
fn a_parent_lives_in_its_part_and_the_hosts_memory_is_listed_apart() {
    let (summary, printed) = run(&Job::on_pocl(), "released_parent");
    assert_eq!(summary["memory"]["peak_bytes"], 5 * MB + 4096);
    assert_eq!(summary["host_memory"]["peak_bytes"], 2 * MB);
    assert!(summary.findings("wasted-memory").is_empty(), "{printed}");
}

#[test]
fn a_command_buffer_uses_the_memory_that_it_holds() {
    let (summary, printed) = run(&Job::on_pocl(), "command_buffer");
    assert_eq!(summary.counts("clEnqueueCommandBufferKHR").0, 100);
    for kind in ["wasted-memory", "repeated-upload"] {
        assert!(summary.findings(kind).is_empty(), "{printed}");
    }
}

#[test]
fn a_semaphore_is_traced_and_an_unknown_command_leaves_no_idle_time() {
    let job = Job::on_pocl();
    let vendor = compiler("vendor_layer.c")
        .args(["-shared", "-fPIC"])
        .build()
        .unwrap();
    // The launcher would put its layer below the other.
    let layers = format!(
        "OPENCL_LAYERS={}:{}",
        vendor.path().display(),
        job.layer().display()
    );
    let program = program();
    let run = |function| {
        let mut command = job.traced(FLAGS, "env");
        command
            .arg(&layers)
            .arg(program.path())
            .args(["vendor_command", function]);
        let printed = succeed(&mut command).stderr;
        (job.summary(), printed)
    };
    let (known, _) = run("clEnqueueSignalSemaphoresKHR");
    assert_eq!(known.counts("clEnqueueSignalSemaphoresKHR").0, 3);

    let (unknown, printed) = run("clEnqueueMagicACME");
    assert_eq!(unknown["untraced"], json!(["clEnqueueMagicACME"]));
    assert!(
        unknown["breakdown"][0]["unknown_ns"].as_u64() >= Some(60_000_000),
        "{printed}"
    );
    assert!(unknown.findings("starved-device").is_empty(), "{printed}");
    assert_contains(&printed, "clEnqueueMagicACME");
}

#[test]
fn the_site_is_outside_a_wrapper_and_where_the_user_moves_it() {
    let job = Job::scripted("");
    let (summary, _) = run(&job, "steps");
    let finding = summary.findings("wait-after-each")[0];
    assert_eq!(
        [
            &finding["line"],
            &finding["through"]["line"],
            &finding["callers"][0]["line"]
        ],
        ["step", "wrapper", "steps"].map(line)
    );
    for flags in ["--skip step,wait_*", "--focus run"] {
        job.report(&format!("run1 {flags} --summary moved.json"));
        let moved = job.summary_in("moved.json");
        assert_eq!(
            moved.findings("wait-after-each")[0]["line"],
            line("steps"),
            "{flags}"
        );
    }
}

#[test]
fn a_fresh_kernel_for_each_launch_is_one_stack_and_a_finding() {
    let job = Job::on_pocl();
    let script = source("fresh_kernels.py");
    // Otherwise a cold build would be nearly all of the run.
    succeed(job.untraced("python3").arg(&script));
    let printed = succeed(job.traced("--no-live --stacks", "python3").arg(&script)).stderr;
    let (summary, line) = (job.summary(), marked_line("fresh_kernels.py", "launch"));
    let stacks = summary["stacks"].as_array().unwrap().iter();
    let counts = Vec::from_iter(
        stacks
            .filter(|its| its["name"] == "blur")
            .map(|its| &its["count"]),
    );
    assert_eq!(counts, [3000]);
    assert_eq!(
        summary
            .findings("kernel-churn")
            .first()
            .map(|its| &its["line"]),
        Some(&json!(line)),
        "{printed}"
    );
}
