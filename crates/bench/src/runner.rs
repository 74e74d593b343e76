//! Starts programs under each variant, with a viewer where there is a client.

use std::{cell::Cell, env, fmt, fs, path::PathBuf, process::Command, time::Duration};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tracy_opencl_testkit::{Exit, Options, Port, Trace, run_tool};

use crate::settings::Settings;
use crate::variant::Variant;

const TIME_LIMIT: Duration = Duration::from_secs(60);

pub struct Runner {
    pub settings: Settings,
    pub device: String,
    /// The device's speed in the kernels' loop. All processes use one figure, and so do equal work.
    pub spins_per_us: f64,
    folder: PathBuf,
    tally: Cell<(usize, usize)>,
}

/// A program to run.
pub struct Job {
    pub words: Vec<String>,
    /// Settings for the scripted driver.
    pub script: &'static str,
    pub uses_server: bool,
}

pub struct Outcome {
    pub stdout: String,
    pub trace: Option<Trace>,
    pub summary: Option<Summary>,
}

/// The launcher's.
#[derive(Deserialize)]
pub struct Summary {
    pub overview: Overview,
    pub device: Vec<SummaryEntry>,
}

#[derive(Deserialize)]
pub struct Overview {
    #[serde(default)]
    pub added_ns: u64,
    #[serde(default)]
    pub counting_ns: u64,
}

#[derive(Deserialize)]
pub struct SummaryEntry {
    pub name: String,
    pub count: u64,
    pub timed: u64,
    pub total_ns: u64,
    #[serde(default)]
    pub error_ns: u64,
}

impl Summary {
    pub fn sum(&self, field: fn(&SummaryEntry) -> u64) -> u64 {
        self.device.iter().map(field).sum()
    }
}

impl Runner {
    pub fn new(settings: Settings) -> Result<Self> {
        let folder = match &settings.folder {
            Some(folder) => std::path::absolute(folder)?,
            None => env::current_exe()?.with_file_name(""),
        };
        let mut runner = Self {
            settings,
            folder,
            device: String::new(),
            spins_per_us: 0.0,
            tally: Cell::default(),
        };
        let words = [runner.path("plain"), "describe".into()];
        let description = run_tool(&mut runner.command(&words, "fast"))?;
        let (speed, device) = description
            .trim()
            .split_once(' ')
            .context("no device name")?;
        ensure!(
            !runner.settings.scripted || device == "Scripted Device",
            "the OpenCL loader ignores OCL_ICD_VENDORS: put ocl-icd first on LD_LIBRARY_PATH"
        );
        (runner.spins_per_us, runner.device) = (speed.parse()?, device.into());
        Ok(runner)
    }

    pub fn path(&self, program: &str) -> String {
        self.folder.join(program).display().to_string()
    }

    /// How many runs there were, and how many of them failed.
    pub fn tally(&self) -> (usize, usize) {
        self.tally.get()
    }

    /// Measures each wanted variant that `applies`, once a round, starting each round one further on.
    /// A variant that fails is reported and left out, so that the other figures survive.
    pub fn interleave<T>(
        &self,
        workload: &str,
        applies: impl Fn(&Variant) -> bool,
        measure: impl Fn(&Variant) -> Result<T>,
    ) -> Vec<(Variant, Vec<T>)> {
        let tracers = self.settings.tracers.iter().cloned().map(Variant::Other);
        let mut results: Vec<_> = (Variant::BUILT_IN.into_iter().chain(tracers))
            .filter(|variant| self.settings.wants_variant(variant.name()) && applies(variant))
            .map(|variant| (variant, Vec::new()))
            .collect();
        let (count, rounds) = (results.len(), usize::from(self.settings.rounds));
        for round in 0..rounds {
            for place in 0..count {
                let (variant, so_far) = &mut results[(place + round) % count];
                if so_far.len() < round {
                    continue;
                }
                let (runs, failures) = self.tally.get();
                let result = measure(variant);
                self.tally
                    .set((runs + 1, failures + usize::from(result.is_err())));
                match result {
                    Ok(result) => so_far.push(result),
                    Err(error) => {
                        let cause = format!("{error:#}");
                        eprintln!("FAILED {workload} {}: {cause:.600}", variant.name());
                    }
                }
            }
        }
        results.retain(|(_, results)| results.len() == rounds);
        results
    }

