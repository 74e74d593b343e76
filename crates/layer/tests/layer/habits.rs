//! Other vendors' drivers, imitated. Each habit meets both the layer and the library.

use std::sync::LazyLock;

use serde_json::json;
use tracy_opencl_testkit::{Binary, Library, Run, Tracy, workspace_root};

use crate::support::{Job, assert_contains, compiler, succeed};

const AMD: &str = "platform=AMD Accelerated Parallel Processing";
const INEXACT: &str = "is placed between its enqueue call and";

static PLAIN: LazyLock<Binary> = LazyLock::new(|| {
    let include = format!("-I{}/include", workspace_root().display());
    compiler("habits.c")
        .args([&include, "-Wno-unused"])
        .build()
        .unwrap()
});
static WITH_ZONES: LazyLock<Binary> = LazyLock::new(|| {
    Library::build(Tracy::V0_15, false)
        .link(compiler("habits.c"))
        .build()
        .unwrap()
});

/// The layer's job and run, and the library's run.
#[track_caller]
fn through_both(settings: &str, scenario: &str) -> (Job, [Run; 2]) {
    let job = Job::scripted(&format!("duration=50us,{settings}"));
    let layer = job.watch("", &PLAIN, scenario);
    let library =
        tracy_opencl_testkit::Options::new().capture(job.untraced(WITH_ZONES.path()).arg(scenario));
    (job, [layer, library])
}

fn truth(stdout: &str) -> Vec<[i64; 3]> {
    let lines = stdout
        .lines()
        .filter_map(|line| line.strip_prefix("command "));
    let numbers = |line: &str| {
        line.split(' ')
            .map(|word| word.parse().unwrap())
            .collect::<Vec<_>>()
    };
    lines
        .map(|line| numbers(line).try_into().unwrap())
        .collect()
}

fn shown(run: &Run) -> Vec<(i64, i64)> {
    let zones = run
        .trace
        .all_zones()
        .filter(|zone| zone.name == "blur" && zone.end > zone.start);
    let mut shown: Vec<_> = zones.map(|zone| (zone.start, zone.end)).collect();
    shown.sort_unstable();
    shown
}

/// Every length is true within `error`, and the middle of the places' errors is within 2 ms.
#[track_caller]
fn expect_lengths(settings: &str, scenario: &str, error: i64) -> [Run; 2] {
    let (job, runs) = through_both(settings, scenario);
    assert_eq!(job.summary().counts("blur"), (100, 100), "{settings}");
    let total = job.summary().command("blur")["total_ns"].as_i64().unwrap();
    assert!(
        (total - 5_000_000).abs() <= 100 * error,
        "{settings}: {total}"
    );
    for run in &runs {
        let shown = shown(run);
        assert_eq!(shown.len(), 100, "{settings}: {}", run.stderr);
        let zones = run.trace.all_zones().filter(|zone| zone.name == "blur");
        let origin = zones.map(|zone| zone.cpu_begin).min().unwrap();
        let mut errors = Vec::new();
        for ((start, end), [true_start, ..]) in shown.into_iter().zip(truth(&run.stdout)) {
            // Tracy's zones give way by the clock's rate error, which is at most a thousandth.
            assert!(
                (end - start - 50_000).abs() <= error + 50,
                "{settings}: {}",
                end - start
            );
            errors.push(start - origin - true_start);
        }
        // The origin is off by however long the first zone took to open, for all alike.
        errors.sort_unstable();
        assert!(errors[94] - errors[5] < 2_000_000, "{settings}: {errors:?}");
        assert!(run.stderr.matches(INEXACT).count() <= 1);
    }
    runs
}

#[test]
fn lengths_are_kept_whatever_queued_says() {
    for settings in [
        "suspended=1ms",
        "suspended=-1ms",
        "queued_step=1ms",
        "late_queued",
    ] {
        expect_lengths(settings, "batches", 0);
    }
}

#[test]
fn where_queued_is_on_another_clock_the_output_says_how_commands_are_placed() {
    for (settings, scenario) in [
        ("suspended=1h", "batches"),
        ("queued_offset=-10s", "singles"),
        ("", "suspend"),
        (AMD, "suspend"),
    ] {
        for run in expect_lengths(settings, scenario, 0) {
            assert_contains(&run.stderr, INEXACT);
        }
    }
}

#[test]
fn stamps_in_ticks_are_converted() {
    for scenario in ["batches", "singles"] {
        for run in expect_lengths("stamp_unit=41.66666667", scenario, 150) {
            assert_contains(&run.stderr, "count ticks of 41.");
        }
    }
}

#[test]
fn child_kernels_count() {
    expect_lengths("child_kernels=20us", "batches", 0);
}

