//! A recording of only the last stretch of a run.
//!
//! No portable call takes the beginning off a file. So a successor is begun every half stretch, and gets the same
//! rounds. When it holds a whole stretch, it takes the file's name. That name thus always has one sound file.

mod carried;
mod objects;
mod owned;
mod recent;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use record::Record;
use record::time::HostTime;

use crate::layout::{MARK, MAX_STREAMS, Origin, put_chunks};
use crate::replay::Replay;
use crate::schema::{self, Encoder};
use crate::write::RecordingFile;
use carried::Carried;

/// No thread has these two. One holds the calls from before a file's stretch, and the other the process's end.
const CARRIED_STREAM: u32 = MAX_STREAMS - 1;
const END_STREAM: u32 = MAX_STREAMS - 2;
/// So many successors are under way at most.
const SUCCESSORS: u64 = 2;

/// Where a file's successors are written. They are hidden, since they hold nothing that it lacks.
pub fn successors_of(path: &Path) -> impl Iterator<Item = PathBuf> {
    let name = path.file_name().unwrap_or_default().display();
    (0..SUCCESSORS).map(move |slot| path.with_file_name(format!(".{name}.{slot}")))
}

pub struct KeepLast {
    length_ns: u64,
    origin: Origin,
    replay: Replay,
    rewriter: Rewriter,
    /// The oldest first, each with its beginning.
    successors: VecDeque<(HostTime, RecordingFile)>,
    /// How many have been begun, and when the last one was.
    begun: (u64, HostTime),
}

/// A stream can be read only from where it starts afresh, and the program does not know where that is wanted.
/// So its records are encoded anew.
#[derive(Default)]
struct Rewriter {
    /// By stream.
    streams: Vec<Encoder>,
    /// What must follow the record of the end.
    after_end: Encoder,
    carried: Carried,
}

impl Rewriter {
    fn add(&mut self, stream: usize, record: &Record<'_>) {
        if self.streams.len() <= stream {
            self.streams.resize_with(stream + 1, Encoder::default);
        }
        match record {
            Record::Unreturned(_) => self.after_end.encode(record),
            _ => self.streams[stream].encode(record),
        }
        self.carried.add(stream, record);
    }

    fn chunks(&mut self) -> Vec<u8> {
        let mut chunks = Vec::new();
        for (number, stream) in (0..).zip(&mut self.streams) {
            put_chunks(&mut chunks, number, &std::mem::take(&mut stream.bytes));
        }
        chunks
    }

    /// The first round of a file that begins `at` that time.
    fn first_round(&mut self, at: HostTime) -> Vec<u8> {
        let (mut round, mut earlier) = (Vec::new(), Encoder::default());
        self.carried.tell(at, |record| earlier.encode(record));
        put_chunks(&mut round, CARRIED_STREAM, &earlier.bytes);
        put_chunks(&mut round, MARK, &at.0.to_le_bytes());
        for (index, stream) in self.streams.iter_mut().enumerate() {
            let mut own = Encoder::default();
            (self.carried).tell_of_stream(index, |record| own.encode(record));
            put_chunks(&mut round, index as u32, &own.bytes);
            // This goes to all files, with the next round.
            stream.start_afresh();
        }
        put_chunks(&mut round, MARK, &at.0.to_le_bytes());
        round
    }
}

impl KeepLast {
    pub fn new(origin: &Origin, length_ns: u64) -> Self {
        Self {
            length_ns,
            origin: origin.clone(),
            replay: Replay::new(origin),
            rewriter: Rewriter::default(),
            successors: VecDeque::new(),
            begun: (0, origin.began()),
        }
    }

    /// Whether it is time to begin a successor.
    pub fn is_due(&self, now: HostTime) -> bool {
        now.since(self.begun.1) >= self.length_ns.div_ceil(SUCCESSORS)
    }

    pub fn append(&mut self, file: &mut RecordingFile, rounds: &[u8]) -> io::Result<()> {
        let rewriter = &mut self.rewriter;
        let added = (self.replay).add(rounds, |stream, record| rewriter.add(stream, record));
        added.map_err(io::Error::other)?;
        let (mut round, mark) = (rewriter.chunks(), self.replay.mark());
        put_chunks(&mut round, MARK, &mark.0.to_le_bytes());
        file.try_append(&round)?;
        for (_, successor) in &mut self.successors {
            successor.try_append(&round)?;
        }
        while (self.successors.front()).is_some_and(|its| mark.since(its.0) >= self.length_ns) {
            self.replace(file)?;
        }
        match self.is_due(mark) {
            true => self.begin_successor(&file.path, mark),
            false => Ok(()),
        }
    }

    /// No further round will come.
    pub fn finish(&mut self, file: &mut RecordingFile) -> io::Result<()> {
        let (replay, rewriter) = (std::mem::take(&mut self.replay), &mut self.rewriter);
        let ending = replay.end(|stream, record| rewriter.add(stream, record));
        let ending = ending.map_err(io::Error::other)?;
        let (mut round, mut end) = (rewriter.chunks(), Encoder::default());
        if ending.has_end {
            schema::end(&mut end, ending.time, !ending.is_whole);
        }
        end.bytes.append(&mut rewriter.after_end.bytes);
        put_chunks(&mut round, END_STREAM, &end.bytes);
        file.try_append(&round)
    }

    fn begin_successor(&mut self, path: &Path, at: HostTime) -> io::Result<()> {
        let slot = (self.begun.0 % SUCCESSORS) as usize;
        let path = successors_of(path).nth(slot).unwrap_or_default();
        self.begun = (self.begun.0 + 1, at);
        self.origin.kept_from_ns = Some(at.0);
        // The folder may have been deleted.
        fs::create_dir_all(path.with_file_name(""))?;
        let _ = fs::remove_file(&path);
        let file = File::create_new(&path)?;
        os::lock_unless_taken(&file);
        let first_round = self.rewriter.first_round(at);
        let successor = RecordingFile::new(path.clone(), file, &self.origin)
            .and_then(|mut successor| successor.try_append(&first_round).map(|()| successor));
        let successor = successor.inspect_err(|_| _ = fs::remove_file(path))?;
        self.successors.push_back((at, successor));
        Ok(())
    }

    fn replace(&mut self, file: &mut RecordingFile) -> io::Result<()> {
        let Some((_, mut successor)) = self.successors.pop_front() else {
            return Ok(());
        };
        let hidden = std::mem::replace(&mut successor.path, file.path.clone());
        match os::rename_over(&hidden, &file.path) {
            Ok(()) => *file = successor,
            // It has been deleted, and a later one will serve.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return fs::remove_file(hidden).and(Err(error)),
        }
        Ok(())
    }
}

impl Drop for KeepLast {
    fn drop(&mut self) {
        for (_, successor) in &self.successors {
            let _ = fs::remove_file(&successor.path);
        }
    }
}
