//! What a `TracyCLCtx` points to.
//!
//! One module of a program may have been built with Tracy's own `TracyOpenCL.hpp`, and the linker
//! notices only where a signature tells. So that header's contexts are told from ours by their first
//! word, and ours are followed by as much room as that header's code writes to.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ffi::c_void;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::context::Context;

/// That header reads its low byte as a context id, and none of ours has this one.
const MARK: u64 = u64::from_le_bytes(*b"?TracyCL");
/// That header's 65,536 queries, and then the index of the next.
const QUERIES: usize = 16 << 16;
const ROOM: usize = QUERIES + 64;

#[repr(C)]
struct Block {
    context: Context,
    room: usize,
    /// The handle points here.
    mark: u64,
}

const MARK_AT: usize = std::mem::offset_of!(Block, mark);

fn layout(room: usize) -> Option<Layout> {
    Layout::from_size_align(size_of::<Block>() + room, align_of::<Block>()).ok()
}

/// Only a program with a client of its own can have used that header. The room takes no memory until it does.
pub fn new(context: Context, has_own_client: bool) -> Option<*mut c_void> {
    let room = if has_own_client { ROOM } else { 0 };
    // SAFETY: the layout is not empty, and begins with a `Block`.
    unsafe {
        let block = std::ptr::NonNull::new(alloc_zeroed(layout(room)?))?;
        block.cast().write(Block {
            context,
            room,
            mark: MARK,
        });
        Some(block.add(MARK_AT).as_ptr().cast())
    }
}

/// # Safety
/// `handle` must be null, or a live context of either header.
pub unsafe fn borrowed<'a>(handle: *mut c_void) -> Option<&'a Context> {
    // SAFETY: the caller vouches for it.
    unsafe { block(handle).map(|block| &(*block).context) }
}

/// Says so if that header's code has opened a zone on it.
///
/// # Safety
/// As for [`borrowed`].
pub unsafe fn check(handle: *mut c_void) {
    // SAFETY: the index lies in the room, if there is any.
    unsafe {
        if block(handle).is_some_and(|block| {
            (*block).room > 0
                && AtomicU32::from_ptr(block.add(1).byte_add(QUERIES).cast()).load(Relaxed) != 0
        }) {
            tell_of_mix();
        }
    }
}

/// # Safety
/// As for [`borrowed`], and it is not used again.
pub unsafe fn destroy(handle: *mut c_void) {
    // SAFETY: the block is from `new`.
    unsafe {
        check(handle);
        if let Some(block) = block(handle) {
            let layout = layout((*block).room);
            block.drop_in_place();
            layout.inspect(|&layout| dealloc(block.cast(), layout));
        }
    }
}

unsafe fn block(handle: *mut c_void) -> Option<*mut Block> {
    // SAFETY: a context of either header begins with a word.
    unsafe {
        if handle.cast::<u64>().as_ref()? != &MARK {
            tell_of_mix();
            return None;
        }
        Some(handle.byte_sub(MARK_AT).cast())
    }
}

#[cold]
fn tell_of_mix() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        os::say(
            "a module built with Tracy's own TracyOpenCL.hpp shares a context with one built with tracy-opencl. \
             Zones on it are lost, and a viewer may crash; switch every target, as tracy_opencl_switch does",
        );
    });
}
