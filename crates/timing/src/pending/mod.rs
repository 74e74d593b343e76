//! The commands that have not been seen finished.

mod deferral;
mod inbox;
mod pass;
mod scan;

use std::collections::VecDeque;
use std::sync::Arc;

use record::Fault;
use record::list::{append, trim};
use record::time::{DeviceTime, HostTime};

pub(crate) use deferral::Deferral;
use deferral::{DeferredPass, TightLoop};
use inbox::Command;
pub use inbox::{Inbox, Order};
use pass::QUIET_PASSES;
pub use pass::{LINGER, Pass, TICK, Waiting};

use crate::device::Device;
use crate::driver::{Event, Handle};
use crate::locating::{Finished, Locator};

/// Finished commands are delivered this many at a time.
const CHUNK: usize = 128;

#[derive(Debug)]
pub struct Pending<T> {
    device: Arc<Device>,
    order: Order,
    recent: VecDeque<Command<T>>,
    /// Those that a later one has finished before. Apart, they hide no finished one from a quick scan.
    overtaken: VecDeque<Command<T>>,
    locator: Locator<T>,
    is_active: bool,
    quiet_passes: u64,
    last_sweep: HostTime,
    /// In this pass, commands from before then have their status asked if they have no times.
    asks_status_before: HostTime,
    /// In this pass, when a `clFinish` began that has succeeded.
    finish_began: HostTime,
    /// A queue that has proved not to keep its order.
    unordered_queue: Option<usize>,
    /// The last command's START and END, and what was wrong with them.
    last: (DeviceTime, DeviceTime, Option<Fault>),
    tight_loop: TightLoop,
    deferred: Option<DeferredPass>,
    /// Events whose times have been read, and which the next pass releases.
    unreleased: Vec<Event>,
    /// Whether the coming pass leaves its events there.
    defers_release: bool,
}

impl<T> Pending<T> {
    pub fn new(device: Arc<Device>) -> Self {
        Self {
            device,
            order: Order::Unknown,
            recent: VecDeque::new(),
            overtaken: VecDeque::new(),
            locator: Locator::new(),
            is_active: false,
            quiet_passes: 0,
            last_sweep: HostTime::default(),
            asks_status_before: HostTime::default(),
            finish_began: HostTime::default(),
            unordered_queue: None,
            last: Default::default(),
            tight_loop: TightLoop::default(),
            deferred: None,
            unreleased: Vec::new(),
            defers_release: false,
        }
    }

    pub(crate) fn take_from(&mut self, inbox: &mut Inbox<T>) {
        if !inbox.commands.is_empty() {
            (self.is_active, self.deferred) = (true, None);
        }
        append(&mut self.recent, &mut inbox.commands);
        (inbox.taken, self.order) = (self.recent.len(), inbox.order);
        self.locator.is_in_order = self.order == Order::InOrder;
    }

    /// Tells the inbox how a pass went.
    pub(crate) fn end_pass(&self, inbox: &mut Inbox<T>) {
        inbox.taken = self.recent.len();
        if self.quiet_passes == QUIET_PASSES {
            trim(&mut inbox.commands);
        }
    }

    pub(crate) fn undelivered(&mut self) -> &mut Vec<Finished<T>> {
        &mut self.locator.finished
    }

    pub(crate) fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.locator.warnings)
    }

    /// Releases the unwanted commands' events, without a word.
    pub fn forget(&mut self, is_unwanted: impl Fn(&T) -> bool) {
        self.recent.retain(|command| !is_unwanted(&command.tag));
        self.overtaken.retain(|command| !is_unwanted(&command.tag));
        self.locator.forget(is_unwanted);
    }

    pub fn references_to(&self, event: Handle) -> usize {
        let commands = self.recent.iter().chain(&self.overtaken);
        let events = commands.map(|command| &command.event);
        let events = events.chain(&self.unreleased);
        events.filter(|held| held.handle() == event).count()
    }
}
