//! Each thread's latest queues and kernels, so that a launch finds both with no lock.

#![allow(
    clippy::redundant_allocation,
    reason = "the outer count needs no atomic operation"
)]

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;
use std::thread::LocalKey;

use crate::programs::Name;
use crate::queues::Queue;

const SLOTS: usize = 16;

/// A hold on something for the length of one call.
pub enum Held<T: 'static> {
    Recent(Rc<Arc<T>>),
    Lasting(&'static Arc<T>),
    Other(Arc<T>),
}

impl<T> Deref for Held<T> {
    type Target = Arc<T>;

    #[inline]
    fn deref(&self) -> &Arc<T> {
        match self {
            Self::Recent(it) => it,
            Self::Lasting(it) => it,
            Self::Other(it) => it,
        }
    }
}

/// The generation and the handle.
pub type Key = (u64, usize);
type Slots<T> = RefCell<[Option<(Key, Rc<Arc<T>>)>; SLOTS]>;

thread_local! {
    pub static QUEUES: Slots<Queue> = const { RefCell::new([const { None }; SLOTS]) };
    pub static KERNELS: Slots<Name> = const { RefCell::new([const { None }; SLOTS]) };
}

#[inline(always)]
pub fn find<T>(
    slots: &'static LocalKey<Slots<T>>,
    key: Key,
    find: impl Fn() -> Option<Arc<T>>,
) -> Option<Held<T>> {
    let recent = slots.try_with(|slots| {
        let mut slots = slots.try_borrow_mut().ok()?;
        let slot = &mut slots[super::spread(key.1) % SLOTS];
        if slot.as_ref().is_none_or(|(known, _)| *known != key) {
            *slot = find().map(|found| (key, Rc::new(found)));
        }
        slot.as_ref().map(|(_, found)| Held::Recent(found.clone()))
    });
    // A thread that is ending has no slots any more.
    recent.unwrap_or_else(|_| find().map(Held::Other))
}
