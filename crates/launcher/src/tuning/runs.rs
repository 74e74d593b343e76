//! The runs of the program that `tune` and `inspect` ask for. Each is a `tracy-opencl run` of its own.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use analysis::Summary;
use anyhow::{Context, Result};
use itertools::Itertools;
use os::launch::{Group, Stop, add_last_arguments};
use os::say;
use record::Record;
use record::text::escape;
use recording::Recording;
use settings::{FilePattern, Settings};
use tune::{Program, Purpose, Run, Survey};

use crate::{install, replaying};

/// Between SIGTERM and SIGKILL.
const TIME_TO_END: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// Of what the program printed.
const LAST_BYTES: u64 = 2000;
const LAST_LINES: usize = 8;

pub struct Runs<'a> {
    command: &'a [OsString],
    scratch: &'a Path,
    /// The program gets these variables too.
    pub variables: &'a [(&'a str, &'a str)],
}

impl<'a> Runs<'a> {
    pub fn new(command: &'a [OsString], scratch: &'a Path) -> Self {
        Self {
            command,
            scratch,
            variables: &[],
        }
    }

    /// The user's variables are left out, since a sample, a filter or an earlier tuning would falsify the times.
    fn launcher(&self, purpose: &Purpose<'_>, folder: &Path) -> Result<Command> {
        let mut command = Command::new(install::launcher()?);
        for (variable, _) in Settings::default().to_variables() {
            command.env_remove(variable);
        }
        command.envs(self.variables.iter().copied());
        let summaries = FilePattern::parse("%p.json").map_err(anyhow::Error::msg)?;
        fs::create_dir(folder.join("summaries"))?;
        command.args(["run", "--no-live", "--quiet", "--summary"]);
        command.arg(summaries.within(&folder.join("summaries")).as_os_str());
        match purpose {
            Purpose::Survey(_) => command.arg("--record").arg(folder.join("recording")),
            Purpose::Save(launches, saved) => {
                let launches = launches
                    .iter()
                    .map(|(name, number)| format!("{name}:{number}"));
                command.args(["--stacks", "--launch", &launches.format(",").to_string()]);
                command.arg("--save-launches").arg(saved)
            }
            Purpose::Apply(tuned) => {
                fs::write(folder.join("tuned.json"), tuned.to_json())?;
                command.arg("--apply").arg(folder.join("tuned.json"))
            }
            Purpose::Time => &mut command,
        };
        add_last_arguments(command.arg("--"), self.command);
        Ok(command)
    }
}

impl Program for Runs<'_> {
    fn run(&mut self, purpose: Purpose<'_>, limit: Option<Duration>) -> Result<Run> {
        let folder = tempfile::tempdir_in(self.scratch)?;
        let mut command = self.launcher(&purpose, folder.path())?;
        let printed = tempfile::tempfile_in(&folder)?;
        command.stdin(Stdio::null());
        command
            .stdout(printed.try_clone()?)
            .stderr(printed.try_clone()?);
        let began = Instant::now();
        let (status, is_cut_short) = run_for(command, limit).context("cannot run the program")?;
        let (took, last_words) = (began.elapsed(), last_words(status, printed)?);
        let summaries = files_in(&folder.path().join("summaries"))
            .filter_map(|path| Summary::from_json(&fs::read_to_string(path).ok()?).ok());
        let summaries = summaries.collect_vec();
        if let Purpose::Survey(survey) = purpose {
            for path in
                recording::folder::list(&folder.path().join("recording")).unwrap_or_default()
            {
                add_recording(survey, &path)?;
            }
            if !status.success() && !is_cut_short && !summaries.is_empty() {
                say!("the program failed, so only what it ran until then counts{last_words}");
            }
        }
        Ok(Run {
            summaries,
            status,
            took,
            is_cut_short,
            last_words,
        })
    }

    fn replayer(&self) -> Result<Command> {
        replaying::child()
    }

    fn tell(&self, step: &str) {
        say!("{}", escape(step));
    }
}

/// The status, and whether the limit ended it.
fn run_for(command: Command, limit: Option<Duration>) -> std::io::Result<(ExitStatus, bool)> {
    let group = Group::new()?;
    let (mut child, began) = (group.start(command)?, Instant::now());
    let Some(limit) = limit else {
        return Ok((child.wait()?, false));
    };
    let mut is_cut_short = false;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok((status, is_cut_short));
        } else if began.elapsed() > limit + TIME_TO_END {
            group.stop(Stop::Kill);
        } else if began.elapsed() > limit && !is_cut_short {
            group.stop(Stop::Terminate);
            is_cut_short = true;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn add_recording(survey: &mut Survey, path: &Path) -> Result<()> {
    Recording::open(File::open(path)?)?.replay(|_, record| {
        if let Record::Timed(command) = record {
            survey.add(command);
        }
    })?;
    survey.end_process();
    Ok(())
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn last_words(status: ExitStatus, mut printed: File) -> Result<String> {
    let (start, mut bytes) = (
        printed.metadata()?.len().saturating_sub(LAST_BYTES),
        Vec::new(),
    );
    printed.seek(SeekFrom::Start(start))?;
    printed.take(LAST_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().tail(LAST_LINES);
    Ok(format!(
        " ({status}){}",
        lines.map(|line| format!("\n  {}", escape(line))).join("")
    ))
}
