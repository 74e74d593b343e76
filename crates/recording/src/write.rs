//! The file, as a process writes it.
//!
//! Each thread fills chunks of its own, mapped into memory. So a record is in the file when its call
//! returns, at no cost of a system call, however the process ends.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

use crc32fast::Hasher;
use os::locks::lock_patiently;
use os::{HeldFile, Mapping};
use record::text::escape_path;

use crate::layout::{
    CHUNK_HEADER, LENGTH_AT, MAGIC, MAX_CHUNK, MAX_STREAMS, MIN_CHUNK, Origin, PREFIX, VERSION,
    join, length_word,
};

/// A stream's chunks grow to this size with an eighth of what it holds, so little lies unused.
const USUAL_CHUNK: usize = MAX_CHUNK / 4;

#[derive(Debug)]
pub struct Recorder {
    path: PathBuf,
    /// It stays open, and locked, for as long as the process lives.
    file: HeldFile,
    /// `None` once the recording has stopped.
    tail: Mutex<Option<Tail>>,
}

#[derive(Debug)]
struct Tail {
    prefix: Mapping,
    length: u64,
    streams: u32,
}

impl Recorder {
    /// `file` is empty, and open for reading and writing.
    pub(crate) fn new(path: PathBuf, file: File, origin: &Origin) -> io::Result<Self> {
        let mut json = serde_json::to_vec(origin)?;
        json.resize(json.len().next_multiple_of(8), b' ');
        let (file, length) = (HeldFile::new(file)?, (PREFIX + json.len()) as u64);
        let words = [
            MAGIC,
            join(VERSION, json.len() as u32),
            join(crc32fast::hash(&json), 0),
            length_word(length),
        ];
        file.write_all(&[words.as_flattened(), &json].concat())?;
        let tail = Tail {
            prefix: Mapping::new(&file, 0, PREFIX)?,
            length,
            streams: 0,
        };
        Ok(Self {
            path,
            file,
            tail: Mutex::new(Some(tail)),
        })
    }

    /// The first failure stops the recording for every thread that needs room, and is said once.
    fn new_chunk(&self, stream: &mut Option<u32>, size: usize) -> Option<Chunk> {
        let mut guard = lock_patiently(&self.tail)?;
        let tail = guard.as_mut()?;
        let id = *stream.get_or_insert_with(|| {
            tail.streams += 1;
            tail.streams - 1
        });
        let mapping = match id {
            MAX_STREAMS.. => Err(io::Error::other("too many threads")),
            _ => Mapping::new(&self.file, tail.length, size),
        };
        let mut mapping = mapping
            .inspect_err(|cause| {
                os::say(format_args!(
                    "stopped recording to {}: {cause}; the program goes on",
                    escape_path(&self.path)
                ))
            })
            .inspect_err(|_| *guard = None)
            .ok()?;
        let (first, mut checksum) = (join(id, size as u32), Hasher::new());
        checksum.update(&first);
        mapping.commit(0, first);
        mapping.commit(8, join(0, checksum.clone().finalize()));
        let tail = guard.as_mut()?;
        tail.length += size as u64;
        tail.prefix.commit(LENGTH_AT, length_word(tail.length));
        Some(Chunk {
            mapping,
            used: 0,
            checksum,
        })
    }
}

#[derive(Debug)]
struct Chunk {
    mapping: Mapping,
    used: usize,
    checksum: Hasher,
}

impl Chunk {
    #[inline]
    fn append(&mut self, records: &[u8]) -> Option<()> {
        let from = CHUNK_HEADER + self.used;
        self.mapping
            .bytes()
            .get_mut(from..from + records.len())?
            .copy_from_slice(records);
        self.used += records.len();
        self.checksum.update(records);
        self.mapping
            .commit(8, join(self.used as u32, self.checksum.clone().finalize()));
        Some(())
    }
}

/// The chunks of one thread.
#[derive(Debug)]
pub struct Stream<'a> {
    recorder: &'a Recorder,
    id: Option<u32>,
    chunk: Option<Chunk>,
    length: usize,
    pub is_stopped: bool,
}

impl<'a> Stream<'a> {
    pub fn new(recorder: &'a Recorder) -> Self {
        Self {
            recorder,
            id: None,
            chunk: None,
            length: 0,
            is_stopped: false,
        }
    }

    #[inline]
    pub fn append(&mut self, record: &[u8]) {
        if self
            .chunk
            .as_mut()
            .and_then(|chunk| chunk.append(record))
            .is_none()
        {
            self.append_to_new_chunk(record);
        }
    }

    #[cold]
    fn append_to_new_chunk(&mut self, record: &[u8]) {
        let size = (self.length / 8)
            .clamp(MIN_CHUNK, USUAL_CHUNK)
            .max(CHUNK_HEADER + record.len())
            .next_multiple_of(8);
        self.length = self.length.saturating_add(size);
        self.chunk = (!self.is_stopped)
            .then(|| self.recorder.new_chunk(&mut self.id, size))
            .flatten();
        self.is_stopped = self
            .chunk
            .as_mut()
            .and_then(|chunk| chunk.append(record))
            .is_none();
    }
}
