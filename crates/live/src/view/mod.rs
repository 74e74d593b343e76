//! Shows records in the bundled client: calls, commands, memory and plots.
//!
//! That client is never torn down, so any thread may call it at any time.

mod calls;
mod commands;
mod memory;

use std::ffi::CStr;
use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};

use os::threads::Thread;
use record::time::HostTime;
use record::{
    Call, Calling, CommandKind, CommandName, Consumer, Function, Record, Selection, Timing,
};

use crate::bundled::{self, sys};
use crate::locations::{Location, Source};
use crate::notices::{Audience, Cause};
use crate::shedding::Load;
use crate::tracy::Tracy;
use calls::CpuZones;
use commands::{DeviceZone, Queues};
use memory::Blocks;

const IN_FLIGHT: &CStr = c"OpenCL commands in flight";
const BYTES_MOVED: &CStr = c"OpenCL bytes moved";
/// Above this many commands in flight, a thread adds a point to their plot only once in an interval.
const PLOTTED_EXACTLY: i64 = 16;
const PLOT_INTERVAL: i64 = 100_000;
const ACCOUNTED: u64 = 1 << 16;

pub struct View {
    pub tracy: Tracy,
    queues: Queues,
    blocks: Blocks,
    in_flight: AtomicI64,
    bytes_moved: AtomicI64,
    /// The viewer that has been told how things stand.
    greeted: AtomicU64,
    is_closed: AtomicBool,
    /// How many calls a slow viewer has not been sent.
    left_out: AtomicU64,
}

impl View {
    /// Starts the client. Every viewer gets the `caveat`, in its information window.
    pub fn start(
        listener: TcpListener,
        buffer: Option<std::num::NonZeroU32>,
        leak_checker: os::LeakChecker,
        caveat: Option<&str>,
    ) -> Result<Self, String> {
        let tracy = Tracy::new(
            bundled::start(listener, buffer, leak_checker)?,
            Audience::Onlooker,
        );
        if let Some(text) = caveat {
            // SAFETY: Tracy copies the bytes before it returns.
            unsafe { sys::___tracy_emit_message_appinfo(text.as_ptr().cast(), text.len()) }
        }
        let (queues, blocks, in_flight, bytes_moved, greeted, is_closed, left_out) =
            Default::default();
        Ok(Self {
            tracy,
            queues,
            blocks,
            in_flight,
            bytes_moved,
            greeted,
            is_closed,
            left_out,
        })
    }

    /// Whether [`Record::Calling`] would be of use.
    #[inline]
    pub fn has_viewer(&self) -> bool {
        self.tracy.client.may_have_viewer() && !self.is_closed.load(Relaxed)
    }

    /// Call it a few times a second.
    pub fn tend(&self) {
        self.greet();
        self.queues.tend(&self.tracy);
        self.tracy.tend();
    }

    /// Tells a new viewer how to draw the plots, and of the memory that was allocated before it came.
    pub fn greet(&self) {
        const NUMBER: i32 = 0;
        const MEMORY: i32 = 1;
        if let Some(viewer) = self.tracy.client.connection()
            && self.greeted.swap(viewer.get(), Relaxed) != viewer.get()
        {
            // SAFETY: the names are static.
            unsafe {
                sys::___tracy_emit_plot_config(IN_FLIGHT.as_ptr(), NUMBER, 1, 1, 0);
                sys::___tracy_emit_plot_config(BYTES_MOVED.as_ptr(), MEMORY, 1, 1, 0);
            }
            self.blocks.tell_all(&self.tracy.client);
        }
    }

