//! Gives a kernel the saved arguments.

use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use cl3::kernel::*;
use cl3::memory::{CL_BUFFER_CREATE_TYPE_REGION, create_sub_buffer, release_mem_object};
use cl3::sampler::{create_sampler, release_sampler};
use record::text::escape;
use saved::{Launch, Value};

use super::memory::{Memory, Storage, new_image};
use super::opencl::{Handle, Owned, Queue, Status, checked};
use super::usm::Usm;
use crate::pointers::Addresses;

/// To host, device and shared USM. Intel's CPU driver refuses a launch that has a list of pointers instead.
const INDIRECT_USM_ACCESS_INTEL: std::ops::Range<u32> = 0x4200..0x4203;

enum Argument {
    Bytes(Vec<u8>),
    Local(usize),
    Object(Handle),
    Pointer(Handle, Option<Usm>),
}

#[derive(Default)]
pub struct Arguments {
    all: Vec<Argument>,
    /// Sub-buffers, images over buffers, and samplers.
    objects: Vec<Owned>,
    /// A kernel may reach all SVM and all USM through pointers.
    svm: Vec<Handle>,
    has_usm: bool,
}

/// `argument 2 (out)`.
pub fn label(index: usize, name: &str) -> String {
    match name {
        "" => format!("argument {index}"),
        _ => format!("argument {index} ({})", escape(name)),
    }
}

impl Arguments {
    pub fn new(
        queue: &Queue,
        launch: &Launch,
        memory: &[Memory],
        addresses: &Addresses,
    ) -> Result<Self> {
        let mut arguments = Self::default();
        for (index, saved) in launch.arguments.iter().enumerate() {
            let made = arguments.make(queue, &saved.value, memory, addresses);
            arguments
                .all
                .push(made.with_context(|| label(index, &saved.name))?);
        }
        for its in memory {
            match its.storage {
                Storage::Pointer(pointer, None) => arguments.svm.push(pointer),
                Storage::Pointer(..) => arguments.has_usm = true,
                _ => {}
            }
        }
        Ok(arguments)
    }

    fn make(
        &mut self,
        queue: &Queue,
        value: &Value,
        memory: &[Memory],
        addresses: &Addresses,
    ) -> Result<Argument> {
        let place = value
            .place()
            .map(|(index, offset)| (&memory[index].storage, memory[index].about.bytes, offset));
        let handle = match (value, place) {
            (Value::Plain { element, value }, _) => {
                let mut bytes = element.parse(value).unwrap_or_default();
                addresses.to_present(&mut bytes);
                return Ok(Argument::Bytes(bytes));
            }
            (Value::Local { bytes }, _) => return Ok(Argument::Local(*bytes as usize)),
            (_, Some((&Storage::Pointer(base, usm), _, offset))) => {
                return Ok(Argument::Pointer(
                    base.wrapping_byte_add(offset as usize),
                    usm,
                ));
            }
            (Value::Sampler { sampler }, _) => {
                let (addressing, filter) = (sampler.addressing as u32, sampler.filter as u32);
                let made = create_sampler(
                    queue.context.0,
                    sampler.normalized.into(),
                    addressing,
                    filter,
                );
                self.keep(Owned(made.of("clCreateSampler")?, release_sampler))
            }
            (_, Some((Storage::Image(image, _), ..))) => image.0,
            (Value::Buffer { bytes, .. }, Some((Storage::Buffer(whole), room, _)))
                if *bytes == room =>
            {
                whole.0
            }
            (Value::Buffer { bytes, .. }, Some((Storage::Buffer(whole), _, offset))) => {
                self.part_of(whole, offset, *bytes)?
            }
            (Value::Image { image, .. }, Some((Storage::Buffer(whole), _, offset))) => {
                let buffer = if offset == 0 {
                    whole.0
                } else {
                    self.part_of(whole, offset, image.bytes())?
                };
                self.keep(new_image(queue, image, 0, buffer)?)
            }
            _ => null_mut(),
        };
        Ok(Argument::Object(handle))
    }

    fn part_of(&mut self, buffer: &Owned, offset: u64, bytes: u64) -> Result<Handle> {
        let region = [offset as usize, bytes as usize];
        // SAFETY: a region is those two sizes.
        let made = unsafe {
            create_sub_buffer(
                buffer.0,
                0,
                CL_BUFFER_CREATE_TYPE_REGION,
                region.as_ptr().cast(),
            )
        };
        Ok(self.keep(Owned(made.of("clCreateSubBuffer")?, release_mem_object)))
    }

    fn keep(&mut self, object: Owned) -> Handle {
        let handle = object.0;
        self.objects.push(object);
        handle
    }

    /// The `extra` buffers come last.
    pub fn give_to(&self, kernel: Handle, launch: &Launch, extra: &[Owned]) -> Result<()> {
        let extra = Vec::from_iter(extra.iter().map(|its| Argument::Object(its.0)));
        let wanted = u32::from(get_kernel_info(kernel, CL_KERNEL_NUM_ARGS).of("clGetKernelInfo")?);
        let given = self.all.len() + extra.len();
        ensure!(
            wanted as usize == given,
            "the kernel takes {wanted} arguments, but launch.json has {given}"
        );
        for (index, argument) in (0..).zip(self.all.iter().chain(&extra)) {
            // SAFETY: each value has the size that is given for it.
            let status = unsafe {
                match argument {
                    Argument::Bytes(bytes) => {
                        set_kernel_arg(kernel, index, bytes.len(), bytes.as_ptr().cast())
                    }
                    Argument::Local(bytes) => set_kernel_arg(kernel, index, *bytes, null()),
                    Argument::Object(handle) => set_kernel_arg(
                        kernel,
                        index,
                        size_of::<Handle>(),
                        (&raw const *handle).cast(),
                    ),
                    Argument::Pointer(pointer, None) => {
                        set_kernel_arg_svm_pointer(kernel, index, *pointer)
                    }
                    Argument::Pointer(pointer, Some(usm)) => {
                        checked((usm.set_argument)(kernel, index, *pointer))
                    }
                }
            };
            let name = launch
                .arguments
                .get(index as usize)
                .map_or("", |its| &its.name);
            (status.of("clSetKernelArg")).with_context(|| {
                format!(
                    "{} of launch.json does not fit the kernel",
                    label(index as usize, name)
                )
            })?;
        }
        // SAFETY: each value has that size. A driver that needs no telling may refuse.
        unsafe {
            if !self.svm.is_empty() {
                let (size, list) = (size_of_val(&*self.svm), self.svm.as_ptr().cast());
                let _ = set_kernel_exec_info(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list);
            }
            for name in INDIRECT_USM_ACCESS_INTEL.filter(|_| self.has_usm) {
                let _ = set_kernel_exec_info(kernel, name, 4, [1_u32].as_ptr().cast());
            }
        }
        Ok(())
    }
}
