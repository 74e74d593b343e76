//! Finds faster work-group sizes for a program's kernels, by measuring them.
//!
//! A `survey` of one run makes a `selection` of launches, which a second run saves. Where `independence` allows it, a `search`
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
mod selection;
mod survey;

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use kernel::{Subject, Tuning};
pub use program::{Program, Purpose, Run};
pub use report::Report;
use schedule::Schedule;
use selection::select;
pub use selection::{Selected, save_what_matters};
pub use survey::Survey;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub time_limit: Option<Duration>,
    /// How far outputs may be off. With it, options for fast maths are tried too.
    pub tolerance: Option<f64>,
}

/// `scratch` is an empty folder for the saved launches.
pub fn tune(program: &mut impl Program, options: Options, scratch: &Path) -> Result<Report> {
    let mut schedule = Schedule::new(options.time_limit);
    let (targets, first, folder) = select(program, &schedule, scratch)?;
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
