//! Places in the program.

use std::cmp::Reverse;

use record::{Frame, without_parameters};
use serde::{Deserialize, Serialize};

use super::{Limited, added_up, sum};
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
        let with_line = self.line.map(|line| format!("{name}:{line}"));
        with_line.or_else(|| self.function.clone())
    }

    /// `clFinish at src/main.c:12 in solve`.
    pub fn describe(&self) -> String {
        match self.site() {
            Some(site) => format!("{} at {site}", self.name),
            None => self.name.clone(),
        }
    }

    /// How to get a line, for a site that has none.
    pub fn advice(&self) -> Option<String> {
        let (None, Some(module)) = (self.line, &self.file) else {
            return self
                .file
                .is_none()
                .then(|| "Run with --stacks to see the line of each.".into());
        };
        let name = module.rsplit('/').next().unwrap_or_default();
        Some(
            match ["/usr/lib", "/usr/bin", "/lib"]
                .iter()
                .any(|folder| module.starts_with(folder))
            {
                true => format!(
                    "For lines in {name}, install its debug package: the -dbgsym package that `find-dbgsym-packages {module}` names, or its -debuginfo package."
                ),
                false => format!(
                    "For lines in {name}, build it with -g (in Cargo, debug = true), and do not strip it."
                ),
            },
        )
    }

    /// `src/main.c:12 in solve`.
    pub fn site(&self) -> Option<String> {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let function = self.function.as_deref().map_or("?", without_parameters);
        Some(format!("{}{line} in {function}", self.file.as_ref()?))
    }
}

/// What lies around a site.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallPath {
    /// The site's line of source.
    pub code: Option<String>,
    /// Where a library or a wrapper made the call for the site.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<Frame>,
    /// From the site outwards.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<Frame>,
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

    pub fn total_ns(self) -> u64 {
        sum([self.host_ns, self.device_ns])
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

    /// One for each location, the most expensive first.
    pub(crate) fn added_up(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut all = added_up(all, |its| its.location.clone(), Self::merge);
        all.sort_by_key(|its| {
            let is_others = its.location.name == Self::OTHERS;
            (is_others, Reverse(its.costs.total_ns()))
        });
        Self::limit(&mut all, limits::SITES);
        all
    }
}

impl Limited for Site {
    fn others() -> Self {
        Self {
            location: Location::new(Self::OTHERS, None),
            costs: Costs::default(),
        }
    }

    fn merge(&mut self, other: &Self) {
        self.costs.merge(other.costs);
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
    pub(crate) const OTHERS: &str = "(other stacks)";

    /// One for each stack and name, the most expensive first.
    pub(crate) fn added_up(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let key = |its: &Self| (its.frames.clone(), its.name.clone());
        let mut all = added_up(all, key, Self::merge);
        all.sort_by_key(|its| (its.name == Self::OTHERS, Reverse(its.costs.total_ns())));
        Self::limit(&mut all, limits::STACKS);
        all
    }
}

impl Limited for StackEntry {
    fn others() -> Self {
        Self {
            name: Self::OTHERS.into(),
            ..Self::default()
        }
    }

    fn merge(&mut self, other: &Self) {
        self.costs.merge(other.costs);
    }
}
