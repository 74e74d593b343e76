//! Finding out what the files that `report` is given are.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use analysis::{MAX_JSON_BYTES, Summary};
use anyhow::{Result, bail, ensure};
use os::say;
use record::text::escape_path;
use recording::{MAGIC, Origin, Recording, folder};

use crate::progress::Progress;

#[derive(Default)]
pub struct Inputs {
    pub recordings: Vec<(PathBuf, Origin)>,
    /// Their real paths.
    pub all: HashSet<PathBuf>,
    pub summaries: usize,
    unusable: usize,
}

impl Inputs {
    /// Summaries go to `on_summary` at once, since there may be more than memory holds.
    pub fn read(paths: &[PathBuf], mut on_summary: impl FnMut(Summary)) -> Self {
        let mut inputs = Self::default();
        let progress = Progress::new("reading", paths.len() as u64);
        for path in paths {
            progress.advance(1);
            let files = files_at(path).unwrap_or_else(|error| {
                inputs.all.insert(path.clone());
                inputs.refuse(path, &error);
                Vec::new()
            });
            for file in files {
                if let Err(error) = inputs.add(&file, &mut on_summary) {
                    inputs.refuse(&file, &error);
                }
            }
        }
        inputs
    }

    /// For a look at a file that will be read later, and refused then if need be.
    pub fn summary_at(path: &Path) -> Result<Summary> {
        ensure!(path.is_file(), "it can be read only once");
        read_summary(File::open(path)?, Vec::new())
    }

    pub fn refuse(&mut self, path: &Path, error: &anyhow::Error) {
        say!("{}: {error}", escape_path(path));
        self.unusable += 1;
    }

    /// A report that lacks some ranks would look like a whole one.
    pub fn check(&self) -> Result<()> {
        if let unusable @ 1.. = self.unusable {
            let all = self.all.len();
            bail!("no report: {unusable} of {all} files cannot be used");
        }
        Ok(())
    }

    /// For the replay of all recordings.
    pub fn progress(&self) -> Progress {
        let paths = self.recordings.iter().map(|(path, _)| path.as_path());
        Progress::of_files("replaying", paths)
    }

    /// No output may take the place of an input, or of any recording.
    pub fn spare(&self, output: &Path) -> Result<()> {
        let canonical = output.canonicalize();
        let is_input = canonical.is_ok_and(|path| self.all.contains(&path));
        if is_input || is_named_like_recording(output) {
            let output = escape_path(output);
            bail!("{output} is not written over, since it is a stored run");
        }
        Ok(())
    }

    fn add(&mut self, path: &Path, on_summary: &mut impl FnMut(Summary)) -> Result<()> {
        let counted_once = || say!("{} is named twice and counted once", escape_path(path));
        let canonical = path.canonicalize().unwrap_or_else(|_| path.into());
        if !self.all.insert(canonical) {
            counted_once();
            return Ok(());
        }
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        let mut start = (&mut file).take(MAGIC.len() as u64);
        start.read_to_end(&mut bytes)?;
        if bytes == MAGIC || is_named_like_recording(path) {
            let origin = Recording::open(file)?.origin;
            match self
                .recordings
                .iter()
                .any(|(_, its)| its.is_same_process(&origin))
            {
                true => counted_once(),
                false => self.recordings.push((path.into(), origin)),
            }
        } else {
            on_summary(read_summary(file, bytes)?);
            self.summaries += 1;
        }
        Ok(())
    }
}

fn is_named_like_recording(path: &Path) -> bool {
    path.extension() == Some(folder::EXTENSION.as_ref())
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let (files, extension) = (folder::list(path)?, folder::EXTENSION);
    if files.is_empty() {
        bail!("not a recording: the folder has no .{extension} file");
    }
    Ok(files)
}

/// `bytes` have been read already.
fn read_summary(file: File, mut bytes: Vec<u8>) -> Result<Summary> {
    let largest = MAX_JSON_BYTES as u64;
    file.take(largest + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_JSON_BYTES {
        bail!("too large for a summary: over {} MiB", largest >> 20);
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let summary = Summary::from_json(&text).map_err(anyhow::Error::msg)?;
    let encoding = encoding.name();
    ensure!(!is_malformed, "not valid {encoding}: save it as UTF-8");
    Ok(summary)
}