    pub fn run(&self, variant: &Variant, job: &Job) -> Result<Outcome> {
        let (port, scratch) = (Port::reserve()?, tempfile::tempdir()?);
        let summary = scratch.path().join("summary.json");
        let prefix = match (variant.flags(), variant) {
            (Some(flags), _) => {
                let viewer = match variant.is_live() {
                    true => format!("--port={} --wait", port.number()),
                    false => "--no-live".into(),
                };
                let own = format!("run --quiet --summary=summary.json {viewer}");
                let words = [self.path("tracy-opencl")]
                    .into_iter()
                    .chain(own.split(' ').map(String::from));
                words.chain(flags).chain(["--".into()]).collect()
            }
            (None, Variant::Other(tracer)) => tracer.prefix.clone(),
            _ => Vec::new(),
        };
        let mut command = self.command(&[&prefix[..], &job.words].concat(), job.script);
        command.current_dir(&scratch);
        let (stdout, trace) = match variant {
            _ if variant.is_live() => {
                watch(variant, &self.viewer(job).port(port.number()), command)?
            }
            _ if variant.has_zones() => watch(variant, &self.viewer(job), command)?,
            _ => (self.run_unwatched(command)?, None),
        };
        let read = |_| {
            let text = fs::read(&summary).context("the launcher stored no summary")?;
            anyhow::Ok(serde_json::from_slice(&text)?)
        };
        let summary = variant.flags().map(read).transpose()?;
        Ok(Outcome {
            stdout,
            trace,
            summary,
        })
    }

    /// Returns its stdout.
    pub fn run_unwatched(&self, mut command: Command) -> Result<String> {
        let options = Options::new().standalone().time_limit(TIME_LIMIT);
        let Exit {
            status,
            stdout,
            stderr,
        } = options.start(command.env("TRACY_NO_EXIT", "0"))?.wait()?;
        ensure!(status.success(), "{status}: {stderr}");
        Ok(stdout)
    }

    pub fn command(&self, words: &[String], script: &str) -> Command {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        if self.settings.scripted {
            command.env(
                "OCL_ICD_VENDORS",
                self.path("libtracy_opencl_scripted_driver.so"),
            );
            command.env("SCRIPTED_DRIVER", script);
        }
        command
    }

    fn viewer(&self, job: &Job) -> Options {
        let options = Options::new().counting().time_limit(TIME_LIMIT);
        match &self.settings.server {
            Some(server) if job.uses_server => options.server(server),
            _ => options.standalone(),
        }
    }
}

fn watch(variant: &Variant, viewer: &Options, command: Command) -> Result<(String, Option<Trace>)> {
    let run = viewer.run(command)?;
    ensure!(run.status.success(), "{}: {}", run.status, run.stderr);
    // Tracy's header passes on whatever the driver says, overlaps included.
    if *variant != Variant::Tracy {
        run.trace.check_complete()?;
    }
    Ok((run.stdout, Some(run.trace)))
}

impl Outcome {
    /// Fails if a zone was lost. What other tracers keep is not checked.
    pub fn check(&self, variant: &Variant, launches: u64) -> Result<()> {
        let mut expected = launches;
        if let Some(summary) = &self.summary {
            let (count, timed) = (summary.sum(|it| it.count), summary.sum(|it| it.timed));
            ensure!(
                count == launches,
                "the summary counts {count} of {launches} launches"
            );
            if variant.is_sampled() {
                expected = timed;
            }
            ensure!(
                timed == expected,
                "the summary timed {timed} of {launches} launches"
            );
        }
        let shown = self.trace.as_ref().map_or(expected, Trace::total_count);
        ensure!(
            shown == expected,
            "the viewer got {shown} of {expected} zones"
        );
        Ok(())
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings {
            rounds,
            milliseconds,
            server,
            ..
        } = &self.settings;
        let cores = std::thread::available_parallelism().map_or(0, usize::from);
        let viewer = match server {
            Some(_) => "the test kit, relaying to the capture server",
            None => "the test kit, standalone",
        };
        writeln!(f, "Device: {}; {cores} host cores", self.device)?;
        write!(f, "Viewer: {viewer}. Rounds: {rounds} of {milliseconds} ms")
    }
}
