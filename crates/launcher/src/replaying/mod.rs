//! `tracy-opencl replay`.

mod wording;

use std::collections::BTreeMap;
use std::path::{Path, absolute};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use record::text::{escape, escape_path};
use replay::{Check, Outcome, Session, Trial};
use saved::{Folder, Source};
use settings::layer_list;

use crate::cli::{LocalSize, ReplayOptions};
use crate::print::print;
use crate::{install, subprocess};

pub const FAILED: u8 = 2;
const NVIDIA: &str = "NVIDIA CUDA";
/// Without `--repeats`, each side runs for about this long, within these numbers of repeats.
const TIME: Duration = Duration::from_secs(1);
const REPEATS: (u32, u32) = (5, 100);
/// The two sides take turns, so that a clock that speeds up or a busy neighbour affects both.
const ROUNDS: u32 = 5;

/// What a [`Session`] starts.
pub fn child() -> Result<Command> {
    let mut command = Command::new(install::launcher()?);
    subprocess::set_variables(&mut command, &layer_list::without_layer());
    command.arg("replay-child");
    Ok(command)
}

/// The launch as it was saved, or as the flags change it.
struct Side {
    name: &'static str,
    /// An index into the sessions.
    session: usize,
    trial: Trial,
    outcome: Outcome,
}

pub fn replay(options: &ReplayOptions) -> Result<ExitCode> {
    let folder = open(options)?;
    let original = Trial {
        check: Some(Check {
            tolerance: options.tolerance,
            element: options.element,
        }),
        cuda: (options
            .cuda
            .then(|| absolute(folder.path.join(&folder.main_part().file))))
        .transpose()?,
        repeats: 0,
        limit: options.timeout,
        ..Trial::default()
    };
    let changed = Trial {
        local: options.local.clone().map(|sizes| sizes.0),
        options: options.options.clone(),
        source: (options
            .source
            .as_ref()
            .map(|path| source(path, options.options.as_ref(), &folder)))
        .transpose()?,
        cuda: match &options.source {
            Some(path) if options.cuda => Some(absolute(path)?),
            _ => original.cuda.clone(),
        },
        ..original.clone()
    };
    let start = |device| anyhow::Ok(Session::open(child()?, &folder.path, device)?);
    let mut sessions = vec![start(options.device.as_deref())?];
    ensure!(
        !options.cuda || sessions[0].device().identity.platform == NVIDIA,
        "--cuda needs a GPU with NVIDIA's driver, and this is {}; choose one with --device",
        escape(&sessions[0].device().identity.name)
    );
    let mut sides = vec![Side::new("changed", 0, changed)];
    let is_unchanged = sides[0].trial == original && sessions[0].device().is_original;
    if sides[0].trial != original {
        sides.insert(0, Side::new("original", 0, original));
    } else if options.device.is_some()
        && !options.cuda
        && !sessions[0].device().is_original
        && let Some(home) = start(None).ok().filter(|its| its.device().is_original)
    {
        sessions.push(home);
        sides.insert(0, Side::new("original", 1, original));
    }
    print(wording::heading(&folder, sessions[0].device()))?;

    // An edit may be the cure for a kernel that crashes, or that has no source for this device.
    if let [original, _] = &mut *sides
        && let Err(failure) = original.check(&mut sessions)
    {
        print(format_args!("original: {failure:#}\n"))?;
        sides.remove(0);
    }
    let last = sides.len() - 1;
    let checked = sides[last].check(&mut sessions);
    let printed = sessions[0].printed();
    if checked.is_ok() && !printed.trim().is_empty() {
        printed
            .lines()
            .for_each(|line| eprintln!("{}", escape(line)));
    }
    checked?;
    match options.repeats {
        // A profiler would run each repeat dozens of times.
        None if options.cuda => {
            (sides.iter_mut()).for_each(|its| its.outcome.times_ns.extend(its.outcome.checked_ns))
        }
        repeats => measure(&mut sides, &mut sessions, repeats.map(Into::into))?,
    }

    let outcomes = Vec::from_iter(sides.iter().map(|its| (its.name, &its.outcome)));
    print(wording::results(
        &outcomes,
        options.tolerance,
        &folder.launch,
    ))?;
    let outcome = &sides[last].outcome;
    if is_unchanged && outcome.is_checked && !outcome.matches() {
        print(wording::WHY_UNREPEATABLE)?;
    }
    ensure!(
        outcome.is_checked,
        "there are no outputs to compare with: the program ended before the kernel did"
    );
    Ok(u8::from(!outcome.matches()).into())
}

impl Side {
    fn new(name: &'static str, session: usize, trial: Trial) -> Self {
        let outcome = Outcome::default();
        Self {
            name,
            session,
            trial,
            outcome,
        }
    }

    fn check(&mut self, sessions: &mut [Session]) -> Result<()> {
        self.outcome = sessions[self.session].run(&self.trial)?;
        self.trial.check = None;
        Ok(())
    }
}

fn measure(sides: &mut [Side], sessions: &mut [Session], repeats: Option<u32>) -> Result<()> {
    let (began, count) = (Instant::now(), sides.len() as u32);
    let (mut left, mut rounds) = (repeats.unwrap_or(REPEATS.1), ROUNDS);
    // Each round has at least one repeat. A kernel that takes seconds gets fewer rounds.
    while left > 0 && (repeats.is_some() || began.elapsed() < TIME * count * REPEATS.0) {
        let share = left.div_ceil(rounds);
        for side in &mut *sides {
            side.trial.repeats = share;
            side.trial.budget = repeats.map_or(TIME / ROUNDS, |_| Duration::MAX);
            let times = sessions[side.session].run(&side.trial)?.times_ns;
            side.outcome.times_ns.extend(times);
        }
        (left, rounds) = (left - share, rounds - 1);
    }
    Ok(())
}

fn open(options: &ReplayOptions) -> Result<Folder> {
    let (path, inside) = (&options.folder, saved::folders_in(&options.folder));
    if let Some(first) = inside
        .first()
        .filter(|_| !path.join(saved::MANIFEST).exists())
    {
        bail!(
            "{} holds saved launches; name one of them, such as {}",
            escape_path(path),
            escape_path(first)
        );
    }
    let folder = Folder::open(path)?;
    check_local(options.local.as_ref(), &folder).map(|()| folder)
}

pub fn check_local(local: Option<&LocalSize>, folder: &Folder) -> Result<()> {
    if let Some(local) = local.filter(|sizes| !sizes.0.is_empty()) {
        let global = wording::sizes(&folder.launch.global);
        ensure!(
            local.0.len() == folder.launch.global.len(),
            "--local needs as many numbers as the global size, {global}"
        );
    }
    Ok(())
}

/// The file of `--source`. What it includes is looked for beside it, then with `-I`, and then in the saved launch.
pub fn source(path: &Path, options: Option<&String>, folder: &Folder) -> Result<Source> {
    let read = || anyhow::Ok(Source::decode(&std::fs::read(path)?).map_err(anyhow::Error::msg)?);
    let text = read().with_context(|| format!("cannot read {}", escape_path(path)))?;
    let part = folder.main_part();
    let build_options = options.unwrap_or(&part.options);
    let beside = absolute(path)?.with_file_name("");
    let mut source = Source::gather(&text, build_options, Some(&beside), &BTreeMap::new());
    for (name, text) in folder.source(part).unwrap_or_default().includes {
        source.includes.entry(name).or_insert(text);
    }
    Ok(source)
}
