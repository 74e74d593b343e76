//! The folder of one launch while it is written. Unless it is kept, it is removed.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use record::text::{escape_path, truncated};
use saved::{Folder, Launch, Memory, PartKind, create_private_file, create_private_folder};
use xxhash_rust::xxh3::xxh3_128;

use super::recipes::{Content, Recipe};
use super::{Reason, Saver};

pub struct Files {
    saver: &'static Saver,
    /// Its path is empty until something is written.
    pub folder: Folder,
    name: String,
    recipe: Arc<Recipe>,
    device: usize,
    /// Of each piece before the launch. The pieces after it come in the same order.
    hashes: VecDeque<u128>,
    set_aside: u64,
    written: u64,
    is_kept: bool,
}

/// A name for a file or a folder, on any system.
pub fn plain_name(name: &str, otherwise: &str) -> String {
    let words = name.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    truncated(if name.is_empty() { otherwise } else { &name }, 100).into()
}

impl Files {
    pub fn new(
        saver: &'static Saver,
        name: &str,
        launch: Launch,
        recipe: Arc<Recipe>,
        device: usize,
    ) -> Self {
        Self {
            saver,
            folder: Folder {
                path: "".into(),
                launch,
            },
            name: plain_name(name, "kernel"),
            recipe,
            device,
            hashes: [].into(),
            set_aside: 0,
            written: 0,
            is_kept: false,
        }
    }

    /// Makes sure that the limit allows that much in all.
    pub fn make_room(&mut self, bytes: u64) -> Result<(), Reason> {
        let more = bytes.saturating_sub(self.set_aside);
        self.saver.set_aside(more).map(|()| self.set_aside += more)
    }

    pub fn add_input(&mut self, memory: &Memory, piece: &[u8]) -> Result<(), Reason> {
        self.hashes.push_back(xxh3_128(piece));
        self.append(&memory.before, piece)
    }

    /// Memory gets a second file only once a piece of it turns out to have changed.
    pub fn add_output(
        &mut self,
        memory: &mut Memory,
        start: usize,
        piece: &[u8],
    ) -> Result<(), Reason> {
        let is_same = self.hashes.pop_front() == Some(xxh3_128(piece));
        let name = memory.before.replace(".before.", ".after.");
        if memory.after.is_none() {
            if is_same {
                return Ok(());
            }
            let mut earlier = vec![0; start.min(1 << 20)];
            let mut before = File::open(self.folder.path.join(&memory.before))
                .map_err(|error| self.failure(&error))?;
            // Pieces are whole megabytes.
            for _ in 0..start >> 20 {
                before
                    .read_exact(&mut earlier)
                    .map_err(|error| self.failure(&error))?;
                self.append(&name, &earlier)?;
            }
        }
        self.append(memory.after.insert(name), piece)
    }

    /// From now on the folder can be replayed.
    pub fn write_manifest(&mut self, memory: Vec<Memory>, finished: bool) -> Result<(), Reason> {
        if self.folder.launch.program.parts.is_empty() {
            self.write_program()?;
        }
        (self.folder.launch.memory, self.folder.launch.finished) = (memory, finished);
        self.folder
            .write_manifest()
            .map_err(|error| self.failure(&error))?;
        Ok(())
    }

    pub fn keep(&mut self) {
        self.is_kept = true;
    }

    fn write_program(&mut self) -> Result<(), Reason> {
        let recipe = self.recipe.clone();
        for (number, part) in (1..).zip(&recipe.parts) {
            let number = if number > 1 {
                format!("{number}")
            } else {
                String::new()
            };
            let mut includes = BTreeMap::new();
            let (kind, file, bytes) = match &part.content {
                Content::Source(_, source) => {
                    for (name, text) in &source.includes {
                        let file = format!("include{number}/{name}");
                        self.append(&file, text.as_bytes())?;
                        includes.insert(name.clone(), file);
                    }
                    (
                        PartKind::Source,
                        format!("source{number}.cl"),
                        source.text.as_bytes(),
                    )
                }
                Content::Binaries(all) => {
                    // A sub-device runs its parent's.
                    let binary = all.iter().find(|its| its.0 == self.device).or(all.first());
                    (
                        PartKind::Binary,
                        format!("binary{number}.bin"),
                        binary.map_or(&[][..], |its| &its.1),
                    )
                }
                Content::Il(il) => (PartKind::Il, format!("il{number}.spv"), &**il),
            };
            self.append(&file, bytes)?;
            let (options, constants) = (part.options.clone(), part.constants.clone());
            self.folder.launch.program.parts.push(saved::Part {
                kind,
                file,
                options,
                includes,
                constants,
            });
        }
        self.folder
            .launch
            .program
            .link_options
            .clone_from(&recipe.link_options);
        Ok(())
    }

    /// No file stays open, since the program may close descriptors that are not its own.
    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<(), Reason> {
        self.written += bytes.len() as u64;
        self.make_room(self.written)?;
        let written = self.claim_folder().and_then(|()| {
            let path = self.folder.path.join(name);
            create_private_folder(&path.with_file_name(""), true)?;
            let file = create_private_file(&path)
                .or_else(|error| File::options().append(true).open(&path).map_err(|_| error))?;
            os::write_file(&file, bytes)
        });
        written.map_err(|error| self.failure(&error))
    }

    /// `blur`, or else `blur.2` and so on.
    fn claim_folder(&mut self) -> io::Result<()> {
        let (mut name, mut number) = (self.name.clone(), 1);
        while self.folder.path == Path::new("") {
            create_private_folder(&self.saver.folder, true)?;
            let path = self.saver.folder.join(&name);
            match create_private_folder(&path, false) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                made => self.folder.path = made.map(|()| path)?,
            }
            name = format!("{}.{number}", self.name);
        }
        Ok(())
    }

    fn failure(&self, error: &io::Error) -> Reason {
        format!(
            "it cannot be written to {}: {error}",
            escape_path(&self.saver.folder)
        )
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        let kept = if self.is_kept { self.written } else { 0 };
        self.saver
            .used
            .fetch_sub(self.set_aside.saturating_sub(kept), Relaxed);
        if !self.is_kept && self.folder.path != Path::new("") {
            let _ = fs::remove_dir_all(&self.folder.path);
        }
    }
}
