//! The file's outer parts: a prefix, the origin, and chunks. Numbers here are little-endian.

use std::io::{self, Read, Seek, SeekFrom};

use record::Header;
use record::text::escape;
use record::time::HostTime;
use serde::{Deserialize, Serialize};

/// A transfer that takes the file for text changes it.
pub const MAGIC: [u8; 8] = *b"\x89TCLR\r\n\x1a";
pub const VERSION: u32 = 2;

/// The magic, the version and the origin's length, the origin's checksum, and the file's length.
pub const PREFIX: usize = 32;
pub const LENGTH_AT: usize = 24;
pub const MAX_ORIGIN: usize = 1 << 20;
/// The stream and the size, then the bytes used and their checksum.
pub const CHUNK_HEADER: usize = 16;
pub const MAX_CHUNK: usize = 1 << 20;
pub const MAX_STREAMS: u32 = 1 << 16;
/// In the place of a stream, for a chunk that ends a round. It holds a time, and the chunks before it
/// have all that had been recorded by then.
pub const MARK: u32 = u32::MAX;

/// Whose recording it is, and when it began.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    #[serde(flatten)]
    pub header: Header,
    /// The first OpenCL call, on the clock of the records.
    pub began_ns: i64,
    /// The same moment on the wall clock, since 1970.
    pub began_unix_ns: i64,
    /// Equal for processes that share a clock, unless it is empty.
    pub clock: String,
    /// How much faster than that clock the records' runs, as a fraction.
    pub clock_rate: f64,
    /// Equal for the processes that one command started on one host.
    pub run: String,
    /// Equal for the ranks of a job.
    pub job: String,
    /// If the run's beginning has been dropped, the moment from which the file has every record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept_from_ns: Option<i64>,
}

impl Origin {
    pub fn began(&self) -> HostTime {
        HostTime(self.began_ns)
    }

    pub fn kept_from(&self) -> HostTime {
        HostTime(self.kept_from_ns.unwrap_or(self.began_ns))
    }

    /// Whether both are of one process, whatever stretch each has of it.
    pub fn is_same_process(&self, other: &Self) -> bool {
        let kept_from_ns = other.kept_from_ns;
        *other
            == Self {
                kept_from_ns,
                ..self.clone()
            }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("not a recording")]
    NotARecording,
    #[error("the recording is cut short before its first record")]
    CutShort,
    #[error(
        "the recording is of version {0}, newer than version {VERSION} that this tracy-opencl reads"
    )]
    Newer(u32),
    #[error("the recording is damaged near byte {0}: {cause}", cause = escape(.1))]
    Damaged(u64, String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl ReadError {
    pub(crate) fn damaged(at: u64, cause: impl ToString) -> Self {
        Self::Damaged(at, cause.to_string())
    }
}

/// Appends the chunks that hold these further bytes of a stream.
pub fn put_chunks(out: &mut Vec<u8>, stream: u32, bytes: &[u8]) {
    for part in bytes.chunks(MAX_CHUNK - CHUNK_HEADER) {
        let first = join(stream, (CHUNK_HEADER + part.len()) as u32);
        let second = join(part.len() as u32, chunk_checksum(first, part));
        out.extend([first, second].as_flattened());
        out.extend(part);
    }
}

pub fn chunk_checksum(first: [u8; 8], content: &[u8]) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(&first);
    checksum.update(content);
    checksum.finalize()
}

/// Appends up to `length` bytes. It allocates for those that are there, whatever `length` says.
pub fn read_at(
    file: &mut (impl Read + Seek),
    at: u64,
    length: usize,
    bytes: &mut Vec<u8>,
) -> io::Result<usize> {
    file.seek(SeekFrom::Start(at))?;
    file.take(length as u64).read_to_end(bytes)
}

pub fn join(first: u32, second: u32) -> [u8; 8] {
    (u64::from(first) | u64::from(second) << 32).to_le_bytes()
}

pub fn split(word: [u8; 8]) -> (u32, u32) {
    let word = u64::from_le_bytes(word);
    (word as u32, (word >> 32) as u32)
}

/// Six bytes of length and two of its checksum.
pub fn length_word(length: u64) -> [u8; 8] {
    let check = crc32fast::hash(&length.to_le_bytes()[..6]);
    (length | u64::from(check) << 48).to_le_bytes()
}

pub fn length_in(word: [u8; 8]) -> Option<u64> {
    Some(u64::from_le_bytes(word) % (1 << 48)).filter(|&length| length_word(length) == word)
}
