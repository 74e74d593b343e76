//! What all processes of a trace share, and the server has only so many of: threads, GPU contexts and source locations.

use std::collections::BTreeSet;

use record::viewer::{KernelSource, TOO_MANY_NAMES, command_source};
use record::{CommandName, Kernel, Source, line_of_kernel};

use crate::wire::{Items, Lane, Location};

/// The server numbers threads in 16 bits, contexts in 8, and source locations in 15.
const MAX_THREADS: usize = 65_000;
const MAX_CONTEXTS: usize = 256;
const MAX_LOCATIONS: usize = 32_000;
/// Beyond this many, kernels of one name share a location, whatever their program.
const MAX_WITH_PROGRAMS: usize = 16_000;
/// For threads whose own id is taken, and rows that pose as threads. Linux gives out none so high.
const FIRST_SPARE_ID: u32 = 1 << 23;
const SHARED_CONTEXT: &str = "Further OpenCL queues";

/// Where a run exceeds what the server can hold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excess {
    Contexts,
    Programs,
    Names,
    Threads,
    Time,
}

pub struct Stage {
    pub items: Items,
    /// These two are of the process that is being played.
    pub prefix: String,
    pub group: u32,
    threads: usize,
    spare_id: u32,
    shared_context: Option<u8>,
    exceeded: BTreeSet<Excess>,
    left_out: [u64; 2],
}

/// Where a row of device zones is drawn.
#[derive(Clone, Copy)]
pub enum DeviceRow {
    Context(u8),
    /// Under a thread that only has the row's name.
    Shared(Lane),
}

impl DeviceRow {
    /// For a zone that this thread has submitted.
    pub fn lane(self, thread: u32) -> Lane {
        match self {
            Self::Context(context) => Lane { context, thread },
            Self::Shared(lane) => lane,
        }
    }
}

impl Stage {
    pub fn new(items: Items) -> Self {
        Self {
            items,
            prefix: String::new(),
            group: 0,
            threads: 0,
            spare_id: FIRST_SPARE_ID,
            shared_context: None,
            exceeded: BTreeSet::new(),
            left_out: [0; 2],
        }
    }

    /// With the process's label, if the trace has several.
    pub fn labelled(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// Adds a line to the viewer's information window.
    pub fn inform(&mut self, text: &str) {
        self.items.add_app_info(&format!("tracy-opencl: {text}"));
    }

    /// It keeps its `id` unless that is zero or taken.
    pub fn add_thread(&mut self, mut id: u32, name: &str) -> Option<u32> {
        if self.threads == MAX_THREADS {
            return None;
        }
        while id == 0 || self.items.has_thread(id) {
            self.spare_id += 1;
            id = self.spare_id;
        }
        self.threads += 1;
        self.items.add_thread(id, &self.labelled(name), self.group);
        Some(id)
    }

    pub fn add_device_row(&mut self, name: &str) -> Option<DeviceRow> {
        if self.items.contexts() < MAX_CONTEXTS - 1 {
            return Some(DeviceRow::Context(
                self.items.add_context(&self.labelled(name)),
            ));
        }
        let thread = self.add_thread(0, name)?;
        self.exceeded.insert(Excess::Contexts);
        let add = || self.items.add_context(SHARED_CONTEXT);
        let context = *self.shared_context.get_or_insert_with(add);
        Some(DeviceRow::Shared(Lane { context, thread }))
    }

    pub fn locate(&mut self, source: Source<'_>) -> Location {
        let names = self.items.names();
        names
            .locate_within(source, MAX_LOCATIONS)
            .unwrap_or_else(|| {
                self.exceeded.insert(Excess::Names);
                names.locate(TOO_MANY_NAMES)
            })
    }

    pub fn locate_command(&mut self, name: &CommandName) -> Location {
        if let Some(kernel) = KernelSource::of(name) {
            match self
                .items
                .names()
                .locate_within(kernel.at_line(0), MAX_WITH_PROGRAMS)
            {
                Some(location) => return location,
                None => self.exceeded.insert(Excess::Programs),
            };
        }
        self.locate(command_source(name))
    }

    /// Its whole program is served, if the recording has that.
    pub fn add_code(&mut self, kernel: &Kernel<'_>) {
        let (name, names) = (kernel.name, self.items.names());
        let whole = name.program.as_ref().and_then(|its| names.program(its.id));
        let (text, first_line) = whole
            .as_deref()
            .map_or((kernel.source, kernel.source_line), |text| (text, 1));
        if let Some(named) = KernelSource::of(name).filter(|_| !text.is_empty()) {
            let offset = line_of_kernel(text, &name.text).unwrap_or(0) as u32;
            if !names.add_file(&named.file, text, first_line, offset) {
                self.exceeded.insert(Excess::Programs);
            }
        }
    }

    /// Counts a zone for which the server has no thread, or no time.
    pub fn leave_out(&mut self, cause: Excess) {
        self.exceeded.insert(cause);
        self.left_out[usize::from(cause == Excess::Time)] += 1;
    }

    pub fn notices(&self) -> Vec<String> {
        let [without_thread, too_late] = self.left_out;
        let describe = |excess: &Excess| match excess {
            Excess::Contexts => format!(
                "Tracy holds {MAX_CONTEXTS} GPU contexts, so the last, \"{SHARED_CONTEXT}\", has all further rows"
            ),
            Excess::Programs => {
                "there are too many programs for Tracy, so later kernels lack their source".into()
            }
            Excess::Names => format!(
                "there are too many names for Tracy, so later zones are all called \"{}\"",
                TOO_MANY_NAMES.name
            ),
            Excess::Threads => format!(
                "Tracy holds {MAX_THREADS} threads and rows, so {without_thread} zones are left out: report on fewer processes, or use --after and --for"
            ),
            Excess::Time => format!(
                "Tracy holds 39 hours, so {too_late} later zones are left out: choose a part with --after and --for"
            ),
        };
        self.exceeded.iter().map(describe).collect()
    }
}
