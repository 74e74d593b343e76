//! Places in the program.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use record::Frame;
use serde::{Deserialize, Serialize};

use super::sum;
use crate::limits;

/// A call, and its site if stacks were recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Location {
    /// Without debug information the module, and no line.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub function: Option<String>,
    /// Of the kernel, or else of the OpenCL function.
    pub name: String,
}

impl Location {
    pub(crate) fn new(name: &str, site: Option<&Frame>) -> Self {
        Self {
            file: site.map(|site| site.file.to_string()),
            line: site.map(|site| site.line).filter(|&line| line > 0),
            function: site.map(|site| site.function.to_string()),
            name: name.into(),
        }
    }

    /// `main.c:12`, or the function where there is no line.
    pub fn short_site(&self) -> Option<String> {
        let name = self.file.as_ref()?.rsplit(['/', '\\']).next()?;
        self.line
            .map(|line| format!("{name}:{line}"))
            .or_else(|| self.function.clone())
    }

    /// `src/main.c:12 in solve`.
    pub fn site(&self) -> Option<String> {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let function = self.function.as_deref().unwrap_or("?");
        Some(format!("{}{line} in {function}", self.file.as_ref()?))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Costs {
    pub count: u64,
    pub host_ns: u64,
    pub device_ns: u64,
}

impl Costs {
    pub(crate) fn merge(&mut self, other: Self) {
        self.count = sum([self.count, other.count]);
        self.host_ns = sum([self.host_ns, other.host_ns]);
        self.device_ns = sum([self.device_ns, other.device_ns]);
    }

    pub(crate) fn total_ns(self) -> u64 {
        sum([self.host_ns, self.device_ns])
    }

    fn total(all: impl Iterator<Item = Self>) -> Option<Self> {
        all.reduce(|mut all, costs| {
            all.merge(costs);
            all
        })
    }

    /// One for each of the `limit` most expensive keys, in that order, and the costs of the rest.
    fn added_up<K: Ord>(
        all: impl Iterator<Item = (K, Self)>,
        limit: usize,
        is_rest: fn(&K) -> bool,
    ) -> (impl Iterator<Item = (K, Self)>, impl Iterator<Item = Self>) {
        let mut by_key = BTreeMap::<_, Self>::new();
        all.for_each(|(key, costs)| by_key.entry(key).or_default().merge(costs));
        let (mut rest, mut kept): (Vec<_>, Vec<_>) =
            by_key.into_iter().partition(|its| is_rest(&its.0));
        kept.sort_by_key(|(_, costs)| Reverse(costs.total_ns()));
        rest.extend(kept.drain(limit.min(kept.len())..));
        (kept.into_iter(), rest.into_iter().map(|(_, costs)| costs))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    #[serde(flatten)]
    pub location: Location,
    #[serde(flatten)]
    pub costs: Costs,
}

impl Site {
    pub(crate) const OTHERS: &str = "(other sites)";

    pub(crate) fn added_up(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let all = all.into_iter().map(|site| (site.location, site.costs));
        let (kept, rest) = Costs::added_up(all, limits::SITES, |its| its.name == Self::OTHERS);
        let kept = kept.map(|(location, costs)| Self { location, costs });
        kept.chain(Self::others(rest)).collect()
    }

    pub(crate) fn others(rest: impl Iterator<Item = Costs>) -> Option<Self> {
        Costs::total(rest).map(|costs| Self {
            location: Location::new(Self::OTHERS, None),
            costs,
        })
    }
}

/// The calls that were made from one stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StackEntry {
    /// From the site outwards.
    pub frames: Vec<Frame>,
    pub name: String,
    #[serde(flatten)]
    pub costs: Costs,
}

impl StackEntry {
    pub(crate) const KEPT: usize = 1000;
    pub(crate) const OTHERS: &str = "(other stacks)";

    pub(crate) fn added_up(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let all = (all.into_iter()).map(|stack| ((stack.frames, stack.name), stack.costs));
        let (kept, rest) = Costs::added_up(all, Self::KEPT, |its| its.1 == Self::OTHERS);
        let kept = kept.map(|((frames, name), costs)| Self {
            frames,
            name,
            costs,
        });
        kept.chain(Self::others(rest)).collect()
    }

    pub(crate) fn others(rest: impl Iterator<Item = Costs>) -> Option<Self> {
        Costs::total(rest).map(|costs| Self {
            frames: Vec::new(),
            name: Self::OTHERS.into(),
            costs,
        })
    }
}
