//! Where the time and the memory went.

use serde_json::{Value, json};

use crate::support::*;

const MS: u64 = 1_000_000;

fn run(job: &Job, flags: &str, scenario: &str) -> String {
    let program = compiler("phases.c").args(["-g"]).build().unwrap();
    succeed(&mut job.scenario(&format!("--no-live {flags}"), &program, scenario)).stderr
}

/// Gives the only device's parts by name, which must add up to the wall time.
#[track_caller]
fn parts(summary: &Summary) -> impl Fn(&str) -> u64 + use<> {
    let [device] = &summary["breakdown"].as_array().unwrap()[..] else {
        panic!("{}", summary["breakdown"]);
    };
    let fields = device.as_object().unwrap().iter();
    let times = fields.filter(|(name, _)| name.ends_with("_ns") && *name != "wall_ns");
    let sum: u64 = times.filter_map(|(_, ns)| ns.as_u64()).sum();
    assert_eq!(
        [&device["wall_ns"], &summary["overview"]["wall_ns"]],
        [sum; 2]
    );
    let device = device.clone();
    move |name| device[format!("{name}_ns")].as_u64().unwrap()
}

#[test]
fn each_phase_goes_to_its_part() {
    let job = Job::scripted("");
    let printed = run(&job, "", "phases");
    let part = parts(&job.summary());
    for (name, ms) in [("kernels", 100), ("transfers", 30)] {
        assert!(part(name).abs_diff(ms * MS) < MS / 10, "{printed}");
    }
    assert!(
        part("queued") > 60 * MS && part("own_code") > 45 * MS,
        "{printed}"
    );
    assert_eq!(part("unknown"), 0);
}

#[test]
fn queues_that_overlap_count_once() {
    let job = Job::scripted("");
    let printed = run(&job, "", "two_queues");
    let summary = job.summary();
    let busy = summary["overview"]["device_busy_ns"].as_u64().unwrap();
    assert!(busy < 200 * MS, "{printed}");
    assert!(
        parts(&summary)("kernels").abs_diff(busy) < MS / 10,
        "{printed}"
    );
}

/// PoCL compiles when it is asked for a binary.
#[test]
fn fetching_a_binary_is_building() {
    let job = Job::on_pocl();
    let printed = run(&job, "", "fetches_binary");
    let summary = job.summary();
    let total = |name| summary.call(name)["total_ns"].as_u64().unwrap();
    let building = total("clBuildProgram") + total("clGetProgramInfo");
    assert!(parts(&summary)("building") >= building, "{printed}");
}

#[test]
fn commands_that_were_not_timed_are_not_called_idle_time() {
    let job = Job::scripted("");
    let printed = run(&job, "--kernels sharpen", "phases");
    let part = parts(&job.summary());
    assert!(
        part("kernels") == 0 && part("unknown") > 150 * MS,
        "{printed}"
    );
}

#[test]
fn the_peak_of_memory_lists_its_blocks_with_their_lines() {
    let job = Job::scripted("");
    run(&job, "--stacks", "peak");
    let memory = &job.summary()["memory"];
    assert_eq!(memory["peak_bytes"], (11 << 20) + 4096);
    let block = |index: usize| -> Value {
        ["count", "bytes", "line"]
            .map(|key| memory["blocks"][index][key].clone())
            .into()
    };
    let line = |mark| marked_line("phases.c", mark);
    assert_eq!(block(0), json!([3, 2 << 20, line("three blocks")]));
    assert_eq!(block(1), json!([1, 5 << 20, line("one block")]));
}

#[test]
fn the_summary_arrives_when_the_program_has_redirected_its_stderr() {
    let job = Job::scripted("");
    assert_contains(&run(&job, "", "redirects"), "summary of phases");
    assert_eq!(job.text("own.log"), "");
}
