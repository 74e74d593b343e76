//! The folder of `--save-launches`, before and after the run.

use std::path::Path;

use analysis::units::{bytes, counted};
use anyhow::{Context, Result, bail};
use os::say;
use record::text::{escape, escape_path};
use saved::{Folder, PartKind, Skipped, folders_in};
use settings::{Settings, job};

/// Users edit saved launches, so those of an earlier run are never replaced.
pub fn prepare(folder: &Path) -> Result<()> {
    let shown = escape_path(folder);
    // Each rank of a job may have a launcher, and a sibling may have saved already.
    if !job::has_sibling_ranks() {
        if !folders_in(folder).is_empty() {
            bail!(
                "{shown} holds the launches of an earlier run: remove it, or name another folder"
            );
        }
        Skipped::forget_all_in(folder);
    }
    saved::create_private_folder(folder, true)
        .and_then(|()| os::launch::may_write(folder))
        .with_context(|| format!("cannot save launches in {shown}"))
}

pub fn conclude(settings: &Settings) {
    let Some(folder) = settings.saving.folder.as_ref().filter(|_| !settings.quiet) else {
        return;
    };
    Skipped::all_in(folder).iter().for_each(say);
    let all = Vec::from_iter(
        folders_in(folder)
            .iter()
            .flat_map(|path| Folder::open(path)),
    );
    let Some(first) = all.first() else {
        let is_chosen = settings.kernels.is_some() || settings.saving.launches.is_some();
        return say!(
            "no launch was saved{}",
            if is_chosen {
                "; see whether any fits --kernels and --launch"
            } else {
                ""
            }
        );
    };
    for its in all.iter().filter(|its| !its.launch.finished) {
        say!(
            "{} has only its inputs saved, since it failed or did not end",
            escape(&its.launch.kernel)
        );
    }
    let is_binary = |its: &&Folder| its.main_part().kind == PartKind::Binary;
    if let count @ 1.. = all.iter().filter(is_binary).count() {
        let count = counted(count as u64, "kernel");
        say!(
            "the program gave only a binary for {count}; if it caches them, switch that off to get the source"
        );
    }
    let memory = all.iter().flat_map(|its| &its.launch.memory);
    let size = bytes(
        memory
            .map(|its| its.bytes << u8::from(its.after.is_some()))
            .sum(),
    );
    let (count, first) = (
        counted(all.len() as u64, "launch"),
        escape_path(&first.path),
    );
    say!("saved {count} with {size} of memory; to run one, use `tracy-opencl replay {first}`");
}
