//! Runs the whole program with and without the new sizes, and keeps only those that gain there too.
//!
//! A launch that is replayed alone finds other data in the caches, and stands for launches with other arguments.

use analysis::summary::{Shape, sum};
use anyhow::{Result, ensure};
use record::Applied;
use tuned::{Entry, Tuned};

use crate::gain::Gain;
use crate::kernel::Tuning;
use crate::program::{Program, Purpose, Run};
use crate::schedule::Schedule;
use crate::survey::Kernel;

/// How many runs a side gets if the gains are clear by then, and otherwise.
const ENOUGH_RUNS: usize = 3;
const MAX_RUNS: usize = 5;
/// How often noise may pass for a gain, and for a loss that costs all the sizes.
const CHANCE: f64 = 0.025;
const CHANCE_OF_LOSS: f64 = 0.001;
const LOSS: &str = "another size is faster, but makes the whole run slower, as when the driver has to compile for it";

/// What the whole run gains from the sizes that were kept.
#[derive(Default)]
pub struct Check {
    /// Of each side.
    pub runs: usize,
    /// `None` if the runs were cut short, or none was made with just those sizes.
    pub gain: Option<Gain>,
    pub is_cut_short: bool,
}

pub fn check(
    program: &mut impl Program,
    kernels: &mut [Tuning],
    first: &Run,
    schedule: &Schedule,
) -> Result<Check> {
    let mut check = Check::default();
    let count = |kernels: &[Tuning]| kernels.iter().filter(|its| its.size.is_ok()).count();
    // A size that is dropped has had a part in the run's time, so the rest are run again.
    while let before @ 1.. = count(kernels)
        && (check.runs == 0 || schedule.has_time_for(first.took * 2 * ENOUGH_RUNS as u32))
    {
        let sides = run_sides(program, kernels, first, schedule)?;
        for kernel in kernels.iter_mut() {
            kernel.size = sides.confirmed(kernel, first);
        }
        check.runs = sides.with.len();
        check.is_cut_short = sides
            .with
            .iter()
            .chain(&sides.without)
            .any(|run| run.is_cut_short);
        if count(kernels) == before {
            let gain = |chance| sides.gain_of_run(chance).filter(|_| !check.is_cut_short);
            if gain(CHANCE_OF_LOSS).is_some_and(Gain::is_loss) {
                let changed = kernels.iter_mut().filter(|its| its.size.is_ok());
                changed.for_each(|its| its.size = Err(LOSS.into()));
            }
            check.gain = gain(CHANCE);
            break;
        }
    }
    Ok(check)
}

pub fn tuned(kernels: &[Tuning]) -> Tuned {
    let entry = |kernel: &Tuning| {
        let (entry, gain) = kernel.size.clone().ok()?;
        Some(Entry {
            speedup: Some((gain.factor() * 100.0).round() / 100.0),
            site: kernel.site.clone(),
            ..entry
        })
    };
    Tuned::new(kernels.iter().filter_map(entry).collect())
}

#[derive(Default)]
struct Sides {
    without: Vec<Run>,
    with: Vec<Run>,
}

fn run_sides(
    program: &mut impl Program,
    kernels: &[Tuning],
    first: &Run,
    schedule: &Schedule,
) -> Result<Sides> {
    let (tuned, limit, mut sides) = (tuned(kernels), schedule.limit_of_run(), Sides::default());
    let mut pair_took = first.took * 2;
    for number in 1..=MAX_RUNS {
        let has_time =
            schedule.has_time_for(pair_took) || number == 1 && schedule.allows(first.took);
        if !has_time || number > ENOUGH_RUNS && sides.is_clear(kernels, first) {
            break;
        }
        program.tell(&format!(
            "running the program with and without the new sizes ({number})"
        ));
        let with = program.run(Purpose::Apply(&tuned), limit)?;
        ensure!(
            with.status == first.status || with.is_cut_short || first.is_cut_short,
            "the program ended differently with the new sizes, so none is kept{}",
            with.last_words
        );
        let without = schedule
            .allows(first.took)
            .then(|| program.run(Purpose::Time, limit));
        let without = without.transpose()?;
        pair_took = with.took + without.as_ref().map_or(first.took, |run| run.took);
        sides.with.push(with);
        sides.without.extend(without);
    }
    Ok(sides)
}

