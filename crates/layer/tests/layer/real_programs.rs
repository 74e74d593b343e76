//! Programs that others wrote, unmodified, on PoCL.

use std::process::Command;

use crate::support::{Job, Summary, source, succeed};

const FFMPEG: &str = "-nostdin -v error -init_hw_device opencl=gpu:0.0 -filter_hw_device gpu \
        -f lavfi -i testsrc=size=64x64 -frames:v 4 \
        -vf trim=end_frame=4,format=yuv420p,hwupload,unsharp_opencl,hwdownload,format=yuv420p \
        -f framemd5 -";

/// Requires the same `stable` part of the output with and without the layer, that many kernels, and
/// the same count of each command in the capture, the summary and the timeline. The
/// recording must give the same summary.
#[track_caller]
fn check(program: &str, arguments: &[&str], stable: fn(&str) -> String, kernels: u64) -> Summary {
    let job = Job::on_pocl();
    let output = |mut command: Command| {
        command.args(arguments).env("OPENCV_OPENCL_DEVICE", ":CPU:");
        stable(&succeed(&mut command).stdout)
    };
    let plain = output(job.untraced(program));
    let flags = "--capture trace.tracy --timeline timeline.json --record run1";
    assert_eq!(output(job.traced(flags, program)), plain);
    assert!(!plain.trim().is_empty());

    job.assert_same_summary_from("run1");

    let (summary, timeline) = (job.summary(), job.timeline());
    let mut kernels_seen = 0;
    for entry in summary.commands() {
        let name = entry["name"].as_str().unwrap();
        let (count, timed) = summary.counts(name);
        assert_eq!(timed, count, "{name}");
        assert_eq!(job.saved("trace.tracy", name), count, "{name}");
        assert_eq!(timeline["device"][name], count, "{name}");
        kernels_seen += if entry["kind"] == "kernel" { count } else { 0 };
    }
    assert_eq!(kernels_seen, kernels);
    assert_eq!(timeline["host"]["clEnqueueNDRangeKernel"], kernels);
    summary
}

fn whole(output: &str) -> String {
    output.into()
}

fn without_figures(output: &str) -> String {
    output.replace(|c: char| c.is_ascii_digit() || ".e+-".contains(c), "")
}

#[test]
fn clpeak_runs_20_002_kernels() {
    check("clpeak", &["--kernel-latency"], without_figures, 20_002);
}

#[test]
fn clblast_runs_144_kernels_and_passes_its_own_tests() {
    check("clblast_test_xaxpy", &[], whole, 144);
}

#[test]
fn clfft_runs_11_kernels() {
    let arguments = ["-c", "-x", "1024", "-p", "10"];
    let summary = check("clFFT-client", &arguments, without_figures, 11);
    assert_eq!(summary.counts("fft_fwd"), (11, 11));
}

#[test]
fn ffmpeg_makes_the_same_frames_though_it_has_no_events_and_no_profiling() {
    let arguments: Vec<_> = FFMPEG.split_whitespace().collect();
    check("ffmpeg", &arguments, whole, 4 * 3);
}

#[test]
fn pyopencl_computes_the_same() {
    let script = source("arrays.py");
    check("python3", &[script.to_str().unwrap(), "pyopencl"], whole, 7);
}

#[test]
fn opencv_computes_the_same() {
    let script = source("arrays.py");
    check("python3", &[script.to_str().unwrap(), "opencv"], whole, 5);
}

/// Runs differ, so each is compared with the lengths that PoCL itself gave in it.
#[test]
fn real_programs_keep_their_counts_and_lengths_under_every_habit() {
    let programs = [
        ("clpeak", "--kernel-latency"),
        ("clblast_test_xaxpy", ""),
        ("ffmpeg", FFMPEG),
    ];
    for (habit, error_each) in [
        ("suspended=1h", 0),
        ("suspended=1ms,early_markers=2us", 0),
        ("queued_offset=-10s,untimed_markers", 0),
        ("queued_step=1ms,late_queued", 0),
        ("child_kernels=1us", 0),
        ("stamp_unit=41.66666667", 50),
    ] {
        for (program, arguments) in programs {
            let job = Job::on_pocl().with_habits(&format!("{habit},truth=truth.txt"));
            let mut command = job.untraced(program);
            succeed(command.args(arguments.split_whitespace()).envs([
                ("TRACY_OPENCL_LIVE", "0"),
                ("TRACY_OPENCL_SUMMARY", "summary.json"),
            ]));
            let (summary, truth) = (job.summary(), job.text("truth.txt"));
            let sum = |key: &str| {
                summary
                    .commands()
                    .iter()
                    .map(|entry| entry[key].as_i64().unwrap())
                    .sum::<i64>()
            };
            let lengths: std::collections::BTreeMap<_, _> = truth
                .lines()
                .filter_map(|line| line.rsplit_once(' '))
                .collect();
            let (count, total) = (
                lengths.len() as i64,
                lengths
                    .values()
                    .map(|ns| ns.parse::<i64>().unwrap())
                    .sum::<i64>(),
            );
            assert_eq!(
                (sum("count"), sum("timed")),
                (count, count),
                "{program}, {habit}"
            );
            let allowed = error_each * count;
            assert!(
                (sum("total_ns") - total).abs() <= allowed,
                "{program}, {habit}: {} for {total}",
                sum("total_ns")
            );
        }
    }
}
