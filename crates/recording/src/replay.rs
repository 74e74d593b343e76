//! From chunks to the records of all streams, in the order of time.
//!
//! That order follows from the chunks alone, so a file gives the same as its rounds gave one by one.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::io::{Cursor, Read, Seek};
use std::ops::Range;

use record::Record;
use record::time::HostTime;
use rustc_hash::FxHashMap;

use crate::fields::Bytes;
use crate::layout::{
    CHUNK_HEADER, MARK, MAX_CHUNK, MAX_STREAMS, Origin, ReadError, chunk_checksum, read_at, split,
};
use crate::schema::{self, Decoder};

/// How a recording ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    /// The last moment that it tells of.
    pub time: HostTime,
    /// The process ended in good order, and the recording with it.
    pub is_whole: bool,
    /// It tells how the process ended. One that is still being written does not.
    pub has_end: bool,
    /// The file has lost its end since it was written.
    pub is_cut_short: bool,
}

#[derive(Default)]
pub struct Replay {
    began: HostTime,
    mark: HostTime,
    streams: Vec<Stream>,
    /// By the number in a chunk.
    indices: FxHashMap<u32, usize>,
    /// The indices of those that have something left.
    busy: Vec<usize>,
}

/// Where it begins, and its header.
#[derive(Clone, Copy)]
struct Chunk(u64, [[u8; 8]; 2]);

#[derive(Default)]
struct Stream {
    decoder: Decoder,
    chunks: VecDeque<Chunk>,
    /// What has been read of its chunks, how much of that is done with, and where in the file it ends.
    bytes: Vec<u8>,
    done: usize,
    end_in_file: u64,
    /// The record that the decoder has advanced to: its kind, and where its texts are.
    current: Option<(u64, Range<usize>)>,
    /// Records up to here have been held back for a round, and no time can hold them longer.
    overdue: usize,
    is_busy: bool,
}

impl Replay {
    pub fn new(origin: &Origin) -> Self {
        Self {
            began: origin.kept_from(),
            ..Self::default()
        }
    }

