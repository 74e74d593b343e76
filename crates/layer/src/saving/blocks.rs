//! The memory that a launch can reach, in blocks that do not overlap. Arguments that alias share a block.

use std::ops::Range;
use std::sync::Arc;

use opencl_sys::*;
use saved::{Access, Image, Memory, MemoryKind};
use timing::driver::info;

use super::setup::Allocation;
use super::{Reason, offered, refused};
use crate::arguments::{Below, Ptr};

pub struct Block {
    pub about: Memory,
    pub place: Place,
    /// The host may not read it, so it goes through a buffer of ours.
    pub is_hidden: bool,
    /// No command of ours keeps it alive, so the program may free it as soon as its own commands have ended.
    pub is_borrowed: bool,
    /// The buffer and the byte where it starts, or the image, or the allocation's address.
    key: (usize, usize),
}

#[derive(Clone)]
pub enum Place {
    /// From that byte on.
    Buffer(usize, usize),
    Image(usize, [usize; 3]),
    Allocation(Arc<Allocation>),
}

/// The part of a buffer that an argument covers.
#[derive(Clone)]
pub struct Span {
    handle: usize,
    /// The buffer that it is a sub-buffer of, or itself.
    root: usize,
    pub range: Range<usize>,
    /// Its own, and those of its root.
    flags: u64,
}

/// What a memory object is.
pub enum Object {
    Buffer(Span),
    ImageOverBuffer(Span, Image),
    Image(usize, u64, Image),
}

impl Object {
    pub unsafe fn of(below: Below, handle: usize) -> Result<Self, Reason> {
        let get = offered(below.clGetMemObjectInfo)?;
        // SAFETY: an object keeps what it views alive, and each property is read as its own type.
        let (kind, viewed, offset, size, flags) = unsafe {
            let of = |name| info::<usize>(get, handle as Ptr, name).unwrap_or(0);
            let kind = info::<u32>(get, handle as Ptr, CL_MEM_TYPE)
                .map_err(refused("clGetMemObjectInfo"))?;
            let flags = info::<u64>(get, handle as Ptr, CL_MEM_FLAGS).unwrap_or(0);
            (
                kind,
                of(CL_MEM_ASSOCIATED_MEMOBJECT),
                of(CL_MEM_OFFSET),
                of(CL_MEM_SIZE),
                flags,
            )
        };
        // SAFETY: as above.
        let viewed = (viewed != 0)
            .then(|| unsafe { Self::of(below, viewed) })
            .transpose()?;
        Ok(match (kind, viewed) {
            (CL_MEM_OBJECT_PIPE, _) => return Err("it is a pipe".into()),
            (CL_MEM_OBJECT_BUFFER, Some(Self::Buffer(whole))) => Self::Buffer(Span {
                handle,
                range: offset..offset + size,
                flags: flags | whole.flags & !(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY),
                ..whole
            }),
            (CL_MEM_OBJECT_BUFFER, _) => Self::Buffer(Span {
                handle,
                root: handle,
                range: 0..size,
                flags,
            }),
            (_, Some(Self::Buffer(span))) => {
                // SAFETY: as above.
                Self::ImageOverBuffer(span, unsafe { image(below, handle, kind, true) }?)
            }
            // SAFETY: as above.
            _ => Self::Image(handle, flags, unsafe { image(below, handle, kind, false) }?),
        })
    }

    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::Buffer(span) | Self::ImageOverBuffer(span, _) => Some(span),
            Self::Image(..) => None,
        }
    }
}

