//! `run --apply`: the layer changes the sizes, and this tells of those that it never did.

use std::path::Path;

use anyhow::Result;
use os::say;
use record::text::{escape, escape_path};
use settings::Settings;
use tuned::{Entry, Tuned};

use super::Processes;

/// A bad file is refused before the program starts.
pub fn read(settings: &Settings) -> Result<Option<Tuned>> {
    let tuned = settings.apply.as_deref().map(Tuned::read).transpose();
    tuned.map_err(anyhow::Error::msg)
}

pub fn tell_of_unused(tuned: &Tuned, path: &Path, processes: &Processes) {
    let summaries: Option<Vec<_>> = processes.keys().map(|folder| folder.summary()).collect();
    let Some(summaries) = summaries.filter(|all| !all.is_empty()) else {
        return;
    };
    let path = escape_path(path);
    if tuned.kernels.is_empty() {
        say!("{path} has no sizes to apply");
    }
    let is_applied = |entry: &Entry| {
        let mut applied = summaries.iter().flat_map(|summary| &summary.applied);
        applied.any(|its| {
            its.name == entry.name && its.program == entry.program && its.local == entry.local
        })
    };
    for entry in tuned.kernels.iter().filter(|entry| !is_applied(entry)) {
        let commands = summaries.iter().flat_map(|summary| &summary.device);
        let named: Vec<_> = commands.filter(|its| its.name == entry.name).collect();
        let mut here = named
            .iter()
            .filter(|its| tuned::device_name(&its.device) == entry.device)
            .peekable();
        let cause = if named.is_empty() {
            "it was not launched"
        } else if here.peek().is_none() {
            "it ran on another device than it was tuned for"
        } else if !here
            .flat_map(|its| &its.variants)
            .any(|its| its.id == entry.program)
        {
            "its source or build options have changed since it was tuned"
        } else {
            "no launch could take it"
        };
        say!(
            "the size for {} in {path} was not applied: {cause}",
            escape(&entry.name)
        );
    }
}
