//! `--overhead`, and what the summary says that tracing has added. The driver's prices are scripted.

use record::Record;
use serde_json::Value;

use crate::support::{Job, assert_contains, compile, succeed};

/// NVIDIA's is the driver whose prices are measured unasked.
const COSTLY: &str = "platform=NVIDIA CUDA,timed_event=100us";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

#[test]
fn long_kernels_are_all_timed_and_short_ones_estimated_within_their_printed_error() {
    let program = compile("priced.c");
    for flags in [
        "--no-live --overhead 5%",
        "--no-live --overhead 20% --record run",
    ] {
        let job = Job::scripted("timed_event=100us");
        let exit = succeed(&mut job.scenario(flags, &program, "growing"));
        let printed: Vec<f64> = exit
            .stdout
            .split_whitespace()
            .map(|word| word.parse().unwrap())
            .collect();
        let summary = job.summary();
        assert_eq!(summary.counts("sharpen"), (100, 100), "{flags}");
        assert_eq!(number(&summary.command("sharpen")["total_ns"]), printed[2]);
        let ((count, timed), short) = (summary.counts("blur"), summary.command("blur"));
        assert!(count == 100_000 && timed < 10_000, "{timed} of {count}");
        let (off, error) = (
            (number(&short["total_ns"]) - printed[1]).abs(),
            number(&short["error_ns"]),
        );
        assert!(off <= 2.0 * error && error > 0.0, "{off} {error}");
        let mean = number(&short["variants"][0]["steady_mean_ns"]);
        assert!(
            (mean - number(&short["total_ns"]) / 1e5).abs() <= 1.0,
            "{mean}"
        );
        assert_eq!(short["variants"][0]["error_ns"], short["error_ns"]);
        assert_contains(&exit.stderr, "as far as a budget of");
        assert_contains(
            exit.stderr
                .lines()
                .find(|line| line.starts_with("  blur "))
                .unwrap(),
            "±",
        );
        if flags.contains("record") {
            job.assert_same_summary_from("run");
        }
    }
}

#[test]
fn a_kernel_that_turns_long_is_timed_from_then_on_or_else_the_summary_warns() {
    let program = compile("priced.c");
    let run = |one_wait: bool| {
        let job = Job::scripted("timed_event=100us");
        let mut command = job.scenario("--no-live --overhead 2%", &program, "phase");
        let exit = succeed(command.envs(one_wait.then_some(("ONE_WAIT", "1"))));
        let total = number(&job.summary().command("blur")["total_ns"]);
        let warns = exit.stderr.contains("Waits took");
        (total / 1.06e9, warns)
    };
    for one_wait in [false, true] {
        let (share, warns) = run(one_wait);
        assert!(share > 0.6 || (one_wait && warns), "{share}");
    }
}

#[test]
fn a_budget_that_counting_exceeds_is_reported() {
    let job = Job::scripted("");
    let exit =
        succeed(&mut job.scenario("--no-live --overhead 0.01%", &compile("priced.c"), "tiny"));
    assert_contains(&exit.stderr.replace("\n  ", " "), "Counting alone costs");
    assert_eq!(job.summary().counts("blur").0, 3000);
}

#[test]
fn the_drivers_charge_is_measured_and_not_blamed_on_the_program() {
    let job = Job::scripted(&format!("{COSTLY},audit"));
    let exit = succeed(&mut job.scenario("--no-live", &compile("priced.c"), "tiny"));
    let summary = job.summary();
    let (added, parts) = (
        number(&summary["overview"]["added_ns"]),
        &summary["breakdown"][0],
    );
    assert!(added >= 0.9 * 3000.0 * 100e3, "{added}");
    assert_eq!(number(&parts["tracing_ns"]), added);
    assert_contains(&exit.stderr, "Tracing added about");
    assert_contains(&exit.stderr, " live=0 ");
}

