//! Kernels, which take any arguments and compute nothing.

use super::device::MAX_WORK_GROUP_SIZE;
use super::{Program, Queue};
use crate::c_args::{In, Out};
use crate::handle::{Body, Handle, Kind, Ref};
use crate::require;
use opencl_sys::*;

pub struct Kernel {
    program: Ref<Program>,
    name: String,
}

impl Body for Kernel {
    const KIND: Kind = Kind::Kernel;
    const INVALID: i32 = CL_INVALID_KERNEL;
}

fn create(program: &Ref<Program>, name: &str) -> usize {
    Handle::create(Kernel {
        program: program.clone(),
        name: name.into(),
    })
    .address()
}

entry_points! {
    fn clCreateKernel(program: Handle<Program>, name: In<u8>) -> created {
        let (program, name) = (program.get()?, name.text()?);
        require(program.kernel_names()?.iter().any(|known| *known == name), CL_INVALID_KERNEL_NAME)?;
        Ok(create(&program, &name))
    }

    fn clCreateKernelsInProgram(program: Handle<Program>, room: u32, kernels: Out<usize>, count: Out<u32>) {
        let program = program.get()?;
        let names = program.kernel_names()?;
        if !kernels.is_null() {
            require(room as usize >= names.len(), CL_INVALID_VALUE)?;
            kernels.set_all(&names.iter().map(|name| create(&program, name)).collect::<Vec<_>>());
        }
        count.set(names.len() as u32);
        Ok(())
    }

    fn clCloneKernel(kernel: Handle<Kernel>) -> created {
        let kernel = kernel.get()?;
        Ok(create(&kernel.program, &kernel.name))
    }

    fn clRetainKernel(kernel: Handle<Kernel>) {
        kernel.retain()
    }

    fn clReleaseKernel(kernel: Handle<Kernel>) {
        kernel.release()
    }

    fn clSetKernelArg(kernel: Handle<Kernel>, _index: u32, _size: usize, _value: usize) {
        kernel.get().map(drop)
    }

    fn clGetKernelInfo(kernel: Handle<Kernel>, name: u32) -> info(reply) {
        let kernel = kernel.get()?;
        match name {
            CL_KERNEL_FUNCTION_NAME => reply.text(&kernel.name),
            CL_KERNEL_REFERENCE_COUNT => reply.one(kernel.references()),
            CL_KERNEL_CONTEXT => reply.one(kernel.program.context.address()),
            CL_KERNEL_PROGRAM => reply.one(kernel.program.address()),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetKernelWorkGroupInfo(kernel: Handle<Kernel>, _device: usize, name: u32) -> info(reply) {
        kernel.get()?;
        require(name == CL_KERNEL_WORK_GROUP_SIZE, CL_INVALID_VALUE)?;
        reply.one(MAX_WORK_GROUP_SIZE)
    }

    fn clEnqueueNDRangeKernel(queue: Handle<Queue>, kernel: Handle<Kernel>, dimensions: u32, _offset: usize, _global: usize, _local: usize) -> command(events) {
        kernel.get()?;
        require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
        events.enqueue(queue, CL_COMMAND_NDRANGE_KERNEL)
    }

    fn clEnqueueTask(queue: Handle<Queue>, kernel: Handle<Kernel>) -> command(events) {
        kernel.get()?;
        events.enqueue(queue, CL_COMMAND_TASK)
    }
}
