//! One thread's part of a view.

use std::sync::atomic::Ordering::Relaxed;

use os::locks::lock;
use os::threads::Thread;
use record::time::HostTime;
use record::viewer::{BYTES_MOVED, IN_FLIGHT};
use record::{Call, Calling, Consumer, Opening, Queue, Record, Selection, Timing};
use rustc_hash::FxHashMap;

use super::calls::CpuZones;
use super::commands::{self, DeviceZone};
use super::names::{LocationCache, locate_command, locate_function};
use super::process::{TimedCommands, View};
use super::zones::Zones;
use crate::locations::Location;
use crate::shedding::Load;

/// Above this many commands in flight, a thread adds a point to their plot only once in an interval.
const PLOTTED_EXACTLY: i64 = 16;
const PLOT_INTERVAL: i64 = 100_000;

pub struct ThreadView {
    view: &'static View,
    thread: Thread,
    cpu_zones: CpuZones,
    /// Those of the enqueue calls that it is inside, each with the call's depth.
    device_zones: Vec<(u32, DeviceZone)>,
    zones: Zones,
    functions: LocationCache,
    commands: LocationCache,
    /// By the address of a zone's source.
    sources: FxHashMap<usize, &'static Location>,
    /// Until the next pause.
    timed: TimedCommands,
    last_plotted: HostTime,
}

impl ThreadView {
    pub fn new(view: &'static View) -> Self {
        Self {
            view,
            thread: Thread::default(),
            cpu_zones: CpuZones::new(&view.tracy.client, &view.host, !view.is_joined),
            device_zones: Vec::new(),
            zones: Zones::default(),
            functions: LocationCache::default(),
            commands: LocationCache::default(),
            sources: FxHashMap::default(),
            timed: TimedCommands::default(),
            last_plotted: HostTime::default(),
        }
    }

