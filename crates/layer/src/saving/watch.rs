//! What saving does before and after the program's calls. It gets their arguments as numbers.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use opencl_sys::*;
use os::locks::{lock, patiently};
use record::ObjectKind;
use saved::{MemoryKind, Source};
use timing::driver::list;

use super::Saver;
use super::recipes::Content;
use super::save::{Launching, Request};
use super::setup::{Allocation, Argument, Kernel};
use crate::arguments::{Ptr, items};
use crate::boundary::guarded;
use crate::call::Call;
use crate::hooks::building::joined;

const USM_PTRS_INTEL: u32 = 0x4203;

/// What a function means to saving.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    Launch,
    FromSource,
    FromBinaries,
    FromIl,
    Build,
    Compile,
    Link,
    Constant,
    ProgramInfo,
    NewKernel,
    NewKernels,
    CloneKernel,
    Release,
    Argument,
    PointerArgument,
    ExecInfo,
    Allocate(MemoryKind),
    Free,
    FreeLater,
    NewUserEvent,
    SetUserEvent,
    /// Its command changes no memory of the device.
    Read,
    Nothing,
}

impl Watch {
    pub const fn of(function: &str) -> Self {
        match function.as_bytes() {
            b"clEnqueueNDRangeKernel" | b"clEnqueueTask" => Self::Launch,
            b"clCreateProgramWithSource" => Self::FromSource,
            b"clCreateProgramWithBinary" => Self::FromBinaries,
            b"clCreateProgramWithIL" | b"clCreateProgramWithILKHR" => Self::FromIl,
            b"clBuildProgram" => Self::Build,
            b"clCompileProgram" => Self::Compile,
            b"clLinkProgram" => Self::Link,
            b"clSetProgramSpecializationConstant" => Self::Constant,
            b"clGetProgramInfo" => Self::ProgramInfo,
            b"clCreateKernel" => Self::NewKernel,
            b"clCreateKernelsInProgram" => Self::NewKernels,
            b"clCloneKernel" => Self::CloneKernel,
            b"clReleaseKernel" | b"clReleaseProgram" => Self::Release,
            b"clSetKernelArg" => Self::Argument,
            b"clSetKernelArgSVMPointer" | b"clSetKernelArgMemPointerINTEL" => Self::PointerArgument,
            b"clSetKernelExecInfo" => Self::ExecInfo,
            b"clSVMAlloc" => Self::Allocate(MemoryKind::Svm),
            b"clHostMemAllocINTEL" => Self::Allocate(MemoryKind::UsmHost),
            b"clDeviceMemAllocINTEL" => Self::Allocate(MemoryKind::UsmDevice),
            b"clSharedMemAllocINTEL" => Self::Allocate(MemoryKind::UsmShared),
            b"clSVMFree" | b"clMemFreeINTEL" | b"clMemBlockingFreeINTEL" => Self::Free,
            b"clEnqueueSVMFree" => Self::FreeLater,
            b"clCreateUserEvent" => Self::NewUserEvent,
            b"clSetUserEventStatus" => Self::SetUserEvent,
            b"clEnqueueReadBuffer" | b"clEnqueueReadBufferRect" | b"clEnqueueReadImage" => {
                Self::Read
            }
            _ => Self::Nothing,
        }
    }
}

/// A call that saving has seen begin. It needs no destructor, so that a call costs nothing for it while saving is off.
pub struct Watched {
    saver: &'static Saver,
    watch: Watch,
    launching: ManuallyDrop<Option<Box<Launching>>>,
}

impl Saver {
    #[cold]
    pub unsafe fn before(&'static self, call: &Call, watch: Watch, arguments: &[u64]) -> Watched {
        // SAFETY: see the module above.
        let launching = call.as_overhead(|| unsafe {
            self.waiting.before(call, arguments, watch == Watch::Read);
            match (watch, arguments) {
                (Watch::Launch, _) => return Launching::begin(self, call, Request::of(arguments)?),
                // A callback may make kernels before the build returns.
                (Watch::Build, &[program, _, _, options, ..]) => {
                    note_build(self, program, options, [0; 3])
                }
                (Watch::Compile, &[program, _, _, options, count, headers, names, ..]) => {
                    note_build(self, program, options, [count, headers, names]);
                }
                (Watch::Free, &[_, pointer]) => free(self, &[pointer as usize]),
                (Watch::FreeLater, &[_, count, pointers, ..]) => free(self, array(pointers, count)),
                _ => {}
            }
            None
        });
        Watched {
            saver: self,
            watch,
            launching: ManuallyDrop::new(launching),
        }
    }
}

