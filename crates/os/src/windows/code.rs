//! Memory that holds code.

use std::io;
use std::ops::Range;

use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RESERVE, PAGE_EXECUTE_READ, PAGE_EXECUTE_READWRITE, PAGE_READWRITE,
    VirtualAlloc, VirtualProtect,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::handles::checked;

/// Writable memory that lasts for good. False if something else is there.
pub fn allocate_at(address: usize, length: usize) -> bool {
    let kind = MEM_RESERVE | MEM_COMMIT;
    // SAFETY: reserving fails where anything is mapped.
    address != 0 && !unsafe { VirtualAlloc(address as _, length, kind, PAGE_READWRITE) }.is_null()
}

/// # Safety
/// Nothing may write to its pages any more.
pub unsafe fn make_executable(code: Range<usize>) -> io::Result<()> {
    // SAFETY: the caller vouches for that.
    unsafe { protect(&code, PAGE_EXECUTE_READ) }.map(drop)
}

/// Other threads may go on running the code meanwhile.
///
/// # Safety
/// Its pages must hold only code and constants.
pub unsafe fn while_writable(code: Range<usize>, change: impl FnOnce()) -> io::Result<()> {
    // SAFETY: the caller vouches for that.
    unsafe {
        let before = protect(&code, PAGE_EXECUTE_READWRITE)?;
        change();
        let _ = protect(&code, before);
    }
    Ok(())
}

/// Returns the access that it had.
unsafe fn protect(code: &Range<usize>, access: u32) -> io::Result<u32> {
    let mut before = 0;
    // SAFETY: the callers vouch for the range.
    unsafe {
        FlushInstructionCache(GetCurrentProcess(), code.start as _, code.len());
        checked(VirtualProtect(
            code.start as _,
            code.len(),
            access,
            &mut before,
        ))?;
    }
    Ok(before)
}
