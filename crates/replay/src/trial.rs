//! What can be asked of a saved launch, and what comes of it.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use saved::{Element, Source};
use serde::{Deserialize, Serialize};

/// One way to run the launch. The default is the launch as it was saved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// Another global size, for a kernel whose outputs are not checked.
    pub global: Option<Vec<u64>>,
    /// Another local size. An empty one leaves it to the driver.
    pub local: Option<Vec<u64>>,
    /// In place of the options of the part that has the kernel.
    pub options: Option<String>,
    /// In place of the part that has the kernel.
    pub source: Option<Source>,
    /// Runs it through CUDA's driver, where NVIDIA's profilers see it. They show this file as its source.
    pub cuda: Option<PathBuf>,
    /// Further arguments, after the saved ones.
    pub extra: Vec<ExtraBuffer>,
    /// Makes one launch before the repeats, whose outputs are compared with the saved ones.
    pub check: Option<Check>,
    /// At most this many launches are timed. Inputs are restored before each.
    pub repeats: u32,
    /// No further repeat starts once the repeats have taken this long. The first always does.
    pub budget: Duration,
    /// The child is killed if the build, a launch or the check takes longer. A driver may compile in the first launch.
    pub limit: Duration,
}

impl Default for Trial {
    fn default() -> Self {
        Self {
            global: None,
            local: None,
            options: None,
            source: None,
            cuda: None,
            extra: Vec::new(),
            check: Some(Check::default()),
            repeats: 10,
            budget: Duration::from_secs(1),
            limit: Duration::from_secs(60),
        }
    }
}

/// A buffer that is zero before the first launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExtraBuffer {
    pub bytes: u64,
    /// The absolute path where what it holds after the checked launch is written.
    pub file: Option<PathBuf>,
}

/// How outputs are compared with the saved ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// A floating-point number may be off by this share of the saved one, or of 1 if that is more.
    /// Where all of a memory's numbers are below 1, the largest takes the place of 1.
    pub tolerance: f64,
    /// What the buffers hold whose type is not known, or is `char` or `uchar`.
    pub element: Option<Element>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The device's time for each repeat.
    pub times_ns: Vec<u64>,
    /// That of the launch that was checked, which may include compiling.
    pub checked_ns: Option<u64>,
    /// One for each memory that is not the same as was saved, even within the tolerance.
    pub differences: Vec<Difference>,
    /// False if the trial had no check, or the launch has no outputs.
    pub is_checked: bool,
    /// `CL_KERNEL_WORK_GROUP_SIZE`, and its preferred multiple.
    pub max_group: u64,
    pub group_multiple: u64,
    /// The kernel's `reqd_work_group_size`, or empty.
    pub required_local: Vec<u64>,
}

impl Outcome {
    pub fn matches(&self) -> bool {
        self.is_checked && self.differences.iter().all(|its| its.first.is_none())
    }

    pub fn median_ns(&self) -> Option<u64> {
        let mut times = self.times_ns.clone();
        times.sort_unstable();
        times.get(times.len() / 2).copied()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// Such as `argument 2 (out)`.
    pub argument: String,
    pub element: Element,
    /// How many elements are beyond the tolerance, and how many there are.
    pub count: u64,
    pub total: u64,
    /// The first that is beyond the tolerance, if any is.
    pub first: Option<Place>,
    pub largest: Place,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// Such as `element 12` or `pixel (3, 4)`.
    pub at: String,
    pub saved: String,
    pub found: String,
    /// `None` where only one of the two is finite.
    pub distance: Option<f64>,
}

/// The device that a session runs on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    pub identity: saved::Device,
    /// It has the name and the platform of the one that the launch was saved on.
    pub is_original: bool,
    pub is_gpu: bool,
    pub max_group: u64,
    pub max_local: Vec<u64>,
    pub max_allocation: u64,
    /// How many floats its instructions work on at once.
    pub float_lanes: u64,
    pub extensions: String,
}

/// Why a trial has no outcome. The session can go on after any of these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The folder is damaged, or the driver said no, as to a build or a local size.
    Refused(String),
    Crashed(String),
    TimedOut(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Refused(text) | Self::Crashed(text) | Self::TimedOut(text)) = self;
        out.write_str(text)
    }
}

impl std::error::Error for Failure {}
