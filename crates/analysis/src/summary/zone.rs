//! The program's own zones in the summary.

use std::cmp::Reverse;
use std::path::Path;

use itertools::{Itertools, chain};
use record::text::escape;
use serde::{Deserialize, Serialize};

use super::{Limited, Slowest, Summary};
use crate::distribution::Distribution;
use crate::units::duration;

/// A zone is worth a remark if it took this many times the median, and this much longer.
const SLOW_TIMES: u64 = 2;
const SLOW_BY_NS: u64 = 1_000_000;

/// The zones of one name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ZoneEntry {
    pub name: String,
    pub count: u64,
    /// Those that they cover, with those of the zones inside them.
    pub commands: u64,
    pub host_ns: u64,
    /// The sum of those commands' times.
    pub device_ns: u64,
    /// Whether `device_ns` is scaled up from a sample.
    pub estimated: bool,
    /// The host time of each.
    pub time: Distribution,
    pub slowest: Option<Slowest>,
    /// Only if the slowest was the first, which often does the warming up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowest_after_first: Option<Slowest>,
}

/// What to say of a zone that took far longer than is usual for its name.
pub struct SlowZone<'a> {
    pub name: &'a str,
    pub text: String,
    /// For a shell. It shows that zone alone, with `DIR` for the recording's folder.
    pub command: String,
}

impl ZoneEntry {
    pub(crate) const OTHERS: &str = "(other zones)";

    pub(crate) fn slow_ones(&mut self) -> impl Iterator<Item = &mut Slowest> {
        chain!(&mut self.slowest, &mut self.slowest_after_first)
    }

    /// With how much longer than the median it took.
    fn remark(&self, slow: &Slowest) -> Option<(u64, SlowZone<'_>)> {
        let median_ns = self.time.percentile_ns(50)?;
        let further_ns = slow.host_ns.saturating_sub(median_ns);
        if further_ns < SLOW_BY_NS || slow.host_ns / SLOW_TIMES < median_ns {
            return None;
        }
        let which = match &slow.process {
            Some(process) => format!("Number {} of {process}", slow.number),
            None => format!("Number {} of {}", slow.number, self.count),
        };
        let [took, median] = [slow.host_ns, median_ns].map(duration);
        let took = format!("{which} took {took}, where the median is {median}.");
        let remark = SlowZone {
            name: &self.name,
            text: chain!([took], slow.differences()).join(" "),
            command: self.command(slow),
        };
        Some((further_ns, remark))
    }

    fn command(&self, slow: &Slowest) -> String {
        // Text that is shown escaped would not be found again.
        let quoted = |text: &str| {
            let quoted = shlex::try_quote(text).ok().filter(|_| escape(text) == text);
            quoted.map(String::from)
        };
        let file = slow.file.as_deref().and_then(quoted);
        let file = file.map(|file| format!("/{file}")).unwrap_or_default();
        let space = if self.name.starts_with('-') { '=' } else { ' ' };
        let zone = quoted(&self.name).map(|name| format!(" --zone{space}{name}"));
        // The next zone may begin within a microsecond, so nothing is rounded.
        let seconds = |ns: u64| format!("{}.{:09}s", ns / 1_000_000_000, ns % 1_000_000_000);
        let (zone, [after, length]) = (
            zone.unwrap_or_default(),
            [slow.at_ns, slow.host_ns].map(seconds),
        );
        format!("tracy-opencl report DIR{file}{zone} --after {after} --for {length}")
    }
}

impl Summary {
    /// The one that lost the most time first.
    pub fn slow_zones(&self) -> Vec<SlowZone<'_>> {
        let remarks = self.zones.iter().flat_map(|zone| {
            let slow = chain!(&zone.slowest, &zone.slowest_after_first);
            slow.filter_map(|slow| zone.remark(slow))
        });
        let sorted = remarks.sorted_by_key(|&(further_ns, _)| Reverse(further_ns));
        sorted.map(|(_, remark)| remark).collect()
    }

    /// A process that has called `exec` has several files, so its id alone does not tell the name.
    pub fn name_recording(&mut self, path: &Path) {
        let all = self.zones.iter_mut().flat_map(ZoneEntry::slow_ones);
        for slow in all.filter(|slow| slow.file.is_some()) {
            slow.file = path.file_name().map(|name| name.to_string_lossy().into());
        }
    }

    /// Makes the zones' times count from the first call of a run, which this process joined `late_ns` after that.
    pub fn count_from_run(&mut self, late_ns: u64) {
        let all = self.zones.iter_mut().flat_map(ZoneEntry::slow_ones);
        for slow in all.filter(|_| late_ns > 0) {
            (slow.at_ns, slow.file) = (slow.at_ns.saturating_add(late_ns), None);
        }
    }
}

impl Limited for ZoneEntry {
    fn others() -> Self {
        Self {
            name: Self::OTHERS.into(),
            ..Self::default()
        }
    }

    fn merge(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.commands = self.commands.saturating_add(other.commands);
        self.host_ns = self.host_ns.saturating_add(other.host_ns);
        self.device_ns = self.device_ns.saturating_add(other.device_ns);
        self.estimated |= other.estimated;
        self.time.merge(&other.time);
        if self.name == other.name {
            let all = [&*self, other].map(|its| [&its.slowest, &its.slowest_after_first]);
            let all = all.into_iter().flatten().flatten().cloned();
            (self.slowest, self.slowest_after_first) = slowest_of(all);
        }
    }
}

/// The slowest, and if that was a first one, the slowest that was not.
pub(crate) fn slowest_of(all: impl Iterator<Item = Slowest>) -> (Option<Slowest>, Option<Slowest>) {
    let mut all = all.sorted_by_key(|its| Reverse(its.host_ns));
    let slowest = all.next();
    let was_first = slowest.as_ref().is_some_and(|its| its.number == 1);
    (slowest, all.find(|its| was_first && its.number > 1))
}
