//! How many bytes a command moves.

mod hashing;

use std::sync::Mutex;

use opencl_sys::{
    CL_IMAGE_ELEMENT_SIZE, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_SIZE,
    CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
};
use os::locks::lock;
use rustc_hash::FxHashMap;
use timing::driver::info;

use crate::arguments::{Below, MapFlags, MigrateFlags, Ptr, Sizes, items};
use crate::objects::{Object, Objects, find};
pub use hashing::Hashing;

#[derive(Clone, Copy)]
pub enum Extent {
    Bytes(usize),
    /// Three sizes: bytes, rows and slices.
    Rect(Sizes),
    /// An image, and three sizes in its elements.
    Image(Ptr, Sizes),
    /// A list of memory objects.
    Whole(u32, *const Ptr),
    /// Lists of pointers and of sizes. With no size, or zero, it is the whole allocation.
    Ranges(u32, *const Ptr, Sizes),
}

#[derive(Clone, Copy)]
pub enum Transfer {
    Copy(Extent),
    /// Of a memory object, or at a pointer to shared memory.
    Map(Ptr, MapFlags, Extent),
    /// Of the same, with the pointer that the map gave.
    Unmap(Ptr, Ptr),
    Migrate(MigrateFlags, Extent),
}

/// The pointer of each open map and what it will write back, by its object.
#[derive(Default)]
pub struct Maps(Mutex<FxHashMap<usize, Vec<(u64, u64)>>>);

impl Maps {
    /// A program may release an object that it has never unmapped.
    pub fn forget(&self, object: Ptr) {
        lock(&self.0).remove(&(object as usize));
    }

    /// `returned` is what a call for a memory object's map gave.
    ///
    /// # Safety
    /// The driver must have accepted the transfer's arguments.
    pub unsafe fn bytes_of(
        &self,
        transfer: Transfer,
        below: Below,
        objects: &Objects,
        returned: Option<u64>,
    ) -> u64 {
        // SAFETY: the caller vouches for the arguments.
        let size = |extent| unsafe { size_of(extent, below, objects) };
        match transfer {
            Transfer::Copy(extent) => size(extent),
            Transfer::Migrate(flags, extent) => {
                let has_content = flags.0 & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED == 0;
                if has_content { size(extent) } else { 0 }
            }
            Transfer::Map(object, flags, extent) => {
                let size = size(extent);
                let is_shared = find!(objects, object, Object::Memory(..) => ()).is_none();
                let pointer = returned.filter(|_| !is_shared).unwrap_or(object as u64);
                let writes = flags.0 & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) != 0;
                let map = (pointer, if writes { size } else { 0 });
                lock(&self.0).entry(object as usize).or_default().push(map);
                let reads = flags.0 & CL_MAP_WRITE_INVALIDATE_REGION == 0;
                if reads { size } else { 0 }
            }
            Transfer::Unmap(object, pointer) => {
                let mut all = lock(&self.0);
                let bytes = all.get_mut(&(object as usize)).and_then(|open| {
                    let index = open.iter().rposition(|map| map.0 == pointer as u64)?;
                    Some(open.remove(index).1)
                });
                if all.get(&(object as usize)).is_some_and(Vec::is_empty) {
                    all.remove(&(object as usize));
                }
                bytes.unwrap_or(0)
            }
        }
    }
}

unsafe fn size_of(extent: Extent, below: Below, objects: &Objects) -> u64 {
    // SAFETY: the driver has accepted the lists and the objects, and each property is a `usize`.
    unsafe {
        let volume = |region| {
            let sizes = items(region, 3).iter().copied();
            sizes.reduce(usize::saturating_mul)
        };
        let ask = |get: Option<_>, object, name| info::<usize>(get?, object, name).ok();
        let size = match extent {
            Extent::Bytes(bytes) => Some(bytes),
            Extent::Rect(region) => volume(region),
            Extent::Image(image, region) => {
                let element = ask(below.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
                volume(region).map(|volume| volume.saturating_mul(element.unwrap_or(0)))
            }
            Extent::Whole(count, list) => {
                let size = |&object| ask(below.clGetMemObjectInfo, object, CL_MEM_SIZE);
                Some(items(list, count as usize).iter().filter_map(size).sum())
            }
            Extent::Ranges(count, pointers, sizes) => {
                let size = |(index, &pointer)| match items(sizes, count as usize).get(index) {
                    Some(&size @ 1..) => Some(size),
                    _ => objects.with(pointer as usize, |its| Some(its.at(0).bytes as usize)),
                };
                let pointers = items(pointers, count as usize).iter().enumerate();
                Some(pointers.filter_map(size).sum())
            }
        };
        size.unwrap_or(0) as u64
    }
}
