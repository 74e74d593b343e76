//! The calls into Tracy, through a table, so that the client may be the program's own.

use std::ffi::{c_char, c_int};
use std::num::NonZeroU64;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Acquire, Ordering::Relaxed};
use std::time::{Duration, Instant};

use os::locks::lock;
use record::text::truncated;
use record::time::HostTime;
use record::viewer::WARNING_COLOR;
use tables::{TracyCLClient, typed};

use crate::locations::Location;
use crate::shedding::{ITEM_BYTES, Load, Shedding};

pub(crate) const LACKS_FUNCTIONS: &str =
    "the program's Tracy client lacks functions that are needed; use Tracy 0.11.1 or later";

const CONTEXT_TYPE_OPENCL: u8 = 3;
const SEVERITY_WARNING: i8 = 3;
/// The viewer prints a row's name into a buffer of 4 KiB.
const MAX_ROW_NAME: usize = 1000;
const MAX_MESSAGE: usize = 65_000;
const MAX_CALL_STACK: u32 = 62;
/// The frames that lie above the program's in a call stack that we ask for. A debug build inlines less.
const OWN_FRAMES: u32 = if cfg!(debug_assertions) { 9 } else { 3 };
/// Time for a client to replay its rows to a new viewer. A row announced meanwhile goes out twice.
const REPLAY_TIME: Duration = Duration::from_millis(50);

// The arguments of Tracy's C API, whose layout is the same from 0.11.1 to 0.15.
#[repr(C)]
struct NewContext(i64, f32, u8, u8, u8);
#[repr(C)]
struct ContextName(u8, *const u8, u16);
#[repr(C)]
struct ZoneBegin(u64, u16, u8);
#[repr(C)]
pub struct ZoneBeginCallStack(u64, i32, u16, u8);
#[repr(C)]
struct ZoneEnd(u16, u8);
#[repr(C)]
struct Time(i64, u16, u8);
#[repr(C)]
struct TimeSync(i64, u8);
/// A CPU zone of an on-demand client from 0.14: id, whether it is active, connection.
#[repr(C)]
pub struct CpuZone(u32, i32, u64);

pub type SendBegin = extern "C" fn(ZoneBeginCallStack);
type Started = unsafe extern "C" fn() -> c_int;
pub type ZoneTextFormat = unsafe extern "C" fn(CpuZone, *const c_char, ...);

#[derive(Clone, Copy, Debug)]
struct GpuCalls {
    new_context: unsafe extern "C" fn(NewContext),
    context_name: unsafe extern "C" fn(ContextName),
    zone_begin: unsafe extern "C" fn(ZoneBegin),
    /// Only this module makes its argument, so it is safe to call.
    zone_begin_call_stack: SendBegin,
    zone_end: unsafe extern "C" fn(ZoneEnd),
    time: unsafe extern "C" fn(Time),
    time_sync: unsafe extern "C" fn(TimeSync),
    connected: unsafe extern "C" fn() -> c_int,
}

#[derive(Clone, Copy, Debug)]
enum Messages {
    /// `___tracy_emit_logString`, from 0.14.
    Log(unsafe extern "C" fn(i8, i32, i32, usize, *const c_char)),
    /// `___tracy_emit_messageC`, up to 0.13.
    Colored(unsafe extern "C" fn(*const c_char, usize, u32, i32)),
}