impl Watched {
    #[cold]
    pub unsafe fn after(self, call: &Call, arguments: &[u64]) {
        let Self {
            saver,
            watch,
            launching,
        } = self;
        // A callback may have forked, and the child must not touch its parent's queue.
        if os::is_forked() {
            return;
        }
        // SAFETY: see the module above.
        guarded(|| unsafe {
            if let (Some(launching), &[.., event]) =
                (ManuallyDrop::into_inner(launching), arguments)
            {
                launching.end(saver, call, event as _);
            } else if call.has_succeeded() {
                note_program(saver, call, watch, arguments);
                note_setup(saver, call, watch, arguments);
            }
            saver.waiting.after(call);
            call.note_slow_work();
        });
    }
}

unsafe fn note_program(saver: &Saver, call: &Call, watch: Watch, arguments: &[u64]) -> Option<()> {
    let (made, recipes) = (call.outcome.made.unwrap_or(0) as usize, || {
        lock(&saver.recipes)
    });
    // SAFETY: the driver has accepted the arguments.
    unsafe {
        match (watch, arguments) {
            (Watch::FromSource, &[_, count, strings, lengths, _]) => {
                let text =
                    Source::decode(&joined(count as u32, strings as _, lengths as _)).ok()?;
                recipes().add(made, Content::Source(text.into(), Arc::default()));
            }
            (Watch::FromBinaries, &[_, count, devices, lengths, binaries, ..]) => {
                let [devices, lengths, binaries] =
                    [devices, lengths, binaries].map(|its| array::<usize>(its, count));
                let all = binaries
                    .iter()
                    .zip(lengths)
                    .map(|(&binary, &length)| items(binary as _, length).to_vec());
                recipes().add(
                    made,
                    Content::Binaries(devices.iter().copied().zip(all).collect()),
                );
            }
            (Watch::FromIl, &[_, il, length, _]) => {
                recipes().add(made, Content::Il(array(il, length).into()))
            }
            (Watch::Link, &[_, _, _, options, count, inputs, ..]) => {
                recipes().add_linked(made, array(inputs, count), text(options))?
            }
            (Watch::Constant, &[program, id, size, value]) => {
                recipes().set_constant(program as usize, id as u32, array(value, size))
            }
            (Watch::ProgramInfo, &[program, name, size, value @ 1..=u64::MAX, _])
                if name as u32 == CL_PROGRAM_BINARIES =>
            {
                let get = call.below.clGetProgramInfo?;
                let sizes = list(|size, to, needed| {
                    get(program as Ptr, CL_PROGRAM_BINARY_SIZES, size, to, needed)
                });
                let binaries = array::<*const u8>(value, size / size_of::<Ptr>() as u64);
                for (&binary, size) in binaries.iter().zip(sizes.ok()?) {
                    recipes().note_fetched(program as usize, items(binary, size));
                }
            }
            (Watch::Release, &[handle]) => {
                // Under our lock, since another thread may be given that address.
                let mut recipes = recipes();
                if kind_of(call, handle as usize) != Some(ObjectKind::Program) {
                    recipes.programs.remove(&(handle as usize));
                }
            }
            _ => {}
        }
    }
    Some(())
}

unsafe fn note_setup(saver: &Saver, call: &Call, watch: Watch, arguments: &[u64]) -> Option<()> {
    let (made, setup) = (call.outcome.made.unwrap_or(0) as usize, || {
        lock(&saver.setup)
    });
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

/// The included files are read now, since the program may remove them or change its folder.
unsafe fn note_build(saver: &Saver, program: u64, options: u64, [count, headers, names]: [u64; 3]) {
    let text_of = |program| lock(&saver.recipes).text_of(program);
    // SAFETY: each list is null or has that length, and each name is null or a string.
    let (options, headers): (_, BTreeMap<_, _>) = unsafe {
        let headers = array(names, count).iter().zip(array(headers, count));
        let headers = headers.filter_map(|(&name, &header): (&usize, _)| {
            Some((text(name as u64), text_of(header)?.to_string()))
        });
        (text(options), headers.collect())
    };
    let gathered =
        text_of(program as usize).map(|text| Source::gather(&text, &options, None, &headers));
    lock(&saver.recipes).note_build(program as usize, options, gathered);
}

fn free(saver: &Saver, pointers: &[usize]) {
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

fn kind_of(call: &Call, handle: usize) -> Option<ObjectKind> {
    call.layer
        .objects
        .with(handle, |object| Some(object.at(handle).kind))
}

unsafe fn array<'a, T>(address: u64, count: u64) -> &'a [T] {
    // SAFETY: the caller vouches for the length.
    unsafe { items(address as *const T, count as usize) }
}

unsafe fn text(address: u64) -> String {
    // SAFETY: the caller vouches that it is null or a string.
    let text = (address != 0).then(|| unsafe { CStr::from_ptr(address as *const c_char) });
    text.unwrap_or_default().to_string_lossy().into()
}