#[test]
fn a_processors_charge_for_a_profiling_queue_counts_for_launches_that_are_left_out_too() {
    let job = Job::scripted("processor,profiling=20us,platform=Portable Computing Language");
    let exit = succeed(&mut job.scenario("--no-live --overhead 10%", &compile("priced.c"), "many"));
    let added = number(&job.summary()["overview"]["added_ns"]);
    assert!(added >= 0.5 * 100_000.0 * 20e3, "{added}");
    assert_contains(&exit.stderr.replace("\n  ", " "), "Counting alone costs");
}

#[test]
fn the_charge_is_measured_outside_the_program_and_only_once() {
    let (job, program) = (
        Job::scripted(&format!("{COSTLY},audit=audit")),
        compile("priced.c"),
    );
    for _ in 0..2 {
        let exit = succeed(&mut job.scenario("--no-live", &program, "tiny"));
        assert!(exit.stdout.starts_with("3000 "), "{}", exit.stdout);
        assert_eq!(job.summary()["overview"]["unpriced"], Value::Null);
    }
    let processes = job.text("audit").lines().count();
    assert_eq!(processes, 3);
}

#[test]
fn the_printed_error_covers_rare_long_launches() {
    let program = compile("priced.c");
    for flags in ["--no-live --overhead 2%", "--no-live --sample 100"] {
        let job = Job::scripted("");
        let exit = succeed(&mut job.scenario(flags, &program, "rarely_long"));
        let truth: f64 = exit.stdout.split(' ').nth(1).unwrap().parse().unwrap();
        let summary = job.summary();
        let [total, error] =
            ["total_ns", "error_ns"].map(|key| number(&summary.command("blur")[key]));
        assert!(
            (total - truth).abs() <= error,
            "{flags}: {total} ±{error} for {truth}"
        );
    }
}

#[test]
fn collecting_for_a_program_that_never_waits_is_not_taken_for_its_own_code() {
    let job = Job::scripted("fast");
    succeed(&mut job.scenario("--no-live --record run1", &compile("life.c"), "no_waits"));
    let file =
        std::fs::File::open(&recording::folder::list(&job.path("run1")).unwrap()[0]).unwrap();
    let (mut caller, mut is_unbooked, mut passes) = (None, false, 0);
    let follow = |stream, record: &Record<'_>| match record {
        Record::Call(_) if *caller.get_or_insert(stream) == stream => assert!(!is_unbooked),
        Record::Timed(_) if caller == Some(stream) => is_unbooked = true,
        Record::Tracing(_) if caller == Some(stream) => {
            passes += u32::from(std::mem::take(&mut is_unbooked))
        }
        _ => {}
    };
    recording::Recording::open(file)
        .unwrap()
        .replay(follow)
        .unwrap();
    assert!(passes > 0);
}

#[test]
fn a_charge_that_is_measured_at_the_only_wait_is_in_the_summary() {
    let job = Job::scripted(COSTLY);
    succeed(&mut job.scenario("--no-live", &compile("priced.c"), "one_wait"));
    let added = number(&job.summary()["overview"]["added_ns"]);
    assert!(added >= 0.9 * 3000.0 * 100e3, "{added}");
}

#[test]
fn other_drivers_get_no_command_of_ours_and_the_summary_says_what_it_leaves_out() {
    for (driver, flags) in [
        ("timed_event=10us", "--no-live"),
        ("processor", "--no-live"),
        ("platform=AMD Accelerated", "--no-live --overhead 50%"),
    ] {
        let job = Job::scripted(&format!("{driver},audit"));
        let exit = succeed(&mut job.scenario(flags, &compile("priced.c"), "tiny"));
        let times_all = !flags.contains("--overhead");
        assert!(
            !times_all || exit.stdout.starts_with("3000 "),
            "{}",
            exit.stdout
        );
        assert_contains(&exit.stderr, " created.queue=1 ");
        assert_contains(&exit.stderr.replace("\n  ", " "), "which was not measured");
    }
}

