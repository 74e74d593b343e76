//! One saved memory on the device. It comes from its file in pieces, so the host holds little of it.

use std::io::Read;
use std::ptr::{null, null_mut};

use anyhow::{Result, ensure};
use cl3::command_queue::*;
use cl3::device::{CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, get_device_data};
use cl3::memory::*;
use saved::{Access, Folder, Image, MemoryKind, Value};

use super::opencl::{Handle, Owned, Queue, Status, event, sizes};
use super::usm::Usm;
use crate::pointers::Addresses;

pub const PIECE: u64 = 8 << 20;

pub struct Memory {
    pub about: saved::Memory,
    pub storage: Storage,
    /// A kernel may have changed it.
    pub is_written: bool,
    /// What a written buffer is restored from, where the device has room.
    spare: Option<Owned>,
}

pub enum Storage {
    Buffer(Owned),
    Image(Owned, [usize; 3]),
    /// It lasts as long as the process. It is SVM unless it has USM's functions.
    Pointer(Handle, Option<Usm>),
}

impl Memory {
    pub fn new(queue: &Queue, folder: &Folder, index: usize) -> Result<Self> {
        let (launch, about) = (&folder.launch, folder.launch.memory[index].clone());
        let flags = match about.access {
            Access::ReadWrite => CL_MEM_READ_WRITE,
            Access::ReadOnly => CL_MEM_READ_ONLY,
            Access::WriteOnly => CL_MEM_WRITE_ONLY,
        };
        let image = launch.arguments.iter().find_map(|its| match its.value {
            Value::Image { memory, image, .. } if memory == index => Some(image),
            _ => None,
        });
        // A device that lacks USM gets SVM in its place.
        let usm = Usm::of(queue.device).filter(|_| about.kind.is_usm());
        let storage = match (about.kind, image, usm) {
            (MemoryKind::Image, Some(image), _) => Storage::Image(
                new_image(queue, &image, flags, null_mut())?,
                image.size.map(|size| size as usize),
            ),
            (MemoryKind::Buffer, ..) => {
                let place = if about.on_host {
                    CL_MEM_ALLOC_HOST_PTR
                } else {
                    0
                };
                Storage::Buffer(new_buffer(queue, flags | place, about.bytes)?)
            }
            (kind, _, Some(its)) => {
                Storage::Pointer(its.allocate(queue, kind, about.bytes as usize)?, usm)
            }
            (kind, ..) => Storage::Pointer(new_svm(queue, kind, about.bytes)?, None),
        };
        Ok(Self {
            is_written: about.after.is_some() || !launch.finished,
            about,
            storage,
            spare: None,
        })
    }