    /// Sends nothing new from now on, so that threads that go on cannot keep the viewer waiting.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
        self.queues.close(&self.tracy);
        self.tracy.finish();
    }

    /// Call it at the end, whether or not a viewer is still there.
    pub fn tell_what_was_left_out(&self) {
        let (calls, commands) = (
            self.left_out.load(Relaxed),
            self.tracy.notices.count(Cause::ViewerTooSlow),
        );
        if calls + commands > 0 {
            self.tracy.tell(&format!("the viewer was too slow, and lacks {calls} calls and {commands} commands; the other outputs have them"));
        }
    }

    #[cold]
    fn leave_out_call(&self) {
        if self.left_out.fetch_add(1, Relaxed) == 0 {
            self.tracy.tell("the viewer is too slow, so calls, plots and memory are left out until it has caught up; see --viewer-buffer");
        }
    }

    #[inline]
    fn plot(&self, name: &'static CStr, value: i64) {
        if self.has_viewer() && !self.tracy.client.shedding.sheds(Load::Calls) {
            // SAFETY: the name is static.
            unsafe { sys::___tracy_emit_plot_int(name.as_ptr(), value) }
        }
    }
}

/// One thread's part of a [`View`].
pub struct ThreadView {
    view: &'static View,
    thread: Thread,
    cpu_zones: CpuZones,
    /// Those of the enqueue calls that it is inside, each with the call's depth.
    device_zones: Vec<(u32, DeviceZone)>,
    last_queue: commands::LastQueue,
    /// By id.
    functions: Vec<Option<&'static Location>>,
    commands: Vec<Option<&'static Location>>,
    /// Commands of this queue that are over, until the next pause.
    timed: (u32, Vec<(u64, Option<Timing>)>),
    last_plotted: HostTime,
    /// The bytes that it has added to the client's queue since it last said so.
    unaccounted: u64,
}

impl ThreadView {
    pub fn new(view: &'static View) -> Self {
        let (thread, cpu_zones, device_zones, last_queue, functions, commands, timed, last_plotted) =
            Default::default();
        Self {
            view,
            thread,
            cpu_zones,
            device_zones,
            last_queue,
            functions,
            commands,
            timed,
            last_plotted,
            unaccounted: 0,
        }
    }

    /// A viewer never says that it has everything while a CPU zone is open.
    pub fn is_inside_zone(&self) -> bool {
        self.cpu_zones.any_is_open()
    }

    #[inline]
    fn begin(&mut self, call: &Calling<'_>) {
        let tracy = &self.view.tracy;
        let function = call.function;
        let location = remembered(&mut self.functions, function.id, || {
            locate_function(tracy, function)
        });
        if tracy.client.shedding.sheds(Load::Calls) {
            self.view.leave_out_call();
        } else {
            self.cpu_zones.begin(location, call);
            // Its Begin and End, and for a command its text and plots.
            self.unaccounted += call
                .command
                .map_or(64, |(name, _)| 256 + name.text.len() as u64);
            if self.unaccounted >= ACCOUNTED {
                tracy
                    .client
                    .shedding
                    .add(Load::Calls, std::mem::take(&mut self.unaccounted));
            }
        }
        if let Some((name, queue)) = call.command {
            let location = remembered(&mut self.commands, name.id, || locate_command(tracy, name));
            let tracks = self.view.queues.of(queue.number, &mut self.last_queue);
            let zone = DeviceZone::begin(tracy, tracks, &queue.name, &self.thread, location);
            self.device_zones
                .extend(zone.map(|zone| (call.depth, zone)));
        }
    }

    #[inline]
    fn end(&mut self, call: &Call<'_>) {
        let view = self.view;
        if let Some((_, zone)) = self.device_zones.pop_if(|(depth, _)| *depth == call.depth) {
            zone.end(&view.tracy, call);
        }
        if let Some(command) = &call.command {
            if let bytes @ 1.. = command.bytes as i64 {
                view.plot(
                    BYTES_MOVED,
                    view.bytes_moved
                        .fetch_add(bytes, Relaxed)
                        .wrapping_add(bytes),
                );
            }
            if command.selection != Selection::LeftOut {
                let in_flight = view.in_flight.fetch_add(1, Relaxed) + 1;
                if in_flight <= PLOTTED_EXACTLY || call.returned - self.last_plotted > PLOT_INTERVAL
                {
                    self.last_plotted = call.returned;
                    view.plot(IN_FLIGHT, in_flight);
                }
            }
        }
        self.cpu_zones.end(call);
    }
}

