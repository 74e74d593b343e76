//! Reading a file that may have come from anyone. It holds one chunk of each stream at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::io::{self, Read, Seek, SeekFrom};

use record::Consumer;
use record::time::HostTime;

use crate::decode::Decoder;
use crate::fields::Bytes;
use crate::layout::{
    CHUNK_HEADER, MAGIC, MAX_CHUNK, MAX_ORIGIN, MAX_STREAMS, MIN_CHUNK, Origin, PREFIX, ReadError,
    VERSION, length_in, split,
};

pub struct Recording<F> {
    pub origin: Origin,
    file: F,
    /// Where the chunks begin and end, by what the file says.
    chunks: (u64, u64),
}

/// How a recording ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    /// The last moment that it tells of.
    pub time: HostTime,
    /// The process ended in good order, and nothing is missing.
    pub is_whole: bool,
    /// The file has lost its end since it was written.
    pub is_cut_short: bool,
}

fn damaged(at: u64, cause: impl ToString) -> ReadError {
    ReadError::Damaged(at, cause.to_string())
}

/// Reads up to `length` bytes. It allocates for those that are there, whatever `length` says.
fn read_at(
    file: &mut (impl Read + Seek),
    at: u64,
    length: usize,
    bytes: &mut Vec<u8>,
) -> io::Result<()> {
    bytes.clear();
    file.seek(SeekFrom::Start(at))?;
    file.take(length as u64).read_to_end(bytes).map(drop)
}

impl<F: Read + Seek> Recording<F> {
    pub fn open(mut file: F) -> Result<Self, ReadError> {
        let mut bytes = Vec::new();
        read_at(&mut file, 0, PREFIX, &mut bytes)?;
        if !MAGIC
            .iter()
            .zip(&bytes)
            .all(|(wanted, found)| wanted == found)
        {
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
            .ok_or_else(|| damaged(8, "its version or length is impossible"))?;
        read_at(&mut file, PREFIX as u64, size as usize, &mut bytes)?;
        if bytes.len() < size as usize {
            return Err(ReadError::CutShort);
        }
        if split(checksum) != (crc32fast::hash(&bytes), 0) {
            return Err(damaged(PREFIX as u64, "its checksum is wrong"));
        }
        let origin =
            serde_json::from_slice(&bytes).map_err(|error| damaged(PREFIX as u64, error))?;
        Ok(Self {
            origin,
            file,
            chunks: (start, length),
        })
    }

    /// Hands each stream's records to a consumer of its own, from `new`. All streams go in step, by time.
    pub fn replay<C: Consumer>(
        &mut self,
        mut new: impl FnMut() -> C,
    ) -> Result<(Vec<C>, Ending), ReadError> {
        let is_cut_short = self.file.seek(SeekFrom::End(0))? < self.chunks.1;
        let mut streams: Vec<_> = self
            .find_streams()?
            .into_values()
            .map(|stream| (stream, new()))
            .collect();
        let mut due = BinaryHeap::new();
        for (index, (stream, _)) in streams.iter_mut().enumerate() {
            if stream.advance(&mut self.file)? {
                due.push(Reverse((stream.decoder.time, index)));
            }
        }
        while let Some(Reverse((_, index))) = due.pop() {
            let (stream, consumer) = &mut streams[index];
            let next_due = due.peek().map_or(HostTime(i64::MAX), |next| next.0.0);
            loop {
                stream.emit(consumer)?;
                if !stream.advance(&mut self.file)? {
                    break;
                } else if stream.decoder.time > next_due {
                    due.push(Reverse((stream.decoder.time, index)));
                    break;
                }
            }
            consumer.pause();
        }
        let decoders = || streams.iter().map(|(stream, _)| &stream.decoder);
        let ending = Ending {
            time: decoders()
                .map(|decoder| decoder.time)
                .fold(self.origin.began(), HostTime::max),
            is_whole: !is_cut_short && decoders().any(|decoder| decoder.has_ended),
            is_cut_short,
        };
        Ok((
            streams.into_iter().map(|(_, consumer)| consumer).collect(),
            ending,
        ))
    }

    fn find_streams(&mut self) -> Result<BTreeMap<u32, Stream>, ReadError> {
        let (mut streams, mut bytes, (mut at, end)) =
            (BTreeMap::<_, Stream>::new(), Vec::new(), self.chunks);
        while at < end {
            read_at(&mut self.file, at, CHUNK_HEADER, &mut bytes)?;
            let &[first, second] = bytes.as_chunks::<8>().0 else {
                break;
            };
            let ((stream, size), (used, _)) = (split(first), split(second));
            let room = (MIN_CHUNK.max((used as usize).saturating_add(CHUNK_HEADER))..=MAX_CHUNK)
                .contains(&(size as usize));
            if !room || stream >= MAX_STREAMS || at + u64::from(size) > end {
                return Err(damaged(at, "a chunk's header is impossible"));
            }
            streams
                .entry(stream)
                .or_default()
                .chunks
                .push_back((at, [first, second]));
            at += u64::from(size);
        }
        Ok(streams)
    }
}

#[derive(Default)]
struct Stream {
    /// Where each is, and its header as it was when the file was opened: its process may still be writing.
    chunks: VecDeque<(u64, [[u8; 8]; 2])>,
    decoder: Decoder,
    /// The current chunk's records, where they begin in the file, and whether their end is lost.
    bytes: Vec<u8>,
    at: u64,
    is_cut_short: bool,
    /// The current record's kind, and where what is left of it lies in `bytes`.
    current: (u64, std::ops::Range<usize>),
}

impl Stream {
    /// False at its end.
    #[inline]
    fn advance(&mut self, file: &mut (impl Read + Seek)) -> Result<bool, ReadError> {
        while self.current.1.end == self.bytes.len() {
            if !self.next_chunk(file)? {
                return Ok(false);
            }
        }
        let mut rest = Bytes(&self.bytes[self.current.1.end..]);
        let Some((kind, mut content)) = rest.record() else {
            return if self.is_cut_short {
                Ok(false)
            } else {
                Err(self.nonsense())
            };
        };
        self.decoder
            .advance(kind, &mut content)
            .ok_or_else(|| self.nonsense())?;
        let end = self.bytes.len() - rest.0.len();
        self.current = (kind, end - content.0.len()..end);
        Ok(true)
    }

    #[inline]
    fn emit(&mut self, consumer: &mut impl Consumer) -> Result<(), ReadError> {
        let (kind, rest) = self.current.clone();
        self.decoder
            .emit(kind, Bytes(&self.bytes[rest]), consumer)
            .ok_or_else(|| self.nonsense())
    }

    #[cold]
    fn next_chunk(&mut self, file: &mut (impl Read + Seek)) -> Result<bool, ReadError> {
        let Some((at, [first, second])) = self.chunks.pop_front() else {
            self.bytes = Vec::new();
            return Ok(false);
        };
        let (used, checksum) = split(second);
        (self.at, self.current) = (at + CHUNK_HEADER as u64, Default::default());
        read_at(file, self.at, used as usize, &mut self.bytes)?;
        self.is_cut_short = self.bytes.len() < used as usize;
        let mut found = crc32fast::Hasher::new();
        [&first[..], &self.bytes]
            .into_iter()
            .for_each(|bytes| found.update(bytes));
        if !self.is_cut_short && found.finalize() != checksum {
            return Err(damaged(at, "a chunk's checksum is wrong"));
        }
        Ok(true)
    }

    #[cold]
    fn nonsense(&self) -> ReadError {
        damaged(
            self.at + self.current.1.end as u64,
            "a record makes no sense",
        )
    }
}
