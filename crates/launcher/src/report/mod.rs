//! `tracy-opencl report`.

mod merged;
mod render;
mod spread;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use tracy_opencl_outputs::text::escape_path;
use tracy_opencl_outputs::{Summary, say};

use merged::Merged;

const LARGEST_MIB: u64 = 64;

pub fn report(files: &[PathBuf]) -> Result<ExitCode> {
    let (mut merged, mut seen, mut bad) = (Merged::default(), HashSet::new(), 0);
    for path in files {
        if !seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            say(format_args!(
                "{} is named twice and counted once",
                escape_path(path)
            ));
            continue;
        }
        match read(path) {
            Ok(summary) => merged.add(summary),
            Err(error) => {
                say(format_args!("{}: {error}", escape_path(path)));
                bad += 1;
            }
        }
    }
    // A report that lacks some ranks would look like a whole one.
    ensure!(
        bad == 0,
        "no report: {bad} of {} files cannot be used",
        seen.len()
    );
    crate::print(merged)?;
    Ok(ExitCode::SUCCESS)
}

fn read(path: &Path) -> Result<Summary> {
    let (mut bytes, largest) = (Vec::new(), LARGEST_MIB << 20);
    File::open(path)?
        .take(largest + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= largest,
        "too large for a summary: over {LARGEST_MIB} MiB"
    );
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let summary = Summary::from_json(&text)?;
    ensure!(
        !is_malformed,
        "not valid {}: save it as UTF-8",
        encoding.name()
    );
    Ok(summary)
}
