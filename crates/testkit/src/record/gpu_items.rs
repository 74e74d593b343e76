//! Reads the items that concern GPU rows.

use std::time::SystemTime;

use super::{
    Recorder,
    gpu_clock::GpuClock,
    row::{Begin, Row},
};
use crate::{
    GpuRow, Rule,
    wire::{Item, Kind::*},
};

impl Recorder {
    /// The row whose id is at `offset` in the item.
    fn row_index(&mut self, item: &Item, offset: usize) -> Option<usize> {
        let id = item.body[offset];
        let index = self.row_indices[usize::from(id)];
        if index.is_none() {
            self.findings.add(
                Rule::UnknownContext,
                None,
                format!("{:?} for row {id}", item.kind),
            );
        }
        index
    }

    pub(super) fn gpu_context(&mut self, item: &Item) {
        let header = GpuRow {
            id: item.body[24],
            kind: item.body[26],
            period: f32::from_bits(item.u32(20)),
            thread: item.u32(16),
            ..GpuRow::default()
        };
        if self.row_indices[usize::from(header.id)]
            .replace(self.rows.len())
            .is_some()
        {
            self.findings
                .add(Rule::DuplicateContext, None, format!("row {}", header.id));
        }
        let calibrated = item.body[25] & 1 != 0;
        let host = self.welcome.nanoseconds(item.i64(0));
        let clock = GpuClock::new(header.period, calibrated, item.i64(8), host);
        self.rows.push(Row::new(header, clock, self.keep));
    }

    pub(super) fn gpu_name(&mut self, item: &Item) {
        if let Some(row) = self.row_index(item, 0) {
            self.rows[row].header.name = std::mem::take(&mut self.carried.string);
        }
    }

    pub(super) fn gpu_begin(&mut self, item: &Item) {
        let allocated = matches!(
            item.kind,
            GpuZoneBeginAllocSrcLoc
                | GpuZoneBeginAllocSrcLocCallstack
                | GpuZoneBeginAllocSrcLocSerial
                | GpuZoneBeginAllocSrcLocCallstackSerial
        );
        let callstack = match item.kind {
            GpuZoneBeginCallstack | GpuZoneBeginAllocSrcLocCallstack => self.callstack(item, false),
            GpuZoneBeginCallstackSerial | GpuZoneBeginAllocSrcLocCallstackSerial => {
                self.callstack(item, true)
            }
            _ => None,
        };
        let thread = item.u32(8);
        self.thread(thread);
        if let (Some(location), Some(row)) =
            (self.location(item, allocated), self.row_index(item, 14))
        {
            let time = self.welcome.nanoseconds(item.time);
            self.rows[row].begin(
                Begin {
                    location,
                    thread,
                    time,
                    callstack,
                },
                item.u16(12),
                &mut self.findings,
            );
        }
    }

    pub(super) fn gpu_end(&mut self, item: &Item) {
        if let Some(row) = self.row_index(item, 14) {
            let time = self.welcome.nanoseconds(item.time);
            self.rows[row].end(item.u32(8), time, item.u16(12), &mut self.findings);
        }
    }

    pub(super) fn gpu_time(&mut self, item: &Item, arrived: SystemTime) {
        if let Some(row) = self.row_index(item, 10) {
            self.rows[row].time(
                item.time,
                item.u16(8),
                arrived,
                &mut self.gpu_totals,
                &mut self.findings,
            );
        }
    }

    pub(super) fn gpu_sync(&mut self, item: &Item) {
        if let Some(row) = self.row_index(item, 16) {
            let row = &mut self.rows[row];
            row.clock
                .sync(item.i64(0), self.welcome.nanoseconds(item.i64(8)));
            row.header.time_syncs += 1;
        }
    }

    pub(super) fn gpu_calibration(&mut self, item: &Item) {
        if let Some(row) = self.row_index(item, 24) {
            let row = &mut self.rows[row];
            if !row.clock.calibrate(
                item.i64(0),
                self.welcome.nanoseconds(item.i64(8)),
                item.i64(16),
            ) {
                self.findings
                    .add(Rule::BadCalibration, None, format!("row {}", row.header.id));
            }
        }
    }
}
