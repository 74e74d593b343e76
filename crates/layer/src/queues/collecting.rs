//! How a queue's finished commands become records.

use std::sync::atomic::Ordering::Relaxed;

use os::locks::lock;
use record::text::escape;
use record::time::HostTime;
use record::{Record, Selection, Timed};
use timing::driver::Handle;
use timing::{Collector, Commands, Finished, Locked, Pass, Waiting};

use super::queue::{Queue, Submitted, Tag};
use crate::sampling::Kind;

impl Queue {
    #[inline]
    pub fn may_have_commands(&self) -> bool {
        !self.is_empty.load(Relaxed) || self.again.get().is_some()
    }

    /// A quick or a background pass does nothing while another thread is collecting.
    /// Returns whether it may still have commands.
    #[inline]
    pub fn collect(&self, pass: Pass) -> bool {
        // A thread's first record must come with no lock held.
        self.queues.threads.current();
        // First, since this pass may close the queue.
        let has_more = self.again.get().is_some_and(|again| again.collect(pass));
        Collector::collect(self, pass).is_none_or(|waiting| waiting.has_commands) || has_more
    }

    /// A [`Pass::Finished`] after a `clFinish` between these times, but for what the next one can hide.
    #[inline]
    pub fn collect_after_finish(&self, began: HostTime, returned: HostTime) {
        let pass = Pass::Finished(began);
        self.again.get().map(|again| again.collect(pass));
        self.collect_or_defer(pass, Some(returned));
    }

    /// Counts our references to `event`, and lets go of none until `then` has returned.
    pub fn with_references<T>(&self, event: Handle, mut then: impl FnMut(usize) -> T) -> T {
        let result = self.inspect(Pass::Quick, |pending| then(pending.references_to(event)));
        result.unwrap_or_else(|| then(0))
    }

    #[inline(always)]
    fn record_of<'a>(&'a self, command: &'a Finished<Tag>) -> Timed<'a> {
        let tag = &command.tag;
        Timed {
            id: tag.id,
            name: &tag.name.name,
            queue: &self.about,
            selection: tag.selection,
            magnitude: tag.magnitude,
            weight: tag.weight,
            enqueued: command.enqueued,
            timing: command.timing,
            bytes: tag.bytes,
            work: tag.work,
            stack: tag.stack,
            zones: tag.zones,
        }
    }

    #[inline]
    fn find_overlap(&self, finished: &mut [Finished<Tag>]) {
        let mut busy = lock(&self.device.busy);
        for timing in finished.iter_mut().flat_map(|its| &mut its.timing) {
            let overlap_ns = busy.add_if_remembered(timing.span.start.0, timing.span.end.0);
            timing.overlap_ns = overlap_ns.min(timing.duration_ns);
        }
    }
}

impl Collector for Queue {
    type Tag = Tag;
    type Shared = Submitted;

    #[inline(always)]
    fn commands(&self) -> &Commands<Submitted, Tag> {
        &self.commands
    }

    #[inline]
    fn deliver(&self, finished: &mut Vec<Finished<Tag>>) {
        if finished.is_empty() {
            return;
        }
        let (queues, thread) = (self.queues, self.queues.threads.current());
        if queues.is_stopped.load(Relaxed) {
            queues.progress.fetch_add(1, Relaxed);
        }
        if !self.times_again {
            self.find_overlap(finished);
        }
        let records = finished.iter().map(|its| self.record_of(its));
        thread.emit_timed(records, self.times_again);
        if self.times_again {
            return finished.clear();
        }
        for Finished { tag, timing, .. } in finished.drain(..) {
            match timing {
                Ok(timing) if tag.selection == Selection::Timed => {
                    let kind = Kind::new(&self.about, &tag.name.name, tag.magnitude);
                    let sampling = queues.sampling;
                    sampling.note_timed(kind, timing.duration_ns, tag.weight)
                }
                Ok(_) => {}
                Err(fault) => queues.warn_once(&self.about, &tag.name.name, fault),
            }
        }
    }

    fn warn(&self, text: &str) {
        (self.queues).warn(&format!("on {}, {text}", escape(&self.about.device.label)));
    }

    #[inline]
    fn end_pass(
        &self,
        finished: &mut Vec<Finished<Tag>>,
        waiting: &Waiting,
    ) -> Locked<'_, Submitted, Tag> {
        self.deliver(finished);
        let mut turn = self.commands.lock();
        let is_empty = !waiting.has_commands && turn.shared.inbox.is_empty();
        self.is_empty.store(is_empty, Relaxed);
        if is_empty && self.is_released.load(Relaxed) {
            if std::mem::take(&mut turn.shared.is_listed) {
                lock(&self.queues.open).retain(|queue| !std::ptr::eq(&**queue, self));
            }
            self.is_over.store(!self.times_again, Relaxed);
        }
        turn
    }

    #[inline]
    fn after_turn(&self) {
        if self.is_over.load(Relaxed) && self.is_over.swap(false, Relaxed) {
            let thread = self.queues.threads.current();
            thread.emit(&Record::QueueClosed(&self.about));
        }
    }
}
