//! A `printf` that fails, and tells so through `errno`.

use std::ffi::c_char;

use errno::{Errno, errno, set_errno};

/// Gives `print` a format, and a wide character for it that no locale can encode. Returns whether
/// it has tried to print that. `errno` is left as it was.
#[inline]
pub fn tries_to_print(print: impl FnOnce(*const c_char, u32)) -> bool {
    let before = errno();
    set_errno(Errno(0));
    print(c"%lc".as_ptr(), 0xffff_fffe);
    let is_set = errno() != Errno(0);
    set_errno(before);
    is_set
}

/// Whether [`tries_to_print`] can tell, and nothing gets printed.
pub fn printing_can_fail() -> bool {
    let mut length = 0;
    // SAFETY: the format takes that character, and with a size of zero nothing is written.
    let has_tried = tries_to_print(|format, character| unsafe {
        length = libc::snprintf(std::ptr::null_mut(), 0, format, character);
    });
    has_tried && length < 0
}
