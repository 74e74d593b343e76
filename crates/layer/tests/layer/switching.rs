//! On NVIDIA, a command that is left out goes without profiling. The program prints how many had it.

use serde_json::json;

use crate::support::{Job, assert_contains, compile, succeed};

const NVIDIA: &str = "vendor=4318,platform=NVIDIA CUDA,switches_profiling,audit";

/// Nothing may go wrong in the driver, nor any chosen command be without times.
#[track_caller]
fn profiled(job: &Job, flags: &str, scenario: &str, variable: Option<&str>) -> u64 {
    let (flags, program) = (format!("--no-live {flags}"), compile("switched.c"));
    let mut command = job.scenario(&flags, &program, scenario);
    let exit = succeed(command.envs(variable.map(|name| (name, "1"))));
    assert_contains(&exit.stderr, "faults=0 live=0 ");
    assert_eq!(job.summary()["untimed"], json!({}));
    exit.stdout.trim().parse().unwrap()
}

#[test]
fn only_the_timed_commands_are_profiled() {
    for flags in ["--sample 100", "--kernels none", "--overhead 2%", ""] {
        let job = Job::scripted(&format!("{NVIDIA},timed_event=100us"));
        let profiled = profiled(&job, flags, "alone", None);
        let [launches, reads] = ["blur", "clEnqueueReadBuffer"].map(|it| job.summary().counts(it));
        assert_eq!((launches.0, reads.0), (1000, 1000));
        assert_eq!(profiled, launches.1 + reads.1, "{flags}");
        assert_eq!(profiled == 2000, flags.is_empty(), "{flags}");
    }
}

#[test]
fn another_driver_or_one_that_refuses_keeps_its_profiling() {
    for driver in [
        "vendor=4318,switches_profiling,audit",
        "vendor=4318,platform=NVIDIA CUDA,audit",
    ] {
        let job = Job::scripted(driver);
        assert_eq!(profiled(&job, "--sample 100", "alone", None), 2000);
    }
}

#[test]
fn a_second_thread_ends_the_switching_and_never_meets_it() {
    for variable in [None, Some("WITH_EVENTS")] {
        let job = Job::scripted(&format!("{NVIDIA},enqueue=100us"));
        let profiled = profiled(&job, "--kernels sharpen", "shared", variable);
        assert_eq!(job.summary().counts("sharpen"), (200, 200));
        assert!((200..=550).contains(&profiled), "{profiled}");
    }
}

#[test]
fn a_second_thread_is_timed_while_the_first_waits_for_it_inside_a_call() {
    let job = Job::scripted(NVIDIA);
    assert_eq!(profiled(&job, "--kernels sharpen", "gated", None), 2 + 3);
    assert_eq!(job.summary().counts("sharpen"), (2, 2));
    // Only the first queue's read goes without profiling, and the wait for it is owned up to.
    assert!(job.summary()["overview"]["added_ns"].as_u64() >= Some(20_000_000));
}

#[test]
fn profiling_that_the_program_asks_for_stays_on() {
    let job = Job::scripted(NVIDIA);
    assert_eq!(profiled(&job, "--kernels none", "asked", None), 1);
}
