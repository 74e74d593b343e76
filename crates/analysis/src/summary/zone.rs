//! The program's own zones in the summary.

use serde::{Deserialize, Serialize};

use super::Limited;

/// The zones of one name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
}

impl ZoneEntry {
    pub(crate) const OTHERS: &str = "(other zones)";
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
    }
}
