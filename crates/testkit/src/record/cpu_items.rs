//! Reads the items that concern the host: zones, messages, plots and memory.

use std::mem;

use super::{Recorder, row::Begin};
use crate::{
    Allocation, Rule,
    wire::{Item, Kind::*, Query},
};

/// The part of a message's metadata that is 0 for the program's own.
const MESSAGE_SOURCE: u8 = 0x0f;

impl Recorder {
    pub(super) fn zone_begin(&mut self, item: &Item) {
        let allocated = matches!(
            item.kind,
            ZoneBeginAllocSrcLoc | ZoneBeginAllocSrcLocCallstack
        );
        let callstack = match item.kind {
            ZoneBeginCallstack
            | ZoneBeginCallstack32
            | ZoneBeginCallstack16
            | ZoneBeginAllocSrcLocCallstack => self.callstack(item, false),
            _ => None,
        };
        if let Some(location) = self.location(item, allocated) {
            let (thread, time) = (self.carried.thread, self.welcome.nanoseconds(item.time));
            self.current_thread().begin(Begin {
                location,
                thread,
                time,
                callstack,
            });
        }
    }

    pub(super) fn zone_end(&mut self, item: &Item) {
        let time = self.welcome.nanoseconds(item.time);
        let thread = self.threads.entry(self.carried.thread).or_default();
        thread.end(time, self.keep, &mut self.cpu_totals, &mut self.findings);
    }

    pub(super) fn zone_note(&mut self, item: &Item) {
        let thread = self.threads.entry(self.carried.thread).or_default();
        thread.annotate(&mut self.findings, |notes| match item.kind {
            ZoneText => notes.texts.push(mem::take(&mut self.carried.string)),
            ZoneName => notes.name = Some(mem::take(&mut self.carried.string)),
            ZoneColor => notes.color = Some(item.color(0)),
            _ => notes.value = Some(item.u64(0)),
        });
    }

    pub(super) fn message(&mut self, item: &Item) {
        if matches!(
            item.kind,
            MessageCallstack
                | MessageColorCallstack
                | MessageLiteralCallstack
                | MessageLiteralColorCallstack
        ) {
            self.callstack(item, false);
        }
        let (literal, metadata) = match (item.kind >= MessageLiteral, self.messages_have_metadata) {
            (true, true) => (Some(item.last_u64() >> 8), item.last_u64() as u8),
            (true, false) => (Some(item.last_u64()), 0),
            (false, true) => (None, item.body[item.body.len() - 1]),
            (false, false) => (None, 0),
        };
        if metadata & MESSAGE_SOURCE != 0 {
            return;
        }
        if let Some(address) = literal {
            self.names.want(Query::String(address));
        }
        self.current_thread();
        let colored = matches!(
            item.kind,
            MessageColor
                | MessageColorCallstack
                | MessageLiteralColor
                | MessageLiteralColorCallstack
        );
        let message = crate::Message {
            text: mem::take(&mut self.carried.string),
            time: self.welcome.nanoseconds(item.i64(0)),
            thread: self.carried.thread,
            color: colored.then(|| item.color(8)),
        };
        self.messages.push((message, literal));
    }

    pub(super) fn plot(&mut self, item: &Item) {
        let value = match item.kind {
            PlotDataInt => item.i64(16) as f64,
            PlotDataFloat => f32::from_bits(item.u32(16)).into(),
            _ => f64::from_bits(item.u64(16)),
        };
        self.names.want(Query::PlotName(item.u64(0)));
        let point = (self.welcome.nanoseconds(item.time), value);
        self.plots
            .entry(item.u64(0))
            .or_default()
            .extend(self.keep.then_some(point));
    }

    pub(super) fn memory(&mut self, item: &Item) {
        if (MemAllocCallstack..=MemFreeCallstackNamed).contains(&item.kind)
            || item.kind == MemDiscardCallstack
        {
            self.callstack(item, true);
        }
        let (time, address) = (self.welcome.nanoseconds(item.time), item.u64(12));
        if matches!(item.kind, MemDiscard | MemDiscardCallstack) {
            if let Some(pool) = self.pools.get_mut(&address) {
                pool.discard(time);
            }
            return;
        }
        let name = mem::take(&mut self.carried.pool);
        self.names.want(Query::String(name));
        let pool = self.pools.entry(name).or_default();
        let broken = if matches!(
            item.kind,
            MemAlloc | MemAllocNamed | MemAllocCallstack | MemAllocCallstackNamed
        ) {
            let size = u64::from(item.u32(20)) | u64::from(item.u16(24)) << 32;
            let block = Allocation {
                address,
                size,
                allocated: time,
                freed: None,
            };
            (!pool.allocate(block, self.keep)).then_some(Rule::DoubleAlloc)
        } else {
            let allowed = pool.free(address, time) || address == 0 || self.welcome.on_demand;
            (!allowed).then_some(Rule::FreeWithoutAlloc)
        };
        if let Some(rule) = broken.filter(|_| !self.welcome.ignores_memory_faults) {
            self.findings
                .add(rule, None, format!("address {address:#x}"));
        }
    }
}
