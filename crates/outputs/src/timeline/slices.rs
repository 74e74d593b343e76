//! Puts the slices of one process on its threads and rows.

use std::collections::HashMap;

use record::Stack;
use record::overlap::{Busy, fullest_row};
use record::time::{HostTime, Window};

use super::event::{Event, Slice};
use crate::sink::Sink;

/// Device rows pose as threads, with ids above any that Linux gives out.
const FIRST_ROW_ID: u32 = 1 << 23;
pub const FRAMES_SHOWN: usize = 12;
/// Beyond this many slices that wait for their stacks' names, they make do with addresses.
const MAX_UNNAMED: usize = 1 << 17;

/// Where a process goes in the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    /// No other process of the file has it.
    pub pid: u32,
    /// Its index among the file's processes, and their number if there are several.
    pub index: (u64, u64),
    /// What the times and the window count from, on this process's clock.
    pub began: HostTime,
    /// How much faster than the file's clock that runs, as a fraction.
    pub clock_rate: f64,
    /// Whether the wall clock is all that lines it up with some of the others.
    pub uses_wall_clock: bool,
    pub window: Window,
}

impl Place {
    /// On the file's clock.
    pub fn elapsed(&self, time: HostTime) -> u64 {
        let elapsed = time.since(self.began);
        let gained = elapsed as f64 * self.clock_rate / (1.0 + self.clock_rate);
        elapsed.saturating_add_signed(-gained as i64)
    }

    pub(super) fn slice<'a>(&self, name: &'a str, start: HostTime, end: HostTime) -> Slice<'a> {
        let start_ns = self.elapsed(start);
        Slice {
            name,
            start_ns,
            duration_ns: self.elapsed(end).saturating_sub(start_ns),
            ..Slice::default()
        }
    }

    pub(super) fn arrow(&self, command: u64) -> u64 {
        let (index, processes) = self.index;
        command.wrapping_mul(processes.max(1)).wrapping_add(index)
    }
}

#[derive(Debug, Default)]
pub struct Slices {
    pub sink: Sink,
    pid: u32,
    /// The id of each row, by queue number, and how many there have been.
    rows: HashMap<u32, Vec<(u32, Busy<256>)>>,
    row_count: u32,
    /// By id, the text of each, and whether it has names.
    stacks: HashMap<u32, (String, bool)>,
    /// Open slices whose stacks have no names yet.
    unnamed: Vec<(u32, Vec<u8>)>,
}

impl Slices {
    pub fn new(sink: Sink, pid: u32) -> Self {
        Self {
            sink,
            pid,
            ..Self::default()
        }
    }

    pub fn of_process(&mut self) -> Event<'_> {
        let is_first = self.sink.is_empty();
        Event::of_process(&mut self.sink.buffer, self.pid, is_first)
    }

    pub fn of_thread(&mut self, thread: u32) -> Event<'_> {
        Event::of_thread(&mut self.sink.buffer, self.pid, thread)
    }

    pub fn add_stack(&mut self, stack: &Stack) {
        if stack.has_names || !self.stacks.contains_key(&stack.id) {
            self.stacks
                .insert(stack.id, (stack.lines(FRAMES_SHOWN), stack.has_names));
        }
    }

    pub fn add_on_thread(&mut self, category: &str, thread: u32, slice: &Slice<'_>, stack: u32) {
        let start = self.sink.buffer.len();
        self.of_thread(thread).slice(category, "flow_out", slice);
        let buffer = &mut self.sink.buffer;
        match (stack > 0).then(|| self.stacks.get(&stack)) {
            None => Event::end(buffer, None),
            Some(Some((text, true))) => Event::end(buffer, Some(text)),
            Some(_) => self.unnamed.push((stack, buffer.split_off(start))),
        }
        if self.unnamed.len() > MAX_UNNAMED {
            self.flush(true);
        }
    }

    /// Slices that overlap go to further rows of the same name.
    pub fn add_on_row(&mut self, category: &str, (queue, name): (u32, &str), slice: &Slice<'_>) {
        let start = slice.start_ns as i64;
        let end = slice.start_ns.saturating_add(slice.duration_ns) as i64;
        let rows = self.rows.entry(queue).or_default();
        let free = rows.iter().map(|(_, busy)| busy.free_since(start, end));
        let index = fullest_row(free.enumerate()).unwrap_or_else(|| {
            self.row_count += 1;
            let id = FIRST_ROW_ID + self.row_count;
            Event::of_thread(&mut self.sink.buffer, self.pid, id).metadata("thread_name", name);
            rows.push((id, Busy::default()));
            rows.len() - 1
        });
        let (id, busy) = &mut rows[index];
        busy.add(start, end);
        Event::of_thread(&mut self.sink.buffer, self.pid, *id).slice(category, "flow_in", slice);
        Event::end(&mut self.sink.buffer, None);
    }

    pub fn forget_rows(&mut self, queue: u32) {
        self.rows.remove(&queue);
    }

    pub fn flush(&mut self, is_last_chance: bool) {
        self.unnamed.retain(|(stack, slice)| {
            let stack = self.stacks.get(stack);
            let is_due = is_last_chance || stack.is_some_and(|&(_, has_names)| has_names);
            if is_due {
                self.sink.buffer.extend(slice);
                Event::end(&mut self.sink.buffer, stack.map(|(text, _)| &**text));
            }
            !is_due
        });
        self.sink.flush();
    }
}