/// How one viewer is told from the next.
#[derive(Clone, Copy, Debug)]
pub enum Viewers {
    /// The client is not on demand: it keeps everything for its only viewer.
    One,
    /// The client is the bundled one, whose connections we count as it accepts them.
    Accepted(&'static AtomicU64),
    /// The function returns a number that grows with each connection.
    Counted(unsafe extern "C" fn() -> u64),
    /// The same, for a client before 0.13, which tells a new viewer of no earlier row.
    CountedAfresh(unsafe extern "C" fn() -> u64),
    /// The number is found by asking `___tracy_emit_zone_text_fmt`; see `is_connection`.
    Guessed(ZoneTextFormat),
}

/// One viewer's connection to one run of the client.
pub type Connection = NonZeroU64;

#[derive(Debug)]
pub struct Client {
    pub(crate) shedding: Shedding,
    gpu: GpuCalls,
    messages: Messages,
    viewers: Viewers,
    /// Present where the program starts and stops the client itself.
    started: Option<Started>,
    /// Twice the number of the client's run, plus one while it is seen stopped.
    run: AtomicU64,
    last_guess: AtomicU64,
    first_seen: Mutex<Option<(Connection, Instant)>>,
}

impl GpuCalls {
    unsafe fn from_table(table: &TracyCLClient) -> Option<Self> {
        // SAFETY: each field holds the function that it is named after.
        unsafe {
            Some(Self {
                new_context: typed(table.emit_gpu_new_context_serial)?,
                context_name: typed(table.emit_gpu_context_name_serial)?,
                zone_begin: typed(table.emit_gpu_zone_begin_serial)?,
                zone_begin_call_stack: typed(table.emit_gpu_zone_begin_callstack_serial)?,
                zone_end: typed(table.emit_gpu_zone_end_serial)?,
                time: typed(table.emit_gpu_time_serial)?,
                time_sync: typed(table.emit_gpu_time_sync_serial)?,
                connected: typed(table.connected)?,
            })
        }
    }
}

impl Client {
    /// # Safety
    /// As for [`Client::from_table`].
    pub(crate) unsafe fn new(
        table: &TracyCLClient,
        viewers: Viewers,
        shedding: Shedding,
    ) -> Result<Self, String> {
        // SAFETY: the caller vouches for the table.
        unsafe {
            let log = typed(table.emit_log_string).map(Messages::Log);
            let colored = typed(table.emit_message_c).map(Messages::Colored);
            Ok(Self {
                shedding,
                gpu: GpuCalls::from_table(table).ok_or(LACKS_FUNCTIONS)?,
                messages: log.or(colored).ok_or(LACKS_FUNCTIONS)?,
                viewers,
                started: typed(table.profiler_started),
                run: 0.into(),
                last_guess: 0.into(),
                first_seen: Mutex::new(None),
            })
        }
    }

    /// Tells this client from any other in the process.
    pub fn address(&self) -> usize {
        self.gpu.new_context as usize
    }

    /// Hold no lock.
    pub fn keep_loaded(&self) {
        os::keep_loaded(self.gpu.new_context as *const _);
        if let Viewers::Counted(count) | Viewers::CountedAfresh(count) = self.viewers {
            os::keep_loaded(count as *const _);
        }
    }

    #[inline]
    pub fn is_on_demand(&self) -> bool {
        !matches!(self.viewers, Viewers::One)
    }

    /// A quicker look than [`Client::connection`], which cannot tell one viewer from the next.
    #[inline]
    pub fn may_have_viewer(&self) -> bool {
        if matches!(self.viewers, Viewers::Accepted(count) if count.load(Relaxed) == 0) {
            return false;
        }
        // SAFETY: the client is running when it is asked.
        self.current_run().is_some() && unsafe { (self.gpu.connected)() } != 0
    }

    /// Who would receive what is sent now. Everything else here needs it to be `Some`.
    #[inline(always)]
    pub fn connection(&self) -> Option<Connection> {
        let run = self.current_run()?;
        // SAFETY: the client is running.
        let is_connected = || unsafe { (self.gpu.connected)() } != 0;
        let viewer = match self.viewers {
            Viewers::One => 0,
            _ if !is_connected() => return None,
            Viewers::Accepted(count) => count.load(Acquire),
            // SAFETY: the client is running.
            Viewers::Counted(count) | Viewers::CountedAfresh(count) => unsafe { count() },
            Viewers::Guessed(format) => self.guess_viewer(format)?,
        };
        NonZeroU64::new((run << 32 | viewer) + 1)
    }

