//! What a session and its child say to each other: lines of JSON, on the child's stdin and stdout.

use std::ffi::OsString;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::trial::{Device, Outcome};

/// Kernels and drivers print on stdout too, so each answer comes after this.
pub const MARK: &str = "\u{1}tracy-opencl ";

/// The first line. Each further one is a [`Trial`](crate::Trial).
#[derive(Clone, Serialize, Deserialize)]
pub struct Opening {
    pub folder: OsString,
    pub device: Option<String>,
    /// The session removes it, even after a crash.
    pub scratch: OsString,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Began(Step),
    Opened(Device),
    Done(Outcome),
    Refused(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    Loading,
    Building,
    Running,
    Checking,
    /// The kernel has failed, and may have ruined its context.
    Failed,
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Loading => "loading the launch",
            Self::Building => "the build",
            Self::Running | Self::Failed => "the kernel",
            Self::Checking => "reading the outputs",
        })
    }
}