impl Sides {
    fn is_clear(&self, kernels: &[Tuning], first: &Run) -> bool {
        let mut changed = kernels.iter().filter(|its| its.size.is_ok());
        changed.all(|its| self.confirmed(its, first).is_ok())
            && self.gain_of_run(CHANCE).is_some_and(Gain::is_real)
    }

    fn gain_of_run(&self, chance: f64) -> Option<Gain> {
        let times = |runs: &[Run]| Vec::from_iter(runs.iter().map(Run::wall_ns));
        Gain::of(&times(&self.without), &times(&self.with), chance)
    }

    fn confirmed(&self, kernel: &Tuning, first: &Run) -> Result<(Entry, Gain), String> {
        let (entry, _) = kernel.size.clone()?;
        let gain = self.confirm(&kernel.target.kernel, &entry, first)?;
        Ok((entry, gain))
    }

    /// The error says why the size is not kept.
    fn confirm(&self, kernel: &Kernel, entry: &Entry, first: &Run) -> Result<Gain, String> {
        let is_it = |its: &Applied| {
            (&its.name, &its.program) == (&entry.name, &entry.program)
                && (&its.from, &its.local) == (&entry.from, &entry.local)
        };
        let has_applied = |run: &Run| run.summaries.iter().flat_map(|its| &its.applied).any(is_it);
        let is_whole =
            |run: &Run| !run.is_cut_short && run.summaries.iter().any(|its| its.complete);
        if self.with.is_empty() {
            return Err("the time limit left no run to check a faster size in".into());
        } else if let Some(run) = self.with.iter().find(|run| !has_applied(run)) {
            let cause = match is_whole(run) {
                true => "applied, since the kernel differs from run to run",
                false => "checked, since a run with it was cut short or left no whole summary",
            };
            return Err(format!("a faster size could not be {cause}"));
        }
        // Runs may have different numbers of launches, so all are scaled to the first.
        let launches = launches_of(entry, kernel, first).0 as f64;
        let time = |run: &Run| {
            let (count, total_ns) = launches_of(entry, kernel, run);
            (count > 0).then(|| (total_ns as f64 * launches / count as f64) as u64)
        };
        // The first run may have had cold caches, so it counts only where the noise is otherwise unknown.
        let extra = (self.without.len() < 2).then_some(first);
        let without = Vec::from_iter(self.without.iter().chain(extra).filter_map(time));
        let with = Vec::from_iter(self.with.iter().filter_map(time));
        let is_apart = with.iter().max() < without.iter().min();
        // Few runs give a wide margin. The replay has shown the gain, so it is enough that all of them agree.
        let gain = Gain::of(&without, &with, CHANCE);
        gain.filter(|gain| gain.is_real() || is_apart && gain.is_large())
            .ok_or_else(|| {
                "a size that is faster in one launch gains nothing in the whole program".into()
            })
    }
}

/// The count and the time of the launches that have either of the entry's sizes.
fn launches_of(entry: &Entry, kernel: &Kernel, run: &Run) -> (u64, u64) {
    let shapes = || run.variants(kernel).flat_map(|variant| &variant.shapes);
    // A summary adds up the rarer sizes, whose launches may be any.
    let takes_all = entry.global.is_none() && shapes().any(|shape| shape.global.is_empty());
    let is_its = |shape: &&Shape| {
        let has_global = entry
            .global
            .as_ref()
            .is_none_or(|only| *only == shape.global);
        takes_all || has_global && [&entry.from, &entry.local].contains(&&shape.local)
    };
    let total = |figure: fn(&Shape) -> u64| sum(shapes().filter(is_its).map(figure));
    (total(|shape| shape.count), total(|shape| shape.total_ns))
}
