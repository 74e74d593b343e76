//! `--html`, in a real browser that has no network, by keyboard alone.

use std::process::Command;

use serde_json::{Value, json};
use tracy_opencl_testkit::{Binary, run_tool};

use crate::support::*;

const DEVICE: &str = "<iframe src=//127.0.0.1>";

fn program() -> Binary {
    compiler("paged.c").args(["-g"]).build().unwrap()
}

/// The page loads nothing, breaks no rule, and has no element that a user's text made.
#[track_caller]
fn browse(job: &Job) -> Value {
    let mut browser = Command::new("python3");
    browser.arg(source("browse.py")).arg(job.path("page.html"));
    let seen: Value = serde_json::from_str(&run_tool(&mut browser).unwrap()).unwrap();
    assert_eq!(
        json!([seen["troubles"], seen["requests"], seen["foreign"]]),
        json!([[], 1, 0])
    );
    seen
}

#[track_caller]
fn assert_shows(seen: &Value, section: &str, text: &str) {
    assert_contains(seen["sections"][section].as_str().unwrap(), text);
}

#[test]
fn the_page_of_a_run_answers_and_keeps_text_as_text() {
    let job = Job::scripted(&format!("name={DEVICE}"));
    succeed(&mut job.scenario("--no-live --stacks --html page.html", &program(), "page"));
    let seen = browse(&job);
    assert_shows(&seen, "findings", "too-few-groups");
    assert_shows(&seen, "findings", "// <blink>narrow</blink>");
    assert_shows(&seen, "breakdown", DEVICE);
    assert_shows(&seen, "memory", "clCreateBuffer");
    assert_eq!(seen["pictures"], 2);

    let kernels = &seen["kernels"];
    assert_eq!(
        json!([
            kernels["at_first"],
            kernels["by_count"],
            kernels["reversed"],
            kernels["histograms"]
        ]),
        json!([
            ["odd", "sharpen", "blur"],
            ["sharpen", "blur", "odd"],
            ["odd", "blur", "sharpen"],
            3
        ])
    );
    for text in [
        "</pre></script><img src=x onerror=alert(1)>",
        "-DA=\"><marquee>",
    ] {
        assert_contains(kernels["opened"].as_str().unwrap(), text);
    }

    let frames = |when: &str| seen["flame"][when].to_string();
    assert_contains(&frames("at_first"), "blur: 18.0 ms");
    assert_contains(&frames("zoomed"), "odd: 80.0 ms");
    assert!(!frames("zoomed").contains("blur"));
    assert_eq!(frames("left"), frames("at_first"));

    let is_bright = |scheme: &str, part: usize| seen[scheme][part].as_u64() > Some(128);
    assert!(is_bright("light", 0) && !is_bright("light", 1));
    assert!(!is_bright("dark", 0) && is_bright("dark", 1));
}

#[test]
fn ranks_stand_side_by_side_and_a_comparison_has_a_page_too() {
    let (job, program) = (Job::scripted(&format!("name={DEVICE}")), program());
    for rank in ["0", "1"] {
        let mut command = job.scenario("--no-live --record run1", &program, "page");
        succeed(command.env("OMPI_COMM_WORLD_RANK", rank));
    }
    job.report("run1 --html page.html");
    let seen = browse(&job);
    assert_shows(&seen, "ranks", "rank 0");
    assert_shows(&seen, "ranks", "rank 1");

    succeed(&mut job.scenario("--no-live", &program, "page"));
    let compare = "compare summary.json run1 --html page.html";
    succeed(job.untraced(job.launcher()).args(compare.split(' ')));
    let seen = browse(&job);
    assert_contains(&seen["sections"].to_string(), "+100.0%");
    assert_contains(seen["header"].as_str().unwrap(), "the noise is not known");
}
