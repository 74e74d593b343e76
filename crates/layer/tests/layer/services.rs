//! `report` on a program that is still running, and `--keep-last`.

use std::cell::Cell;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tracy_opencl_testkit::{Binary, Program};

use crate::support::{
    Job, Summary, assert_contains, compile, compiler, marked_line, send_signal, succeed, wait_until,
};

static PROGRAM: LazyLock<Binary> =
    LazyLock::new(|| compiler("service.c").args(["-g"]).build().unwrap());

const KEEP_LAST: &str = "--no-live --stacks --hash-transfers --record run1 --keep-last 300ms";

fn start(job: &Job, flags: &str, scenario: &str) -> Program {
    let mut command = job.traced(flags, PROGRAM.path());
    command.args(scenario.split(' '));
    let mut program = job.start(command);
    program.wait_for_stdout("ready").unwrap();
    program
}

fn end(mut program: Program) {
    program.send_line("").unwrap();
    let exit = program.wait().unwrap();
    assert!(exit.status.success(), "{exit:#?}");
}

/// What is printed, and the summary.
fn report(job: &Job, flags: &str) -> (String, Summary) {
    let report = job.report(format!("run1 --summary now.json {flags}").trim_end());
    assert_eq!(report.stderr, "");
    (report.stdout, job.summary_in("now.json"))
}

