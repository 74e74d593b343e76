//! What all threads of a timeline share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use os::locks::{lock, lock_patiently};
use record::overlap::{Busy, fullest_row};
use record::time::{HostTime, SECOND, Window};
use record::{Header, Stack};

use super::counters::{Change, Counters};
use super::event::{Event, Slice};
use crate::sink::Sink;

/// Device rows pose as threads, with ids above any that Linux gives out.
const FIRST_ROW_ID: u32 = 1 << 23;
/// A change of a counter is seldom told later than this.
const LAG: i64 = 2 * SECOND;
const FRAMES_SHOWN: usize = 12;

/// One process's part of a timeline file.
#[derive(Debug)]
pub struct Timeline {
    pub(super) sink: Arc<Sink>,
    pub(super) place: Place,
    rows: Mutex<Rows>,
    counters: Mutex<Counters>,
    /// By id, the text of each, and whether it has names.
    stacks: Mutex<HashMap<u32, (Arc<str>, bool)>>,
}

/// Where a process goes in the file.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// No other process of the file has it.
    pub pid: u32,
    /// Its index among the file's processes, and their number.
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
    pub(super) fn elapsed(&self, time: HostTime) -> u64 {
        let elapsed = time.since(self.began);
        elapsed.saturating_add_signed(
            (-(elapsed as f64) * self.clock_rate / (1.0 + self.clock_rate)) as i64,
        )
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
}

#[derive(Debug, Default)]
struct Rows {
    /// The id of each, by queue number.
    of_queue: HashMap<u32, Vec<(u32, Busy<256>)>>,
    count: u32,
}

impl Timeline {
    /// With `--sample` or `--kernels`, the process's name says that commands are left out.
    pub fn new(sink: Arc<Sink>, header: &Header, place: Place) -> Self {
        let mut name = header.process.to_string();
        if header.budget_ppm > 0 {
            name += ", short commands sampled";
        } else if header.sample > 1 {
            name += &format!(", sampled: one command in {}", header.sample);
        }
        name.extend(
            header
                .kernels
                .iter()
                .map(|kernels| format!(", only kernels {kernels}")),
        );
        name.extend(
            place
                .uses_wall_clock
                .then_some(", placed by the wall clock"),
        );
        let mut buffer = Vec::new();
        Event::of_process(&mut buffer, place.pid, sink.is_empty()).metadata("process_name", &name);
        sink.flush(&mut buffer);
        Self {
            sink,
            place,
            rows: Mutex::default(),
            counters: Mutex::default(),
            stacks: Mutex::default(),
        }
    }

    /// Writes the counters up to a little before `now`.
    pub fn catch_up(&self, now: HostTime) {
        let Some(mut counters) = lock_patiently(&self.counters) else {
            return;
        };
        let mut buffer = Vec::new();
        counters.settle(now - LAG, |counter, time, value| {
            Event::of_process(&mut buffer, self.place.pid, false).counter(
                counter.name(),
                self.place.elapsed(time),
                value,
            );
        });
        drop(counters);
        self.sink.flush(&mut buffer);
    }

    /// Call it when this process has no further record.
    pub fn finish(&self) {
        self.catch_up(HostTime(i64::MAX));
    }

    pub(super) fn count(&self, changes: &mut Vec<Change>) {
        if !changes.is_empty() {
            let mut counters = lock(&self.counters);
            counters.waiting.append(changes);
            if counters.is_due() {
                drop(counters);
                self.catch_up(HostTime(i64::MIN));
            }
        }
    }

    pub(super) fn add_stack(&self, stack: &Stack) {
        let mut stacks = lock(&self.stacks);
        if stack.has_names || !stacks.contains_key(&stack.id) {
            stacks.insert(
                stack.id,
                (stack.lines(FRAMES_SHOWN).into(), stack.has_names),
            );
        }
    }

    pub(super) fn stack(&self, id: u32) -> Option<(Arc<str>, bool)> {
        lock(&self.stacks).get(&id).cloned()
    }

    pub(super) fn forget_rows(&self, queue: u32) {
        lock(&self.rows).of_queue.remove(&queue);
    }

    /// Ends the array, which makes the file strict JSON too. What comes later is dropped.
    pub fn close(&self) {
        self.sink.write(b"\n]\n", false);
    }

    pub(super) fn shows(&self, called: HostTime) -> bool {
        self.sink.is_open() && self.place.window.contains(called.since(self.place.began))
    }

    pub(super) fn arrow(&self, command: u64) -> u64 {
        let (index, processes) = self.place.index;
        command.wrapping_mul(processes).wrapping_add(index)
    }

    /// Commands that overlap go to further rows of the same name.
    pub(super) fn row_for(&self, (queue, name): (u32, &str), start: i64, end: i64) -> u32 {
        let Rows { of_queue, count } = &mut *lock(&self.rows);
        let rows = of_queue.entry(queue).or_default();
        let free = rows
            .iter()
            .map(|(_, busy)| busy.free_since(start, end))
            .enumerate();
        let row = fullest_row(free).unwrap_or_else(|| {
            *count += 1;
            rows.push((FIRST_ROW_ID + *count, Busy::default()));
            // Straight to the file, since any thread's slices on this row may get there first.
            let mut buffer = Vec::new();
            Event::of_thread(&mut buffer, self.place.pid, FIRST_ROW_ID + *count)
                .metadata("thread_name", name);
            self.sink.flush(&mut buffer);
            rows.len() - 1
        });
        rows[row].1.add(start, end);
        rows[row].0
    }
}
