//! The ways to run a workload.

use std::str::FromStr;

const BUDGET_PERCENT: f64 = 2.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Variant {
    NoEvent,
    /// The floor against itself, which shows what the method resolves.
    Floor,
    Tracy,
    Cpp,
    Rust,
    Live,
    Summary,
    Sample,
    SampleLive,
    Budget,
    Record,
    Stacks,
    /// An unwatched client of Tracy's own, which any live view needs at least.
    IdleClient,
    Other(Tracer),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tracer {
    pub name: String,
    pub prefix: Vec<String>,
}

impl Variant {
    pub const BUILT_IN: [Self; 13] = [
        Self::NoEvent,
        Self::Floor,
        Self::Tracy,
        Self::Cpp,
        Self::Rust,
        Self::Live,
        Self::Summary,
        Self::Sample,
        Self::SampleLive,
        Self::Budget,
        Self::Record,
        Self::Stacks,
        Self::IdleClient,
    ];

    pub fn name(&self) -> &str {
        match self {
            Self::NoEvent => "no-event",
            Self::Floor => "floor",
            Self::Tracy => "tracy",
            Self::Cpp => "cpp",
            Self::Rust => "rust",
            Self::Live => "live",
            Self::Summary => "summary",
            Self::Sample => "sample",
            Self::SampleLive => "sample-live",
            Self::Budget => "overhead",
            Self::Record => "record",
            Self::Stacks => "stacks",
            Self::IdleClient => "idle-client",
            Self::Other(tracer) => &tracer.name,
        }
    }

    /// Its build of the workload program.
    pub fn program(&self) -> &str {
        if self.has_zones() || *self == Self::IdleClient {
            self.name()
        } else {
            "plain"
        }
    }

    /// What `tracy-opencl run` is given for it, besides the flags for a viewer. `None` if it is not run by that.
    pub fn flags(&self) -> Option<Vec<String>> {
        let flag = match self {
            Self::Live | Self::Summary => None,
            Self::Sample | Self::SampleLive => Some("--sample=100".into()),
            Self::Budget => Some(format!("--overhead={BUDGET_PERCENT}%")),
            Self::Record => Some("--record=recording".into()),
            Self::Stacks => Some("--stacks".into()),
            _ => return None,
        };
        Some(flag.into_iter().collect())
    }

    pub fn is_live(&self) -> bool {
        matches!(self, Self::Live | Self::SampleLive)
    }

    pub fn is_sampled(&self) -> bool {
        matches!(self, Self::Sample | Self::SampleLive | Self::Budget)
    }

    pub fn has_zones(&self) -> bool {
        matches!(self, Self::Tracy | Self::Cpp | Self::Rust)
    }

    pub fn is_traced(&self) -> bool {
        !matches!(self, Self::NoEvent | Self::Floor)
    }

    /// Whether `other` is somebody else's way to get the same information.
    pub fn has_peer(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Cpp | Self::Rust, Self::Tracy) => true,
            (Self::Live, Self::Other(tracer)) => tracer.name.ends_with("timeline"),
            (Self::Summary | Self::Record, Self::Other(tracer)) => tracer.name.ends_with("timing"),
            _ => false,
        }
    }
}

impl FromStr for Tracer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, command) = text.split_once('=').ok_or("expected NAME=COMMAND")?;
        let prefix = shlex::split(command).ok_or("the command has an unclosed quote")?;
        if name.is_empty() || prefix.is_empty() {
            return Err("expected NAME=COMMAND");
        }
        if Variant::BUILT_IN.iter().any(|own| own.name() == name) {
            return Err("a built-in variant has that name");
        }
        let name = name.into();
        Ok(Self { name, prefix })
    }
}
