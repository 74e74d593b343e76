//! `tracy-opencl compare`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use analysis::comparison::{Comparison, Side};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use outputs::terminal::{self, Rows};
use record::text::escape_path;
use recording::folder;

use crate::cli::CompareOptions;
use crate::print::print;
use crate::stored::{Files, Inputs, Part, replay};
use crate::summaries::Summaries;

const SLOWER: u8 = 1;
pub const FAILED: u8 = 2;

pub fn compare(options: &CompareOptions) -> Result<ExitCode> {
    let is_printed = |path: &&PathBuf| path.as_os_str() == "-";
    let markdown_file = options.markdown.as_ref().filter(|path| !is_printed(path));
    let outputs: Vec<_> = markdown_file.into_iter().chain(&options.html).collect();
    if !outputs.iter().all_unique() {
        bail!("--markdown and --html cannot both go to one file");
    }
    let base = read_side(&options.base, &outputs)?;
    let new = read_side(&options.new, &outputs)?;
    for (side, path) in [(&base, &options.base), (&new, &options.new)] {
        if options.fail_above.is_some() && side.has_incomplete_run {
            let path = escape_path(path);
            bail!(
                "--fail-above cannot judge {path}: it has an incomplete run, or one that is still going on"
            );
        }
    }
    let comparison = Comparison::new(&base, &new, options.fail_above);
    let rows = Rows::all_if(options.all);
    let write = |path: &Path, text: String| {
        std::fs::write(path, text).with_context(|| format!("cannot write {}", escape_path(path)))
    };
    match options.markdown.as_ref().filter(is_printed) {
        Some(_) => print(outputs::markdown::comparison(&comparison, rows))?,
        None => print(terminal::comparison(&comparison, rows))?,
    }
    if let Some(path) = markdown_file {
        write(path, outputs::markdown::comparison(&comparison, rows))?;
    }
    if let Some(path) = &options.html {
        write(path, page::comparison(&comparison))?;
    }
    let status = if comparison.fails() { SLOWER } else { 0 };
    Ok(status.into())
}

fn read_side(path: &Path, outputs: &[&PathBuf]) -> Result<Side> {
    let mut side = Side::new(path.to_string_lossy().into_owned());
    let entries = runs_in(path).with_context(|| escape_path(path))?;
    let mut ranks = BTreeSet::new();
    let (folders, files): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.is_dir());
    let folders = folders
        .iter()
        .map(|folder| runs_in(folder).with_context(|| escape_path(folder)));
    for files in folders.chain(by_run(files, path.is_file()).into_iter().map(Ok)) {
        let run = read_run(&files?, outputs)?.into_summary();
        ranks.insert(run.process.rank);
        side.add(&run);
    }
    ensure!(
        ranks.len() == 1,
        "{} holds the summaries of several ranks, which are no repeats of each other: give each run a folder of its own inside it",
        escape_path(path)
    );
    Ok(side)
}

/// Groups the summaries of each run's processes. With `finds_others`, that includes those beside the files.
///
/// A run's second process stores `1.2.json` beside `1.json`. Summaries that name their run may have any names.
fn by_run(mut files: Vec<PathBuf>, finds_others: bool) -> Vec<Vec<PathBuf>> {
    let origin = |file: &PathBuf| {
        let summary = Inputs::summary_at(file)
            .ok()
            .filter(|its| !its.run.is_empty())?;
        Some(((summary.process.hostname, summary.run), summary.process.pid))
    };
    let run_of = |file: &PathBuf| origin(file).map(|(run, _)| run);
    if finds_others && let Some(first) = files.first().cloned() {
        let extension = first.extension().unwrap_or_default().to_string_lossy();
        let others = (2..).map(|number| first.with_extension(format!("{number}.{extension}")));
        files.extend(others.take_while(|other| other.is_file() && run_of(other) == run_of(&first)));
    }
    let first_of = |file: &PathBuf| {
        let stem = file.with_extension("");
        let number = stem
            .extension()
            .and_then(|its| its.to_str()?.parse::<u32>().ok());
        let first = stem.with_extension(file.extension().unwrap_or_default());
        let follows = number >= Some(2) && files.contains(&first) && run_of(&first) == run_of(file);
        if follows { first } else { file.clone() }
    };
    let by_name = files.iter().cloned().into_group_map_by(first_of);
    // A process that comes again is a copy, which counts as another run.
    let mut copies = BTreeMap::<_, u32>::new();
    let by_run = by_name.into_iter().sorted().map(|(first, files)| {
        let run = origin(&first).map(|origin| {
            let count = copies.entry(origin.clone()).or_default();
            *count += 1;
            (origin.0, *count)
        });
        (run.ok_or(first), files)
    });
    let runs = by_run.into_group_map().into_values();
    runs.map(|parts| parts.concat()).sorted().collect()
}

/// `path` itself, unless it is a folder of summaries or of further folders.
fn runs_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() || !folder::list(path)?.is_empty() {
        return Ok(vec![path.into()]);
    }
    let mut entries = Vec::new();
    for entry in path.read_dir()? {
        let entry = entry?;
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let path = entry.path();
        let extension = path.extension().unwrap_or_default();
        if !is_hidden && (path.is_dir() || extension.eq_ignore_ascii_case("json")) {
            entries.push(path);
        }
    }
    entries.sort();
    if entries.is_empty() {
        bail!("the folder has no summary (.json) and no recording");
    }
    Ok(entries)
}

/// All these are of one run.
fn read_run(files: &[PathBuf], outputs: &[&PathBuf]) -> Result<Summaries> {
    let mut summaries = Summaries::default();
    let inputs = Inputs::read(files, |summary| summaries.add(summary));
    inputs.check()?;
    outputs.iter().try_for_each(|output| inputs.spare(output))?;
    let progress = inputs.progress();
    for (path, origin) in &inputs.recordings {
        let whole = Part::whole(origin.began());
        let summary = replay(path, whole, &mut Files::default(), &progress);
        summaries.add(summary.with_context(|| escape_path(path))?);
    }
    Ok(summaries)
}
