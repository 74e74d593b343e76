//! Follows a stream as the server does, and checks its rules on the way.

mod cpu_items;
mod findings;
mod gpu_clock;
mod gpu_items;
mod names;
mod place;
mod pool;
mod row;
mod thread;

use std::{collections::BTreeMap, time::SystemTime};

use anyhow::Result;

use self::{
    findings::Findings,
    names::{LocationId, Names, totals_by_name},
    pool::Pool,
    row::Row,
    thread::ThreadZones,
};
use crate::{
    Message, Rule, Thread, Total, Trace,
    wire::{COMPACT_PROTOCOL, Item, Items, Kind, Query, Welcome},
};

/// What one item leaves for a later one.
#[derive(Default)]
struct Carried {
    thread: u32,
    string: String,
    location: Option<LocationId>,
    callstack: Option<usize>,
    serial_callstack: Option<usize>,
    pool: u64,
}

pub struct Recorder {
    pub names: Names,
    /// The client has said goodbye.
    pub terminated: bool,
    welcome: Welcome,
    items: Items,
    messages_have_metadata: bool,
    /// False in counting mode.
    keep: bool,
    carried: Carried,
    findings: Findings,
    rows: Vec<Row>,
    row_indices: [Option<usize>; 256],
    threads: BTreeMap<u32, ThreadZones>,
    /// Each message, and the address of its text if that is a literal.
    messages: Vec<(Message, Option<u64>)>,
    app_info: Vec<String>,
    call_stacks: std::collections::BTreeSet<Vec<u64>>,
    plots: BTreeMap<u64, Vec<(i64, f64)>>,
    pools: BTreeMap<u64, Pool>,
    gpu_totals: BTreeMap<LocationId, Total>,
    cpu_totals: BTreeMap<LocationId, Total>,
}

impl Recorder {
    pub fn new(welcome: Welcome, protocol: u32, keep: bool) -> Self {
        Self {
            names: Names::default(),
            terminated: false,
            welcome,
            items: Items::new(protocol),
            messages_have_metadata: protocol >= COMPACT_PROTOCOL,
            keep,
            carried: Carried::default(),
            findings: Findings::default(),
            rows: Vec::new(),
            row_indices: [None; 256],
            threads: BTreeMap::new(),
            messages: Vec::new(),
            app_info: Vec::new(),
            call_stacks: Default::default(),
            plots: BTreeMap::new(),
            pools: BTreeMap::new(),
            gpu_totals: BTreeMap::new(),
            cpu_totals: BTreeMap::new(),
        }
    }

    pub fn frame(&mut self, mut frame: &[u8], arrived: SystemTime) -> Result<()> {
        while !frame.is_empty() {
            let item = self.items.take(&mut frame)?;
            self.item(&item, arrived)?;
        }
        Ok(())
    }

    fn item(&mut self, item: &Item, arrived: SystemTime) -> Result<()> {
        use Kind::*;
        match item.kind {
            GpuTime => self.gpu_time(item, arrived),
            GpuZoneEnd | GpuZoneEndSerial => self.gpu_end(item),
            kind if (GpuZoneBegin..GpuZoneEndSerial).contains(&kind) => self.gpu_begin(item),
            GpuNewContext => self.gpu_context(item),
            GpuContextName => self.gpu_name(item),
            GpuTimeSync => self.gpu_sync(item),
            GpuCalibration => self.gpu_calibration(item),

            ZoneBeginAllocSrcLoc | ZoneBeginAllocSrcLocCallstack => self.zone_begin(item),
            kind if (ZoneBegin..=ZoneBeginCallstack16).contains(&kind) => self.zone_begin(item),
            ZoneEnd | ZoneEnd32 | ZoneEnd16 => self.zone_end(item),
            ZoneText | ZoneName | ZoneColor | ZoneValue => self.zone_note(item),
            ZoneValidation => self.current_thread().next_id = item.u32(0),
            kind if (Message..=MessageColorCallstack).contains(&kind) => self.message(item),
            kind if (MessageLiteral..=MessageLiteralColorCallstack).contains(&kind) => {
                self.message(item)
            }
            MessageAppInfo => self.app_info.push(std::mem::take(&mut self.carried.string)),
            PlotDataInt | PlotDataFloat | PlotDataDouble => self.plot(item),
            kind if (MemAlloc..=MemDiscardCallstack).contains(&kind) => self.memory(item),

            ThreadContext => self.carried.thread = item.u32(0),
            SingleStringData | SingleStringData8 => self.carried.string = item.text(),
            MemNamePayload => self.carried.pool = item.u64(0),
            CallstackPayload => {
                let (frames, _) = item.payload.as_chunks();
                self.carried.callstack = Some(frames.len());
                self.call_stacks
                    .insert(frames.iter().copied().map(u64::from_le_bytes).collect());
            }
            CallstackSerial => self.carried.serial_callstack = self.carried.callstack.take(),
            Callstack | CallstackAlloc => {
                self.current_thread().callstack = self.carried.callstack.take()
            }
            SourceLocationPayload => {
                self.carried.location = Some(
                    self.names
                        .allocated_location(item.payload, &mut self.findings)?,
                );
            }

            SourceLocation => self.names.answer_location(item)?,
            StringData => self.names.answer(Query::String(item.u64(0)), item.text()),
            ThreadName => self
                .names
                .answer(Query::ThreadName(item.u64(0)), item.text()),
            PlotName => self.names.answer(Query::PlotName(item.u64(0)), item.text()),
            Terminate => self.terminated = true,
            _ => {}
        }
        Ok(())
    }

