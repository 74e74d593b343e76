//! Calls as CPU zones. Only the thread that began one can end it.
//!
//! Tracy stamps a zone's end when it is told. So the zone of a run of polls stays open between them.

use std::fmt::Write;
use std::sync::atomic::Ordering::SeqCst;

use os::client::CONNECTIONS;
use record::text::{StatusName, truncated};
use record::{Call, Calling, Poll, Polls};

use crate::bundled::sys;
use crate::locations::{Location, MAX_TEXT};

const ERROR_COLOR: u32 = 0xe0_20_20;

struct CpuZone {
    zone: sys::___tracy_c_zone_context,
    location: &'static Location,
    /// Tracy 0.13 does not itself drop what belongs to an earlier viewer's zone.
    viewer: u64,
    depth: u32,
    polls: Option<Polls>,
}

#[derive(Default)]
pub struct CpuZones {
    /// Those of the calls that the thread is inside.
    open: Vec<CpuZone>,
    between_polls: Option<CpuZone>,
    text: String,
}

impl CpuZones {
    pub fn any_is_open(&self) -> bool {
        !self.open.is_empty() || self.between_polls.is_some()
    }

    #[inline]
    pub fn begin(&mut self, location: &'static Location, call: &Calling<'_>) {
        let depth = call.depth;
        let run = self
            .between_polls
            .take_if(|run| call.is_poll && run.depth == depth);
        self.end_polls();
        self.open
            .push(run.unwrap_or_else(|| CpuZone::begin(location, depth)));
    }

    #[inline]
    pub fn end(&mut self, call: &Call<'_>) {
        // A callback may have polled inside this call.
        self.end_polls();
        let Some(mut zone) = self.open.pop_if(|zone| zone.depth == call.depth) else {
            return;
        };
        if let Some(poll) = call.poll {
            zone.polls = Some(Polls::extended(zone.polls, call));
            self.between_polls = Some(zone);
            if poll == Poll::Last {
                self.end_polls();
            }
            return;
        }
        if zone.polls.is_some() {
            // A poll has failed. The run so far keeps the zone, and the failure gets one of its own.
            let location = zone.location;
            self.between_polls = Some(zone);
            self.end_polls();
            zone = CpuZone::begin(location, call.depth);
        }
        self.text.clear();
        if call.status != 0 {
            let _ = writeln!(self.text, "{}", StatusName(call.status));
        }
        call.describe(&mut self.text);
        zone.end(self.text.trim_end_matches('\n'), call.status != 0);
    }

    #[inline]
    pub fn end_polls(&mut self) {
        if let Some(zone) = self.between_polls.take() {
            let text = zone.polls.map(|run| run.describe());
            zone.end(&text.unwrap_or_default(), false);
        }
    }
}

impl CpuZone {
    #[inline]
    fn begin(location: &'static Location, depth: u32) -> Self {
        // SAFETY: the client runs, and a `Location` starts with Tracy's structure and lives for good.
        let zone = unsafe { sys::___tracy_emit_zone_begin(std::ptr::from_ref(location).cast(), 1) };
        Self {
            zone,
            location,
            viewer: CONNECTIONS.load(SeqCst),
            depth,
            polls: None,
        }
    }

    #[inline]
    fn end(self, text: &str, has_failed: bool) {
        if self.viewer != CONNECTIONS.load(SeqCst) {
            return;
        }
        let text = truncated(text, MAX_TEXT);
        // SAFETY: the zone is this thread's innermost, and Tracy copies the text.
        unsafe {
            if !text.is_empty() {
                sys::___tracy_emit_zone_text(self.zone, text.as_ptr().cast(), text.len());
            }
            if let Some(run) = self.polls {
                sys::___tracy_emit_zone_value(self.zone, run.count);
            }
            if has_failed {
                sys::___tracy_emit_zone_color(self.zone, ERROR_COLOR);
            }
            sys::___tracy_emit_zone_end(self.zone);
        }
    }
}
