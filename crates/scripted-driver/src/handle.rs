//! OpenCL handles and their reference counts. A dead object's body is dropped but its header stays,
//! so that a later use is a recorded fault instead of undefined behaviour.

use crate::counters::Counter;
pub use crate::counters::Kind;
use crate::{ClResult, audit, entry, lock, settings};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::*};

/// What a handle stands for. No two types share a `KIND`.
pub trait Body: Send + Sync + Sized + 'static {
    const KIND: Kind;
    /// The error for a bad handle.
    const INVALID: i32;

    /// Runs before a handle of this kind is checked.
    fn before_lookup() {}
}

#[repr(C)]
struct Header {
    /// The loader reads this field.
    dispatch: &'static entry::Table,
    /// `None` for the platform.
    kind: Option<Kind>,
    /// The count that OpenCL's retain and release act on.
    references: AtomicU32,
    /// One for each counted `Ref`, and one while `references` is above zero. The body is there
    /// until this reaches zero.
    owners: AtomicU32,
}

impl Header {
    fn new(kind: Option<Kind>, references: u32, owners: u32) -> Self {
        Self {
            dispatch: entry::TABLE
                .get()
                .expect("the loader has asked for a function"),
            kind,
            references: references.into(),
            owners: owners.into(),
        }
    }
}

#[repr(C)]
struct Object<T> {
    header: Header,
    body: ManuallyDrop<T>,
}

/// Addresses of dead objects, by kind.
static DEAD: [Mutex<Vec<usize>>; Kind::ALL.len()] =
    [const { Mutex::new(Vec::new()) }; Kind::ALL.len()];

/// The address of the one platform.
pub fn platform() -> usize {
    static PLATFORM: std::sync::LazyLock<Header> =
        std::sync::LazyLock::new(|| Header::new(None, 1, 1));
    &raw const *PLATFORM as usize
}

/// A handle as C passes it: null, or one that this driver gave out, perhaps dead or of another kind.
#[repr(transparent)]
pub struct Handle<T>(usize, std::marker::PhantomData<T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T: Body> Handle<T> {
    pub const NULL: Self = Self(0, std::marker::PhantomData);

    /// A new object with one reference, the caller's.
    pub fn create(body: T) -> Self {
        Counter::Created(T::KIND).add_one();
        Self(
            allocate(body, 1).as_ptr() as usize,
            std::marker::PhantomData,
        )
    }

    pub fn address(self) -> usize {
        self.0
    }

    #[inline]
    pub fn get(self) -> ClResult<Ref<T>> {
        let object = NonNull::new(self.0 as *mut Object<T>).ok_or(T::INVALID)?;
        // SAFETY: every handle starts with a header, which stays after death. In fast mode it does
        // not, and there the caller answers for the handle as with any driver.
        let header = unsafe { object.cast::<Header>().as_ref() };
        if header.kind != Some(T::KIND) {
            return Err(self.fault("use of another kind of handle as"));
        }
        // Counting keeps the body there if a faulty caller releases it during this call.
        let counted = !settings::FAST.is_on();
        if counted {
            T::before_lookup();
            let share = |owners| (owners > 0).then_some(owners + 1);
            header
                .owners
                .fetch_update(Acquire, Relaxed, share)
                .map_err(|_| self.fault("use of dead"))?;
        }
        Ok(Ref { object, counted })
    }

    pub fn retain(self) -> ClResult {
        let object = self.get()?;
        Counter::Retains(T::KIND).add_one();
        if object.header().references.fetch_add(1, Relaxed) == 0 {
            Counter::Revived(T::KIND).add_one();
            std::mem::forget(object.clone());
        }
        Ok(())
    }

    pub fn release(self) -> ClResult {
        let object = self.get()?;
        let before = object
            .header()
            .references
            .fetch_update(AcqRel, Relaxed, |count| count.checked_sub(1));
        let before = before.map_err(|_| self.fault("release of unreferenced"))?;
        Counter::Releases(T::KIND).add_one();
        if before == 1 {
            Counter::Abandoned(T::KIND).add_one();
            drop(Ref {
                object: object.object,
                counted: true,
            });
        }
        Ok(())
    }

    #[cold]
    fn fault(self, what: &str) -> i32 {
        audit::fault(format_args!("{what} {} {:#x}", T::KIND, self.0));
        T::INVALID
    }
}

fn allocate<T: Body>(body: T, references: u32) -> NonNull<Object<T>> {
    let object = Object {
        header: Header::new(Some(T::KIND), references, 1),
        body: ManuallyDrop::new(body),
    };
    let dead = settings::REUSE_ADDRESSES
        .is_on()
        .then(|| lock(&DEAD[T::KIND as usize]).pop());
    let Some(place) = dead
        .flatten()
        .and_then(|address| NonNull::new(address as *mut Object<T>))
    else {
        return Box::leak(Box::new(object)).into();
    };
    // SAFETY: the place held an object of this kind, so of this type, and has no owner left.
    unsafe { place.write(object) };
    place
}

/// Access to a live object. A clone keeps it alive, without showing in its reference count.
pub struct Ref<T: Body> {
    object: NonNull<Object<T>>,
    /// False for one that lasts only as long as the call whose handle it came from.
    counted: bool,
}

// SAFETY: bodies are `Send + Sync` and the counts are atomic, as in an `Arc`.
unsafe impl<T: Body> Send for Ref<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Body> Sync for Ref<T> {}

impl<T: Body> Ref<T> {
    /// An object of the driver's own, outside the audit.
    pub fn unaudited(body: T) -> Self {
        Self {
            object: allocate(body, 0),
            counted: true,
        }
    }

    fn header(&self) -> &Header {
        // SAFETY: the object is alive while `self` is.
        unsafe { self.object.cast::<Header>().as_ref() }
    }

    pub fn handle(&self) -> Handle<T> {
        Handle(self.address(), std::marker::PhantomData)
    }

    pub fn address(&self) -> usize {
        self.object.as_ptr() as usize
    }

    pub fn references(&self) -> u32 {
        self.header().references.load(Relaxed)
    }
}

impl<T: Body> std::ops::Deref for Ref<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the object is alive while `self` is.
        unsafe { &self.object.as_ref().body }
    }
}

impl<T: Body> Clone for Ref<T> {
    fn clone(&self) -> Self {
        self.header().owners.fetch_add(1, Relaxed);
        Self {
            object: self.object,
            counted: true,
        }
    }
}

impl<T: Body> Drop for Ref<T> {
    fn drop(&mut self) {
        if !self.counted || self.header().owners.fetch_sub(1, AcqRel) != 1 {
            return;
        }
        // SAFETY: this was the last owner, and `Handle::get` refuses an object that has none.
        unsafe { ManuallyDrop::drop(&mut (*self.object.as_ptr()).body) };
        if settings::FAST.is_on() && !settings::REUSE_ADDRESSES.is_on() {
            // SAFETY: `allocate` made this box, and nothing owns it now.
            drop(unsafe { Box::from_raw(self.object.as_ptr()) });
        } else {
            lock(&DEAD[T::KIND as usize]).push(self.address());
        }
    }
}
