//! What changed between two sets of runs.

pub mod noise;
mod side;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, chain};

use side::{DEVICE_BUSY, WALL};
pub use side::{Side, Topic};

use crate::cells::Cell;
use crate::units::counted;

/// How often noise may pass for a slowdown, among all the figures that are judged together.
const FALSE_ALARMS: f64 = 0.025;
/// A command is judged if it takes this share of the wall time.
const JUDGED_SHARE: f64 = 0.01;
const SLOWDOWNS_NAMED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Slower,
    Faster,
    New,
    Gone,
    /// The change is within the noise, or that is not known.
    Unclear,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::New => "new",
            Self::Gone => "gone",
            Self::Unclear => "",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Change {
    pub name: String,
    /// The typical time and count of each side that has it.
    base: Option<(u64, u64)>,
    new: Option<(u64, u64)>,
    /// The growth that noise would explain.
    pub margin: Option<f64>,
    /// Whether it can fail the comparison.
    pub is_judged: bool,
}

impl Change {
    pub const HEADINGS: [&str; 6] = ["base", "new", "change", "noise", "count", "verdict"];

    /// As a fraction of the base.
    fn growth(&self) -> Option<f64> {
        let ((base, _), (new, _)) = self.base.zip(self.new)?;
        (base > 0 && new > 0).then(|| new as f64 / base as f64 - 1.0)
    }

    fn ns(&self) -> [u64; 2] {
        [self.base, self.new].map(|side| side.map_or(0, |(ns, _)| ns))
    }

    pub fn verdict(&self) -> Verdict {
        match (self.base, self.new, self.growth().zip(self.margin)) {
            (None, ..) => Verdict::New,
            (_, None, _) => Verdict::Gone,
            (.., Some((growth, margin))) if growth > margin => Verdict::Slower,
            (.., Some((growth, margin))) if -growth > margin => Verdict::Faster,
            _ => Verdict::Unclear,
        }
    }

    /// Those under [`Change::HEADINGS`].
    pub fn cells(&self) -> [Cell; 6] {
        let [base, new] = self.ns().map(|ns| Cell::time((ns > 0).then_some(ns)));
        let growth = match self.growth() {
            Some(growth) => Cell::new(format!("{:+.1}%", growth * 100.0), growth),
            None => Cell::new("-", 0.0),
        };
        let margin = match self.margin {
            Some(margin @ ..10.0) => Cell::new(format!("{:.1}%", margin * 100.0), margin),
            Some(margin) => Cell::new(">1000%", margin),
            None => Cell::dash(),
        };
        let count = match [self.base, self.new].map(|side| side.map_or(0, |(_, count)| count)) {
            [0, 0] => Cell::dash(),
            [base, new] if base == new => Cell::count(new),
            [base, new] => Cell::new(format!("{base} to {new}"), new as f64),
        };
        let verdict = Cell::new(self.verdict().word(), f64::from(self.verdict() as u8));
        [base, new, growth, margin, count, verdict]
    }