#[test]
fn a_charge_that_cannot_be_measured_holds_nothing_up_and_is_said_to_be_left_out() {
    let job = Job::scripted(&format!("{COSTLY},duration=1h"));
    succeed(&mut job.scenario("--no-live", &compile("priced.c"), "rarely_long"));
    assert_eq!(job.summary()["overview"]["unpriced"], 60_000);
}

#[test]
fn a_sampled_work_size_is_not_judged_by_a_first_run_or_by_other_sizes() {
    for flags in ["--no-live --sample 100", "--no-live --overhead 2%"] {
        let job = Job::scripted("");
        succeed(&mut job.scenario(flags, &compile("priced.c"), "two_sizes"));
        let summary = job.summary();
        let findings = summary["findings"].to_string();
        assert!(!findings.contains("too-few-groups"), "{flags}: {findings}");
        let shapes = &summary.command("blur")["variants"][0]["shapes"];
        let small = shapes.as_array().unwrap().iter();
        let small = small
            .min_by_key(|shape| shape["global"][0].as_u64())
            .unwrap();
        let each = (number(&small["total_ns"]) - 200e6) / number(&small["count"]);
        assert!((4_900.0..5_100.0).contains(&each), "{flags}: {small}");
    }
}

#[test]
fn after_a_wait_nvidia_is_asked_for_the_status_of_no_command_but_a_failed_one() {
    let job = Job::scripted("platform=NVIDIA CUDA,recycled_times,audit");
    let exit = succeed(&mut job.scenario("--no-live", &compile("priced.c"), "one_by_one"));
    let summary = job.summary();
    assert_eq!(summary.counts("blur"), (200, 200));
    assert_eq!(summary.counts("sharpen"), (1, 0));
    assert_contains(&exit.stderr, "CL_OUT_OF_RESOURCES");
    // Our own thread may come by before a wait.
    let (_, rest) = exit.stderr.split_once("calls.clGetEventInfo=").unwrap();
    let asked: u32 = rest.split(' ').next().unwrap().parse().unwrap();
    assert!(asked < 50, "{asked}");
}

#[test]
fn many_small_commands_hide_no_large_one_of_their_name() {
    let program = compile("priced.c");
    for flags in [
        "--no-live --overhead 2%",
        "--no-live --overhead 2% --record run",
    ] {
        let job = Job::scripted("");
        let exit = succeed(&mut job.scenario(flags, &program, "rarely_large"));
        assert!(exit.stdout.ends_with(" 149994000\n"), "{}", exit.stdout);
        let summary = job.summary();
        for name in ["blur", "clEnqueueReadBuffer"] {
            let (count, timed) = summary.counts(name);
            assert!(count == 30_000 && timed < 10_000, "{timed} of {count}");
            assert_eq!(summary.command(name)["total_ns"], 149_994_000, "{flags}");
        }
        if flags.contains("record") {
            job.assert_same_summary_from("run");
        }
    }
}

#[test]
fn a_slow_first_launch_of_a_rare_size_stands_for_no_other() {
    let program = compile("priced.c");
    for flags in ["--no-live --overhead 2%", "--no-live --sample 100"] {
        let job = Job::scripted("");
        succeed(&mut job.scenario(flags, &program, "slow_start"));
        let total = number(&job.summary().command("blur")["total_ns"]);
        assert_eq!(total, 20e6 + 5e3 * 10_019.0, "{flags}");
    }
}

#[test]
fn a_launch_with_an_event_lends_its_work_size_to_none_that_is_only_counted() {
    let job = Job::scripted("");
    succeed(&mut job.scenario("--no-live --sample 10", &compile("priced.c"), "reduction"));
    let summary = job.summary();
    let shapes = summary.command("blur")["variants"][0]["shapes"].as_array();
    let counts = shapes.unwrap().iter().map(|shape| &shape["count"]);
    assert_eq!(Vec::from_iter(counts), [8000, 400]);
}
