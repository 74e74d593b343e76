//! A recording's folder, with a file for each process.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use record::text::escape_path;

use crate::keep_last::successors_of;
use crate::layout::Origin;
use crate::read::Recording;
use crate::write::RecordingFile;

pub const EXTENSION: &str = "tclrec";

/// The files in `folder` that are named like recordings, in order.
pub fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension() == Some(EXTENSION.as_ref()) && path.is_file());
    paths.sort();
    Ok(paths)
}

/// Opens a process's file, and tells whether it is still being written.
pub fn open(path: &Path) -> io::Result<(File, bool)> {
    let file = File::open(path)?;
    // Under `--keep-last` a successor may have taken its name just now.
    let is_growing = os::is_locked(&file) || File::open(path).is_ok_and(|its| os::is_locked(&its));
    Ok((file, is_growing))
}

/// Makes the folder if need be, and removes what an earlier run recorded there.
///
/// Each rank of a job may have a launcher of its own, and so be a run of its own. Such a one
/// replaces only the files of its rank, and those of other jobs.
pub fn prepare(folder: &Path, ours: &Origin) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for path in list(folder)? {
        let Ok(file) = File::options().read(true).write(true).open(&path) else {
            continue;
        };
        let is_earlier = |Recording { origin, .. }: Recording<_>| {
            let (rank, our_rank) = (origin.header.process.rank, ours.header.process.rank);
            let is_sibling =
                origin.job == ours.job && rank.zip(our_rank).is_some_and(|(its, ours)| its != ours);
            origin.run != ours.run && !is_sibling
        };
        // A reader that is still writing holds a lock.
        if Recording::open(&file).is_ok_and(is_earlier) && os::lock_unless_taken(&file) {
            // A reader that was killed has left these.
            successors_of(&path).for_each(|its| _ = fs::remove_file(its));
            match fs::remove_file(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                removed => removed?,
            }
        }
    }
    Ok(())
}

/// Begins a process's file, or says why it cannot.
pub fn begin(folder: &Path, origin: &Origin, is_prepared: bool) -> Option<RecordingFile> {
    let prepared = match is_prepared {
        true => fs::create_dir_all(folder),
        false => prepare(folder, origin),
    };
    let file = prepared.and_then(|()| create(folder, origin));
    let tell = |error| os::say!("cannot record in {}: {error}", escape_path(folder));
    file.map_err(tell).ok()
}

fn create(folder: &Path, origin: &Origin) -> io::Result<RecordingFile> {
    for number in 1.. {
        let path = folder.join(origin.header.process.recording_name(number));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => {
                let file = file?;
                os::lock_unless_taken(&file);
                return RecordingFile::new(path.clone(), file, origin)
                    .inspect_err(|_| _ = fs::remove_file(path));
            }
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}
