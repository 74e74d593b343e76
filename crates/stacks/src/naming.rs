//! Turns addresses into functions, files and lines, on a thread of ours.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use blazesym::symbolize::source::{Elf, Source};
use blazesym::symbolize::{CodeInfo, Input, Symbolizer};
use os::locks::guarded;
use record::text::truncated;
use record::{Frame, Stack};

use crate::site::{self, Origin};

/// Reading a large program's debug information takes seconds.
const PATIENCE: Duration = Duration::from_secs(30);
const MAX_NAME: usize = 500;
const MAX_CODE: usize = 200;
const MAX_SOURCE_FILE: u64 = 16 << 20;

pub struct Unnamed {
    pub id: u32,
    /// The module of each frame, and the address in its file.
    pub native: Vec<(PathBuf, u64)>,
    /// They lie outside the native ones.
    pub python: Vec<Frame>,
}

enum Job {
    Name(Unnamed),
    Answer(Sender<()>),
}

pub struct Namer(Sender<Job>);

impl Namer {
    pub fn start(tell: Arc<dyn Fn(&Stack) + Send + Sync>) -> Self {
        let (jobs, queue) = channel();
        let work = move || {
            // It has files open whose descriptors the program may have closed and been given again.
            let symbols = &*Box::leak(Box::new(Symbolizer::new()));
            for job in queue {
                match job {
                    Job::Name(stack) => guarded(|| tell(&stack.with_names(symbols))),
                    Job::Answer(answer) => _ = answer.send(()),
                }
            }
        };
        if let Err(error) = os::background::spawn(|| os::uninterrupted(work)) {
            os::say(format_args!(
                "stacks get no names, since no thread could be started: {error}"
            ));
        }
        Self(jobs)
    }

    pub fn add(&self, stack: Unnamed) {
        let _ = self.0.send(Job::Name(stack));
    }

    pub fn catch_up(&self) {
        let (answer, answered) = channel();
        if self.0.send(Job::Answer(answer)).is_ok() && answered.recv_timeout(PATIENCE).is_err() {
            os::say(format_args!(
                "some stacks have no names, since finding them took over {PATIENCE:?}"
            ));
        }
    }
}

impl Unnamed {
    pub fn with_addresses(&self) -> Stack {
        self.with(|module, address| vec![without_symbol(module, address)])
    }

    fn with_names(&self, symbols: &Symbolizer) -> Stack {
        let stack = self.with(|module, address| {
            frames_at(symbols, module, address)
                .unwrap_or_else(|| vec![without_symbol(module, address)])
        });
        Stack {
            code: stack.site().and_then(code_at).unwrap_or_default(),
            has_names: true,
            ..stack
        }
    }

    fn with(&self, name: impl Fn(&Path, u64) -> Vec<Frame>) -> Stack {
        let native = self.native.iter().flat_map(|(module, address)| {
            name(module, *address)
                .into_iter()
                .map(|frame| (Origin::of(&frame, Some(module)), frame))
        });
        let python = self
            .python
            .iter()
            .map(|frame| (Origin::of(frame, None), frame.clone()));
        let (mut origins, mut frames): (Vec<_>, Vec<_>) = native.chain(python).unzip();
        // A deep library must not crowd out the site.
        let dropped = site::among(&origins).saturating_sub(Stack::MAX_FRAMES / 2);
        origins.drain(..dropped);
        frames.drain(..dropped);
        frames.truncate(Stack::MAX_FRAMES);
        Stack {
            id: self.id,
            frames,
            site: site::among(&origins),
            code: String::new(),
            has_names: self.native.is_empty(),
        }
    }
}

fn without_symbol(module: &Path, address: u64) -> Frame {
    Frame {
        function: format!(
            "{}+{address:#x}",
            module.file_name().unwrap_or_default().display()
        ),
        file: module.display().to_string(),
        line: 0,
    }
}

/// The function at that address, after those that were inlined into it.
fn frames_at(symbols: &Symbolizer, module: &Path, address: u64) -> Option<Vec<Frame>> {
    let source = Source::Elf(Elf {
        debug_syms: !site::is_runtime(module),
        ..Elf::new(module)
    });
    let symbol = symbols
        .symbolize_single(&source, Input::VirtOffset(address))
        .ok()?
        .into_sym()?;
    let frame = |function: &str, code: Option<&CodeInfo<'_>>| {
        let (file, line) = code
            .and_then(|code| Some((code.to_path(), code.line.filter(|&line| line > 0)?)))
            .unwrap_or((module.into(), 0));
        Frame {
            function: truncated(function, MAX_NAME).into(),
            file: file.components().collect::<PathBuf>().display().to_string(),
            line,
        }
    };
    let inlined = symbol
        .inlined
        .iter()
        .rev()
        .map(|inlined| frame(&inlined.name, inlined.code_info.as_ref()));
    Some(
        inlined
            .chain([frame(&symbol.name, symbol.code_info.as_deref())])
            .collect(),
    )
}

fn code_at(site: &Frame) -> Option<String> {
    let index = site
        .line
        .checked_sub(1)
        .filter(|_| Path::new(&site.file).is_file())?;
    let file = BufReader::new(File::open(&site.file).ok()?.take(MAX_SOURCE_FILE));
    let line = file.split(b'\n').nth(index as usize)?.ok()?;
    Some(truncated(String::from_utf8_lossy(&line).trim(), MAX_CODE).into())
}