    /// Whether what is sent now would reach a viewer, now or later.
    #[inline]
    pub fn is_recording(&self) -> bool {
        match self.viewers {
            Viewers::One => self.current_run().is_some(),
            _ => self.may_have_viewer(),
        }
    }

    /// The client's run, while it keeps everything for a viewer that is not there.
    pub(crate) fn awaiting_viewer(&self) -> Option<u64> {
        self.current_run()
            .filter(|_| !self.is_on_demand() && !self.may_have_viewer())
    }

    /// Counts what has been added to the client's queue. Call it for many items at a time, and regularly with none.
    #[cold]
    pub(crate) fn account(&self, load: Load, bytes: u64) {
        self.shedding.add(load, bytes, self.awaiting_viewer());
    }

    /// Whether this load must be left out. A viewer that has just connected ends that at once.
    pub(crate) fn is_full_for(&self, load: Load) -> bool {
        self.shedding.sheds(load) && {
            self.account(load, 0);
            self.shedding.sheds(load)
        }
    }

    /// The depth to ask Tracy for. Taking a call stack costs far more than counting it.
    fn account_for_call_stack(&self, frames: u32) -> i32 {
        let depth = frames.min(MAX_CALL_STACK);
        self.account(Load::Commands, ITEM_BYTES + u64::from(depth) * 8);
        depth as i32
    }

    /// Whether the program may shut the client down at any moment.
    pub fn has_manual_lifetime(&self) -> bool {
        self.started.is_some()
    }

    /// The same for connections that know the same rows. A new run of the client knows none.
    pub(crate) fn memory_of(&self, connection: Connection) -> u64 {
        match self.viewers {
            Viewers::CountedAfresh(_) => connection.get(),
            _ => (connection.get() - 1) >> 32,
        }
    }

    pub(crate) fn current_memory(&self) -> Option<u64> {
        match self.viewers {
            Viewers::CountedAfresh(_) => self.connection().map(Connection::get),
            _ => self.current_run(),
        }
    }

    #[inline]
    pub fn current_run(&self) -> Option<u64> {
        let Some(started) = self.started else {
            return Some(0);
        };
        // SAFETY: this function may be called at any time.
        let is_started = unsafe { started() } != 0;
        let seen = self.run.load(Relaxed);
        if is_started == (seen % 2 == 1) {
            self.last_guess.store(0, Relaxed);
            let _ = self.run.compare_exchange(seen, seen + 1, Relaxed, Relaxed);
        }
        is_started.then_some(seen.div_ceil(2))
    }

    fn guess_viewer(&self, format: ZoneTextFormat) -> Option<u64> {
        let last = self.last_guess.load(Relaxed);
        let viewer = (last..last + 100_000).find(|&guess| is_connection(format, guess))?;
        if viewer != last {
            self.last_guess.store(viewer, Relaxed);
        }
        Some(viewer)
    }

    /// How long the client may still be replaying its rows to this viewer.
    pub fn replay_time_left(&self, connection: Connection) -> Duration {
        if matches!(self.viewers, Viewers::One | Viewers::CountedAfresh(_)) {
            return Duration::ZERO;
        }
        let mut first_seen = lock(&self.first_seen);
        first_seen.take_if(|(seen, _)| *seen != connection);
        let (_, since) = first_seen.get_or_insert_with(|| (connection, Instant::now()));
        REPLAY_TIME.saturating_sub(since.elapsed())
    }

    /// Sits out [`Client::replay_time_left`]. Hold no lock.
    pub fn wait_for_replay(&self) {
        if let Some(connection) = self.connection() {
            std::thread::sleep(self.replay_time_left(connection));
        }
    }

