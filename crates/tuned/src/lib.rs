//! The file that `tune` writes and `run --apply` reads. `docs/reference/tuned-format.md` describes it.
//!
//! This code runs inside other people's programs, so it never panics.

#![forbid(unsafe_code)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod read;

use serde::{Deserialize, Serialize};

/// The version that this code writes, and the newest that it reads.
pub const VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuned {
    pub version: u64,
    pub kernels: Vec<Entry>,
}

/// A work-group size for some launches of one kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    /// The hash of its program and options, as a summary has it.
    pub program: String,
    /// The [hash](hash_of_file) of each file that the program includes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub includes: Vec<String>,
    /// See [`device_name`].
    pub device: String,
    /// The only global size that it is for, if there is just one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub global: Option<Vec<u64>>,
    /// The size that the program gives. Empty where it leaves the choice to the driver.
    pub from: Vec<u64>,
    pub local: Vec<u64>,
    /// These two are only for people to read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speedup: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
}

impl Tuned {
    pub fn new(kernels: Vec<Entry>) -> Self {
        let version = VERSION;
        Self { version, kernels }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

impl Entry {
    /// Whether it is for a launch of its kernel with these sizes.
    pub fn fits(&self, global: &[u64], local: &[u64]) -> bool {
        let is_for_global = self.global.as_ref().is_none_or(|only| only == global);
        self.from == local && is_for_global && divides(&self.local, global)
    }
}

pub fn divides(local: &[u64], global: &[u64]) -> bool {
    let divides = |(&local, &global): (&u64, &u64)| global.checked_rem(local) == Some(0);
    local.len() == global.len() && local.iter().zip(global).all(divides)
}

/// A device's label without the number that tells it from others of its model.
pub fn device_name(label: &str) -> &str {
    match label.rsplit_once(" #") {
        Some((name, number)) if number.parse::<u32>().is_ok() => name,
        _ => label,
    }
}

pub fn hash_of_file(text: &str) -> String {
    hash_text(xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

/// A hash as the file has it.
pub fn hash_text(hash: u64) -> String {
    format!("{hash:016x}")
}
