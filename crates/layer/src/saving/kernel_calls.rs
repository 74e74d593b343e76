//! The calls that make kernels, give them arguments, and allocate what those point to.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use opencl_sys::*;
use os::locks::{lock, patiently};
use record::ObjectKind;
use saved::MemoryKind;

use super::Saver;
use super::numbers::{array, kind_of};
use super::setup::{Allocation, Argument, Kernel};
use super::watch::Watch;
use crate::arguments::Ptr;
use crate::call::Call;

const USM_PTRS_INTEL: u32 = 0x4203;

pub unsafe fn note_setup(
    saver: &Saver,
    call: &Call,
    watch: Watch,
    arguments: &[u64],
) -> Option<()> {
    let made = call.outcome.made.unwrap_or(0) as usize;
    let setup = || lock(&saver.setup);
    let add_kernel = |program: u64, kernel| {
        let recipe = lock(&saver.recipes)
            .programs
            .get(&(program as usize))
            .cloned();
        setup().kernels.insert(
            kernel,
            Kernel {
                recipe,
                ..Kernel::default()
            },
        );
    };
    let set = |kernel: u64, index: u64, argument| {
        setup()
            .kernels
            .get_mut(&(kernel as usize))?
            .arguments
            .insert(index as u32, argument)
    };
    // SAFETY: the driver has accepted the arguments.
    unsafe {
        match (watch, arguments) {
            (Watch::NewKernel, &[program, ..]) => add_kernel(program, made),
            (Watch::NewKernels, &[program, room, kernels @ 1..=u64::MAX, _]) => {
                let (get, name) = (call.below.clGetProgramInfo?, CL_PROGRAM_NUM_KERNELS);
                let count = timing::driver::info::<usize>(get, program as Ptr, name).ok()?;
                array(kernels, room.min(count as u64))
                    .iter()
                    .for_each(|&its| add_kernel(program, its));
            }
            (Watch::CloneKernel, &[kernel, _]) => {
                let original = setup().kernels.get(&(kernel as usize)).cloned();
                setup().kernels.insert(made, original.unwrap_or_default());
            }
            (Watch::Release, &[handle]) => {
                let mut setup = setup();
                if kind_of(call, handle as usize) != Some(ObjectKind::Kernel) {
                    setup.kernels.remove(&(handle as usize));
                }
            }
            (Watch::Argument, &[kernel, index, size, 0]) => {
                _ = set(kernel, index, Argument::Size(size as usize))
            }
            (Watch::Argument, &[kernel, index, size, value]) => {
                let bytes = array::<u8>(value, size);
                let handle = bytes.try_into().map_or(0, usize::from_ne_bytes);
                let argument = match kind_of(call, handle) {
                    Some(kind @ (ObjectKind::Memory | ObjectKind::Sampler | ObjectKind::Queue)) => {
                        Argument::Object(kind, handle)
                    }
                    _ => Argument::Bytes(bytes.into()),
                };
                set(kernel, index, argument);
            }
            (Watch::PointerArgument, &[kernel, index, pointer]) => {
                _ = set(kernel, index, Argument::Pointer(pointer as usize))
            }
            (Watch::ExecInfo, &[kernel, name, size, value])
                if matches!(name as u32, CL_KERNEL_EXEC_INFO_SVM_PTRS | USM_PTRS_INTEL) =>
            {
                let pointers = array(value, size / size_of::<Ptr>() as u64).into();
                setup()
                    .kernels
                    .get_mut(&(kernel as usize))?
                    .reachable
                    .insert(name as u32, pointers);
            }
            (Watch::Allocate(kind), _) if made != 0 => {
                let (context, kind, bytes) = match (kind, arguments) {
                    (MemoryKind::Svm, &[context, flags, bytes, _]) => {
                        let is_fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
                        (
                            context,
                            if is_fine { MemoryKind::SvmFine } else { kind },
                            bytes,
                        )
                    }
                    (_, &[context, .., bytes, _, _]) => (context, kind, bytes),
                    _ => return None,
                };
                let (address, bytes, context) = (made, bytes as usize, context as usize);
                setup().allocations.0.insert(
                    address,
                    Allocation {
                        address,
                        bytes,
                        kind,
                        context,
                    }
                    .into(),
                );
            }
            (Watch::NewUserEvent, _) => _ = saver.user_events.fetch_add(1, Relaxed),
            (Watch::SetUserEvent, _) => _ = saver.user_events.fetch_sub(1, Relaxed),
            _ => {}
        }
    }
    Some(())
}

pub fn free(saver: &Saver, pointers: &[usize]) {
    for pointer in pointers {
        let freed = lock(&saver.setup).allocations.0.remove(pointer);
        // A save may be reading it, on another thread or behind a kernel that has just ended.
        patiently(|| {
            saver.waiting.finish_within(Duration::ZERO);
            freed
                .as_ref()
                .is_none_or(|its| Arc::strong_count(its) == 1)
                .then_some(())
        });
    }
}
