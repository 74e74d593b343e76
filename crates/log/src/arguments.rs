//! Arguments as the log shows them.

use std::fmt::{self, Display, Formatter};

use record::ArgumentKind as Kind;

use super::info_names::name_of;

/// An argument, and the text of its call.
pub struct Shown<'a>(pub Kind, pub u64, pub &'a str);

macro_rules! flags {
    ($($flag:ident)*) => { &[$((opencl_sys::$flag, stringify!($flag))),*] };
}

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(kind, value, text) = *self;
        let names: &[_] = match kind {
            Kind::Unsigned => return write!(f, "{value}"),
            Kind::Signed => return write!(f, "{}", value as i64),
            Kind::Pointer | Kind::Text if value == 0 => return f.write_str("NULL"),
            Kind::Text => return write!(f, "{text:?}"),
            Kind::Bool => return f.write_str(if value == 0 { "CL_FALSE" } else { "CL_TRUE" }),
            Kind::Query => match name_of(value as u32) {
                Some(name) => return f.write_str(name),
                None => &[],
            },
            Kind::Pointer => &[],
            Kind::DeviceType => flags! {
                CL_DEVICE_TYPE_ALL CL_DEVICE_TYPE_DEFAULT CL_DEVICE_TYPE_CPU CL_DEVICE_TYPE_GPU
                CL_DEVICE_TYPE_ACCELERATOR CL_DEVICE_TYPE_CUSTOM
            },
            Kind::QueueFlags => {
                flags!(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE CL_QUEUE_PROFILING_ENABLE)
            }
            Kind::MemFlags => flags! {
                CL_MEM_READ_WRITE CL_MEM_WRITE_ONLY CL_MEM_READ_ONLY CL_MEM_USE_HOST_PTR
                CL_MEM_ALLOC_HOST_PTR CL_MEM_COPY_HOST_PTR CL_MEM_HOST_WRITE_ONLY CL_MEM_HOST_READ_ONLY
                CL_MEM_HOST_NO_ACCESS CL_MEM_SVM_FINE_GRAIN_BUFFER CL_MEM_SVM_ATOMICS
            },
            Kind::MapFlags => flags!(CL_MAP_READ CL_MAP_WRITE CL_MAP_WRITE_INVALIDATE_REGION),
            Kind::MigrateFlags => {
                flags!(CL_MIGRATE_MEM_OBJECT_HOST CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)
            }
        };
        show_flags(value, names, f)
    }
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
