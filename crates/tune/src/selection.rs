//! Runs the program to find the launches that matter, and again to save them.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;
use saved::{Folder, Skipped};

use crate::program::{Program, Purpose, Run};
use crate::schedule::Schedule;
use crate::survey::{Survey, Target};

/// A kernel that matters.
pub struct Selected {
    pub name: String,
    pub device: String,
    pub global: Vec<u64>,
    pub local: Vec<u64>,
    /// Of the time of all kernels.
    pub share: f64,
    /// A launch that carries its time, or why there is none.
    pub folder: Result<Folder>,
}

/// The most expensive first. `scratch` is an empty folder for the saved launches.
pub fn save_what_matters(program: &mut impl Program, scratch: &Path) -> Result<Vec<Selected>> {
    let (targets, _, folder) = select(program, &Schedule::new(None), scratch)?;
    let selected = |target: &Target| {
        let alike = targets.iter().filter(|its| its.is_variant_of(target));
        Selected {
            name: target.shown.clone(),
            device: target.kernel.device.clone(),
            global: target.global.clone(),
            local: target.kernel.local.clone(),
            share: alike.map(|its| its.share).sum(),
            folder: find(target, &folder),
        }
    };
    let is_first = |&(index, target): &(usize, &Target)| {
        !targets[..index].iter().any(|its| its.is_variant_of(target))
    };
    let all = targets
        .iter()
        .enumerate()
        .filter(is_first)
        .map(|its| selected(its.1));
    Ok(all
        .sorted_by(|one, other| other.share.total_cmp(&one.share))
        .collect())
}

/// The targets, the run that showed them, and the folder with their launches.
pub fn select(
    program: &mut impl Program,
    schedule: &Schedule,
    scratch: &Path,
) -> Result<(Vec<Target>, Run, PathBuf)> {
    let (mut targets, mut first) = survey(program, schedule)?;
    let mut folder = scratch.join("first");
    let saving = save(program, &targets, &folder, schedule)?;
    // A program that caches binaries has other kernels in its first run than in all later ones.
    let is_gone = |its: &Target| saving.variants(&its.kernel).next().is_none();
    if !saving.is_cut_short && targets.iter().any(is_gone) && schedule.has_time_for(saving.took * 5)
    {
        (targets, first) = survey(program, schedule)?;
        folder = scratch.join("second");
        save(program, &targets, &folder, schedule)?;
    }
    Ok((targets, first, folder))
}

fn survey(program: &mut impl Program, schedule: &Schedule) -> Result<(Vec<Target>, Run)> {
    program.tell("running the program to find its kernels");
    let mut survey = Survey::default();
    let run = program.run(Purpose::Survey(&mut survey), schedule.limit_of_run())?;
    let targets = survey.targets();
    let when = match run.is_cut_short {
        true => " in the sixth of the time limit that one run gets",
        false => "",
    };
    ensure!(
        !targets.is_empty(),
        "the program ran no kernel that could be timed{when}{}",
        run.last_words
    );
    Ok((targets, run))
}

fn save(
    program: &mut impl Program,
    targets: &[Target],
    folder: &Path,
    schedule: &Schedule,
) -> Result<Run> {
    program.tell("running the program to save their launches");
    let launches = targets.iter().map(|its| (&*its.kernel.name, its.number));
    let launches = launches.unique().collect_vec();
    // Saving slows it.
    let limit = schedule.limit_of_run().map(|limit| limit * 3 / 2);
    program.run(Purpose::Save(&launches, folder), limit)
}

pub fn find(target: &Target, saved: &Path) -> Result<Folder> {
    let kernel = &target.kernel;
    let folders = saved::folders_in(saved).into_iter();
    let is_it = |Folder { launch, .. }: &Folder| {
        (&launch.kernel, &launch.origin.program_id) == (&kernel.name, &kernel.program)
            && (&launch.global, &launch.local) == (&target.global, &kernel.local)
            && launch.device.name == kernel.device
            && launch.finished
    };
    let found = folders
        .filter_map(|path| Folder::open(&path).ok())
        .find(is_it);
    found.ok_or_else(|| {
        let is_it = |its: &Skipped| its.kernel == kernel.name && its.launch == target.number;
        match Skipped::all_in(saved).into_iter().find(is_it) {
            Some(skipped) => anyhow!("its launch could not be saved: {}", skipped.reason),
            None => anyhow!(
                "its launch {} did not come again in a second run",
                target.number
            ),
        }
    })
}