impl Consumer for ThreadView {
    #[inline]
    fn consume(&mut self, record: &Record<'_>) {
        let (view, client) = (self.view, &self.view.tracy.client);
        match *record {
            Record::Thread(..) => self.thread = Thread::current(),
            Record::ThreadEnded => self.cpu_zones.end_polls(),
            Record::Calling(call) => self.begin(call),
            Record::Call(call) => self.end(call),
            Record::Timed(command) => {
                if command.queue.number != self.timed.0 {
                    self.pause();
                    self.timed.0 = command.queue.number;
                }
                self.timed.1.push((command.id, command.timing.ok()));
            }
            Record::Made(object) | Record::Released(object)
                if object.bytes == 0 || view.is_closed.load(Relaxed) => {}
            Record::Made(object) => view.blocks.add(client, object),
            Record::Released(object) => view.blocks.remove(client, object),
            Record::QueueClosed(queue) => view.queues.remove(&view.tracy, queue.number),
            Record::Warning(text) if view.has_viewer() => client.warn(text),
            Record::Warning(_) | Record::Counted(_) | Record::Built(_) => {}
        }
    }

    #[inline]
    fn pause(&mut self) {
        let (view, (queue, timed)) = (self.view, &mut self.timed);
        let count @ 1.. = timed.len() as i64 else {
            return;
        };
        let in_flight = view.in_flight.fetch_sub(count, Relaxed);
        if view.has_viewer() {
            commands::show(
                &view.tracy,
                view.queues.of(*queue, &mut self.last_queue),
                timed,
            );
            if count > 1 {
                view.plot(IN_FLIGHT, in_flight);
            }
            view.plot(IN_FLIGHT, in_flight - count);
        }
        timed.clear();
    }
}

#[inline]
fn remembered(
    by_id: &mut Vec<Option<&'static Location>>,
    id: u32,
    find: impl FnOnce() -> &'static Location,
) -> &'static Location {
    if by_id.len() <= id as usize {
        by_id.resize(id as usize + 1, None);
    }
    by_id[id as usize].get_or_insert_with(find)
}

/// Tracy shows "OpenCL" where a zone's source file would be.
fn source(name: &str, color: u32) -> Source<'_> {
    Source {
        name,
        function: name,
        file: "OpenCL",
        line: 0,
        color,
    }
}

fn locate_function(tracy: &Tracy, function: &Function) -> &'static Location {
    let color = match &*function.name {
        "clFinish" | "clWaitForEvents" => 0x70_70_78,
        "clBuildProgram" | "clCompileProgram" | "clLinkProgram" => 0x8a_5c_b0,
        name if name.starts_with("clEnqueue") => 0x3c_78_b4,
        _ => 0x46_80_80,
    };
    // There are few functions, so no limit holds for them.
    let source = source(&function.name, color);
    tracy
        .locations
        .of(source, usize::MAX)
        .unwrap_or_else(|| tracy.location(source))
}

/// Neighbouring kernels are told apart by colour, and each keeps its own from run to run.
fn locate_command(tracy: &Tracy, name: &CommandName) -> &'static Location {
    const PALETTE: [u32; 8] = [
        0x2e8b57, 0x3a7bd5, 0x8e5bb5, 0x1f9a9a, 0x6b8e23, 0xb5528a, 0x5566c4, 0x3f9f3f,
    ];
    let mix = |hash: usize, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    let color = match name.kind {
        CommandKind::Kernel => PALETTE[name.text.bytes().fold(0, mix) % PALETTE.len()],
        CommandKind::Transfer => 0xc8_7a_28,
        CommandKind::Other => 0x70_70_78,
    };
    tracy.location(source(&name.text, color))
}
