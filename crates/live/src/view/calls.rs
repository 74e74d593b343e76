//! Calls as CPU zones. Only the thread that began one can end it.
//!
//! Tracy stamps a zone's end when it is told. So the zone of a run of polls stays open between them,
//! except in the program's own client. There it would cross the program's zones, and comes after the run.

use std::cell::Cell;

use record::text::truncated;
use record::viewer::{ERROR_COLOR, MAX_TEXT, describe_call};
use record::{Call, Calling, Poll, Polls};

use super::host::{Ending, Host, ZoneContext};
use super::stacks::Stacks;
use crate::client::Client;
use crate::locations::Location;
use crate::shedding::{ITEM_BYTES, Load};

/// The client is told of this many bytes at a time.
const ACCOUNTED: u64 = 1 << 16;
const STACK_BYTES: u64 = 1 << 10;
/// The points of a command's plots, or the allocation and release of a block of memory.
const EXTRA_BYTES: u64 = 4 * ITEM_BYTES;

struct CpuZone {
    /// With who has been told of it. Absent for polls whose zone comes later.
    begun: Option<(ZoneContext, Option<u64>)>,
    location: &'static Location,
    depth: u32,
    polls: Option<Polls>,
}

pub struct CpuZones {
    client: &'static Client,
    host: &'static Host,
    keeps_polls_open: bool,
    /// Those of the calls that the thread is inside.
    open: Vec<CpuZone>,
    between_polls: Option<CpuZone>,
    text: String,
    /// What the thread has added to the client's queue since it last said so.
    unaccounted: Cell<u64>,
}

impl CpuZones {
    pub fn new(client: &'static Client, host: &'static Host, keeps_polls_open: bool) -> Self {
        let (open, between_polls, text, unaccounted) = Default::default();
        Self {
            client,
            host,
            keeps_polls_open,
            open,
            between_polls,
            text,
            unaccounted,
        }
    }

    pub fn any_is_open(&self) -> bool {
        let mut zones = self.open.iter().chain(&self.between_polls);
        zones.any(|zone| zone.begun.is_some())
    }

    pub fn end_thread(&mut self) {
        self.end_polls();
        self.client.account(Load::Calls, self.unaccounted.take());
    }

    fn account(&self, bytes: u64) {
        self.unaccounted.set(self.unaccounted.get() + bytes);
        if self.unaccounted.get() >= ACCOUNTED {
            self.client.account(Load::Calls, self.unaccounted.take());
        }
    }

    pub fn end_all(&mut self) {
        self.end_polls();
        while let Some(zone) = self.open.pop() {
            self.finish(zone, "", false);
        }
    }

    pub fn begin(&mut self, location: &'static Location, call: &Calling<'_>) {
        let depth = call.depth;
        let is_continued = |run: &mut CpuZone| call.is_poll && run.depth == depth;
        let run = self.between_polls.take_if(is_continued);
        self.end_polls();
        let zone = run.unwrap_or_else(|| CpuZone {
            begun: (self.keeps_polls_open || !call.is_poll)
                .then(|| (self.host.begin(location, call.shows_stack), self.audience())),
            location,
            depth,
            polls: None,
        });
        self.open.push(zone);
    }

    pub fn end(&mut self, call: &Call<'_>, stacks: &Stacks) {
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
            self.between_polls = Some(CpuZone {
                begun: zone.begun.take(),
                polls: zone.polls.take(),
                ..zone
            });
            self.end_polls();
        }
        let has_extras = call.command.is_some() || call.made.is_some();
        let stack_bytes = u64::from(call.stack != 0) * STACK_BYTES;
        self.account(u64::from(has_extras) * EXTRA_BYTES + stack_bytes);
        self.text.clear();
        describe_call(call, &mut self.text);
        if call.stack != 0 {
            stacks.describe(call.stack, &mut self.text);
        }
        self.finish(zone, self.text.trim_end_matches('\n'), call.status != 0);
    }

    pub fn end_polls(&mut self) {
        if let Some(zone) = self.between_polls.take() {
            let text = zone.polls.map(|run| match zone.begun {
                Some(_) => run.describe(),
                None => {
                    let length_us = run.ended.since(run.began) / 1000;
                    format!("{}, over {length_us} us", run.describe())
                }
            });
            self.finish(zone, &text.unwrap_or_default(), false);
        }
    }

    /// A zone must end for the same one that it began for.
    fn audience(&self) -> Option<u64> {
        match self.host.tells_viewers_apart() {
            true => self.client.current_run(),
            false => self.client.connection().map(u64::from),
        }
    }

    fn finish(&self, zone: CpuZone, text: &str, has_failed: bool) {
        let now = self.audience();
        let context = match zone.begun {
            Some((context, audience)) if audience == now => context,
            None if now.is_some() => self.host.begin(zone.location, false),
            _ => return,
        };
        self.account((2 + u64::from(!text.is_empty())) * ITEM_BYTES + text.len() as u64);
        let ending = Ending {
            text: truncated(text, MAX_TEXT),
            value: zone.polls.map(|run| run.count),
            color: has_failed.then_some(ERROR_COLOR),
        };
        self.host.end(context, ending);
    }
}