    /// Hands `take` each piece of a file of this memory, with the byte that it starts at.
    pub fn each_piece(
        &self,
        folder: &Folder,
        name: &str,
        mut take: impl FnMut(u64, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let ((mut file, _), bytes) = (folder.file(name)?, self.about.bytes);
        let is_image = matches!(self.storage, Storage::Image(..));
        let mut piece = vec![0; if is_image { bytes } else { bytes.min(PIECE) } as usize];
        for start in (0..bytes).step_by(piece.len()) {
            piece.truncate((bytes - start) as usize);
            (file.read_exact(&mut piece)).map_err(|error| folder.error(name, error))?;
            take(start, &mut piece)?;
        }
        Ok(())
    }

    /// Gives it what it held before the launch.
    pub fn restore(&mut self, queue: &Queue, folder: &Folder, addresses: &Addresses) -> Result<()> {
        let copy = |from: &Owned, to: &Owned| {
            let bytes = self.about.bytes as usize;
            // SAFETY: both have that size.
            let copied = unsafe {
                enqueue_copy_buffer(queue.handle.0, from.0, to.0, 0, 0, bytes, 0, null())
            };
            event(copied, "clEnqueueCopyBuffer").and_then(|_| finish(queue.handle.0).of("clFinish"))
        };
        if let (Storage::Buffer(buffer), Some(spare)) = (&self.storage, &self.spare) {
            return copy(spare, buffer);
        }
        self.each_piece(folder, &self.about.before, |start, piece| {
            addresses.to_present(piece);
            self.transfer(queue, start, piece, true)
        })?;
        if let (Storage::Buffer(buffer), true) = (&self.storage, self.is_written) {
            let spare = new_buffer(queue, CL_MEM_READ_WRITE, self.about.bytes).ok();
            self.spare = spare.filter(|spare| copy(buffer, spare).is_ok());
        }
        Ok(())
    }

    /// Writes or reads one of the pieces of [`each_piece`](Self::each_piece).
    pub fn transfer(
        &self,
        queue: &Queue,
        start: u64,
        piece: &mut [u8],
        is_write: bool,
    ) -> Result<()> {
        let (on, start, bytes) = (queue.handle.0, start as usize, piece.len());
        let (host, origin): (Handle, _) = (piece.as_mut_ptr().cast(), [0; 3].as_ptr());
        // SAFETY: the piece lies within the memory, is all of an image, and each call blocks.
        let enqueued = unsafe {
            match (&self.storage, is_write) {
                (Storage::Buffer(its), true) => {
                    enqueue_write_buffer(on, its.0, 1, start, bytes, host, 0, null())
                }
                (Storage::Buffer(its), false) => {
                    enqueue_read_buffer(on, its.0, 1, start, bytes, host, 0, null())
                }
                (Storage::Image(its, size), true) => {
                    enqueue_write_image(on, its.0, 1, origin, size.as_ptr(), 0, 0, host, 0, null())
                }
                (Storage::Image(its, size), false) => {
                    enqueue_read_image(on, its.0, 1, origin, size.as_ptr(), 0, 0, host, 0, null())
                }
                (Storage::Pointer(base, usm), _) => {
                    let device = base.wrapping_byte_add(start);
                    let (to, from) = if is_write {
                        (device, host)
                    } else {
                        (host, device)
                    };
                    match usm {
                        Some(usm) => return usm.copy(queue, to, from, bytes),
                        None => enqueue_svm_mem_cpy(on, 1, to, from, bytes, 0, null()),
                    }
                }
            }
        };
        event(enqueued, if is_write { "writing it" } else { "reading it" }).map(drop)
    }
}

pub fn new_buffer(queue: &Queue, flags: u64, bytes: u64) -> Result<Owned> {
    // SAFETY: it uses no memory of ours.
    let buffer = unsafe { create_buffer(queue.context.0, flags, bytes as usize, null_mut()) };
    Ok(Owned(buffer.of("clCreateBuffer")?, release_mem_object))
}

/// `buffer` is null unless the image is over one.
pub fn new_image(queue: &Queue, image: &Image, flags: u64, buffer: Handle) -> Result<Owned> {
    let format = cl_image_format {
        image_channel_order: image.order as u32,
        image_channel_data_type: image.channel as u32,
    };
    let [width, second, third] = image.size.map(|size| size as usize);
    let (image_height, image_depth, image_array_size) = match image.shape as u32 {
        CL_MEM_OBJECT_IMAGE2D => (second, 0, 0),
        CL_MEM_OBJECT_IMAGE3D => (second, third, 0),
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (0, 0, second),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (second, 0, third),
        _ => (0, 0, 0),
    };
    let description = cl_image_desc {
        image_type: image.shape as u32,
        image_width: width,
        image_height,
        image_depth,
        image_array_size,
        image_row_pitch: image.row_pitch.unwrap_or(0) as usize,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer,
    };
    // SAFETY: it uses no memory of ours.
    let made = unsafe { create_image(queue.context.0, flags, &format, &description, null_mut()) };
    let call = format!(
        "clCreateImage for {:?} and {:?}",
        image.order, image.channel
    );
    Ok(Owned(made.of(&call)?, release_mem_object))
}

fn new_svm(queue: &Queue, kind: MemoryKind, bytes: u64) -> Result<Handle> {
    let offered = sizes(get_device_data(queue.device, CL_DEVICE_SVM_CAPABILITIES)).pop();
    let offered = offered.unwrap_or(0);
    ensure!(offered != 0, "this device has no shared virtual memory");
    let is_fine = kind == MemoryKind::SvmFine && offered & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0;
    let flags = CL_MEM_READ_WRITE
        | if is_fine {
            CL_MEM_SVM_FINE_GRAIN_BUFFER
        } else {
            0
        };
    // SAFETY: the device has SVM.
    unsafe { svm_alloc(queue.context.0, flags, bytes as usize, 0) }.of("clSVMAlloc")
}