    pub(crate) fn new_row(&self, row: u8, now: HostTime) {
        // SAFETY: the argument is plain data.
        unsafe { (self.gpu.new_context)(NewContext(now.0, 1.0, row, 0, CONTEXT_TYPE_OPENCL)) }
    }

    pub(crate) fn name_row(&self, row: u8, name: &str) {
        let name = truncated(name, MAX_ROW_NAME);
        // SAFETY: Tracy copies the bytes before it returns.
        self.with_thread_state(|| unsafe {
            (self.gpu.context_name)(ContextName(row, name.as_ptr(), name.len() as u16))
        });
    }

    #[inline(always)]
    pub fn begin(&self, row: u8, query: u16, location: &'static Location, call_stack: u32) {
        let location = std::ptr::from_ref(location) as u64;
        // SAFETY: a `Location` starts with Tracy's structure, and lives for good.
        unsafe {
            if call_stack == 0 {
                (self.gpu.zone_begin)(ZoneBegin(location, query, row));
            } else {
                let depth = self.account_for_call_stack(call_stack.saturating_add(OWN_FRAMES));
                (self.gpu.zone_begin_call_stack)(ZoneBeginCallStack(location, depth, query, row));
            }
        }
    }

    /// The call for a Begin whose call stack starts at whoever makes it. It must be made, once.
    pub fn begin_elsewhere(
        &self,
        (row, query): (u8, u16),
        location: &'static Location,
        call_stack: u32,
    ) -> (SendBegin, ZoneBeginCallStack) {
        // Tracy's own function is the first frame.
        let depth = self.account_for_call_stack(call_stack.saturating_add(1));
        let location = std::ptr::from_ref(location) as u64;
        let begin = ZoneBeginCallStack(location, depth, query, row);
        (self.gpu.zone_begin_call_stack, begin)
    }

    #[inline(always)]
    pub(crate) fn end(&self, row: u8, query: u16) {
        // SAFETY: the argument is plain data.
        unsafe { (self.gpu.zone_end)(ZoneEnd(query, row)) }
    }

    #[inline(always)]
    pub(crate) fn time(&self, row: u8, query: u16, at: HostTime) {
        // SAFETY: the argument is plain data.
        unsafe { (self.gpu.time)(Time(at.0, query, row)) }
    }

    /// Says that it is `now` on the row's clock.
    pub(crate) fn anchor(&self, row: u8, now: HostTime) {
        // SAFETY: the argument is plain data.
        unsafe { (self.gpu.time_sync)(TimeSync(now.0, row)) }
    }

    pub fn warn(&self, text: &str) {
        let text = truncated(text, MAX_MESSAGE);
        self.with_thread_state(|| {
            let (bytes, len, color) = (text.as_ptr().cast(), text.len(), WARNING_COLOR);
            // SAFETY: Tracy copies the bytes before it returns.
            unsafe {
                match self.messages {
                    Messages::Log(log) => log(SEVERITY_WARNING, color as i32, 0, len, bytes),
                    Messages::Colored(message) => message(bytes, len, color, 0),
                }
            }
        });
    }

    /// Makes a call for which Tracy gives the thread a queue or a heap.
    ///
    /// Those dangle once the program shuts the client down. Our background thread lives on, so it
    /// leaves the call to one that ends at once.
    fn with_thread_state(&self, call: impl FnOnce() + Send) {
        match self.started {
            Some(_) => os::background::without_lasting_thread_state(call),
            None => call(),
        }
    }
}

/// Whether `guess` is the client's connection number, which its C API has no getter for.
///
/// Tracy formats a zone's text only if the zone is of the current connection, and sends nothing if
/// formatting fails. So a format that always fails answers through `errno`, and leaves no trace.
fn is_connection(format: ZoneTextFormat, guess: u64) -> bool {
    // SAFETY: the format takes one `wint_t`, and `Client::from_table` saw that it fails.
    os::tries_to_print(|text, character| unsafe { format(CpuZone(0, 1, guess), text, character) })
}
