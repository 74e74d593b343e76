//! The folder of `--save-launches`: which launches are in it, and which could not be saved.

use std::collections::BTreeSet;
use std::fmt;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use record::text::escape;
use serde::{Deserialize, Serialize};

use crate::folder::{Folder, MANIFEST, private_file};

const SKIPPED: &str = "skipped.jsonl";

/// The saved launches in `collection`, by name.
pub fn folders_in(collection: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(collection).into_iter().flatten().flatten();
    let all = entries.map(|entry| entry.path());
    let mut all: Vec<_> = all.filter(|path| path.join(MANIFEST).is_file()).collect();
    all.sort();
    all
}

/// A launch that could not be saved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub kernel: String,
    pub program_id: String,
    pub launch: u64,
    pub pid: u32,
    pub reason: String,
}

impl fmt::Display for Skipped {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (kernel, reason) = (escape(&self.kernel), escape(&self.reason));
        write!(out, "{kernel} was not saved: {reason}")
    }
}

impl Skipped {
    pub fn append_to(&self, collection: &Path) -> io::Result<()> {
        let line = serde_json::to_string(self)? + "\n";
        let file = private_file()
            .append(true)
            .create(true)
            .open(collection.join(SKIPPED))?;
        os::write_file(&file, line.as_bytes())
    }

    /// The last reason for each kernel variant of which no launch from that one on was saved after all.
    pub fn all_in(collection: &Path) -> Vec<Self> {
        let text = fs::read_to_string(collection.join(SKIPPED)).unwrap_or_default();
        let lines = text
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok());
        let mut all: Vec<Self> = lines.rev().collect();
        let mut seen = BTreeSet::new();
        all.retain(|its| seen.insert((its.kernel.clone(), its.program_id.clone())));
        let folders = (!all.is_empty()).then(|| folders_in(collection));
        for folder in folders.iter().flatten().flat_map(|path| Folder::open(path)) {
            let (kernel, origin) = (&folder.launch.kernel, &folder.launch.origin);
            all.retain(|its| {
                let is_same = (&its.kernel, &its.program_id) == (kernel, &origin.program_id);
                !(is_same && its.pid == origin.pid && its.launch <= origin.launch)
            });
        }
        all.reverse();
        all
    }

    pub fn forget_all_in(collection: &Path) {
        let _ = fs::remove_file(collection.join(SKIPPED));
    }
}