    fn thread(&mut self, id: u32) -> &mut ThreadZones {
        self.threads.entry(id).or_insert_with(|| {
            self.names.want(Query::ThreadName(id.into()));
            ThreadZones::default()
        })
    }

    fn current_thread(&mut self) -> &mut ThreadZones {
        self.thread(self.carried.thread)
    }

    fn location(&mut self, item: &Item, allocated: bool) -> Option<LocationId> {
        if !allocated {
            return Some(
                self.names
                    .static_location(item.last_u64(), &mut self.findings),
            );
        }
        let location = self.carried.location.take();
        self.require(location, item, "source location")
    }

    fn callstack(&mut self, item: &Item, serial: bool) -> Option<usize> {
        let depth = if serial {
            self.carried.serial_callstack.take()
        } else {
            self.current_thread().callstack.take()
        };
        self.require(depth, item, "call stack")
    }

    fn require<T>(&mut self, payload: Option<T>, item: &Item, what: &str) -> Option<T> {
        if payload.is_none() {
            self.findings.add(
                Rule::MissingPayload,
                None,
                format!("{:?} has no {what}", item.kind),
            );
        }
        payload
    }

    pub fn has_open_cpu_zones(&self) -> bool {
        self.threads
            .values()
            .any(|thread| thread.innermost_open().is_some())
    }

    /// Records that the open CPU zones will never end.
    pub fn give_up_on_cpu_zones(&mut self) {
        for (id, thread) in &self.threads {
            if let Some(zone) = thread.innermost_open() {
                self.findings
                    .add(Rule::CpuZoneOpenAtExit, Some(zone), format!("thread {id}"));
            }
        }
    }

    pub fn snapshot(&self) -> Trace {
        let locations = self.names.locations();
        let threads = self.threads.iter().map(|(&id, zones)| Thread {
            id,
            name: self
                .names
                .known(Query::ThreadName(id.into()))
                .cloned()
                .unwrap_or_default(),
            zones: zones.snapshot(&locations),
        });
        let messages = self
            .messages
            .iter()
            .map(|(message, literal)| match *literal {
                Some(address) => Message {
                    text: self.names.text(Query::String(address)),
                    ..*message
                },
                None => message.clone(),
            });
        let mut trace = Trace {
            pid: self.welcome.pid,
            program: self.welcome.program.clone(),
            on_demand: self.welcome.on_demand,
            terminated: self.terminated,
            rows: self
                .rows
                .iter()
                .map(|row| row.snapshot(&locations))
                .collect(),
            threads: threads.collect(),
            messages: messages.collect(),
            app_info: self.app_info.clone(),
            call_stacks: self.call_stacks.iter().cloned().collect(),
            plots: BTreeMap::new(),
            memory: BTreeMap::new(),
            totals: totals_by_name(&self.gpu_totals, &locations),
            cpu_totals: totals_by_name(&self.cpu_totals, &locations),
            violations: self.findings.violations(&locations),
            unfinished: self
                .rows
                .iter()
                .flat_map(|row| row.unfinished(&locations))
                .collect(),
        };
        for (&name, points) in &self.plots {
            trace
                .plots
                .entry(self.names.text(Query::PlotName(name)))
                .or_default()
                .extend(points);
        }
        for (&name, pool) in &self.pools {
            trace
                .memory
                .entry(self.names.text(Query::String(name)))
                .or_default()
                .extend_from_slice(&pool.kept);
        }
        trace
    }
}
