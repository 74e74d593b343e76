//! `--kernels` and `--sample`. The program prints how many events its driver made.

use serde_json::{Value, json};

use crate::support::{Job, assert_contains, compile, succeed};

#[test]
fn only_matching_kernels_get_an_event_and_all_are_counted() {
    let job = Job::scripted("");
    let flags = "--kernels sh*,clEnqueue* --timeline timeline.json";
    let run = job.watch(flags, &compile("mixed.c"), "brief");
    assert_eq!(run.stdout, "7\n", "six of ours, and the program's own");
    let summary = job.summary();
    assert_eq!(summary.counts("sharpen"), (6, 6));
    assert_eq!(summary.counts("blur"), (301, 0));
    assert_eq!(summary.counts("clEnqueueWriteBuffer"), (1, 0));
    assert_eq!(summary["untimed"], json!({}));
    assert_eq!(run.trace.only_row().tree(), "sharpen*6");
    assert_contains(&run.trace.only_row().name, "selected kernels only");
    assert_contains(&run.stderr, "Only kernels that match");
    assert!(!run.stderr.contains("transfers"), "{}", run.stderr);
    assert_eq!(job.timeline()["device"], json!({"sharpen": 6}));
}

#[test]
fn a_sample_of_a_periodic_program_finds_every_kernel_and_its_total_within_5_percent() {
    let program = compile("mixed.c");
    let [(full, _), (sampled, events)] = ["--no-live", "--no-live --sample 100"].map(|flags| {
        let job = Job::scripted("");
        let events = succeed(&mut job.scenario(flags, &program, "periodic")).stdout;
        (job.summary(), events.trim().parse::<u64>().unwrap())
    });
    let expect_close = |estimate: &Value, truth: &Value| {
        let ratio = estimate.as_f64().unwrap() / truth.as_f64().unwrap();
        assert!((0.95..1.05).contains(&ratio), "{estimate} for {truth}");
    };
    let mut all_timed = 0;
    for (name, count) in [
        ("blur", 196_000),
        ("sharpen", 2000),
        ("clEnqueueWriteBuffer", 2000),
    ] {
        assert_eq!(full.counts(name), (count, count));
        let (counted, timed) = sampled.counts(name);
        assert_eq!(counted, count);
        assert!(timed.abs_diff(count / 100) <= 1, "{timed} of {name}");
        all_timed += timed;
        let (estimate, truth) = (sampled.command(name), full.command(name));
        expect_close(&estimate["total_ns"], &truth["total_ns"]);
        assert_eq!(estimate["bytes"], truth["bytes"]);
        assert_eq!(estimate["estimated"], true);
        assert_eq!(truth["estimated"], false);
    }
    assert_eq!(events, all_timed);
    for (summary, is_estimated) in [(&full, false), (&sampled, true)] {
        let mut calls = summary["host"].as_array().unwrap().iter();
        let launches = calls
            .find(|entry| entry["name"] == "clEnqueueNDRangeKernel")
            .unwrap();
        assert_eq!(launches["count"], 198_000);
        assert_eq!(launches["estimated"], is_estimated);
    }
    let busy = "device_busy_ns";
    expect_close(&sampled["overview"][busy], &full["overview"][busy]);
}

#[test]
fn every_output_of_a_sample_says_that_it_is_one() {
    let job = Job::scripted("");
    let flags = "--sample 100 --timeline timeline.json";
    let run = job.watch(flags, &compile("mixed.c"), "brief");
    let summary = job.summary();
    assert_eq!(summary["sample"], 100);
    assert_eq!(summary["overview"]["estimated"], true);
    assert_eq!(summary.counts("blur"), (301, 4));
    assert_eq!(run.trace.count("blur"), 4);
    assert!(run.trace.count("sharpen") > 0, "a rare kernel is missing");
    assert_contains(&run.trace.only_row().name, "sampled 1 in 100");
    assert_contains(&run.trace.app_info.concat(), "are not totals");
    assert_contains(&job.timeline()["processes"].to_string(), "sampled");
    let report = succeed(
        job.untraced(job.launcher())
            .args(["report", "summary.json"]),
    );
    for text in [&run.stderr, &report.stdout] {
        let row = text
            .lines()
            .find(|line| line.starts_with("  blur "))
            .unwrap();
        assert_contains(row, " ~301 us ");
        assert_contains(text, "~ marks an estimate");
    }
}

#[test]
fn arguments_that_are_only_counted_keep_their_count_their_errors_and_their_buffers() {
    let program = compile("priced.c");
    for (flags, is_estimated) in [
        ("--no-live --sample 100", true),
        ("--no-live --overhead 2%", true),
        ("--no-live --sample 100 --record run", false),
        ("--no-live", false),
    ] {
        let job = Job::scripted("");
        succeed(&mut job.scenario(flags, &program, "arguments"));
        let summary = job.summary();
        let calls = summary.call("clSetKernelArg");
        assert_eq!(calls["count"], 20_202, "{flags}");
        assert_eq!(calls["errors"], 100, "{flags}");
        assert_eq!(calls["estimated"], is_estimated, "{flags}");
        assert!(summary.findings("wasted-memory").is_empty(), "{flags}");
    }
}
