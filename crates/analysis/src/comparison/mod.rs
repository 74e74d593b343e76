//! What changed between two sets of runs.

mod noise;
mod side;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use noise::Sample;
use side::{Amount, DEVICE_BUSY, WALL};
pub use side::{Side, Topic};

use crate::units::{counted, duration};

/// How often noise may pass for a slowdown, among all the figures that are judged together.
const FALSE_ALARMS: f64 = 0.025;
/// A command is judged if it takes this share of the wall time.
const JUDGED_SHARE: f64 = 0.01;
const SLOWDOWNS_NAMED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    margin: Option<f64>,
    /// Whether it can fail the comparison.
    is_judged: bool,
}

impl Change {
    pub const HEADINGS: [&str; 7] = ["name", "base", "new", "change", "noise", "count", "verdict"];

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
            (.., Some((growth, margin))) if (1.0 + growth) * (1.0 + margin) < 1.0 => {
                Verdict::Faster
            }
            _ => Verdict::Unclear,
        }
    }

    /// Those under [`Change::HEADINGS`], after the name.
    pub fn cells(&self) -> [String; 6] {
        let dash = || "-".to_owned();
        let [base, new] = self
            .ns()
            .map(|ns| if ns == 0 { dash() } else { duration(ns) });
        let count = match [self.base, self.new].map(|side| side.map_or(0, |(_, count)| count)) {
            [0, 0] => dash(),
            [base, new] if base == new => base.to_string(),
            [base, new] => format!("{base} to {new}"),
        };
        let growth = self
            .growth()
            .map_or_else(dash, |growth| format!("{:+.1}%", growth * 100.0));
        let margin = self.margin.map_or_else(dash, |margin| {
            if margin < 10.0 {
                format!("{:.1}%", margin * 100.0)
            } else {
                ">1000%".into()
            }
        });
        [
            base,
            new,
            growth,
            margin,
            count,
            self.verdict().word().into(),
        ]
    }

    /// `12 more, of which 2 new, 1 gone`, for those that get no row.
    pub fn summed_up(rest: &[Self]) -> String {
        let verdicts = [
            Verdict::Slower,
            Verdict::Faster,
            Verdict::New,
            Verdict::Gone,
        ]
        .into_iter()
        .filter_map(|verdict| {
            let count = rest
                .iter()
                .filter(|change| change.verdict() == verdict)
                .count();
            (count > 0).then(|| format!("{count} {}", verdict.word()))
        });
        let which = verdicts
            .reduce(|all, more| format!("{all}, {more}"))
            .map(|all| format!(", of which {all}"));
        format!(
            "{} more changed less{}",
            rest.len(),
            which.unwrap_or_default()
        )
    }

    /// What the cells hold, to sort by.
    pub fn values(&self) -> [f64; 6] {
        let [base, new] = self.ns().map(|ns| ns as f64);
        let count = self.new.map_or(0, |(_, count)| count);
        [
            base,
            new,
            self.growth().unwrap_or(0.0),
            self.margin.unwrap_or(0.0),
            count as f64,
            f64::from(self.verdict() as u8),
        ]
    }
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub title: String,
    pub caveats: Vec<String>,
    /// In each, the largest difference first.
    pub changes: BTreeMap<Topic, Vec<Change>>,
    /// The growth above which it fails.
    limit: Option<f64>,
}