unsafe fn image(
    below: Below,
    handle: usize,
    kind: u32,
    is_over_buffer: bool,
) -> Result<Image, Reason> {
    let (get, handle) = (offered(below.clGetImageInfo)?, handle as Ptr);
    // SAFETY: each property is read as its own type.
    let (format, levels, of) = unsafe {
        let format =
            info::<[u32; 2]>(get, handle, CL_IMAGE_FORMAT).map_err(refused("clGetImageInfo"))?;
        let levels = [CL_IMAGE_NUM_MIP_LEVELS, CL_IMAGE_NUM_SAMPLES]
            .map(|name| info::<u32>(get, handle, name).unwrap_or(0));
        (format, levels, move |name| {
            info::<usize>(get, handle, name).unwrap_or(0).max(1) as u64
        })
    };
    if levels.iter().any(|&count| count > 1) {
        return Err("it is an image with mipmaps or several samples".into());
    }
    let [width, height, depth, length] = [
        CL_IMAGE_WIDTH,
        CL_IMAGE_HEIGHT,
        CL_IMAGE_DEPTH,
        CL_IMAGE_ARRAY_SIZE,
    ]
    .map(of);
    let unknown = |code| format!("it is an image of an unknown kind, {code:#x}");
    Ok(Image {
        shape: kind.try_into().map_err(unknown)?,
        order: format[0].try_into().map_err(unknown)?,
        channel: format[1].try_into().map_err(unknown)?,
        size: match kind {
            CL_MEM_OBJECT_IMAGE2D => [width, height, 1],
            CL_MEM_OBJECT_IMAGE3D => [width, height, depth],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, length, 1],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, height, length],
            _ => [width, 1, 1],
        },
        row_pitch: (is_over_buffer && kind == CL_MEM_OBJECT_IMAGE2D)
            .then(|| of(CL_IMAGE_ROW_PITCH)),
    })
}

/// Each `add` gives the index of the block, which it makes if need be. `name` goes into the names of its files.
#[derive(Default)]
pub struct Blocks(pub Vec<Block>);

impl Blocks {
    pub fn has_borrowed(&self) -> bool {
        self.0.iter().any(|block| block.is_borrowed)
    }

    /// Of a large buffer, only the sub-buffers that overlap `span` are taken. It also gives the span's offset in the block.
    pub fn add_span(&mut self, span: &Span, all: &[Span], name: &str) -> (usize, u64) {
        let (mut range, mut members) = (span.range.clone(), Vec::new());
        for _ in all {
            let overlaps = |its: &&Span| {
                its.root == span.root && its.range.start < range.end && range.start < its.range.end
            };
            members = all.iter().filter(overlaps).collect();
            range = (members.iter()).fold(range, |range, its| {
                range.start.min(its.range.start)..range.end.max(its.range.end)
            });
        }
        let (place, flags) = match members.iter().find(|its| its.range == range) {
            Some(whole) => (Place::Buffer(whole.handle, 0), whole.flags),
            None => (
                Place::Buffer(span.root, range.start),
                span.flags & !(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY),
            ),
        };
        let index = self.add(
            (span.root, range.start),
            place,
            flags,
            range.len() as u64,
            name,
        );
        (index, (span.range.start - range.start) as u64)
    }

    pub fn add_image(&mut self, handle: usize, flags: u64, image: &Image, name: &str) -> usize {
        let place = Place::Image(handle, image.size.map(|size| size as usize));
        self.add((handle, 0), place, flags, image.bytes(), name)
    }

    pub fn add_allocation(&mut self, allocation: Arc<Allocation>, name: &str) -> usize {
        let (key, bytes) = ((0, allocation.address), allocation.bytes as u64);
        self.add(key, Place::Allocation(allocation), 0, bytes, name)
    }

    fn add(
        &mut self,
        key: (usize, usize),
        place: Place,
        flags: u64,
        bytes: u64,
        name: &str,
    ) -> usize {
        if let Some(index) = self.0.iter().position(|block| block.key == key) {
            return index;
        }
        let (kind, address) = match &place {
            Place::Buffer(..) => (MemoryKind::Buffer, None),
            Place::Image(..) => (MemoryKind::Image, None),
            Place::Allocation(its) => (its.kind, Some(its.address as u64)),
        };
        let about = Memory {
            kind,
            bytes,
            before: format!(
                "{}-{}.before.bin",
                self.0.len(),
                super::files::plain_name(name, "memory")
            ),
            after: None,
            address,
            access: match flags {
                _ if flags & CL_MEM_READ_ONLY != 0 => Access::ReadOnly,
                _ if flags & CL_MEM_WRITE_ONLY != 0 => Access::WriteOnly,
                _ => Access::ReadWrite,
            },
            on_host: kind == MemoryKind::Buffer && flags & CL_MEM_ALLOC_HOST_PTR != 0,
        };
        let is_hidden = flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) != 0;
        let is_borrowed = address.is_some() || flags & CL_MEM_USE_HOST_PTR != 0;
        self.0.push(Block {
            about,
            place,
            is_hidden,
            is_borrowed,
            key,
        });
        self.0.len() - 1
    }
}
