//! Other people's programs, timed whole.

use std::time::Instant;

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::runner::{Job, Runner};
use crate::spread::Estimate;
use crate::variant::Variant;

const FFMPEG: &str = "ffmpeg -nostdin -v error -init_hw_device opencl=gpu:0.0 -filter_hw_device gpu \
    -f lavfi -i testsrc=size=320x240:rate=25:duration=2 \
    -vf format=yuv420p,hwupload,unsharp_opencl,hwdownload,format=yuv420p -f null -";

fn programs() -> [(&'static str, Vec<String>); 6] {
    let words = |line: &str| line.split(' ').map(String::from).collect();
    let python = |script: &str| ["python3", "-c", script].map(String::from).into();
    [
        ("real-clpeak", words("clpeak -p 0 -d 0 --kernel-latency")),
        ("real-clblast", words("clblast_test_xaxpy")),
        ("real-clfft", words("clFFT-client -a -x 1024 -p 10")),
        ("real-ffmpeg", words(FFMPEG)),
        (
            "real-pyopencl",
            python(include_str!("../../../benches/real/pyopencl_sums.py")),
        ),
        (
            "real-opencv",
            python(include_str!("../../../benches/real/opencv_blur.py")),
        ),
    ]
}

pub fn measure(runner: &Runner) {
    let settings = &runner.settings;
    let wanted = programs()
        .into_iter()
        .filter(|(name, _)| !settings.scripted && settings.wants_workload(name));
    for (index, (name, words)) in wanted.enumerate() {
        if index == 0 {
            println!("\nMilliseconds per run, wall/cpu, with start-up and exit");
        }
        // This also fills the driver's cache of compiled kernels.
        if let Err(error) = runner.run_unwatched(runner.command(&words, "")) {
            let cause = format!("{error:#}");
            println!(
                " {name}: skipped: {:.100}",
                cause.lines().last().unwrap_or_default()
            );
            continue;
        }
        let job = Job {
            words,
            script: "",
            uses_server: false,
        };
        let applies = |it: &Variant| !it.has_zones() && *it != Variant::Floor;
        let results = runner.interleave(name, applies, |it| run(runner, it, &job));
        print!(" {name}:");
        for (variant, rounds) in results {
            let (wall, cpu): (Vec<_>, Vec<_>) = rounds.into_iter().unzip();
            let name = if variant.is_traced() {
                variant.name()
            } else {
                "untraced"
            };
            print!(
                "  {name} {}/{}",
                Estimate::of_each(wall),
                Estimate::of_each(cpu)
            );
        }
        println!();
    }
}

fn run(runner: &Runner, variant: &Variant, job: &Job) -> Result<(f64, f64)> {
    let (cpu_before, start) = (children_cpu_ms()?, Instant::now());
    let outcome = runner.run(variant, job)?;
    let times = (
        start.elapsed().as_secs_f64() * 1e3,
        children_cpu_ms()? - cpu_before,
    );
    if let Some(summary) = &outcome.summary {
        ensure!(
            summary.sum(|it| it.count) > 0,
            "the summary has no commands"
        );
        // A driver may give a command, such as a map, no length.
        let totals = outcome.trace.iter().flat_map(|trace| trace.totals.values());
        let (shown, timed) = (
            totals.map(|it| it.count + it.markers).sum::<u64>(),
            summary.sum(|it| it.timed),
        );
        ensure!(
            outcome.trace.is_none() || shown >= timed,
            "the viewer got {shown} of {timed} zones"
        );
    }
    Ok(times)
}

fn children_cpu_ms() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3)
}