impl Comparison {
    pub fn new(base: &Side, new: &Side, limit: Option<f64>) -> Self {
        let typical = |amounts: &Vec<Amount>| {
            let time = Sample::of(amounts.iter().map(|amount| amount.ns))?;
            Some((
                time,
                Sample::of(amounts.iter().map(|amount| amount.count))?.typical(),
            ))
        };
        let mut keys: BTreeSet<_> = base.amounts.keys().chain(new.amounts.keys()).collect();
        keys.retain(|(topic, _)| {
            *topic != Topic::Findings || !(base.lacks_findings || new.lacks_findings)
        });
        let wall_ns = new
            .amounts
            .get(&(Topic::Run, WALL.into()))
            .and_then(typical)
            .map_or(0, |(time, _)| time.typical());
        let is_judged = |(topic, name): &(Topic, String), new: Option<(Sample, u64)>| match topic {
            Topic::Run => [WALL, DEVICE_BUSY].contains(&name.as_str()),
            Topic::Kernels | Topic::OtherCommands => {
                new.is_some_and(|(time, _)| time.typical() as f64 >= wall_ns as f64 * JUDGED_SHARE)
            }
            _ => false,
        };
        let measured: Vec<_> = keys
            .into_iter()
            .map(|key| {
                (
                    key,
                    [base, new].map(|side| side.amounts.get(key).and_then(typical)),
                )
            })
            .collect();
        let judged = measured
            .iter()
            .filter(|(key, [_, new])| is_judged(key, *new))
            .count();

        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for (key, sides @ [before, after]) in measured {
            let [base, new] = sides.map(|side| side.map(|(time, count)| (time.typical(), count)));
            let margin = before.zip(after).and_then(|((before, _), (after, _))| {
                noise::margin(before, after, FALSE_ALARMS / judged.max(1) as f64)
            });
            changes.entry(key.0).or_default().push(Change {
                name: key.1.clone(),
                base,
                new,
                margin,
                is_judged: is_judged(key, after),
            });
        }
        for changes in changes.values_mut() {
            changes.sort_by_key(|change| {
                (
                    change.name != WALL,
                    Reverse(change.ns()[0].abs_diff(change.ns()[1])),
                )
            });
        }
        let [before, after] =
            [base, new].map(|side| format!("{} ({})", side.name, counted(side.runs as u64, "run")));
        Self {
            title: format!("{after} against {before}"),
            caveats: caveats(base, new),
            changes,
            limit,
        }
    }

    /// Where the noise is not known, the limit alone decides.
    ///
    /// A machine's speed drifts between the sides, that of its memory most. So what a command adds must
    /// also be half of what the limit allows the device.
    fn slowdowns(&self) -> impl Iterator<Item = (&str, f64)> {
        let run = self.changes.get(&Topic::Run).into_iter().flatten();
        let busy = run.filter(|change| change.name == DEVICE_BUSY);
        let busy_ns: f64 = busy.map(|change| change.ns()[0] as f64).sum();
        self.changes
            .values()
            .flatten()
            .filter(|change| change.is_judged)
            .filter_map(move |change| {
                let (limit, [base_ns, new_ns]) = (self.limit?, change.ns());
                let least = change.margin.unwrap_or(0.0).max(limit);
                let matters = change.name == WALL
                    || new_ns.saturating_sub(base_ns) as f64 >= busy_ns * limit / 2.0;
                change
                    .growth()
                    .filter(|&growth| matters && growth > least + 1e-9)
                    .map(|growth| (&*change.name, growth))
            })
    }

    pub fn fails(&self) -> bool {
        self.slowdowns().next().is_some()
    }

    /// Without a limit there is none.
    pub fn conclusion(&self) -> Option<String> {
        let limit = format!("{}%", (self.limit? * 1e4).round() / 100.0);
        let mut named: Vec<_> = self
            .slowdowns()
            .map(|(name, growth)| format!("{name} {:+.1}%", growth * 100.0))
            .collect();
        if named.len() > SLOWDOWNS_NAMED {
            let rest = named.split_off(SLOWDOWNS_NAMED);
            named.push(format!("and {} more", rest.len()));
        }
        Some(match named.is_empty() {
            true => {
                format!("Passed: nothing that is judged is shown to be more than {limit} slower.")
            }
            false => format!(
                "Failed, since slower by more than {limit}: {}.",
                named.join(", ")
            ),
        })
    }
}

fn caveats(base: &Side, new: &Side) -> Vec<String> {
    let single = (base.runs.max(new.runs) < 2).then(|| {
        "With one run a side the noise is not known. Give a folder of five runs a side.".into()
    });
    let differing = |what, [base, new]: [&BTreeSet<String>; 2]| {
        let [before, after] =
            [base, new].map(|names| Vec::from_iter(names.iter().map(String::as_str)).join(", "));
        (base != new).then(|| format!("The {what} differ. Base: {before}. New: {after}."))
    };
    let findings = (base.lacks_findings || new.lacks_findings)
        .then(|| "Findings are left out, since a summary is older than they are.".into());
    let own = [("Base", base), ("New", new)].map(|(label, side)| {
        side.caveats
            .iter()
            .map(move |caveat| format!("{label}: {caveat}"))
    });
    let general = [
        single,
        differing("programs", [&base.programs, &new.programs]),
        differing("devices", [&base.devices, &new.devices]),
        findings,
    ];
    general
        .into_iter()
        .flatten()
        .chain(own.into_iter().flatten())
        .collect()
}
