//! The types of OpenCL's arguments and results.

use std::ffi::{CStr, c_char, c_void};

use record::ArgumentKind;

/// The next layer, or the loader's own functions. Our queries go here, and so are not traced.
pub type Below = &'static opencl_sys::cl_icd::cl_icd_dispatch;
/// A handle, or any other pointer.
pub type Ptr = *mut c_void;
/// Where a function that returns an object puts its status.
pub type StatusOut = *mut i32;
/// Where an enqueue call puts its event.
pub type EventOut = *mut Ptr;
/// An array of events.
pub type Events = *const Ptr;
/// An array of sizes.
pub type Sizes = *const usize;

pub trait Argument: Copy {
    const KIND: ArgumentKind;

    fn number(self) -> u64;

    #[inline(always)]
    fn text(&self) -> Option<&CStr> {
        None
    }
}

macro_rules! arguments {
    ($($type:ty $(, $generic:ident)? => $kind:ident $(.$field:tt)?;)*) => {$(
        impl$(<$generic>)? Argument for $type {
            const KIND: ArgumentKind = ArgumentKind::$kind;

            #[inline(always)]
            fn number(self) -> u64 {
                self$(.$field)? as u64
            }
        }
    )*};
}

arguments! {
    i32 => Signed;
    u32 => Unsigned;
    u64 => Unsigned;
    usize => Unsigned;
    *const T, T => Pointer;
    *mut T, T => Pointer;
}

/// Numbers that the log shows by name. Each type is called as its kind.
macro_rules! named {
    ($($type:ident($number:ty))*) => {$(
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $type(pub $number);

        arguments!($type => $type.0;);
    )*};
}

named!(Bool(u32) Query(u32) DeviceType(u64) QueueFlags(u64) MemFlags(u64) MapFlags(u64) MigrateFlags(u64));

/// A C string from the program, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Argument for Text {
    const KIND: ArgumentKind = ArgumentKind::Text;

    fn number(self) -> u64 {
        self.0 as u64
    }

    fn text(&self) -> Option<&CStr> {
        // SAFETY: a `Text` is only ever an argument that OpenCL requires to be a C string or null.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }
}

/// What a call came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub status: i32,
    /// The object or address that it returned, or the event that it made for the program.
    pub made: Option<u64>,
}

/// What an OpenCL function returns.
pub trait Returned: Copy {
    /// For a function that the loader lacks.
    const MISSING: Self;
    /// `status_out` is what the function stored through its last argument, if it has such a one.
    fn outcome(self, status_out: i32) -> Outcome;
}

impl Returned for i32 {
    const MISSING: Self = opencl_sys::CL_INVALID_OPERATION;
    #[inline]
    fn outcome(self, _: i32) -> Outcome {
        Outcome {
            status: self,
            made: None,
        }
    }
}

impl Returned for Ptr {
    const MISSING: Self = std::ptr::null_mut();
    #[inline]
    fn outcome(self, status: i32) -> Outcome {
        Outcome {
            status,
            made: Some(self as u64),
        }
    }
}

impl Returned for () {
    const MISSING: Self = ();
    fn outcome(self, _: i32) -> Outcome {
        Outcome::default()
    }
}

/// Empty for a null array.
///
/// # Safety
/// Any other must have `count` items.
#[inline]
pub unsafe fn items<'a, T>(array: *const T, count: usize) -> &'a [T] {
    if array.is_null() {
        &[]
    } else {
        // SAFETY: the caller vouches for it.
        unsafe { std::slice::from_raw_parts(array, count) }
    }
}
