//! Programs timed whole: ours with nothing interleaved, and other people's.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::runner::{Job, Runner, Summary};
use crate::spread::{Estimate, median};
use crate::variant::Variant;

const FFMPEG: &str = "ffmpeg -nostdin -v error -init_hw_device opencl=gpu:0.0 -filter_hw_device gpu \
    -f lavfi -i testsrc=size=320x240:rate=25:duration=2 \
    -vf format=yuv420p,hwupload,unsharp_opencl,hwdownload,format=yuv420p -f null -";

const LEGEND: &str = "
Milliseconds per run, with start-up and exit. launches: the part after start-up, where a program tells it.
Ours make a fifth of their launches past any tracer, and tell how much longer the others took.
said: what the summary says that tracing added, and the part of that for counting.
                     run    launches        over %   added          said      counting";

fn programs(runner: &Runner) -> [(&'static str, Vec<String>); 11] {
    let words = |line: &str| line.split(' ').map(String::from).collect();
    let python = |script: &str| ["python3", "-c", script].map(String::from).into();
    let own = |arguments: &str| {
        let line = format!("whole {arguments} {}", runner.spins_per_us);
        [vec![runner.path("plain")], words(&line)].concat()
    };
    [
        ("start", own("tiny 5 1")),
        ("whole-tiny-1", own("tiny 100000 1")),
        ("whole-tiny-100", own("tiny 2500 100")),
        ("whole-mixed", own("mixed 2000 100")),
        ("whole-1ms", own("1ms 100 10")),
        ("real-clpeak", words("clpeak -p 0 -d 0 --kernel-latency")),
        ("real-clblast", words("clblast_test_xaxpy")),
        ("real-clfft", words("clFFT-client -a -x 1024 -p 10")),
        ("real-ffmpeg", words(FFMPEG)),
        (
            "real-pyopencl",
            python(include_str!("../programs/pyopencl_sums.py")),
        ),
        (
            "real-opencv",
            python(include_str!("../programs/opencv_blur.py")),
        ),
    ]
}

struct Run {
    wall_ms: f64,
    /// Start-up varies by more than a budget, so this is what is compared, where there is one.
    launches_ms: Option<f64>,
    summary: Option<Summary>,
}

impl Run {
    fn compared_ms(&self) -> f64 {
        self.launches_ms.unwrap_or(self.wall_ms)
    }
}

pub fn measure(runner: &Runner) {
    let settings = &runner.settings;
    let wanted = programs(runner).into_iter().filter(|(name, _)| {
        (!settings.scripted || *name == "start") && settings.wants_workload(name)
    });
    for (index, (name, words)) in wanted.enumerate() {
        if index == 0 {
            println!("{LEGEND}");
        }
        // This also fills the driver's cache of compiled kernels.
        if let Err(error) = runner.run_unwatched(runner.command(&words, "")) {
            let cause = format!("{error:#}");
            println!(
                "{name}: skipped: {:.100}",
                cause.lines().last().unwrap_or_default()
            );
            continue;
        }
        let job = Job {
            words,
            script: "",
            uses_server: false,
        };
        let applies = |it: &Variant| match it {
            Variant::NoEvent | Variant::Summary | Variant::Budget => true,
            Variant::Stacks => name == "real-pyopencl",
            Variant::Live | Variant::Other(_) => name.starts_with("real"),
            _ => false,
        };
        println!("{name}:");
        report(&runner.interleave(name, applies, |it| run(runner, it, &job)));
    }
}

fn report(results: &[(Variant, Vec<Run>)]) {
    let of = |wanted| {
        results
            .iter()
            .find(|(its, _)| *its == wanted)
            .map(|(_, runs)| &runs[..])
    };
    let untraced = of(Variant::NoEvent).unwrap_or_default();
    for (variant, runs) in results {
        let pairs = || runs.iter().zip(untraced);
        let added = |(run, plain): (&Run, &Run)| run.compared_ms() - plain.compared_ms();
        let percent = Estimate::of_each(pairs().map(|pair| 100.0 * added(pair) / pair.1.wall_ms));
        let said = |figure: fn(&Summary) -> u64| {
            let summaries = runs.iter().flat_map(|run| &run.summary);
            Estimate::of_each(summaries.map(|its| figure(its) as f64 / 1e6))
        };
        println!(
            " {:12} {:10.1} {:11} {percent:13.1} {:7.1} {:13.1} {:13.1}",
            variant.name(),
            Estimate::of_each(runs.iter().map(|run| run.wall_ms)),
            Estimate::of_each(runs.iter().flat_map(|run| run.launches_ms)),
            median(pairs().map(added)),
            said(|its| its.overview.added_ns),
            said(|its| its.overview.counting_ns),
        );
        match (variant, of(Variant::Summary)) {
            (Variant::Budget, Some(full)) => compare_totals(runs, full),
            (Variant::Stacks, Some(without)) => {
                let each = runs.iter().zip(without).filter_map(|pair| {
                    Some(1e6 * added(pair) / pair.0.summary.as_ref()?.sum(|it| it.count) as f64)
                });
                println!(
                    "   {} ns a command more than the summary",
                    Estimate::of_each(each)
                );
            }
            _ => {}
        }
    }
}

/// Prints how far each total that was estimated is from the run that timed everything.
fn compare_totals(sampled: &[Run], full: &[Run]) {
    let entries = |runs: &'_ [Run], name: &str| {
        let all = runs
            .iter()
            .flat_map(|run| &run.summary)
            .flat_map(|its| &its.device);
        Vec::from_iter(
            all.filter(|its| its.name == name)
                .map(|its| [its.total_ns, its.error_ns, its.timed, its.count].map(|it| it as f64)),
        )
    };
    for entry in sampled[0].summary.iter().flat_map(|its| &its.device) {
        let (ours, whole) = (entries(sampled, &entry.name), entries(full, &entry.name));
        let off = Estimate::of_each(
            ours.iter()
                .zip(&whole)
                .map(|(ours, whole)| 100.0 * (ours[0] / whole[0] - 1.0)),
        );
        let [printed, timed] = [(1, 0), (2, 3)]
            .map(|(part, all)| median(ours.iter().map(|its| 100.0 * its[part] / its[all])));
        println!(
            "   {}: {timed:.1}% timed, total {off:.1}% off, printed error {printed:.1}%",
            entry.name
        );
    }
}

fn run(runner: &Runner, variant: &Variant, job: &Job) -> Result<Run> {
    let start = Instant::now();
    let outcome = runner.run(variant, job)?;
    let wall_ms = start.elapsed().as_secs_f64() * 1e3;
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
    let told = outcome
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("launches_ms "));
    Ok(Run {
        wall_ms,
        launches_ms: told.map(str::parse).transpose()?,
        summary: outcome.summary,
    })
}
