//! What a viewer saw, as plain data.
//!
//! Times are nanoseconds since the client started, on one axis for CPU and device.

use std::{collections::BTreeMap, ops::Deref, sync::Arc, time::SystemTime};

use crate::{Unfinished, Violation};

/// A time that has not arrived.
pub const UNSET: i64 = -1;

/// [`GpuRow::kind`] of an OpenCL context.
pub const OPENCL: u8 = 3;

/// All that one viewer saw of one client.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub pid: u32,
    pub program: String,
    pub on_demand: bool,
    /// The client said goodbye: the viewer did not leave first, and the program did not crash.
    pub terminated: bool,
    /// In the order in which they were announced.
    pub rows: Vec<GpuRow>,
    /// Threads that sent CPU zones, device zones or messages, by ascending id.
    pub threads: Vec<Thread>,
    /// The program's messages, without the client's own.
    pub messages: Vec<Message>,
    pub app_info: Vec<String>,
    /// The distinct call stacks, as return addresses from the innermost outwards.
    pub call_stacks: Vec<Vec<u64>>,
    /// Each plot's times and values.
    pub plots: BTreeMap<String, Vec<(i64, f64)>>,
    /// Each pool's allocations. The default pool's name is empty.
    pub memory: BTreeMap<String, Vec<Allocation>>,
    /// Timed device zones by name. Also kept in counting mode.
    pub totals: BTreeMap<String, Total>,
    /// Ended CPU zones by the name of their location. Also kept in counting mode.
    pub cpu_totals: BTreeMap<String, Total>,
    /// The first few breaches of each rule.
    pub violations: Vec<Violation>,
    pub unfinished: Vec<Unfinished>,
}

/// One GPU context.
#[derive(Clone, Debug, Default)]
pub struct GpuRow {
    pub id: u8,
    /// Its last name; empty if it never had one.
    pub name: String,
    /// Tracy's context type, such as [`OPENCL`].
    pub kind: u8,
    pub period: f32,
    /// The thread that it is bound to, or 0.
    pub thread: u32,
    /// How many GpuTimeSync items it got.
    pub time_syncs: u64,
    /// Its outermost zones. A row bound to no thread lists them thread by thread.
    pub zones: Vec<GpuZone>,
}

/// Where a zone is in the source. Zones dereference to it, so `zone.name` works.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// As the viewer shows it: the function, for a zone without a name.
    pub name: String,
    pub function: String,
    pub file: String,
    pub line: u32,
    /// 0xRRGGBB, or 0 for none.
    pub color: u32,
}

/// A zone on a GPU row.
#[derive(Clone, Debug)]
pub struct GpuZone {
    pub location: Arc<Location>,
    /// The thread that sent its Begin.
    pub thread: u32,
    pub cpu_begin: i64,
    pub cpu_end: i64,
    /// Device start, or [`UNSET`].
    pub start: i64,
    /// Device end, or [`UNSET`].
    pub end: i64,
    /// The depth of its call stack, if one came.
    pub callstack: Option<usize>,
    /// When its latest GpuTime reached the viewer.
    pub arrived: Option<SystemTime>,
    pub children: Vec<GpuZone>,
}

impl GpuZone {
    pub fn is_timed(&self) -> bool {
        self.start >= 0 && self.end >= 0
    }

    /// Whether it has zero length, which keeps it out of Tracy's statistics.
    pub fn is_marker(&self) -> bool {
        self.is_timed() && self.start == self.end
    }

    pub fn duration(&self) -> i64 {
        self.end - self.start
    }
}

/// A thread of the program.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub id: u32,
    /// Empty if the viewer never asked for it.
    pub name: String,
    /// Its outermost CPU zones.
    pub zones: Vec<CpuZone>,
}

/// A zone on a thread. Its location has any name and colour that were set at run time.
#[derive(Clone, Debug)]
pub struct CpuZone {
    pub location: Arc<Location>,
    pub thread: u32,
    pub start: i64,
    /// [`UNSET`] while it is open.
    pub end: i64,
    /// Its texts, one to a line.
    pub text: String,
    /// Its last value.
    pub value: Option<u64>,
    /// The depth of its call stack, if one came.
    pub callstack: Option<usize>,
    pub children: Vec<CpuZone>,
}

impl Deref for GpuZone {
    type Target = Location;

    fn deref(&self) -> &Location {
        &self.location
    }
}

impl Deref for CpuZone {
    type Target = Location;

    fn deref(&self) -> &Location {
        &self.location
    }
}

/// A line in the viewer's message list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    pub text: String,
    pub time: i64,
    pub thread: u32,
    pub color: Option<u32>,
}

/// A block in a memory pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub address: u64,
    pub size: u64,
    pub allocated: i64,
    pub freed: Option<i64>,
}

/// The zones of one name, counted as Tracy's statistics count them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Total {
    /// Zones that have a length.
    pub count: u64,
    /// Zones of zero length.
    pub markers: u64,
    pub nanoseconds: i64,
}

impl Total {
    pub(crate) fn add(&mut self, duration: i64) {
        if duration > 0 {
            self.count += 1;
            self.nanoseconds = self.nanoseconds.saturating_add(duration);
        } else if duration == 0 {
            self.markers += 1;
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.markers += other.markers;
        self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
    }
}