/// The first one that is wanted.
fn wait_for_report(
    job: &Job,
    flags: &str,
    is_wanted: impl Fn(&Summary) -> bool,
) -> (String, Summary) {
    let has_file = || ::recording::folder::list(&job.path("run1")).is_ok_and(|all| !all.is_empty());
    let last = Cell::new(None);
    wait_until("such report", || {
        let report = has_file()
            .then(|| report(job, flags))
            .filter(|its| is_wanted(&its.1));
        report.map(|report| last.set(Some(report))).is_some()
    });
    last.take().unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// Until the set-up and the first launch are gone.
fn wait_for_requests_alone(job: &Job, flags: &str) -> (String, Summary) {
    wait_for_report(job, flags, |summary| {
        let calls = summary["host"].as_array().unwrap();
        let is_request = |call: &Value| {
            let name = call["name"].as_str().unwrap();
            name.starts_with("clEnqueue") || ["clFinish", "clReleaseEvent"].contains(&name)
        };
        calls.iter().all(is_request) && calls.iter().any(|call| number(&call["count"]) > 5)
    })
}

#[test]
fn a_running_process_is_said_to_run_and_its_commands_to_be_in_flight() {
    let job = Job::on_pocl();
    let program = start(&job, "--no-live --record run1", "blocked");
    let (text, summary) = wait_for_report(&job, "", |summary| {
        summary["in_flight"] == 1 && summary.commands().len() == 2
    });
    assert_contains(&text, "The process is still running");
    assert!(
        !text.contains("abruptly") && !text.contains("could not be timed"),
        "{text}"
    );
    assert_eq!([&summary["running"], &summary["complete"]], [true, false]);
    assert_eq!(
        (summary.counts("sharpen"), summary.counts("blur")),
        ((5, 5), (1, 0))
    );
    let merged = job.report("run1 now.json").stdout;
    assert!(
        merged.contains("still running") && !merged.contains("abruptly"),
        "{merged}"
    );

    end(program);
    job.assert_same_summary_from("run1");
}

#[test]
fn a_run_that_is_shorter_than_what_is_kept_is_recorded_whole() {
    for scenario in ["steady", "exit_beside_a_wait"] {
        let job = Job::scripted("");
        let flags = "--no-live --stacks --record run1 --keep-last 1h";
        succeed(&mut job.scenario(flags, &compile("life.c"), scenario));
        job.assert_same_summary_from("run1");
    }
}

#[test]
fn the_last_moments_of_a_service_give_every_output_and_know_what_came_before() {
    let job = Job::on_pocl();
    let program = start(&job, KEEP_LAST, "serve");
    let (text, summary) = wait_for_requests_alone(&job, "--log log --timeline timeline.json");
    assert_contains(&text, "still running");
    assert_contains(&text, "were dropped by --keep-last");

    let kernel = &summary.command("blur")["variants"][0];
    assert_contains(kernel["source"].as_str().unwrap(), "kernel void blur");
    assert_eq!(summary["memory"]["peak_bytes"], (1 << 20) + 4096);
    let kept = marked_line("service.c", "kept");
    assert_eq!(summary["memory"]["blocks"][0]["line"], kept);
    assert_eq!(summary["memory"]["blocks"][0]["name"], "clCreateBuffer");
    assert_eq!(summary["unreleased"]["cl_mem"], 2);
    let sites = summary["sites"].as_array().unwrap();
    assert!(
        sites
            .iter()
            .any(|its| its["name"] == "blur" && its["line"].is_u64())
    );

    let (log, (count, timed)) = (job.text("log"), summary.counts("blur"));
    assert_eq!(log.matches("[blur").count() as u64, count);
    assert_eq!(job.timeline()["device"]["blur"], timed);
    let (from, length) = (
        number(&summary["dropped_ns"]),
        number(&summary["overview"]["wall_ns"]),
    );
    let mut earlier = 0;
    for line in log.lines() {
        let (seconds, rest) = line.split_once(' ').unwrap();
        let ns = (seconds.parse::<f64>().unwrap() * 1e9) as u64;
        assert!(ns < from + length + 1000, "{line}");
        if ns <= from {
            earlier += 1;
            continue;
        }
        assert!(
            rest.starts_with(&format!("thread {} ", summary["pid"])),
            "{line}"
        );
    }

    assert!(earlier <= 3, "only one request can be under way: {log}");

    end(program);
    let ((_, last), whole) = (report(&job, ""), job.summary());
    assert_eq!(
        number(&last["dropped_ns"]) + number(&last["overview"]["wall_ns"]),
        whole["overview"]["wall_ns"]
    );
    assert_eq!(
        [&last["complete"], &last["unreleased"], &last["untimed"]],
        [&json!(true), &json!({}), &json!({})]
    );
    assert_eq!(std::fs::read_dir(job.path("run1")).unwrap().count(), 1);
    let early = job.report("run1 --for 1ms").stderr;
    assert_contains(
        &early,
        "has dropped the time that --after and --for ask for",
    );
    let mut compare = job.untraced(job.launcher());
    let compared = succeed(compare.args(["compare", "summary.json", "run1"])).stdout;
    assert_contains(&compared, "mean time");
    assert!(
        compared.contains("blur") && !compared.contains("The whole run"),
        "{compared}"
    );
}

#[test]
fn the_last_moments_of_a_killed_service_are_there() {
    let job = Job::scripted("");
    let program = start(&job, KEEP_LAST, "serve");
    let (_, running) = wait_for_requests_alone(&job, "");
    send_signal("KILL", number(&running["pid"]) as u32);
    assert!(!program.wait().unwrap().status.success());
    let (text, last) = report(&job, "");
    assert!(
        text.contains("ended abruptly") && !text.contains("still running"),
        "{text}"
    );
    assert_eq!(
        number(&last["dropped_ns"]) + number(&last["overview"]["wall_ns"]),
        job.summary()["overview"]["wall_ns"]
    );
    assert_eq!(last["unreleased"], job.summary()["unreleased"]);
}

#[test]
fn an_idle_service_drops_its_past_too() {
    let job = Job::on_pocl();
    let program = start(&job, KEEP_LAST, "blocked");
    let (_, idle) = wait_for_report(&job, "", |its| {
        number(&its["dropped_ns"]) > 0 && its["host"] == json!([])
    });
    assert_eq!(idle["memory"]["peak_bytes"], 4096);
    end(program);
    let (_, last) = report(&job, "");
    assert_eq!([&last["untimed"], &last["unreleased"]], [&json!({}); 2]);
}

#[test]
fn a_command_and_a_wait_that_began_before_the_kept_part_and_end_in_it_are_kept() {
    let job = Job::on_pocl();
    // The program must end within that time.
    let flags = "--no-live --record run1 --keep-last 2s";
    let program = start(&job, flags, "stalled");
    let is_idle = |its: &Summary| number(&its["dropped_ns"]) > 0 && its["host"] == json!([]);
    wait_for_report(&job, "", is_idle);
    end(program);
    let (_, last) = report(&job, "--timeline timeline.json");
    assert_eq!(last.counts("blur"), (1, 1));
    assert_eq!(job.timeline()["device"]["blur"], 1);
    let wait = |summary: &Summary| {
        let mut calls = summary["host"].as_array().unwrap().iter();
        calls.find(|its| its["name"] == "clFinish").unwrap().clone()
    };
    assert_eq!(wait(&last), wait(&job.summary()));
}

fn kinds(summary: &Summary, list: &str) -> Vec<String> {
    let all = summary[list].as_array().unwrap().iter();
    all.map(|its| its["kind"].as_str().unwrap().into())
        .collect()
}

#[test]
fn arguments_views_and_queues_from_before_give_a_true_race_and_no_false_one() {
    for (scenario, expected) in [("subtle", &[][..]), ("subtle racing", &["race"])] {
        let job = Job::on_pocl();
        let program = start(&job, KEEP_LAST, scenario);
        let (_, last) = wait_for_requests_alone(&job, "");
        end(program);
        for summary in [last, job.summary()] {
            let mut problems = kinds(&summary, "problems");
            problems.dedup();
            assert_eq!(problems, expected, "{scenario}");
            assert_eq!(summary["memory"]["peak_bytes"], 3 * 4096);
        }
    }
}

#[test]
fn a_service_that_hung_before_the_kept_part_is_told_what_it_waited_for() {
    let job = Job::on_pocl();
    let program = start(&job, KEEP_LAST, "hung");
    let is_idle = |its: &Summary| number(&its["dropped_ns"]) > 0 && its["host"] == json!([]);
    let (_, idle) = wait_for_report(&job, "", is_idle);
    let long_after = number(&idle["dropped_ns"]) + 1_000_000_000;
    wait_for_report(&job, "", |its| number(&its["dropped_ns"]) > long_after);
    send_signal("KILL", number(&idle["pid"]) as u32);
    assert!(!program.wait().unwrap().status.success());
    let (_, last) = report(&job, "");
    assert_eq!(kinds(&last, "problems"), ["stuck"]);
    assert_eq!(last["problems"], job.summary()["problems"]);
    assert_eq!(last["breakdown"][0]["own_code_ns"], 0);
}
