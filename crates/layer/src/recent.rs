//! Each thread's latest queues and kernels, so that a launch finds both with no lock.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::names::CommandName;
use crate::objects::{self, Object};
use crate::queues::Queue;

const SLOTS: usize = 16;

/// A hold on a queue that costs no atomic operation, for the length of one call.
pub type QueueRef = Rc<Arc<Queue>>;

/// Grows whenever a handle may have come to mean another queue or kernel.
static GENERATION: AtomicU64 = AtomicU64::new(0);

/// The generation and the handle, and what it meant then.
type Slots<T> = RefCell<[Option<((u64, usize), T)>; SLOTS]>;

thread_local! {
    static QUEUES: Slots<QueueRef> = const { RefCell::new([const { None }; SLOTS]) };
    static KERNELS: Slots<&'static CommandName> = const { RefCell::new([None; SLOTS]) };
}

pub fn forget_all() {
    GENERATION.fetch_add(1, Ordering::Release);
}

#[inline]
pub fn queue(handle: usize) -> Option<QueueRef> {
    let find = || objects::queue(handle).map(Rc::new);
    // A thread that is ending has no slots any more.
    QUEUES
        .try_with(|slots| remembered(slots, handle, find))
        .unwrap_or_else(|_| find())
}

#[inline]
pub fn kernel(handle: usize) -> Option<&'static CommandName> {
    let name = |object: &Object| match object {
        Object::Kernel(name) => Some(*name),
        _ => None,
    };
    KERNELS.with(|slots| remembered(slots, handle, || objects::find(handle, name)))
}

#[inline]
fn remembered<T: Clone>(
    slots: &Slots<T>,
    handle: usize,
    find: impl FnOnce() -> Option<T>,
) -> Option<T> {
    let key = (GENERATION.load(Ordering::Acquire), handle);
    let mut slots = slots.try_borrow_mut().ok()?;
    let slot = &mut slots[objects::spread(handle) % SLOTS];
    if slot.as_ref().is_none_or(|(known, _)| *known != key) {
        *slot = find().map(|found| (key, found));
    }
    slot.as_ref().map(|(_, found)| found.clone())
}
