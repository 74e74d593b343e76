//! Making sure that the program gets an OpenCL loader that honours layers.

pub mod drivers;

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use os::launch::{libraries, symlink};
use record::text::escape_path;

const LOADER: &str = "libOpenCL.so.1";
/// Programs that open OpenCL at run time often ask for this name first.
const UNVERSIONED: &str = "libOpenCL.so";

pub const WHAT_TO_INSTALL: &str = "install ocl-icd 2.3 or later (apt install ocl-icd-libopencl1, dnf install ocl-icd, \
                                   or conda-forge's ocl-icd)";

/// The loader that a program would get, and what to do about it.
pub enum Choice {
    /// None on the library path. The program may still bring its own.
    Missing,
    Honours(PathBuf),
    Ignores(PathBuf),
    /// The first ignores layers, and the second takes its place.
    Replaced(PathBuf, PathBuf),
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&match self {
            Self::Missing => format!("no {LOADER} on the library path: {WHAT_TO_INSTALL}"),
            Self::Honours(loader) => format!("{} honours layers", escape_path(loader)),
            Self::Ignores(loader) => {
                format!("{} ignores layers: {WHAT_TO_INSTALL}", escape_path(loader))
            }
            Self::Replaced(loader, other) => {
                let (loader, other) = (escape_path(loader), escape_path(other));
                format!("{loader} ignores layers; `run` uses {other}, which honours layers")
            }
        })
    }
}

impl Choice {
    /// For `program`, or for any program that opens OpenCL at run time.
    pub fn for_program(program: Option<&Path>) -> Self {
        let linked = program.and_then(|program| libraries::linked(program, LOADER, None));
        let on_path = [LOADER, UNVERSIONED]
            .into_iter()
            .filter_map(libraries::on_library_path);
        let found = linked.map_or_else(|| on_path.collect(), |linked| vec![linked]);
        let Some(loader) = found.iter().find(|loader| !honours_layers(loader)).cloned() else {
            return found.first().cloned().map_or(Self::Missing, Self::Honours);
        };
        let installed = libraries::all(LOADER);
        match installed.iter().find(|its| honours_layers(its)) {
            Some(other) => Self::Replaced(loader, other.clone()),
            None => Self::Ignores(loader),
        }
    }

    /// Gives `command` the replacement, if there is one, through files made in `folder`.
    pub fn apply(
        &self,
        command: &mut Command,
        program: Option<&Path>,
        folder: &Path,
    ) -> Result<()> {
        let Self::Replaced(loader, replacement) = self else {
            return Ok(());
        };
        // A folder of its own, so that the replacement's neighbours shadow none of the program's libraries.
        let links = folder.join("loader");
        std::fs::create_dir(&links)
            .and_then(|()| symlink(replacement, links.join(LOADER)))
            .and_then(|()| symlink(replacement, links.join(UNVERSIONED)))
            .with_context(|| {
                let (to, from) = (escape_path(replacement), escape_path(&links));
                format!("cannot link to {to} from {from}")
            })?;
        let library_path = prepended(&links, "LD_LIBRARY_PATH")?;
        // DT_RPATH and LD_PRELOAD both come before LD_LIBRARY_PATH.
        let linked =
            program.and_then(|program| libraries::linked(program, LOADER, Some(&library_path)));
        if linked.is_some_and(|linked| !honours_layers(&linked)) {
            command.env("LD_PRELOAD", prepended(replacement, "LD_PRELOAD")?);
        }
        command.env("LD_LIBRARY_PATH", library_path);
        drivers::keep_reachable(command, loader, folder)
            .context("cannot list the OpenCL drivers for the other loader")
    }
}

/// A loader with layers must name both the variable and the entry point. Asking it would start every driver.
fn honours_layers(loader: &Path) -> bool {
    mentions(loader, &["OPENCL_LAYERS", "clInitLayer"])
}

fn mentions(library: &Path, words: &[&str]) -> bool {
    std::fs::read(library).is_ok_and(|bytes| {
        let has = |word: &&str| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
        words.iter().all(has)
    })
}

fn prepended(first: &Path, variable: &str) -> Result<OsString> {
    let mut list = std::env::join_paths([first])
        .with_context(|| format!("{variable} cannot name {}", escape_path(first)))?;
    // An empty entry would stand for the current folder.
    if let Some(rest) = std::env::var_os(variable).filter(|rest| !rest.is_empty()) {
        list.extend([":".into(), rest]);
    }
    Ok(list)
}
