//! The table that the loader calls through, and the functions found by name.

use crate::c_args::{In, Out, created};
use crate::entry::{Entry, TABLE, Table, with_entries};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_OPERATION, cl_int};
use std::ffi::c_void;
use std::mem::offset_of;

/// The entry points that are implemented.
mod api {
    pub use super::{clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform};
    pub use crate::api::*;
}

/// A C function type for which there is a function that only fails.
trait Refusable {
    fn refusal<const ENTRY: usize>() -> usize;
}

macro_rules! refusable {
    () => { refusable!(@with); };
    ($first:ident $($rest:ident)*) => { refusable!(@with $first $($rest)*); refusable!($($rest)*); };
    (@with $($arg:ident)*) => {
        impl<$($arg),*> Refusable for unsafe extern "C" fn($($arg),*) -> cl_int {
            fn refusal<const ENTRY: usize>() -> usize {
                extern "C" fn refuse<const ENTRY: usize, $($arg),*>($(_: $arg),*) -> cl_int {
                    Entry::ALL[ENTRY].count_call();
                    CL_INVALID_OPERATION
                }
                refuse::<ENTRY, $($arg),*> as *const () as usize
            }
        }

        impl<$($arg),*> Refusable for unsafe extern "C" fn($($arg,)* *mut cl_int) -> *mut c_void {
            fn refusal<const ENTRY: usize>() -> usize {
                extern "C" fn refuse<const ENTRY: usize, $($arg),*>($(_: $arg,)* status: Out<cl_int>) -> usize {
                    Entry::ALL[ENTRY].count_call();
                    created(Err(CL_INVALID_OPERATION), status)
                }
                refuse::<ENTRY, $($arg),*> as *const () as usize
            }
        }
    };
}

refusable!(A B C D E F G H I J K L M N);

/// `_field` is there to name the entry's type.
fn refusal<const ENTRY: usize, F: Refusable>(_field: fn(&cl_icd_dispatch) -> Option<F>) -> usize {
    F::refusal::<ENTRY>()
}

macro_rules! entries {
    (implemented { $($implemented:ident)* } refused { $($refused:ident)* } extensions { $($extension:ident)* }) => {
        fn table() -> Table {
            // Entries newer than OpenCL 3.0 all return a status.
            let mut table: Table = std::array::from_fn(|_| refuse_unknown as *const () as usize);
            let mut set = |offset: usize, function| table[offset / size_of::<usize>()] = function;
            $(set(offset_of!(cl_icd_dispatch, $implemented), api::$implemented as *const () as usize);)*
            $(set(
                offset_of!(cl_icd_dispatch, $refused),
                refusal::<{ Entry::$refused as usize }, _>(|table| table.$refused),
            );)*
            table
        }

        fn function_named(name: &str) -> usize {
            let function = match name {
                "clIcdGetPlatformIDsKHR" => api::clGetPlatformIDs as *const (),
                "clGetPlatformInfo" => api::clGetPlatformInfo as *const (),
                "clGetControlsSCRIPTED" => crate::controls::controls as *const (),
                $(stringify!($extension) => api::$extension as *const (),)*
                _ => std::ptr::null(),
            };
            function as usize
        }
    };
}

extern "C" fn refuse_unknown() -> cl_int {
    CL_INVALID_OPERATION
}

with_entries!(entries);

/// The only exported symbol. The table must not hold it, since the loader's own of the same name
/// could take its place.
#[unsafe(export_name = "clGetExtensionFunctionAddress")]
extern "C" fn loader_entry(name: In<u8>) -> usize {
    TABLE.get_or_init(table);
    clGetExtensionFunctionAddress(name)
}

pub extern "C" fn clGetExtensionFunctionAddress(name: In<u8>) -> usize {
    Entry::clGetExtensionFunctionAddress.count_call();
    name.text().map_or(0, |name| function_named(&name))
}

pub extern "C" fn clGetExtensionFunctionAddressForPlatform(
    _platform: usize,
    name: In<u8>,
) -> usize {
    Entry::clGetExtensionFunctionAddressForPlatform.count_call();
    name.text().map_or(0, |name| function_named(&name))
}
