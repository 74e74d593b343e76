//! Each thread's latest queues and kernels, so that a launch finds both with no lock.

#![allow(
    clippy::redundant_allocation,
    reason = "the outer count needs no atomic operation"
)]

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use crate::names::Name;
use crate::queues::Queue;

const SLOTS: usize = 16;

/// A hold on a queue for the length of one call.
#[derive(Clone)]
pub enum QueueRef {
    Recent(Rc<Arc<Queue>>),
    Other(Arc<Queue>),
}

impl Deref for QueueRef {
    type Target = Arc<Queue>;

    #[inline]
    fn deref(&self) -> &Arc<Queue> {
        match self {
            Self::Recent(queue) => queue,
            Self::Other(queue) => queue,
        }
    }
}

/// The generation and the handle.
pub type Key = (u64, usize);
type Slots<T> = RefCell<[Option<(Key, T)>; SLOTS]>;

thread_local! {
    static QUEUES: Slots<Rc<Arc<Queue>>> = const { RefCell::new([const { None }; SLOTS]) };
    static KERNELS: Slots<&'static Name> = const { RefCell::new([None; SLOTS]) };
}

#[inline(always)]
pub fn queue(key: Key, find: impl Fn() -> Option<Arc<Queue>>) -> Option<QueueRef> {
    let recent = QUEUES.try_with(|slots| remembered(slots, key, || find().map(Rc::new)));
    // A thread that is ending has no slots any more.
    recent.map_or_else(
        |_| find().map(QueueRef::Other),
        |queue| queue.map(QueueRef::Recent),
    )
}

#[inline(always)]
pub fn kernel(key: Key, find: impl FnOnce() -> Option<&'static Name>) -> Option<&'static Name> {
    KERNELS.with(|slots| remembered(slots, key, find))
}

#[inline(always)]
fn remembered<T: Clone>(slots: &Slots<T>, key: Key, find: impl FnOnce() -> Option<T>) -> Option<T> {
    let mut slots = slots.try_borrow_mut().ok()?;
    let slot = &mut slots[super::spread(key.1) % SLOTS];
    if slot.as_ref().is_none_or(|(known, _)| *known != key) {
        *slot = find().map(|found| (key, found));
    }
    slot.as_ref().map(|(_, found)| found.clone())
}
