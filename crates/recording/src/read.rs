//! Reading a file that may have come from anyone.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use record::Record;

use crate::layout::{
    MAGIC, MAX_ORIGIN, Origin, PREFIX, ReadError, VERSION, length_in, read_at, split,
};
use crate::replay::{Ending, Replay};

pub struct Recording<F> {
    pub origin: Origin,
    file: F,
    /// Where the chunks are, by what the file said when it was opened: it may still be growing.
    chunks: Range<u64>,
}

impl<F: Read + Seek> Recording<F> {
    pub fn open(mut file: F) -> Result<Self, ReadError> {
        let mut bytes = Vec::new();
        read_at(&mut file, 0, PREFIX, &mut bytes)?;
        if !bytes.starts_with(&MAGIC) && !MAGIC.starts_with(&bytes) {
            return Err(ReadError::NotARecording);
        }
        let &[_, sizes, checksum, length] = bytes.as_chunks::<8>().0 else {
            return Err(ReadError::CutShort);
        };
        let (version, size) = split(sizes);
        if version > VERSION {
            return Err(ReadError::Newer(version));
        }
        let start = PREFIX as u64 + u64::from(size);
        let is_sound =
            |&length: &u64| version > 0 && size as usize <= MAX_ORIGIN && start <= length;
        let length = length_in(length)
            .filter(is_sound)
            .ok_or_else(|| ReadError::damaged(8, "its version or length is impossible"))?;
        bytes.clear();
        if read_at(&mut file, PREFIX as u64, size as usize, &mut bytes)? < size as usize {
            return Err(ReadError::CutShort);
        }
        if split(checksum) != (crc32fast::hash(&bytes), 0) {
            return Err(ReadError::damaged(PREFIX as u64, "its checksum is wrong"));
        }
        let origin = serde_json::from_slice(&bytes)
            .map_err(|error| ReadError::damaged(PREFIX as u64, error))?;
        Ok(Self {
            origin,
            file,
            chunks: start..length,
        })
    }

    /// Hands on every record, with the index of its stream.
    pub fn replay(
        &mut self,
        mut consume: impl FnMut(usize, &Record<'_>),
    ) -> Result<Ending, ReadError> {
        let is_cut_short = self.file.seek(SeekFrom::End(0))? < self.chunks.end;
        let mut replay = Replay::new(&self.origin);
        replay.read(&mut self.file, self.chunks.clone(), &mut consume)?;
        replay.finish(&mut self.file, is_cut_short, &mut consume)
    }
}
