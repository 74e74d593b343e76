//! What depends on the processor: its registers, and the little of x86-64's instructions that we read.

use framehop::UnwindRegsNative;
use os::observe::{Process, Registers};

/// Elsewhere a return address need not lie at the top of its frame, and no stack is searched.
pub const IS_X86: bool = cfg!(target_arch = "x86_64");
/// Stands for a frame pointer that is not known. No address is that high.
pub const UNKNOWN: u64 = 1 << 62;

const BRANCH_TARGET: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
const BOUND_PREFIX: [u8; 1] = [0xf2];

#[cfg(target_arch = "x86_64")]
mod registers {
    use super::{Registers, UNKNOWN, UnwindRegsNative};

    pub fn for_unwinder(from: Registers) -> UnwindRegsNative {
        UnwindRegsNative::new(from.instruction, from.stack, from.frame.unwrap_or(UNKNOWN))
    }

    pub fn frame_pointer(registers: &UnwindRegsNative) -> u64 {
        registers.bp()
    }
}

#[cfg(target_arch = "aarch64")]
mod registers {
    use super::{Registers, UNKNOWN, UnwindRegsNative};

    pub fn for_unwinder(from: Registers) -> UnwindRegsNative {
        // Return addresses may be signed in their upper bits.
        let mask = framehop::aarch64::PtrAuthMask::from_max_known_address((1 << 48) - 1);
        let (link, frame) = (from.link.unwrap_or(0), from.frame.unwrap_or(UNKNOWN));
        UnwindRegsNative::new_with_ptr_auth_mask(mask, link, from.stack, frame)
    }

    pub fn frame_pointer(registers: &UnwindRegsNative) -> u64 {
        registers.fp()
    }
}

pub use registers::{for_unwinder, frame_pointer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    At(u64),
    /// It was called through a register.
    Unknown,
}

fn code<const N: usize>(process: &Process, address: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    (IS_X86 && process.read(address, &mut bytes)).then_some(bytes)
}

/// What the instruction before `address` calls. `None` if it is no call, and so this is no return address.
pub fn call_before(
    process: &Process,
    address: u64,
    is_code: impl Fn(u64) -> bool,
) -> Option<Callee> {
    let before: [u8; 7] = code(process, address.checked_sub(7)?)?;
    let near = address.wrapping_add_signed(i32::from_le_bytes(*before.last_chunk()?).into());
    let callee = match before {
        [_, _, 0xe8, ..] if is_code(near) => behind_stub(process, near),
        [_, 0xff, 0x15, ..] => u64::from_ne_bytes(code(process, near)?),
        // Through a register, and through memory with no, a short or a long offset.
        [.., 0xff, 0xd0..=0xd7 | 0x10..=0x17]
        | [.., 0xff, 0x14 | 0x50..=0x57, _]
        | [.., 0xff, 0x54, _, _]
        | [_, 0xff, 0x90..=0x97, ..]
        | [0xff, 0x14 | 0x94, ..] => return Some(Callee::Unknown),
        _ => return None,
    };
    Some(match is_code(callee) {
        true => Callee::At(callee),
        false => Callee::Unknown,
    })
}

/// A call of another module's function goes to a jump through a table.
fn behind_stub(process: &Process, function: u64) -> u64 {
    let target = || {
        let all: [u8; 12] = code(process, function)?;
        let rest = all.strip_prefix(&BRANCH_TARGET).unwrap_or(&all);
        let rest = rest.strip_prefix(&BOUND_PREFIX).unwrap_or(rest);
        let (distance, rest) = rest.strip_prefix(&[0xff, 0x25])?.split_first_chunk()?;
        let next = function + (all.len() - rest.len()) as u64;
        let entry = next.wrapping_add_signed(i32::from_le_bytes(*distance).into());
        code(process, entry).map(u64::from_ne_bytes)
    };
    target().unwrap_or(function)
}

/// How many bytes the function takes for its variables, by the `sub rsp` among its first instructions.
pub fn room_for_locals(process: &Process, function: u64) -> u64 {
    let start: [u8; 48] = code(process, function).unwrap_or([0; 48]);
    let found = start.windows(7).find_map(|bytes| match *bytes {
        [0x48, 0x83, 0xec, short, ..] => Some(short.into()),
        [0x48, 0x81, 0xec, a, b, c, d] => Some(u32::from_le_bytes([a, b, c, d])),
        _ => None,
    });
    u64::from(found.unwrap_or(0)) & !7
}
