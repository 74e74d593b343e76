//! Launches the kernel that OpenCL has built through CUDA's driver.
//!
//! The memory is copied from OpenCL's buffers and back, so that restoring and checking it work as always.

mod driver;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use cl3::device::{CL_DEVICE_UUID_KHR, get_device_data};
use cl3::kernel::{CL_KERNEL_PROGRAM, get_kernel_info};
use cl3::program::{CL_PROGRAM_BINARIES, get_program_info};
use saved::{Folder, Launch, MemoryKind, Value};

use super::memory::{Memory, PIECE};
use super::opencl::{Handle, Queue, Status};
use crate::ptx::{self, Setting};
use driver::{Context, Shape};

/// Where the program left the size of a group to OpenCL's driver.
const USUAL_GROUP: u64 = 256;
/// That of OpenCL's largest type.
const LOCAL_ALIGNMENT: u64 = 128;

pub struct Cuda {
    context: Context,
    function: Handle,
    shape: Shape,
    /// Of each memory.
    addresses: Vec<u64>,
    arguments: Vec<Vec<u8>>,
}

impl Cuda {
    /// `local` is empty for the driver's choice, and `source` is the file that profilers are to show.
    pub fn new(
        queue: &Queue,
        folder: &Folder,
        kernel: Handle,
        local: &[u64],
        source: &Path,
    ) -> Result<Self> {
        let (launch, ptx) = (&folder.launch, ptx_of(folder, kernel, source)?);
        let has_only_buffers = launch
            .memory
            .iter()
            .all(|its| its.kind == MemoryKind::Buffer);
        ensure!(
            has_only_buffers,
            "--cuda cannot pass images or shared virtual memory"
        );
        let context =
            Context::new(&get_device_data(queue.device, CL_DEVICE_UUID_KHR).unwrap_or_default())?;
        let (function, max_group) = context.load(&ptx, &launch.kernel)?;
        let addresses = launch.memory.iter().map(|its| context.allocate(its.bytes));
        let addresses = addresses.collect::<Result<Vec<_>>>()?;
        let (mut arguments, mut local_bytes) = (Vec::new(), 0_u64);
        for argument in &launch.arguments {
            arguments.push(match &argument.value {
                Value::Plain { element, value } => element.parse(value).unwrap_or_default(),
                Value::Buffer { memory, offset, .. } => {
                    (addresses[*memory] + offset).to_le_bytes().into()
                }
                Value::Null => vec![0; 8],
                Value::Local { bytes } => {
                    let offset = local_bytes.next_multiple_of(LOCAL_ALIGNMENT);
                    local_bytes = offset + bytes;
                    offset.to_le_bytes().into()
                }
                _ => bail!("--cuda cannot pass images or samplers"),
            });
        }
        let shape = shape(launch, local, max_group, local_bytes)?;
        Ok(Self {
            context,
            function,
            shape,
            addresses,
            arguments,
        })
    }

    /// Returns the device's time.
    pub fn launch(&self, queue: &Queue, memory: &[Memory]) -> Result<u64> {
        self.each_piece(memory, |memory, start, address, piece| {
            memory.transfer(queue, start, piece, false)?;
            self.context.write(address, piece)
        })?;
        let ns = self
            .context
            .launch(self.function, &self.shape, &self.arguments)?;
        self.each_piece(memory, |memory, start, address, piece| {
            self.context.read(address, piece)?;
            memory.transfer(queue, start, piece, true)
        })?;
        Ok(ns)
    }

    /// Gives `copy` where each piece starts in its memory and in CUDA's, and room for it.
    fn each_piece(
        &self,
        memory: &[Memory],
        copy: impl Fn(&Memory, u64, u64, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let mut room = vec![0; PIECE as usize];
        for (memory, address) in memory.iter().zip(&self.addresses) {
            for start in (0..memory.about.bytes).step_by(room.len()) {
                copy(
                    memory,
                    start,
                    address + start,
                    &mut room[..PIECE.min(memory.about.bytes - start) as usize],
                )?;
            }
        }
        Ok(())
    }
}

fn ptx_of(folder: &Folder, kernel: Handle, source: &Path) -> Result<String> {
    let program = isize::from(get_kernel_info(kernel, CL_KERNEL_PROGRAM).of("clGetKernelInfo")?);
    let binaries =
        get_program_info(program as Handle, CL_PROGRAM_BINARIES).of("clGetProgramInfo")?;
    let binary = Vec::<Vec<u8>>::from(binaries).concat();
    let (launch, includes) = (&folder.launch, &folder.main_part().includes);
    let file = |named: &str| match includes
        .iter()
        .filter(|its| named.ends_with(&format!("/{}", its.0)))
        .max_by_key(|its| its.0.len())
    {
        Some((_, file)) => Some(folder.path.join(file)),
        None => named.ends_with("<kernel>").then(|| source.into()),
    };
    let setting = Setting {
        kernel: &launch.kernel,
        dimensions: launch.global.len(),
        offset: &launch.offset,
        file: &file,
    };
    ptx::for_cuda(&String::from_utf8_lossy(&binary), &setting)
}

fn shape(launch: &Launch, local: &[u64], max_group: u64, local_bytes: u64) -> Result<Shape> {
    let mut shape = Shape {
        grid: [1; 3],
        block: [1; 3],
        local_bytes: local_bytes.try_into()?,
    };
    let mut room = max_group.min(USUAL_GROUP);
    for (dimension, &global) in launch.global.iter().enumerate() {
        // CUDA allows only 64 in the third dimension.
        let sizes = 1..=room.min(if dimension == 2 { 64 } else { room });
        let size = (local.get(dimension).copied())
            .or(sizes.rev().find(|size| global % size == 0))
            .unwrap_or(1);
        ensure!(
            global % size == 0,
            "--cuda needs a local size that divides the global size"
        );
        (shape.grid[dimension], shape.block[dimension]) =
            ((global / size).try_into()?, size.try_into()?);
        room /= size;
    }
    Ok(shape)
}
