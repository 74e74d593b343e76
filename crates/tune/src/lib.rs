//! Finds faster work-group sizes for a program's kernels, by measuring them.
//!
//! A `survey` of one run picks launches, which a second run saves. Where `independence` allows it, a `search`
//! replays each with other `candidates`. A `check` then runs the whole program with and without the best.

#![forbid(unsafe_code)]

mod candidates;
mod check;
mod gain;
mod independence;
mod kernel;
mod program;
mod replayed;
mod report;
mod schedule;
mod search;
mod survey;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;

use kernel::{Subject, Tuning};
pub use program::{Program, Purpose, Run};
pub use report::Report;
use schedule::Schedule;
pub use survey::Survey;
use survey::Target;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub time_limit: Option<Duration>,
    /// How far outputs may be off. With it, options for fast maths are tried too.
    pub tolerance: Option<f64>,
}

/// `scratch` is an empty folder for the saved launches.
pub fn tune(program: &mut impl Program, options: Options, scratch: &Path) -> Result<Report> {
    let mut schedule = Schedule::new(options.time_limit);
    let (mut targets, mut first) = survey(program, &schedule)?;
    let mut folder = scratch.join("first");
    let saving = save(program, &targets, &folder, &schedule)?;
    // A program that caches binaries has other kernels in its first run than in all later ones.
    let is_gone = |its: &Target| saving.variants(&its.kernel).next().is_none();
    if !saving.is_cut_short && targets.iter().any(is_gone) && schedule.has_time_for(saving.took * 5)
    {
        (targets, first) = survey(program, &schedule)?;
        folder = scratch.join("second");
        save(program, &targets, &folder, &schedule)?;
    }

    schedule.begin_search(first.took);
    let subject = |target| (target, Subject::new(target, &folder, options.tolerance));
    let subjects = targets.iter().map(subject).collect_vec();
    let to_try = subjects.iter().filter(|(_, subject)| subject.is_ok());
    let shares = to_try.map(|(target, _)| target.share).collect_vec();
    let (mut kernels, mut tried) = (Vec::new(), 0);
    for (target, subject) in subjects {
        kernels.push(match subject {
            Ok(subject) => {
                let deadline = schedule.deadline_of_first(&shares[tried..]);
                tried += 1;
                let (name, count) = (&target.shown, shares.len());
                program.tell(&format!("trying sizes for {name} ({tried} of {count})"));
                subject.tune(program.replayer()?, deadline)
            }
            Err(why) => Tuning::left(target, &why),
        });
    }
    let check = check::check(program, &mut kernels, &first, &schedule)?;
    Ok(Report { kernels, check })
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
