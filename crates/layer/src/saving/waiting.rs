//! The late saves. The program's later calls finish them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use os::locks::{lock, lock_patiently, try_lock};
use timing::driver::Event;

use super::choice::Chosen;
use super::reading::has_ended;
use super::save::{PATIENCE, Save};
use crate::arguments::items;
use crate::call::Call;

#[derive(Default)]
pub struct Waiting {
    count: AtomicUsize,
    /// A leaf. The thread that has the turn takes the saves out while it calls the driver.
    saves: Mutex<Vec<Late>>,
    turn: Mutex<()>,
}

struct Late {
    chosen: Chosen,
    save: Save,
    kernel: Event,
    /// A command may change its memory between the kernel and our reads.
    is_overtaken: bool,
}

impl Waiting {
    pub fn add(&self, chosen: Chosen, (save, kernel): (Save, Event)) {
        self.count.fetch_add(1, SeqCst);
        lock(&self.saves).push(Late {
            chosen,
            save,
            kernel,
            is_overtaken: false,
        });
    }

    /// A command that is ordered after the kernel must come after our reads too. Only the kernel's own in-order queue sees to that.
    pub unsafe fn before(&self, call: &Call, arguments: &[u64], only_reads: bool) {
        if self.count.load(SeqCst) == 0 || only_reads {
            return;
        }
        let parameters = &call.function.about.parameters;
        let Some(at) = parameters.iter().position(|its| its.0 == "wait_count") else {
            return;
        };
        // If the program has seen the kernel end, as through a callback, the reads are about to.
        self.finish_within(Duration::from_secs(1));
        // SAFETY: the list is null or has that length.
        let waits = unsafe { items(arguments[at + 1] as *const usize, arguments[at] as usize) };
        for late in lock(&self.saves).iter_mut() {
            let is_behind =
                late.save.queue.is_in_order && late.save.queue.handle as u64 == arguments[0];
            late.is_overtaken |= !is_behind && waits.contains(&(late.kernel.handle() as usize));
        }
    }

    /// After a wait, the program may use the results or end.
    pub fn after(&self, call: &Call) {
        let has_waited =
            call.wait.is_some() || call.submission.as_ref().is_some_and(|its| its.is_blocking);
        self.finish_within(if has_waited { PATIENCE } else { Duration::ZERO });
    }

    /// For each save whose kernel has ended, waits that long for a read.
    pub fn finish_within(&self, patience: Duration) {
        if self.count.load(SeqCst) == 0 {
            return;
        }
        let turn = if patience.is_zero() {
            try_lock(&self.turn)
        } else {
            lock_patiently(&self.turn)
        };
        let mut saves = turn
            .as_ref()
            .map(|_| std::mem::take(&mut *lock(&self.saves)))
            .unwrap_or_default();
        saves.retain_mut(|late| {
            let is_done = match has_ended(&late.kernel, Duration::ZERO) {
                _ if late.is_overtaken => Err("it was waiting for a user event, and another command may have changed its results before they were read".into()),
                Ok(true) => late.save.finish(patience),
                other => other,
            };
            let is_over = is_done.inspect_err(|reason| late.save.saver.skip(&late.chosen, reason)).unwrap_or(true);
            self.count.fetch_sub(is_over.into(), SeqCst);
            !is_over
        });
        lock(&self.saves).append(&mut saves);
    }
}
