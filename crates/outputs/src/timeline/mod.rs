//! A timeline that Perfetto opens, in Chrome's JSON array format.
//!
//! Each thread formats events into a buffer of its own. Buffers may be flushed in any order, and the
//! file can be read after any of them.

mod event;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use os::locks::lock;
use record::overlap::{Busy, fullest_row};
use record::text::StatusName;
use record::time::{HostTime, Window};
use record::{Built, Call, Consumer, Header, Nesting, Poll, Polls, Record, Selection, Timed, Zone};

use crate::sink::Sink;
use event::{Event, Slice};

/// Device rows pose as threads, with ids above any that Linux gives out.
const FIRST_ROW_ID: u32 = 1 << 23;
/// Rows that are of no queue, under numbers that none has.
const BUILDS: (u32, &str) = (0, "Builds with a callback");
const INTERLEAVED_ZONES: (u32, &str) = (u32::MAX, "Interleaved zones");
const FLUSH_AT: usize = 64 * 1024;

/// One process's part of a timeline file.
#[derive(Debug)]
pub struct Timeline {
    sink: Arc<Sink>,
    place: Place,
    rows: Mutex<Rows>,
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
    fn slice<'a>(&self, name: &'a str, start: HostTime, end: HostTime) -> Slice<'a> {
        let [start, end] = [start, end].map(|time| {
            let elapsed = time.since(self.began) as i64;
            HostTime(elapsed) - (elapsed as f64 * self.clock_rate / (1.0 + self.clock_rate)) as i64
        });
        Slice {
            name,
            start_ns: start.since(HostTime(0)),
            duration_ns: end.since(start),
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
        if header.sample > 1 {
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
        }
    }

    /// Ends the array, which makes the file strict JSON too. What comes later is dropped.
    pub fn close(&self) {
        self.sink.write(b"\n]\n", false);
    }

    fn shows(&self, called: HostTime) -> bool {
        self.sink.is_open() && self.place.window.contains(called.since(self.place.began))
    }

    fn arrow(&self, command: u64) -> u64 {
        let (index, processes) = self.place.index;
        command.wrapping_mul(processes).wrapping_add(index)
    }

    /// Commands that overlap go to further rows of the same name.
    fn row_for(&self, (queue, name): (u32, &str), start: i64, end: i64) -> u32 {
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

/// One thread's part of a timeline.
#[derive(Debug)]
pub struct ThreadTimeline<'a> {
    timeline: &'a Timeline,
    thread: u32,
    /// Until it has been written.
    name: Option<String>,
    polls: Option<Polls>,
    /// The id of the last call's zones.
    zones: u32,
    text: String,
    buffer: Vec<u8>,
}

impl<'a> ThreadTimeline<'a> {
    pub fn new(timeline: &'a Timeline) -> Self {
        Self {
            timeline,
            thread: 0,
            name: None,
            polls: None,
            zones: 0,
            text: String::new(),
            buffer: Vec::new(),
        }
    }

    /// Writes out what it has, but for a run of polls that may go on.
    pub fn flush(&mut self) {
        self.timeline.sink.flush(&mut self.buffer);
    }

    pub fn finish(&mut self) {
        self.end_polls();
        self.flush();
    }

    fn add_call(&mut self, call: &Call<'_>) {
        if std::mem::replace(&mut self.zones, Nesting::id_of(call.zones)) != self.zones {
            self.end_polls();
        }
        if let Some(poll) = call.poll {
            self.polls = Some(Polls::extended(self.polls, call));
            if poll == Poll::Last {
                self.end_polls();
            }
            return;
        }
        self.end_polls();
        let mut text = std::mem::take(&mut self.text);
        text.clear();
        call.describe(&mut text);
        let error = (call.status != 0).then(|| StatusName(call.status).to_string());
        let timed = call
            .command
            .filter(|command| command.selection != Selection::LeftOut);
        let slice = self
            .timeline
            .place
            .slice(&call.function.name, call.began, call.returned);
        self.add_on_thread(
            "host",
            &Slice {
                detail: Some(text.as_str()).filter(|text| !text.is_empty()),
                error: error.as_deref(),
                arrow: timed.map(|command| self.timeline.arrow(command.id)),
                ..slice
            },
        );
        self.text = text;
    }

    fn end_polls(&mut self) {
        if let Some(polls) = self.polls.take() {
            let slice = self
                .timeline
                .place
                .slice("clGetEventInfo", polls.began, polls.ended);
            self.add_on_thread(
                "host",
                &Slice {
                    detail: Some(&polls.describe()),
                    ..slice
                },
            );
        }
    }

    fn add_on_thread(&mut self, category: &str, slice: &Slice<'_>) {
        let pid = self.timeline.place.pid;
        if let Some(name) = self.name.take() {
            Event::of_thread(&mut self.buffer, pid, self.thread).metadata("thread_name", &name);
        }
        Event::of_thread(&mut self.buffer, pid, self.thread).slice(category, "flow_out", slice);
    }

    /// Perfetto drops a slice that does not nest with its thread's others.
    fn add_zone(&mut self, zone: &Zone<'_>) {
        self.end_polls();
        let slice = self
            .timeline
            .place
            .slice(&zone.nesting.name, zone.began, zone.ended);
        match zone.is_interleaved {
            true => self.add_apart("zone", INTERLEAVED_ZONES, &slice),
            false => self.add_on_thread("zone", &slice),
        }
    }

    fn add_build(&mut self, build: &Built<'_>) {
        let slice = self
            .timeline
            .place
            .slice(&build.function.name, build.began, build.ended);
        self.add_apart("build", BUILDS, &slice);
    }

    fn add_apart(&mut self, category: &str, rows: (u32, &str), slice: &Slice<'_>) {
        let end_ns = slice.start_ns.saturating_add(slice.duration_ns);
        let row = self
            .timeline
            .row_for(rows, slice.start_ns as i64, end_ns as i64);
        Event::of_thread(&mut self.buffer, self.timeline.place.pid, row)
            .slice(category, "flow_in", slice);
    }

    fn add_command(&mut self, command: &Timed<'_>) {
        let (Ok(timing), timeline) = (command.timing, self.timeline) else {
            return;
        };
        // Perfetto draws no arrow to a command that starts together with its call.
        let slice = Slice {
            arrow: Some(timeline.arrow(command.id)),
            ..timeline.place.slice(
                &command.name.text,
                timing.span.start + 1,
                timing.span.end + 1,
            )
        };
        self.add_apart(
            "device",
            (command.queue.number, &command.queue.name),
            &slice,
        );
    }
}

impl Consumer for ThreadTimeline<'_> {
    fn consume(&mut self, record: &Record<'_>) {
        match *record {
            Record::Thread(id, name) => {
                self.end_polls();
                (self.thread, self.name) = (id, Some(name.into()));
            }
            Record::Call(call) if self.timeline.shows(call.began) => self.add_call(call),
            Record::Timed(command) if self.timeline.shows(command.enqueued) => {
                self.add_command(command)
            }
            Record::Built(build) if self.timeline.shows(build.began) => self.add_build(build),
            Record::Zone(zone) if self.timeline.shows(zone.began) => self.add_zone(zone),
            Record::QueueClosed(queue) => {
                drop(lock(&self.timeline.rows).of_queue.remove(&queue.number))
            }
            _ => {}
        }
        if self.buffer.len() >= FLUSH_AT {
            self.flush();
        }
    }
}
