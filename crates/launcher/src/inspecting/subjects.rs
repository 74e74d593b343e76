//! The launches to inspect: saved ones, or those that matter in a program.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use inspected::Kernel;
use record::text::escape_path;
use saved::Folder;

use crate::cli::InspectOptions;
use crate::run::prepare_for_launches;
use crate::tuning::Runs;

/// With their caches of binaries, OpenCV, pyopencl and tinygrad would give the driver no source.
const WITHOUT_CACHES: [(&str, &str); 3] = [
    ("OPENCV_OPENCL_CACHE_ENABLE", "0"),
    ("PYOPENCL_NO_CACHE", "1"),
    ("CCACHE", "0"),
];

pub struct Subject {
    /// Or the report on a kernel whose launch could not be saved.
    pub folder: Result<Folder, Box<Kernel>>,
    /// Of the time of the program's kernels.
    pub share: Option<f64>,
}

pub fn saved(paths: &[PathBuf]) -> Result<Vec<Subject>> {
    let mut subjects = Vec::new();
    for path in paths {
        ensure!(
            path.is_dir() || path.ends_with(saved::MANIFEST),
            "{} is no folder; to run a program, put `--` before it",
            escape_path(path)
        );
        let inside = Some(saved::folders_in(path))
            .filter(|its| !its.is_empty() && !path.join(saved::MANIFEST).exists());
        for path in inside.unwrap_or_else(|| vec![path.clone()]) {
            subjects.push(Subject {
                folder: Ok(Folder::open(&path)?),
                share: None,
            });
        }
    }
    Ok(subjects)
}

pub fn of_program(options: &InspectOptions, scratch: &Path) -> Result<Vec<Subject>> {
    options
        .save_launches
        .as_deref()
        .map(prepare_for_launches)
        .transpose()?;
    // Inside the user's folder, so that the launches need not be copied to stay.
    let all = tempfile::tempdir_in(options.save_launches.as_deref().unwrap_or(scratch))?;
    let mut runs = Runs::new(&options.command, scratch);
    runs.variables = &WITHOUT_CACHES;
    let selected = tune::save_what_matters(&mut runs, all.path())?;
    let home = options
        .save_launches
        .clone()
        .unwrap_or_else(|| scratch.join("launches"));
    fs::create_dir_all(&home)?;
    let subject = |its: tune::Selected| {
        let folder = its
            .folder
            .and_then(|folder| moved(folder, &home))
            .map_err(|reason| {
                let (name, device, global, local) = (its.name, its.device, its.global, its.local);
                Box::new(
                    Kernel {
                        name,
                        device,
                        global,
                        local,
                        ..Kernel::default()
                    }
                    .not_inspected(format!("{reason:#}")),
                )
            });
        Subject {
            folder,
            share: Some(its.share),
        }
    };
    Ok(selected.into_iter().map(subject).collect())
}

fn moved(folder: Folder, home: &Path) -> Result<Folder> {
    let path = home.join(folder.path.file_name().unwrap_or_default());
    fs::rename(&folder.path, &path)
        .with_context(|| format!("cannot make {}", escape_path(&path)))?;
    Ok(Folder { path, ..folder })
}
