//! A bar for long work, where stderr is a terminal.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const SHOWN_AFTER: Duration = Duration::from_millis(300);

/// It is wiped when dropped. The default shows nothing.
#[derive(Default)]
pub struct Progress(Option<ProgressBar>);

impl Progress {
    pub fn new(what: &'static str, length: u64) -> Self {
        let style =
            ProgressStyle::with_template("tracy-opencl: {msg} {bar:40} {percent}%, {eta} left");
        let bar = ProgressBar::with_draw_target(Some(length), ProgressDrawTarget::hidden());
        let bar = bar.with_message(what).with_finish(ProgressFinish::AndClear);
        Self(style.ok().map(|style| bar.with_style(style)))
    }

    /// For reading them all.
    pub fn of_files<'a>(what: &'static str, paths: impl Iterator<Item = &'a Path>) -> Self {
        let sizes = paths.filter_map(|path| path.metadata().ok());
        Self::new(what, sizes.map(|file| file.len()).sum())
    }

    pub fn advance(&self, by: u64) {
        if let Some(bar) = &self.0 {
            if bar.is_hidden() && bar.elapsed() > SHOWN_AFTER {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.inc(by);
        }
    }

    /// Advances by each byte that is read from `file`.
    pub fn follow<F>(&self, file: F) -> Followed<'_, F> {
        Followed(file, self)
    }
}

pub struct Followed<'a, F>(F, &'a Progress);

impl<F: Read> Read for Followed<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer);
        read.inspect(|&count| self.1.advance(count as u64))
    }
}

impl<F: Seek> Seek for Followed<'_, F> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