    /// Takes the next rounds of a recording that is growing.
    pub fn add(
        &mut self,
        rounds: &[u8],
        mut consume: impl FnMut(usize, &Record<'_>),
    ) -> Result<(), ReadError> {
        let all = 0..rounds.len() as u64;
        self.read(&mut Cursor::new(rounds), all, &mut consume)
    }

    /// Whether records wait for the next round, since they are later than the last one's mark.
    pub fn holds_back(&self) -> bool {
        !self.busy.is_empty()
    }

    /// The last one.
    pub(crate) fn mark(&self) -> HostTime {
        self.mark
    }

    /// No further round will come.
    pub fn end(self, mut consume: impl FnMut(usize, &Record<'_>)) -> Result<Ending, ReadError> {
        self.finish(&mut Cursor::new([]), false, &mut consume)
    }

    pub(crate) fn read(
        &mut self,
        file: &mut (impl Read + Seek),
        mut range: Range<u64>,
        consume: &mut impl FnMut(usize, &Record<'_>),
    ) -> Result<(), ReadError> {
        let mut bytes = Vec::new();
        while !range.is_empty() {
            bytes.clear();
            read_at(file, range.start, CHUNK_HEADER, &mut bytes)?;
            let &[first, second] = bytes.as_chunks::<8>().0 else {
                break;
            };
            let chunk = Chunk(range.start, [first, second]);
            let ((number, size), (used, _)) = (split(first), split(second));
            range.start += u64::from(size);
            let has_room = ((used as usize).saturating_add(CHUNK_HEADER)..=MAX_CHUNK)
                .contains(&(size as usize));
            if !has_room || (MAX_STREAMS..MARK).contains(&number) || range.start > range.end {
                let cause = "a chunk's header is impossible";
                return Err(ReadError::damaged(chunk.0, cause));
            }
            if number != MARK {
                self.stream(number).chunks.push_back(chunk);
                continue;
            }
            bytes.clear();
            chunk.load(file, &mut bytes)?;
            if let Some(&time) = bytes.first_chunk() {
                self.mark = HostTime(i64::from_le_bytes(time));
                self.merge(file, self.mark, consume)?;
            }
        }
        Ok(())
    }

    pub(crate) fn finish(
        mut self,
        file: &mut (impl Read + Seek),
        is_cut_short: bool,
        consume: &mut impl FnMut(usize, &Record<'_>),
    ) -> Result<Ending, ReadError> {
        self.merge(file, HostTime(i64::MAX), consume)?;
        let unfinished = self.streams.iter().find(|stream| !stream.bytes.is_empty());
        if let Some(stream) = unfinished.filter(|_| !is_cut_short) {
            return Err(stream.nonsense());
        }
        let decoders = || self.streams.iter().map(|stream| &stream.decoder);
        let times = decoders().map(|decoder| decoder.time);
        Ok(Ending {
            time: times.fold(self.began, HostTime::max),
            is_whole: !is_cut_short && decoders().any(|decoder| decoder.is_whole == Some(true)),
            has_end: decoders().any(|decoder| decoder.is_whole.is_some()),
            is_cut_short,
        })
    }

    fn stream(&mut self, number: u32) -> &mut Stream {
        let index = *self.indices.entry(number).or_insert_with(|| {
            self.streams.push(Stream::default());
            self.streams.len() - 1
        });
        let stream = &mut self.streams[index];
        self.busy
            .extend((!std::mem::replace(&mut stream.is_busy, true)).then_some(index));
        stream
    }

    /// A record after the `mark` may have been caused by one of another stream that is yet to come, and so waits.
    fn merge(
        &mut self,
        file: &mut (impl Read + Seek),
        mark: HostTime,
        consume: &mut impl FnMut(usize, &Record<'_>),
    ) -> Result<(), ReadError> {
        let mut due = BinaryHeap::new();
        for &index in &self.busy {
            let time = self.streams[index].next_time(file, mark)?;
            due.extend(time.map(|time| Reverse((time, index))));
        }
        while let Some(Reverse((_, index))) = due.pop() {
            let stream = &mut self.streams[index];
            let others = due.peek().map_or(mark, |next| next.0.0);
            loop {
                stream.emit(|record| consume(index, record))?;
                match stream.next_time(file, mark)? {
                    Some(time) if time <= others => {}
                    later => break due.extend(later.map(|time| Reverse((time, index)))),
                }
            }
        }
        for &index in &self.busy {
            self.streams[index].hold_back(file)?;
        }
        self.busy.retain(|&index| self.streams[index].is_busy);
        Ok(())
    }
}

impl Chunk {
    /// Appends its content, or what a file that is cut short has of it. Returns where that ends.
    fn load(self, file: &mut (impl Read + Seek), bytes: &mut Vec<u8>) -> Result<u64, ReadError> {
        let (Self(at, [first, second]), before) = (self, bytes.len());
        let (used, checksum) = split(second);
        let length = read_at(file, at + CHUNK_HEADER as u64, used as usize, bytes)?;
        if length == used as usize && chunk_checksum(first, &bytes[before..]) != checksum {
            return Err(ReadError::damaged(at, "a chunk's checksum is wrong"));
        }
        Ok(at + (CHUNK_HEADER + length) as u64)
    }
}

impl Stream {
    /// That of its next record, unless it has none that is due by `mark`.
    #[inline]
    fn next_time(
        &mut self,
        file: &mut (impl Read + Seek),
        mark: HostTime,
    ) -> Result<Option<HostTime>, ReadError> {
        while self.current.is_none() {
            let mut rest = Bytes(&self.bytes[self.done..]);
            if let Some((kind, mut content)) = rest.record() {
                let advanced = self.decoder.advance(kind, &mut content);
                advanced.ok_or_else(|| self.nonsense())?;
                let end = self.bytes.len() - rest.0.len();
                self.current = Some((kind, end - content.0.len()..end));
            } else if let Some(chunk) = self.chunks.pop_front() {
                self.forget_done();
                self.end_in_file = chunk.load(file, &mut self.bytes)?;
            } else {
                return Ok(None);
            }
        }
        let time = self.decoder.time;
        Ok((time <= mark || self.done < self.overdue).then_some(time.min(mark)))
    }

    #[inline]
    fn emit(&mut self, consume: impl FnMut(&Record<'_>)) -> Result<(), ReadError> {
        if let Some((kind, range)) = self.current.take() {
            let texts = Bytes(&self.bytes[range.clone()]);
            schema::read(&mut self.decoder, kind, texts, consume).ok_or_else(|| self.nonsense())?;
            self.done = range.end;
        }
        Ok(())
    }

    /// Takes what is left of this round into memory.
    fn hold_back(&mut self, file: &mut (impl Read + Seek)) -> Result<(), ReadError> {
        self.forget_done();
        while let Some(chunk) = self.chunks.pop_front() {
            self.end_in_file = chunk.load(file, &mut self.bytes)?;
        }
        self.bytes.shrink_to_fit();
        (self.overdue, self.is_busy) = (self.bytes.len(), self.current.is_some());
        Ok(())
    }

    fn forget_done(&mut self) {
        let done = std::mem::take(&mut self.done);
        self.bytes.drain(..done);
        self.overdue = self.overdue.saturating_sub(done);
        if let Some((_, texts)) = &mut self.current {
            *texts = texts.start - done..texts.end - done;
        }
    }

    #[cold]
    fn nonsense(&self) -> ReadError {
        let left = (self.bytes.len() - self.done) as u64;
        let at = self.end_in_file.saturating_sub(left);
        ReadError::damaged(at, "a record makes no sense")
    }
}
