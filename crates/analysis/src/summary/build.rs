//! The programs that were built.

use std::cmp::Reverse;

use itertools::Itertools;
use record::text::truncated;
use serde::{Deserialize, Serialize};

use super::site::Location;
use super::{Limited, added_up, sum};

const KEPT: usize = 1000;
const KERNELS_NAMED: usize = 2;

/// The builds of one program, with one set of options, at one site.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildEntry {
    /// As in its kernels' variants. Empty if the build failed.
    pub id: String,
    #[serde(flatten)]
    pub location: Location,
    /// Those that were launched, the most expensive first.
    pub kernels: Vec<String>,
    pub options: String,
    /// Otherwise it was loaded from a binary.
    pub is_compiled: bool,
    pub count: u64,
    /// With what the driver put off until its kernels or its binaries were asked for.
    pub total_ns: u64,
    /// How long the devices idled for its kernels' first launches, where some drivers compile again.
    pub first_launches_ns: u64,
}

impl BuildEntry {
    const OTHERS: &str = "(other builds)";

    /// The most expensive first.
    pub(crate) fn added_up(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut all = added_up(
            all,
            |its| (its.id.clone(), its.location.clone()),
            Self::merge,
        );
        all.sort_by_key(|its| {
            (
                its.location.name == Self::OTHERS,
                Reverse(sum([its.total_ns, its.first_launches_ns])),
            )
        });
        Self::limit(&mut all, KEPT);
        all
    }

    /// What tells a reader which program it is.
    pub fn title(&self) -> String {
        let mut title = self.kernels.iter().take(KERNELS_NAMED).join(", ");
        if let more @ 1.. = self.kernels.len().saturating_sub(KERNELS_NAMED) {
            title += &format!(" and {more} more");
        }
        match (&*self.id, self.is_compiled) {
            ("", _) => self.location.name.clone(),
            (id, _) if title.is_empty() => format!("no kernel launched [{}]", truncated(id, 6)),
            (id, true) => format!("{title} [{}]", truncated(id, 6)),
            (id, false) => format!("{title} [{}, binary]", truncated(id, 6)),
        }
    }
}

impl Limited for BuildEntry {
    fn others() -> Self {
        Self {
            location: Location::new(Self::OTHERS, None),
            ..Self::default()
        }
    }

    fn merge(&mut self, other: &Self) {
        self.count = sum([self.count, other.count]);
        self.total_ns = sum([self.total_ns, other.total_ns]);
        self.first_launches_ns = sum([self.first_launches_ns, other.first_launches_ns]);
    }
}
