//! Zones, memory, plots and messages as bytes. Times are nanoseconds on the trace's axis.

use std::mem::replace;
use std::net::TcpStream;

use record::text::truncated;
use record::viewer::{MAX_TEXT, WARNING_COLOR};

use super::handshake::{ViewerError, Welcome};
use super::kinds::{Dialect, Kind};
use super::link::Link;
use super::names::{Location, Names};

/// The viewer copies the name of a row into a buffer of a fixed size.
const MAX_NAME: usize = 900;
/// Each longer form of a compact time or string begins where the shorter one ends.
const BIAS_32: i64 = 1 << 16;
const BIAS_64: i64 = BIAS_32 + (1 << 32);
const STRING_BIAS: usize = 1 << 8;
/// The server takes a device time that falls by twice this for a counter that has wrapped.
const MAX_STEP_BACK: i64 = 1 << 30;
const CONTEXT_TYPE_OPENCL: u8 = 3;
const SEVERITY_WARNING: u8 = 3 << 4;
/// Each time follows its Begin or End at once, so one id serves for all.
const QUERY_ID: [u8; 2] = [0; 2];

/// A stack of device zones. A context has one for each thread.
#[derive(Clone, Copy)]
pub struct Lane {
    pub context: u8,
    pub thread: u32,
}

pub struct Items {
    link: Link,
    thread: Option<u32>,
    /// Most times are sent as steps from the last one of their sort.
    thread_time: i64,
    serial_time: i64,
    device_time: i64,
    /// The last device time of each context.
    contexts: Vec<i64>,
}

fn step(last: &mut i64, time: i64) -> [u8; 8] {
    (time - replace(last, time)).to_le_bytes()
}

impl Items {
    pub fn open(socket: TcpStream, welcome: &Welcome<'_>) -> Result<Self, ViewerError> {
        let dialect = welcome.answer(&socket)?;
        Ok(Self {
            link: Link::new(socket, dialect),
            thread: None,
            thread_time: 0,
            serial_time: 0,
            device_time: 0,
            contexts: Vec::new(),
        })
    }

    pub fn is_open(&self) -> bool {
        self.link.is_open()
    }

    pub fn finish(self) -> Result<(), ViewerError> {
        self.link.finish()
    }

    pub fn names(&mut self) -> &mut Names {
        &mut self.link.names
    }

    pub fn has_thread(&self, id: u32) -> bool {
        self.link.names.threads.contains_key(&id)
    }

    /// The viewer sorts threads by their `group` first.
    pub fn add_thread(&mut self, id: u32, name: &str, group: u32) {
        let name = truncated(name, MAX_NAME).into();
        self.link.names.threads.insert(id, name);
        self.switch_to(id);
        // This shows nothing, but makes the server take note of the thread and ask for its name.
        self.link.put(Kind::ZONE_VALIDATION, &[&[0; 4]]);
        let fields = [id, group].map(u32::to_le_bytes);
        self.link
            .put(Kind::THREAD_GROUP_HINT, &[fields.as_flattened()]);
    }

    fn switch_to(&mut self, thread: u32) {
        self.link.keep_up();
        if self.thread.replace(thread) != Some(thread) {
            self.thread_time = 0;
            self.link
                .put(Kind::THREAD_CONTEXT, &[&thread.to_le_bytes()]);
        }
    }

    pub fn begin_zone(&mut self, thread: u32, time: i64, location: Location) {
        let location = u64::from(location.0).to_le_bytes();
        self.put_zone_edge(Kind::ZONE_BEGIN, thread, time, &location);
    }

    /// For the zone that has just begun.
    pub fn annotate(&mut self, text: &str, value: Option<u64>, color: Option<u32>) {
        if !text.is_empty() {
            self.put_string(text);
            self.link.put(Kind::ZONE_TEXT, &[]);
        }
        if let Some(value) = value {
            self.link.put(Kind::ZONE_VALUE, &[&value.to_le_bytes()]);
        }
        if let Some(color) = color {
            self.link
                .put(Kind::ZONE_COLOR, &[&color.to_le_bytes()[..3]]);
        }
    }

    pub fn end_zone(&mut self, thread: u32, time: i64) {
        self.put_zone_edge(Kind::ZONE_END, thread, time, &[]);
    }

    fn put_zone_edge(&mut self, kinds: [Kind; 3], thread: u32, time: i64, rest: &[u8]) {
        self.switch_to(thread);
        let step = time - replace(&mut self.thread_time, time);
        let (kind, bias, bytes) = match (self.link.dialect, step) {
            (Dialect::Plain, _) | (_, ..0) => (kinds[0], 0, 8),
            (_, BIAS_64..) => (kinds[0], BIAS_64, 8),
            (_, BIAS_32..) => (kinds[1], BIAS_32, 4),
            _ => (kinds[2], 0, 2),
        };
        self.link
            .put(kind, &[&(step - bias).to_le_bytes()[..bytes], rest]);
    }