#[test]
fn stamps_that_are_no_times_are_called_what_they_are() {
    for (settings, cause) in [
        (
            "constant_times=0",
            "the driver gives every command the same made-up stamps",
        ),
        (
            "constant_times=1s",
            "the driver gives every command the same made-up stamps",
        ),
        (
            "batch_times,version=OpenCL 3.0 CLVK",
            "the driver gives a whole batch of commands the same times",
        ),
    ] {
        let (job, runs) = through_both(settings, "batches");
        assert_eq!(job.summary()["untimed"], json!({cause: 100}), "{settings}");
        for run in runs {
            assert_eq!(
                (shown(&run), run.stderr.matches(cause).count() > 0),
                (vec![], true),
                "{settings}: {}",
                run.stderr
            );
        }
    }
}

#[test]
#[ignore = "`make test-drivers` runs it, on Debian 12's mesa-opencl-icd"]
fn rusticls_made_up_stamps_are_no_times_to_any_door_or_to_doctor() {
    const CAUSE: &str = "the driver gives every command the same made-up stamps";
    let job = Job::on_pocl();
    let doctor = job.untraced(job.launcher()).arg("doctor").output().unwrap();
    assert_contains(&String::from_utf8_lossy(&doctor.stdout), CAUSE);
    assert_eq!(doctor.status.code(), Some(1));
    succeed(&mut job.scenario("--no-live", &PLAIN, "plain"));
    assert_eq!(
        (job.summary().counts("blur"), &job.summary()["untimed"]),
        ((10, 0), &json!({CAUSE: 10}))
    );
    let run =
        tracy_opencl_testkit::Options::new().capture(job.untraced(WITH_ZONES.path()).arg("plain"));
    assert_eq!(run.trace.only_row().tree(), "marker:blur*10");
    assert_contains(&run.stderr, CAUSE);
}

#[test]
fn a_device_is_busy_for_the_union_of_its_commands() {
    let job = Job::scripted("duration=5ms,start_at_queued");
    succeed(&mut job.scenario("--no-live", &PLAIN, "batches"));
    let (summary, figure) = (job.summary(), |value: &serde_json::Value| {
        value.as_u64().unwrap()
    });
    let [busy, wall] = ["device_busy_ns", "wall_ns"].map(|key| figure(&summary["overview"][key]));
    assert!(figure(&summary.command("blur")["total_ns"]) > 2 * busy);
    assert!((499_000_000..wall).contains(&busy), "{busy} of {wall}");
}

#[test]
fn odd_markers_disturb_no_kernel_and_are_not_called_absurd() {
    expect_lengths("early_markers=2us", "markers", 0);
    for run in expect_lengths("untimed_markers", "markers", 0) {
        assert_contains(&run.stderr, "does not time markers");
        assert!(!run.stderr.contains("absurd"), "{}", run.stderr);
    }
}

#[test]
fn no_question_flushes_a_queue_and_on_amd_the_library_takes_none() {
    for (identity, queues) in [
        ("", [2, 3]),
        (AMD, [2, 2]),
        ("version=OpenCL 1.2 (Oclgrind 21.10)", [2, 2]),
    ] {
        let (_, runs) = through_both(&format!("status_flushes,{identity}"), "unflushed");
        for (run, queues) in runs.iter().zip(queues) {
            assert_eq!(
                (run.stdout.trim(), shown(run).len()),
                (&*format!("flushes 0 queues {queues}"), 10)
            );
        }
    }
}

#[test]
fn a_callback_that_a_question_runs_may_call_opencl() {
    for run in through_both("asking_calls_back,version=OpenCL 3.0 NEO", "callbacks").1 {
        assert_eq!(shown(&run).len(), 40, "{}", run.stderr);
    }
}

#[test]
fn where_a_question_blocks_the_programs_threads_ask_none() {
    for run in through_both("asking_blocks,platform=rusticl", "long_command").1 {
        assert_eq!((run.stdout.trim(), shown(&run).len()), ("still running", 2));
    }
}

/// The recording and the scripted driver count time on the same clock.
#[test]
fn the_layer_places_commands_within_5_microseconds_even_after_a_pause() {
    let job = Job::scripted("duration=20us,ppm=100,offset=1.8e18");
    let exit = succeed(&mut job.scenario("--no-live --record run1", &PLAIN, "pauses"));
    let file =
        std::fs::File::open(&recording::folder::list(&job.path("run1")).unwrap()[0]).unwrap();
    let mut spans = Vec::new();
    let note = |_, record: &record::Record<'_>| {
        if let record::Record::Timed(command) = record {
            let span = command.timing.unwrap().span;
            spans.push((span.start.0, span.end.0));
        }
    };
    recording::Recording::open(file)
        .unwrap()
        .replay(note)
        .unwrap();
    spans.sort_unstable();
    let errors: Vec<_> = spans
        .iter()
        .zip(truth(&exit.stdout))
        .map(|(span, [.., start])| span.0 - start)
        .collect();
    assert!(
        errors.len() == 105 && errors.iter().all(|error| error.abs() <= 5000),
        "{errors:?}"
    );
    assert!(spans.windows(2).all(|pair| pair[0].1 <= pair[1].0));
}
