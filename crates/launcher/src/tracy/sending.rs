//! Replays recordings into one viewer's connection.

use std::fs::File;
use std::net::TcpStream;
use std::path::PathBuf;

use anyhow::{Context, Result};
use os::say;
use outputs::timeline::Place;
use playback::{Run, Trace};
use record::text::escape_path;
use record::{Process, Record};
use recording::{Ending, Origin, Recording};

use crate::progress::Progress;
use crate::stored::{Part, UnderWay};

/// From here on, the user is told how much memory the viewer will need.
const MUCH_MEMORY: u64 = 2_000_000_000;

/// One process of a report.
pub struct Recorded<'a> {
    pub path: PathBuf,
    pub origin: Origin,
    pub place: Place,
    pub part: Part<'a>,
}

pub struct Playlist<'a> {
    recordings: &'a [Recorded<'a>],
    run: Run,
}

impl Recorded<'_> {
    /// `consume` is also told whether the part has the record.
    fn replay(
        &self,
        progress: &Progress,
        mut consume: impl FnMut(usize, &Record<'_>, bool),
    ) -> Result<Ending> {
        let mut replay = || {
            let file = File::open(&self.path)?;
            let under_way = UnderWay::find(&file, &self.part)?;
            let mut recording = Recording::open(progress.follow(file))?;
            let part = self.part.within(&recording.origin);
            recording.replay(|stream, record| {
                let moved = part.moved(record);
                let record = &moved.as_ref().map_or(*record, Record::Stack);
                consume(stream, record, part.has(record) || under_way.has(record))
            })
        };
        replay().with_context(|| escape_path(&self.path))
    }
}

impl<'a> Playlist<'a> {
    pub fn survey(recordings: &'a [Recorded<'a>]) -> Result<Self> {
        let (mut run, progress) = (Run::default(), progress("measuring", recordings));
        for recorded in recordings {
            let origin = &recorded.origin;
            let mut add = run.add(origin.header.clone(), recorded.place, origin.began_unix_ns);
            recorded.replay(&progress, |_, record, is_wanted| {
                if is_wanted {
                    add(record)
                }
            })?;
        }
        drop(progress);
        if run.is_empty() {
            say("the trace is empty, since no call lies in this part of the run");
        } else if let bytes @ MUCH_MEMORY.. = run.viewer_bytes() {
            let gigabytes = bytes as f64 / 1e9;
            say!(
                "Tracy will need about {gigabytes:.0} GB of memory for this trace; --after, --for and --zone choose a smaller part"
            );
        }
        Ok(Self { recordings, run })
    }

    pub fn processes(&self) -> Vec<&Process> {
        self.recordings
            .iter()
            .map(|its| &its.origin.header.process)
            .collect()
    }

    /// The error is a [`playback::ViewerError`] unless a recording is at fault.
    pub fn send(&self, socket: TcpStream) -> Result<()> {
        let mut trace = Trace::open(&self.run, socket)?;
        let progress = progress("sending", self.recordings);
        for (index, recorded) in self.recordings.iter().enumerate() {
            if trace.is_open() {
                let mut player = trace.player(index);
                let consume = |stream, record: &Record<'_>, is_wanted| {
                    player.consume(stream, record, is_wanted)
                };
                let ending = recorded.replay(&progress, consume)?;
                player.finish(ending.time);
            }
        }
        let notices = trace.finish()?;
        drop(progress);
        notices.iter().for_each(say);
        Ok(())
    }
}

fn progress(what: &'static str, recordings: &[Recorded<'_>]) -> Progress {
    Progress::of_files(what, recordings.iter().map(|its| &*its.path))
}