    /// `12 more changed less, of which 2 new, 1 gone`, for those that get no row.
    pub fn summed_up(rest: &[Self]) -> String {
        let verdicts = rest.iter().map(Self::verdict).sorted().dedup_with_count();
        let clear = verdicts.filter(|&(_, verdict)| verdict != Verdict::Unclear);
        let mut counts = clear.map(|(count, verdict)| format!("{count} {}", verdict.word()));
        match &*counts.join(", ") {
            "" => format!("{} more changed less", rest.len()),
            which => format!("{} more changed less, of which {which}", rest.len()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub title: String,
    /// The base and the new side, each with its number of runs.
    pub sides: [String; 2],
    pub caveats: Vec<String>,
    /// In each, the largest difference first.
    pub changes: BTreeMap<Topic, Vec<Change>>,
    /// The growth above which it fails.
    pub limit: Option<f64>,
}

impl Comparison {
    pub fn new(base: &Side, new: &Side, limit: Option<f64>) -> Self {
        let mut keys: BTreeSet<_> = base.amounts.keys().chain(new.amounts.keys()).collect();
        if base.lacks_findings || new.lacks_findings {
            keys.retain(|(topic, _)| *topic != Topic::Findings);
        }
        let new_ns = |key: &_| new.typical(key).map(|(ns, _)| ns as f64);
        let least_ns = new_ns(&(Topic::Run, WALL.into())).unwrap_or(0.0) * JUDGED_SHARE;
        let is_judged = |key: &(Topic, String)| match key.0 {
            Topic::Run => [WALL, DEVICE_BUSY].contains(&key.1.as_str()),
            Topic::Kernels | Topic::OtherCommands => new_ns(key) >= Some(least_ns),
            _ => false,
        };
        let chance = FALSE_ALARMS / keys.iter().filter(|key| is_judged(key)).count().max(1) as f64;

        // How much of such a run there is says nothing of its speed.
        let means = has_partial_run(base, new).then(|| [base, new].map(Side::means));
        let [base, new] = means.as_ref().map_or([base, new], <[_; 2]>::each_ref);
        keys.retain(|key| base.amounts.contains_key(key) || new.amounts.contains_key(key));

        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for key in keys {
            let times = base.times(key).zip(new.times(key));
            changes.entry(key.0).or_default().push(Change {
                name: key.1.clone(),
                base: base.typical(key),
                new: new.typical(key),
                margin: times.and_then(|(base, new)| noise::margin(base, new, chance)),
                is_judged: is_judged(key),
            });
        }
        let order = |its: &Change| (its.name != WALL, Reverse(its.ns()[0].abs_diff(its.ns()[1])));
        for changes in changes.values_mut() {
            changes.sort_by_key(order);
        }
        let [before, after] =
            [base, new].map(|side| format!("{} ({})", side.name, counted(side.runs as u64, "run")));
        Self {
            title: format!("{after} against {before}"),
            sides: [before, after],
            caveats: caveats(base, new),
            changes,
            limit,
        }
    }

    /// Where the noise is not known, the limit alone decides.
    ///
    /// A machine's speed drifts between the sides, that of its memory most. So what a command adds must
    /// also be half of what the limit allows the device.
    pub fn is_failed_by(&self, change: &Change) -> bool {
        let Some((limit, growth)) = self.limit.zip(change.growth()) else {
            return false;
        };
        let run = self.changes.get(&Topic::Run).into_iter().flatten();
        let busy = run.filter(|change| change.name == DEVICE_BUSY);
        let busy_ns: f64 = busy.map(|change| change.ns()[0] as f64).sum();
        let [base_ns, new_ns] = change.ns();
        let is_slower = growth > change.margin.unwrap_or(0.0).max(limit) + 1e-9;
        let matters =
            change.name == WALL || new_ns.saturating_sub(base_ns) as f64 >= busy_ns * limit / 2.0;
        change.is_judged && is_slower && matters
    }

    fn slowdowns(&self) -> impl Iterator<Item = (&str, f64)> {
        let failing = self
            .changes
            .values()
            .flatten()
            .filter(|its| self.is_failed_by(its));
        failing.filter_map(|change| Some((&*change.name, change.growth()?)))
    }

    pub fn fails(&self) -> bool {
        self.slowdowns().next().is_some()
    }

    /// Without a limit there is none.
    pub fn conclusion(&self) -> Option<String> {
        let limit = format!("{}%", (self.limit? * 1e4).round() / 100.0);
        let describe = |(name, growth): (&str, f64)| format!("{name} {:+.1}%", growth * 100.0);
        let mut named = self.slowdowns().map(describe).collect_vec();
        if named.len() > SLOWDOWNS_NAMED {
            let rest = named.split_off(SLOWDOWNS_NAMED);
            named.push(format!("and {} more", rest.len()));
        }
        Some(match &*named.join(", ") {
            "" => {
                format!("Passed: nothing that is judged is shown to be more than {limit} slower.")
            }
            named => format!("Failed, since slower by more than {limit}: {named}."),
        })
    }
}

fn has_partial_run(base: &Side, new: &Side) -> bool {
    base.has_partial_run || new.has_partial_run
}

fn caveats(base: &Side, new: &Side) -> Vec<String> {
    let single = (base.runs.max(new.runs) < 2).then(|| {
        "With one run a side the noise is not known. Give a folder of five runs a side.".into()
    });
    let differing = |what, [base, new]: [&BTreeSet<String>; 2]| {
        let [before, after] = [base, new].map(|names| names.iter().join(", "));
        (base != new).then(|| format!("The {what} differ. Base: {before}. New: {after}."))
    };
    let findings = (base.lacks_findings || new.lacks_findings)
        .then(|| "Findings are left out, since a summary is older than they are.".into());
    let means = has_partial_run(base, new).then(|| {
        "Only a part of a run is known, so each row has the mean time of one command, zone or call, and not their total.".into()
    });
    chain!(
        means,
        single,
        differing("programs", [&base.programs, &new.programs]),
        differing("devices", [&base.devices, &new.devices]),
        findings,
        base.caveats.iter().map(|caveat| format!("Base: {caveat}")),
        new.caveats.iter().map(|caveat| format!("New: {caveat}")),
    )
    .collect()
}
