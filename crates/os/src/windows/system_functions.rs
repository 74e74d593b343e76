//! Functions of Windows's own DLLs, by their addresses.

use std::sync::OnceLock;

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::SystemInformation::{
    IMAGE_FILE_MACHINE_AMD64, IMAGE_FILE_MACHINE_UNKNOWN,
};
use windows_sys::Win32::System::Threading::IsWow64Process2;

use super::modules::Module;

/// # Safety
/// `stand_in` must have the function's type, and call the `original`.
pub(super) unsafe fn divert_system_function(
    module: &str,
    name: &str,
    stand_in: *const (),
    original: &OnceLock<usize>,
) -> Result<(), String> {
    let function = system_function(module, name).ok_or_else(|| format!("{module} lacks {name}"))?;
    let stand_ins = |originals: &[usize]| {
        original
            .set(originals[0])
            .ok()
            .map(|()| vec![stand_in as usize])
    };
    // SAFETY: the system's modules stay loaded, and these functions are seldom called.
    unsafe { crate::diversion::divert(&[function], 0..0, stand_ins) }
        .map_err(|cause| format!("{name} cannot be diverted, since {cause}"))
}

/// Its address is the same in all processes [like ours](is_like_ours).
pub(super) fn system_function(module: &str, name: &str) -> Option<usize> {
    Some(Module::load(module.as_ref())?.symbol(name) as usize).filter(|&address| address != 0)
}

pub(super) fn is_like_ours(process: HANDLE) -> bool {
    let (mut emulated, mut native) = (0, 0);
    // SAFETY: the call checks the handle, and only fills the two numbers.
    unsafe { IsWow64Process2(process, &mut emulated, &mut native) };
    (emulated, native) == (IMAGE_FILE_MACHINE_UNKNOWN, IMAGE_FILE_MACHINE_AMD64)
}
