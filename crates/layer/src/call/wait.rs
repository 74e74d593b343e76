//! Right after the program has waited is the cheap time to collect its commands.

use std::sync::Arc;

use live::view::View;
use record::Record;
use timing::Pass;

use super::Call;
use crate::arguments::{Events, items};
use crate::objects::Held;
use crate::queues::Queue;

const _: () = assert!(size_of::<Events>() == size_of::<u64>());

/// The queues that a call has waited for.
pub struct Wait {
    pub queue: Held<Queue>,
    pub further_queues: Vec<Arc<Queue>>,
    /// All commands from before the call are over.
    pub is_finished: bool,
}

impl Wait {
    #[inline]
    pub fn on(queue: Held<Queue>) -> Self {
        Self {
            queue,
            further_queues: Vec::new(),
            is_finished: false,
        }
    }

    #[inline]
    pub fn queues(&self) -> impl Iterator<Item = &Arc<Queue>> {
        [&*self.queue].into_iter().chain(&self.further_queues)
    }
}

impl Call {
    /// Records the events that the call, or its command, waits for.
    ///
    /// # Safety
    /// If the call has succeeded, the list must be null or that long.
    #[inline(always)]
    pub unsafe fn note_waits(&self, (count, events): (u32, Events)) {
        if count > 0 && self.has_succeeded() && self.layer.header.has_arguments {
            // SAFETY: the caller vouches for the list, and a handle is as large as a `u64`.
            let events = unsafe { items(events.cast(), count as usize) };
            self.thread.emit(&Record::Waits(events));
        }
    }

    #[inline]
    pub(super) fn collect_after(&self, wait: Wait) {
        let (thread, wait_ns) = (self.thread, self.returned.since(self.began));
        thread.meter.note_wait(wait_ns);
        self.layer.sampling.note_wait(&thread.sampling, wait_ns);
        for queue in wait.queues() {
            self.collect(queue, wait.is_finished);
        }
    }

    #[inline(always)]
    fn collect(&self, queue: &Queue, is_finished: bool) {
        // The program may shut such a client down next, so nothing may be left for later, or to our own thread.
        if self.layer.view.is_some_and(View::has_manual_lifetime) {
            match is_finished {
                true => queue.collect(Pass::Finished(self.began)),
                false => queue.collect(Pass::Quick),
            };
            queue.collect(Pass::Thorough);
            self.thread.pause();
        } else if !queue.may_have_commands() {
            return;
        } else if is_finished {
            queue.collect_after_finish(self.began, self.returned);
        } else {
            queue.collect(Pass::Quick);
        }
        self.note_slow_work();
    }
}
