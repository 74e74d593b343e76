//! File names with `%p`, `%h` and `%r`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use record::Process;

/// A path in which `%p` is the process id, `%h` the host name, `%r` the rank (0 without one) and `%%` a percent sign.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePattern(OsString);

impl FilePattern {
    /// Checks the placeholders. The error is the cause, for a message.
    pub fn parse(text: impl Into<OsString>) -> Result<Self, String> {
        let pattern = Self(text.into());
        if pattern.0.is_empty() {
            return Err("the file name is empty".into());
        }
        if pattern.0 == "-" {
            return Err(
                "- is not a file name; for standard output on Linux, write /dev/stdout".into(),
            );
        }
        let is_known = |letter| b"phr%".contains(&letter);
        if !pattern.placeholders().all(is_known) {
            return Err("a % must be followed by p (process), h (host), r (rank) or %".into());
        }
        Ok(pattern)
    }

    /// The same pattern, anchored in `folder` if it was relative.
    pub fn within(&self, folder: &Path) -> Self {
        let bytes = folder.as_os_str().as_encoded_bytes();
        let parts: Vec<_> = bytes.split(|&byte| byte == b'%').collect();
        let literal = os::text_from_bytes(parts.join(&b"%%"[..]));
        Self(Path::new(&literal).join(&self.0).into())
    }

    /// The pattern as written.
    pub fn as_os_str(&self) -> &OsStr {
        &self.0
    }

    /// The path that `process` tries first. Ranks above 0 get `.rankN` if nothing else tells them apart.
    pub fn expand(&self, process: &Process) -> PathBuf {
        let rank = process.rank.unwrap_or(0);
        let mut path = Vec::new();
        let mut bytes = self.0.as_encoded_bytes().iter();
        while let Some(&byte) = bytes.next() {
            match (byte == b'%').then(|| bytes.next()).flatten() {
                Some(b'p') => path.extend(process.pid.to_string().bytes()),
                Some(b'h') => path.extend(process.hostname.replace('/', "_").bytes()),
                Some(b'r') => path.extend(rank.to_string().bytes()),
                _ => path.push(byte),
            }
        }
        let path = PathBuf::from(os::text_from_bytes(path));
        let is_distinct = self.placeholders().any(|letter| b"pr".contains(&letter));
        if rank == 0 || is_distinct || os::is_stream(&path) {
            path
        } else {
            with_suffix(&path, &format!("rank{rank}"))
        }
    }

    /// The byte after each `%`, or 0 for one at the end.
    fn placeholders(&self) -> impl Iterator<Item = u8> {
        let mut bytes = self.0.as_encoded_bytes().iter().copied();
        std::iter::from_fn(move || {
            bytes.find(|&byte| byte == b'%')?;
            Some(bytes.next().unwrap_or(0))
        })
    }
}

/// `out.json` with `2` is `out.2.json`.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!(".{suffix}"));
    if let Some(extension) = path.extension() {
        name.extend([OsStr::new("."), extension]);
    }
    path.with_file_name(name)
}
