//! Every interleaving of a submitter, a collector and a closer, explored by `loom`.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use loom::sync::{Arc, Mutex, MutexGuard};
use loom::thread;

use super::{Handover, State};

thread_local!(static IS_PATIENT: Cell<bool> = const { Cell::new(false) });

/// One attempt, so that the model also covers a closer whose patience runs out, unless the test wants more.
pub fn patiently<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    loop {
        match attempt() {
            None if IS_PATIENT.get() => thread::yield_now(),
            result => return result,
        }
    }
}

pub fn lock_at_exit<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    mutex.lock().ok()
}

pub fn this_thread() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    loom::thread_local!(static NUMBER: u64 = NEXT.fetch_add(1, Relaxed));
    NUMBER.with(|number| *number)
}

struct Queue {
    handover: Handover<Vec<u32>, Vec<u32>>,
    delivered: Mutex<Vec<u32>>,
    closings: Mutex<u32>,
}

impl Queue {
    fn open() -> Arc<Self> {
        let handover = Handover::new(Vec::new());
        handover.lock().open(Vec::new());
        let (delivered, closings) = (Mutex::new(Vec::new()), Mutex::new(0));
        Arc::new(Self {
            handover,
            delivered,
            closings,
        })
    }

    fn submit(&self, command: u32) -> Option<u32> {
        let mut turn = self.handover.lock();
        turn.is_open()
            .then(|| turn.shared.push(command))
            .map(|()| command)
    }

    /// As the library and the layer do. One command stays pending, as if it were unfinished.
    fn collect(&self, closes: bool) -> bool {
        let taken = match closes {
            true => self.handover.close(),
            false => self.handover.try_turn(),
        };
        let Some((mut turn, mut pending)) = taken else {
            return false;
        };
        pending.append(&mut turn.shared);
        drop(turn);
        let finished = pending.len().saturating_sub(1);
        self.delivered
            .lock()
            .unwrap()
            .extend(pending.drain(..finished));
        let mut turn = self.handover.lock();
        if let Some(mut pending) = turn.end(pending) {
            pending.append(&mut turn.shared);
            drop(turn);
            self.delivered.lock().unwrap().append(&mut pending);
            *self.closings.lock().unwrap() += 1;
        }
        true
    }
}

#[test]
fn each_accepted_command_is_delivered_once_and_in_order_and_no_close_is_lost() {
    loom::model(|| {
        let queue = Queue::open();
        let (submitter, collector) = (queue.clone(), queue.clone());
        let submitter = thread::spawn(move || [1, 2].map(|command| submitter.submit(command)));
        let collector = thread::spawn(move || collector.collect(false));
        queue.collect(true);
        let accepted: Vec<_> = submitter.join().unwrap().into_iter().flatten().collect();
        collector.join().unwrap();
        assert_eq!(*queue.closings.lock().unwrap(), 1);
        assert_eq!(*queue.delivered.lock().unwrap(), accepted);
        assert_eq!(queue.submit(3), None);
    });
}

#[test]
fn a_callback_that_collects_during_its_own_threads_turn_returns_at_once() {
    loom::model(|| {
        let queue = Queue::open();
        let (turn, pending) = queue.handover.try_turn().unwrap();
        drop(turn);
        assert!(queue.handover.wait_for_turn().is_none());
        assert_eq!(queue.submit(1), Some(1));
        let mut turn = queue.handover.lock();
        assert!(!matches!(turn.state, State::Stuck) && turn.end(pending).is_none());
    });
}

/// Otherwise a context would be gone, or the process, before its last zones had been shown.
#[test]
fn a_closer_that_waits_has_the_last_turn_itself() {
    IS_PATIENT.set(true);
    loom::model(|| {
        let queue = Queue::open();
        let collector = queue.clone();
        queue.submit(1);
        let collector = thread::spawn(move || collector.collect(false));
        assert!(queue.collect(true));
        assert_eq!(*queue.delivered.lock().unwrap(), [1]);
        collector.join().unwrap();
    });
}
