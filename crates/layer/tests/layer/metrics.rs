//! `--metrics`, with a stand-in for NVIDIA's management library.

use serde_json::json;
use tracy_opencl_testkit::Compile;

use crate::support::*;

#[test]
fn counters_become_plots_and_tell_what_bounds_a_kernel() {
    let job = Job::scripted("discrete");
    let library = Compile::new(source("nvml.c"))
        .args(["-shared", "-fPIC"])
        .build()
        .unwrap();
    std::fs::copy(library.path(), job.path("libnvidia-ml.so.1")).unwrap();
    let program = compile("metered.c");
    let flags = "--wait --metrics --timeline timeline.json --record run1 --html page.html";
    let mut command = job.scenario(flags, &program, "bounds");
    command
        .env("LD_LIBRARY_PATH", job.path(""))
        .env("TRACY_NO_EXIT", "0");
    let run = job.options().capture(command);

    let summary = job.summary();
    let bound = |name| summary.command(name)["variants"][0]["bound"].clone();
    assert_eq!(
        ["blur", "sharpen"].map(bound),
        [json!("memory"), json!("compute")]
    );
    assert_contains(&run.stderr, "memory-bound");
    let power = "Scripted Device: power (W)";
    assert!(
        run.trace.plots[power]
            .iter()
            .all(|&(_, watts)| watts == 250.0)
    );
    job.timeline();
    assert_contains(&job.text("timeline.json"), power);
    assert_contains(&job.text("page.html"), "DRAM bandwidth");
    job.report("run1 --summary later.json");
    assert_eq!(job.summary_in("later.json")["metrics"], summary["metrics"]);
}

#[test]
fn a_device_without_counters_gets_one_message() {
    let job = Job::scripted("");
    let printed =
        succeed(&mut job.scenario("--no-live --metrics", &compile("phases.c"), "two_queues"))
            .stderr;
    assert_eq!(
        printed
            .matches("has no counters for Scripted Device")
            .count(),
        1,
        "{printed}"
    );
    assert_eq!(job.summary().counts("blur"), (2, 2));
}