    /// The text of the next item.
    fn put_string(&mut self, text: &str) {
        let text = truncated(text, MAX_TEXT).as_bytes();
        let (kind, bias, bytes) = match (self.link.dialect, text.len()) {
            (Dialect::Plain, _) => (Kind::SINGLE_STRING_DATA, 0, 2),
            (_, STRING_BIAS..) => (Kind::SINGLE_STRING_DATA, STRING_BIAS, 2),
            _ => (Kind::SINGLE_STRING_DATA_8, 0, 1),
        };
        self.link
            .put(kind, &[&(text.len() - bias).to_le_bytes()[..bytes], text]);
    }

    /// How many there are.
    pub fn contexts(&self) -> usize {
        self.contexts.len()
    }

    /// There may be 256. It is bound to no thread, and its clock is the trace's.
    pub fn add_context(&mut self, name: &str) -> u8 {
        let id = self.contexts.len() as u8;
        self.contexts.push(0);
        let (times, thread, period, flags) = ([0; 16], [0; 4], 1_f32.to_le_bytes(), 0);
        let fields = [
            &times[..],
            &thread,
            &period,
            &[id, flags, CONTEXT_TYPE_OPENCL],
        ];
        self.link.put(Kind::GPU_NEW_CONTEXT, &fields);
        self.put_string(truncated(name, MAX_NAME));
        self.link.put(Kind::GPU_CONTEXT_NAME, &[&[id]]);
        id
    }

    /// `called` is the time on the thread that submitted it.
    pub fn begin_device_zone(&mut self, lane: Lane, called: i64, time: i64, location: Location) {
        let location = u64::from(location.0).to_le_bytes();
        self.put_device_edge(Kind::GPU_ZONE_BEGIN_SERIAL, lane, [called, time], &location);
    }

    pub fn end_device_zone(&mut self, lane: Lane, returned: i64, time: i64) {
        self.put_device_edge(Kind::GPU_ZONE_END_SERIAL, lane, [returned, time], &[]);
    }

    fn put_device_edge(&mut self, kind: Kind, lane: Lane, [host, device]: [i64; 2], rest: &[u8]) {
        self.link.keep_up();
        let (host, thread) = (step(&mut self.serial_time, host), lane.thread.to_le_bytes());
        let context = [lane.context];
        self.link
            .put(kind, &[&host, &thread, &QUERY_ID, &context, rest]);
        if replace(&mut self.contexts[usize::from(lane.context)], device) - device > MAX_STEP_BACK {
            // It leaves the clock as it is, and makes the server forget the last time.
            self.link.put(Kind::GPU_TIME_SYNC, &[&[0; 16], &context]);
        }
        let device = step(&mut self.device_time, device);
        self.link
            .put(Kind::GPU_TIME, &[&device, &QUERY_ID, &context]);
    }

    /// Allocates a block of that size, or with none frees it. The times of a pool must not fall.
    pub fn change_block(
        &mut self,
        pool: u64,
        (thread, time): (u32, i64),
        address: u64,
        size: Option<u64>,
    ) {
        self.link.keep_up();
        self.link
            .put(Kind::MEM_NAME_PAYLOAD, &[&pool.to_le_bytes()]);
        let (kind, size) = match size {
            Some(size) => (Kind::MEM_ALLOC_NAMED, &size.to_le_bytes()[..6]),
            None => (Kind::MEM_FREE_NAMED, &[][..]),
        };
        let time = step(&mut self.serial_time, time);
        self.link.put(
            kind,
            &[&time, &thread.to_le_bytes(), &address.to_le_bytes(), size],
        );
    }

    /// It is drawn as filled steps.
    pub fn add_plot(&mut self, name: &str, is_bytes: bool) -> u64 {
        let plot = self.link.names.add_text(name);
        let (style, color) = ([is_bytes.into(), 1, 1], [0; 4]);
        self.link
            .put(Kind::PLOT_CONFIG, &[&plot.to_le_bytes(), &style, &color]);
        plot
    }

    pub fn plot(&mut self, plot: u64, time: i64, value: i64) {
        self.link.keep_up();
        let time = step(&mut self.thread_time, time);
        self.link.put(
            Kind::PLOT_DATA_INT,
            &[&plot.to_le_bytes(), &time, &value.to_le_bytes()],
        );
    }

    pub fn warn(&mut self, thread: u32, time: i64, text: &str) {
        self.switch_to(thread);
        self.put_string(text);
        let severity: &[u8] = match self.link.dialect {
            Dialect::Plain => &[],
            Dialect::Compact => &[SEVERITY_WARNING],
        };
        let fields = [
            &time.to_le_bytes(),
            &WARNING_COLOR.to_le_bytes()[..3],
            severity,
        ];
        self.link.put(Kind::MESSAGE_COLOR, &fields);
    }

    /// A line in the viewer's information window.
    pub fn add_app_info(&mut self, text: &str) {
        self.link.keep_up();
        self.put_string(text);
        self.link.put(Kind::MESSAGE_APP_INFO, &[&[0; 8]]);
    }
}
