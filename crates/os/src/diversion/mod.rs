//! Sends the calls of a function to a stand-in, whoever makes them and however they found its address.
//!
//! A jump is written over the function's first five bytes, in this process's memory only. The instructions that
//! were there move to a page nearby, where they still lead into the rest of the function.

mod instructions;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::system::code;
use instructions::{JUMP_BYTES, jump, moved_start};

/// Each function's room on that page: the way to its stand-in, and then its moved start.
const ROOM: usize = 96;
const MOVED_AT: usize = 50;
/// More than a function's start can take.
const START_BYTES: usize = 24;
const SEARCH_STEP: usize = 1 << 20;
/// A jump reaches twice as far.
const SEARCH_LIMIT: usize = 1 << 30;

/// Diverts all `functions`, or none. `stand_ins` is given an address for each that still runs the
/// original, and returns where each is to lead. Calls that return into `exempt` run the original.
/// The error is the cause, for a message.
///
/// # Safety
/// They must be functions of one module that stays loaded, and each stand-in must have its function's type.
/// No thread may be within their first five bytes.
pub unsafe fn divert(
    functions: &[usize],
    exempt: Range<u64>,
    stand_ins: impl FnOnce(&[usize]) -> Option<Vec<usize>>,
) -> Result<(), String> {
    if !cfg!(target_arch = "x86_64") {
        return Err("functions can be diverted only on x86-64".into());
    }
    let (Some(&first), Some(&last)) = (functions.iter().min(), functions.iter().max()) else {
        return Ok(());
    };
    let mut bytes = vec![0; functions.len() * ROOM];
    let page = memory_near(first, bytes.len()).ok_or("there is no free memory near its code")?;
    let room_of = |index| page + index * ROOM;
    let originals = Vec::from_iter((0..functions.len()).map(|index| room_of(index) + MOVED_AT));
    for (index, room) in bytes.chunks_mut(ROOM).enumerate() {
        // SAFETY: code is readable, and a module does not end with a function's start.
        let start = unsafe { (functions[index] as *const [u8; START_BYTES]).read() };
        let moved = moved_start(&start, functions[index], originals[index]);
        let moved = moved.ok_or_else(|| {
            format!("a function begins with code that cannot be moved: {start:02x?}")
        })?;
        room[MOVED_AT..][..moved.len()].copy_from_slice(&moved);
    }
    let Some(stand_ins) = stand_ins(&originals) else {
        return Ok(());
    };
    for (room, stand_in) in bytes.chunks_mut(ROOM).zip(stand_ins) {
        room[..MOVED_AT].copy_from_slice(&way_to(stand_in, &exempt));
    }
    let jumps = (functions.iter().enumerate()).map(|(index, &at)| jump(at, room_of(index)));
    let jumps: Vec<_> = jumps.collect::<Option<_>>().ok_or("its code is too long")?;
    // SAFETY: the page is ours and of that size. The caller vouches for the functions, which are writable meanwhile.
    let written = unsafe {
        (page as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        code::make_executable(page..page + bytes.len()).and_then(|()| {
            code::while_writable(first..last + JUMP_BYTES, || {
                (functions.iter().zip(jumps)).for_each(|(&at, jump)| overwrite(at, jump))
            })
        })
    };
    written.map_err(|error| format!("the system does not let its code be changed: {error}"))
}

/// Code that jumps to `stand_in`, or to its own end for an exempt caller. No call keeps `r11` or the flags.
fn way_to(stand_in: usize, exempt: &Range<u64>) -> Vec<u8> {
    let parts: [&[u8]; 8] = [
        &[0x4c, 0x8b, 0x1c, 0x24],        // mov r11, [rsp]
        &[0x4c, 0x2b, 0x1d, 15, 0, 0, 0], // sub r11, [start]
        &[0x4c, 0x3b, 0x1d, 16, 0, 0, 0], // cmp r11, [length]
        &[0x72, 30],                      // jb end
        &[0xff, 0x25, 16, 0, 0, 0],       // jmp [stand_in]
        &exempt.start.to_le_bytes(),
        &(exempt.end - exempt.start).to_le_bytes(),
        &(stand_in as u64).to_le_bytes(),
    ];
    parts.concat()
}

fn memory_near(address: usize, length: usize) -> Option<usize> {
    let middle = address - address % SEARCH_STEP;
    let distances = (SEARCH_STEP..SEARCH_LIMIT).step_by(SEARCH_STEP);
    let places = distances.flat_map(|far| [middle.checked_sub(far), middle.checked_add(far)]);
    places.flatten().find(|&at| code::allocate_at(at, length))
}

/// In one store where the function's alignment allows, so that another thread never sees half a jump.
unsafe fn overwrite(function: usize, jump: [u8; JUMP_BYTES]) {
    let offset = function % 8;
    // SAFETY: the caller has made the function's page writable.
    unsafe {
        if offset + JUMP_BYTES > 8 {
            return (function as *mut [u8; JUMP_BYTES]).write(jump);
        }
        let word = AtomicU64::from_ptr((function - offset) as *mut u64);
        let mut bytes = word.load(SeqCst).to_ne_bytes();
        bytes[offset..][..JUMP_BYTES].copy_from_slice(&jump);
        word.store(u64::from_ne_bytes(bytes), SeqCst);
    }
}