    /// For a thread that has called `exit`, perhaps in a callback.
    pub fn leave_calls(&mut self) {
        if self.view.may_call_client() {
            self.do_delegated_work();
            self.cpu_zones.end_all();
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
        let locate = || locate_function(tracy, function);
        let location = self.functions.get(function.id, locate);
        if tracy.client.is_full_for(Load::Calls) {
            tracy.leave_out_call();
        } else {
            self.cpu_zones.begin(location, call);
        }
        if let Some((name, queue)) = call.command {
            let location = self.commands.get(name.id, || locate_command(tracy, name));
            let tracks = &self.view.queues.of(queue.number);
            self.zones.begin_on(tracy, (queue, tracks), &self.thread);
            let begin = (location, 0, HostTime::default());
            let zone = DeviceZone::begin(tracy, tracks, &queue.name, &self.thread, begin);
            self.device_zones
                .extend(zone.map(|zone| (call.depth, zone)));
        }
    }

    fn end(&mut self, call: &Call<'_>) {
        let view = self.view;
        if let Some((_, zone)) = self.device_zones.pop_if(|(depth, _)| *depth == call.depth) {
            zone.end_call(&view.tracy, call);
        }
        if let Some(command) = &call.command {
            if let bytes @ 1.. = command.bytes as i64 {
                let before = view.bytes_moved.fetch_add(bytes, Relaxed);
                view.plot(BYTES_MOVED, before.wrapping_add(bytes));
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
        self.cpu_zones.end(call, &view.stacks);
        if view.is_update_due.load(Relaxed) {
            self.do_delegated_work();
        }
    }

    /// Does what our own threads have left to the program's.
    #[cold]
    fn do_delegated_work(&mut self) {
        self.view.is_update_due.store(false, Relaxed);
        let delegated = std::mem::take(&mut *lock(&self.view.delegated));
        for (queue, commands) in delegated {
            show(self.view, queue, &commands);
        }
        self.view.update();
    }

    fn open(&mut self, zone: &Opening) {
        let address = std::ptr::from_ref(zone.source).addr();
        let locate = || self.view.tracy.location(*zone.source);
        let location = self.sources.entry(address).or_insert_with(locate);
        self.zones.open(zone, location);
    }

    fn give(&mut self, zone: u64, command: u64, queue: &Queue) {
        let (view, tracy) = (self.view, &self.view.tracy);
        view.in_flight.fetch_add(1, Relaxed);
        if view.has_viewer() {
            let tracks = &view.queues.of(queue.number);
            self.zones.begin_on(tracy, (queue, tracks), &self.thread);
            if let Some(zone) = self.zones.on_row(zone, queue) {
                zone.cover(tracy, Some(command));
            }
        }
    }
}

impl Consumer for ThreadView {
    #[inline]
    fn consume(&mut self, record: &Record<'_>) {
        let view = self.view;
        let (client, host) = (&view.tracy.client, &view.host);
        match *record {
            Record::Thread(..) => self.thread = Thread::current(),
            Record::Timed(command) | Record::TimedAgain(command) => {
                if command.queue.number != self.timed.0 {
                    self.pause();
                    self.timed.0 = command.queue.number;
                }
                self.timed.1.push((command.id, command.timing.ok()));
            }
            Record::Opening(zone) => self.open(zone),
            Record::Zone(zone) => self
                .zones
                .end(view.may_call_client().then_some(&view.tracy), zone.id),
            Record::RawStack(stack) if view.has_viewer() => {
                view.stacks.add(&stack.with_addresses())
            }
            Record::Stack(stack) => view.stacks.add(stack),
            Record::Sample(sample) => {
                view.metrics.add(sample);
                view.update();
            }
            _ if !view.may_call_client() => {}
            Record::ThreadEnded => self.cpu_zones.end_thread(),
            Record::Calling(_) if view.is_closed() => {}
            Record::Calling(call) => self.begin(call),
            Record::Returned(call) => self.cpu_zones.end(call, &view.stacks),
            Record::Call(call) => self.end(call),
            Record::Given {
                zone,
                command,
                queue,
            } => self.give(zone, command, queue),
            Record::Made(object) | Record::Released(object)
                if object.bytes == 0 || view.is_closed() => {}
            Record::Made(object) => view.blocks.add(client, host, object),
            Record::Released(object) => view.blocks.remove(client, host, object),
            Record::QueueClosed(queue) => {
                if view.is_update_due.load(Relaxed) {
                    self.do_delegated_work();
                }
                view.queues.remove(&view.tracy, queue.number);
            }
            Record::Warning(text) if view.has_viewer() => client.warn(text),
            Record::Warning(_)
            | Record::Applied(_)
            | Record::Counted(_)
            | Record::Unreturned(_)
            | Record::EventCost(..)
            | Record::Lost(_)
            | Record::Gap
            | Record::Device(_)
            | Record::Profile(_)
            | Record::Waits(_)
            | Record::Region(_)
            | Record::ProgramText(_)
            | Record::CacheMiss(_)
            | Record::OutOfOrder(_)
            | Record::Usage(_)
            | Record::Code(_)
            | Record::RawStack(_)
            | Record::Built(_)
            | Record::Tracing(_)
            | Record::Cost(_)
            | Record::SampledFrame(_)
            | Record::ThreadSample(_)
            | Record::Kernel(_) => {}
        }
    }

    fn pause(&mut self) {
        let (view, (queue, timed)) = (self.view, &mut self.timed);
        if timed.is_empty() {
            if view.is_update_due.load(Relaxed) && view.may_call_client() {
                self.do_delegated_work();
            }
            return;
        }
        if view.may_call_client() {
            if view.is_update_due.load(Relaxed) {
                lock(&view.delegated).push((*queue, std::mem::take(timed)));
                return self.do_delegated_work();
            }
            show(view, *queue, timed);
        } else if !view.is_closed() {
            lock(&view.delegated).push((*queue, std::mem::take(timed)));
            view.is_update_due.store(true, Relaxed);
        }
        timed.clear();
    }
}

fn show(view: &View, queue: u32, timed: &[(u64, Option<Timing>)]) {
    let count = timed.len() as i64;
    let in_flight = view.in_flight.fetch_sub(count, Relaxed);
    if view.has_viewer() {
        commands::show(&view.tracy, &view.queues.of(queue), timed);
        if count > 1 {
            view.plot(IN_FLIGHT, in_flight);
        }
        view.plot(IN_FLIGHT, in_flight - count);
    }
}
