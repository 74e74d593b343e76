//! The files of one saved launch. They may have come from a stranger, so no name is trusted.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{error, fmt};

use record::text::{escape, escape_path};
use serde::Deserialize;

use crate::checks;
use crate::launch::{Launch, Part, VERSION};
use crate::source::{self, Source, is_inside};

pub const MANIFEST: &str = "launch.json";
/// For the files that are read whole.
const MAX_BYTES: u64 = 1 << 30;

/// A saved launch that has been checked, with all its files.
#[derive(Clone, Debug)]
pub struct Folder {
    pub path: PathBuf,
    pub launch: Launch,
}

#[derive(Debug)]
pub struct Error {
    pub file: PathBuf,
    pub cause: String,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", escape_path(&self.file), escape(&self.cause))
    }
}

impl error::Error for Error {}

impl Folder {
    /// `path` is the folder, or its `launch.json`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let parent = path.parent().filter(|_| path.ends_with(MANIFEST));
        let mut folder = Self {
            path: parent.unwrap_or(path).into(),
            launch: Launch::default(),
        };
        let launch = parse(&folder.text(MANIFEST)?);
        folder.launch = launch.map_err(|cause| folder.error(MANIFEST, cause))?;
        for part in &folder.launch.program.parts {
            match part.kind {
                crate::PartKind::Source => drop(folder.source(part)?),
                _ => drop(folder.file(&part.file)?),
            }
        }
        for memory in &folder.launch.memory {
            for name in std::iter::once(&memory.before).chain(&memory.after) {
                let (found, wanted) = (folder.file(name)?.1, memory.bytes);
                if found != wanted {
                    let cause = format!("it has {found} bytes, but {MANIFEST} says {wanted}");
                    return Err(folder.error(name, cause));
                }
            }
        }
        Ok(folder)
    }

    /// Opens a file that the launch names, and gives its length.
    pub fn file(&self, name: &str) -> Result<(File, u64), Error> {
        if !is_inside(name) {
            let cause = format!("the name {name:?} is not that of a file inside the folder");
            return Err(self.error(MANIFEST, cause));
        }
        let open = || {
            let mut path = self.path.clone();
            for step in name.split('/') {
                path.push(step);
                if fs::symlink_metadata(&path)?.is_symlink() {
                    return Err(io::Error::other(
                        "a symbolic link may lead out of the folder",
                    ));
                }
            }
            // Opening a named pipe would wait.
            let about = fs::metadata(&path)?;
            match about.is_file() {
                true => Ok((File::open(path)?, about.len())),
                false => Err(io::Error::other("it is not a plain file")),
            }
        };
        open().map_err(|error| self.error(name, error))
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>, Error> {
        let ((mut file, length), mut bytes) = (self.file(name)?, Vec::new());
        if length > MAX_BYTES {
            return Err(self.error(name, format!("it is too large, at {length} bytes")));
        }
        let read = file.read_to_end(&mut bytes);
        read.map(|_| bytes).map_err(|error| self.error(name, error))
    }

    fn text(&self, name: &str) -> Result<String, Error> {
        Source::decode(&self.bytes(name)?).map_err(|cause| self.error(name, cause))
    }

    /// The text of a part that is source, with the files that it includes.
    pub fn source(&self, part: &Part) -> Result<Source, Error> {
        let read = |file: &str| {
            let text = self.text(file)?;
            match source::outside_include(&text) {
                Some(name) => {
                    Err(self.error(file, format!("it includes {name:?}, outside the folder")))
                }
                None => Ok(text),
            }
        };
        let includes = (part.includes.iter()).map(|(name, file)| Ok((name.clone(), read(file)?)));
        Ok(Source {
            text: read(&part.file)?,
            includes: includes.collect::<Result<_, _>>()?,
            ambiguous: None,
        })
    }

    /// The part that has the kernel, as far as its source shows.
    pub fn main_part(&self) -> &Part {
        let parts = &self.launch.program.parts;
        let has_kernel = |part: &&Part| {
            let source = (parts.len() > 1).then(|| self.source(part).ok()).flatten();
            source.is_some_and(|source| source.defines(&self.launch.kernel))
        };
        parts.iter().find(has_kernel).unwrap_or(&parts[0])
    }

    /// Replaces `launch.json` in one step.
    pub fn write_manifest(&self) -> io::Result<()> {
        let draft = self.path.join("launch.json.part");
        let text = serde_json::to_string_pretty(&self.launch)? + "\n";
        os::write_file(&create_private_file(&draft)?, text.as_bytes())?;
        fs::rename(draft, self.path.join(MANIFEST))
    }

    pub fn error(&self, name: &str, cause: impl ToString) -> Error {
        Error {
            file: self.path.join(name),
            cause: cause.to_string(),
        }
    }
}

fn parse(text: &str) -> Result<Launch, String> {
    #[derive(Deserialize)]
    #[serde(expecting = "a saved launch")]
    struct Versioned {
        version: u32,
    }
    let Versioned { version } = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if version != VERSION {
        return Err(format!(
            "it has version {version}, and this release reads version {VERSION}"
        ));
    }
    let launch = serde_json::from_str(text).map_err(|error| error.to_string())?;
    checks::check(&launch).map(|()| launch)
}

pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// A new file that only its owner can read.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    private_file().create_new(true).open(path)
}

/// A folder that only its owner can enter. It must be new, unless it is made `with_parents`.
pub fn create_private_folder(path: &Path, with_parents: bool) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(with_parents).create(path)
}
