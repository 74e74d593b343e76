//! The types of OpenCL's arguments and results, as the log shows them.

use std::ffi::{CStr, c_char, c_void};
use std::fmt::{self, Display, Formatter};

use tracy_opencl::__layer::StatusName;

use crate::info_names::name_of;

/// A handle, or any other pointer.
pub type Ptr = *mut c_void;
/// Where a function that returns an object puts its status.
pub type StatusOut = *mut i32;
/// Where an enqueue call puts its event.
pub type EventOut = *mut Ptr;
/// An array of sizes.
pub type Sizes = *const usize;

pub trait Argument: Copy {
    fn show(self, f: &mut Formatter<'_>) -> fmt::Result;
}

pub struct Shown<T>(pub T);

impl<T: Argument> Display for Shown<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.show(f)
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            fn show(self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }
    )*};
}

numbers!(i32, u32, u64, usize);

impl<T> Argument for *const T {
    fn show(self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.is_null() {
            f.write_str("NULL")
        } else {
            write!(f, "{self:p}")
        }
    }
}

impl<T> Argument for *mut T {
    fn show(self, f: &mut Formatter<'_>) -> fmt::Result {
        self.cast_const().show(f)
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bool(pub u32);

impl Argument for Bool {
    fn show(self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0 == 0 { "CL_FALSE" } else { "CL_TRUE" })
    }
}

/// What a `clGet…Info` call asks for.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Query(pub u32);

impl Argument for Query {
    fn show(self, f: &mut Formatter<'_>) -> fmt::Result {
        match name_of(self.0) {
            Some(name) => f.write_str(name),
            None => write!(f, "{:#x}", self.0),
        }
    }
}

/// A C string from the program, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn get(&self) -> Option<&CStr> {
        // SAFETY: a `Text` is only ever an argument that OpenCL requires to be a C string or null.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }
}

impl Argument for Text {
    fn show(self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.get() {
            Some(text) => write!(f, "{:?}", text.to_string_lossy()),
            None => f.write_str("NULL"),
        }
    }
}

macro_rules! flags {
    ($($type:ident: $($flag:ident)*;)*) => {$(
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $type(pub u64);

        impl Argument for $type {
            fn show(self, f: &mut Formatter<'_>) -> fmt::Result {
                show_flags(self.0, &[$((opencl_sys::$flag, stringify!($flag))),*], f)
            }
        }
    )*};
}

flags! {
    DeviceType: CL_DEVICE_TYPE_ALL CL_DEVICE_TYPE_DEFAULT CL_DEVICE_TYPE_CPU CL_DEVICE_TYPE_GPU
        CL_DEVICE_TYPE_ACCELERATOR CL_DEVICE_TYPE_CUSTOM;
    QueueFlags: CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE CL_QUEUE_PROFILING_ENABLE;
    MemFlags: CL_MEM_READ_WRITE CL_MEM_WRITE_ONLY CL_MEM_READ_ONLY CL_MEM_USE_HOST_PTR
        CL_MEM_ALLOC_HOST_PTR CL_MEM_COPY_HOST_PTR CL_MEM_HOST_WRITE_ONLY CL_MEM_HOST_READ_ONLY
        CL_MEM_HOST_NO_ACCESS CL_MEM_SVM_FINE_GRAIN_BUFFER CL_MEM_SVM_ATOMICS;
    MapFlags: CL_MAP_READ CL_MAP_WRITE CL_MAP_WRITE_INVALIDATE_REGION;
    MigrateFlags: CL_MIGRATE_MEM_OBJECT_HOST CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
}

fn show_flags(mut bits: u64, names: &[(u64, &str)], f: &mut Formatter<'_>) -> fmt::Result {
    let mut separator = "";
    for &(flag, name) in names {
        if bits & flag == flag {
            write!(f, "{separator}{name}")?;
            (bits, separator) = (bits & !flag, "|");
        }
    }
    if bits != 0 || separator.is_empty() {
        write!(f, "{separator}{bits:#x}")
    } else {
        Ok(())
    }
}

/// What a call came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub status: i32,
    /// The object or address that it returned, or the event that it made for the program.
    pub made: Option<usize>,
}

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", StatusName(self.status))?;
        self.made
            .map_or(Ok(()), |made| write!(f, " -> {}", Shown(made as Ptr)))
    }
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
            made: Some(self as usize),
        }
    }
}

impl Returned for () {
    const MISSING: Self = ();
    fn outcome(self, _: i32) -> Outcome {
        Outcome::default()
    }
}
