//! A timeline that Perfetto opens, in Chrome's JSON array format.
//!
//! Each thread formats records into a buffer of its own, and hands the buffer to [`Timeline::flush`] now and
//! then. Buffers may be flushed in any order, and the file can be read after any of them. All times are
//! nanoseconds on one host clock; keep them under 2^52 (52 days), since readers parse them as floats.

mod lanes;
mod record;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{Process, Settings, Sink};
use lanes::Lanes;
use record::Record;

/// Device lanes pose as threads, with ids above any that Linux gives out.
const FIRST_LANE_ID: u32 = 1 << 23;

/// A process's timeline file.
#[derive(Debug)]
pub struct Timeline {
    sink: Sink,
    pid: u32,
    next_lane_id: AtomicU32,
}

/// A host call or a device command.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slice<'a> {
    /// The function or the command.
    pub name: &'a str,
    /// When it began.
    pub start_ns: u64,
    /// How long it took.
    pub duration_ns: u64,
    /// Shown among the slice's arguments.
    pub detail: Option<&'a str>,
    /// The error's name, if it failed.
    pub error: Option<&'a str>,
    /// An id that an enqueue call and its command share, and nothing else in the process.
    /// The arrow shows only if the command starts at least 1 ns after the call does.
    pub arrow: Option<u64>,
}

/// A named row of device commands, usually a queue. Commands that overlap go to further rows of the same name.
#[derive(Debug)]
pub struct Track {
    name: String,
    lanes: Lanes,
    lane_ids: Vec<u32>,
}

impl Track {
    /// A track that appears in the file with its first slice.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            lanes: Lanes::default(),
            lane_ids: Vec::new(),
        }
    }
}

impl Timeline {
    /// The timeline, if the settings ask for one. Says why if it cannot be opened.
    ///
    /// With `--sample` or `--kernels`, the process's name and the file's first record say that commands are left out.
    pub fn open(settings: &Settings, process: &Process) -> Option<Self> {
        let sink = Sink::claim(settings.timeline.as_ref()?, settings, process)?;
        let mut name = process.to_string();
        if settings.sample.get() > 1 {
            name += &format!(", sampled: one command in {}", settings.sample);
        }
        if let Some(kernels) = &settings.kernels {
            name += &format!(", only kernels {kernels}");
        }
        let mut header = Vec::new();
        Record::first(&mut header, process.pid).metadata("process_name", &name);
        sink.flush(&mut header);
        Some(Self {
            sink,
            pid: process.pid,
            next_lane_id: AtomicU32::new(FIRST_LANE_ID),
        })
    }

    /// False once the output has stopped, when formatting for it is wasted work.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.sink.is_open()
    }

    /// Names a host thread.
    pub fn name_thread(&self, buffer: &mut Vec<u8>, thread_id: u32, name: &str) {
        Record::next(buffer, self.pid, thread_id).metadata("thread_name", name);
    }

    /// Adds a host call. The slices of one thread must be nested or apart.
    pub fn host_slice(&self, buffer: &mut Vec<u8>, thread_id: u32, slice: &Slice) {
        Record::next(buffer, self.pid, thread_id).slice("host", "flow_out", slice);
    }

    /// Adds a device command. Those of one track may overlap and come in any order.
    pub fn device_slice(&self, buffer: &mut Vec<u8>, track: &mut Track, slice: &Slice) {
        let lane = track.lanes.place(
            slice.start_ns,
            slice.start_ns.saturating_add(slice.duration_ns),
        );
        let id = track.lane_ids.get(lane).copied().unwrap_or_else(|| {
            let id = self.next_lane_id.fetch_add(1, Relaxed);
            track.lane_ids.push(id);
            // Straight to the file, since another thread's slices on this lane may get there before this buffer.
            let mut name = Vec::new();
            self.name_thread(&mut name, id, &track.name);
            self.flush(&mut name);
            id
        });
        Record::next(buffer, self.pid, id).slice("device", "flow_in", slice);
    }

    /// Writes out a buffer and empties it.
    pub fn flush(&self, buffer: &mut Vec<u8>) {
        self.sink.flush(buffer);
    }

    /// Ends the array, which makes the file strict JSON too. Later flushes are dropped.
    pub fn close(&self) {
        self.sink.write(b"\n]\n", false);
    }
}
