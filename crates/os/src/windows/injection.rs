//! Loads the layer into a program whose loader does not.

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Globalization::{
    CP_UTF8, GetACP, WC_NO_BEST_FIT_CHARS, WideCharToMultiByte,
};
use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetSidSubAuthorityCount, GetTokenInformation, TOKEN_MANDATORY_LABEL,
    TOKEN_QUERY, TokenIntegrityLevel,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

pub use super::children::follow_children;
use super::handles::{checked, wide};
use super::image::{LoadedModule, is_loader};
use super::libraries::loader_of;
use super::watching::{ON_NEW_LOADER, watch};
use crate::LoaderKind;

/// Why the loader of `program` would not load `layer` by itself, if it would not.
pub fn reason(layer: &Path, program: Option<&Path>) -> Option<&'static str> {
    if is_elevated() == Some(true) {
        Some("it ignores layers in an elevated process")
    } else if !is_in_code_page(layer) {
        Some("it cannot open the layer, whose path is not in the system's code page")
    } else if loader_of(program)
        .is_some_and(|its| LoaderKind::of_file(&its) == LoaderKind::WithoutLayers)
    {
        Some("it ignores layers")
    } else {
        None
    }
}

/// The layer's own file, if there is such a [`reason`]. The layer stays loaded in any case.
pub fn own_file() -> Option<PathBuf> {
    // A loader unloads a layer that refuses it.
    super::keep_loaded(own_file as *const _);
    let program = std::env::current_exe().ok();
    super::image::own_module_path().filter(|layer| reason(layer, program.as_deref()).is_some())
}

/// The same test as the loader's.
fn is_elevated() -> Option<bool> {
    const MEDIUM: u32 = 0x2000;
    let (mut token, mut label) = (null_mut(), [0_usize; 16]);
    // SAFETY: the buffer has that size, and then holds a label with its valid id.
    unsafe {
        checked(OpenProcessToken(
            GetCurrentProcess(),
            TOKEN_QUERY,
            &mut token,
        ))
        .ok()?;
        let (token, size, label) = (
            OwnedHandle::from_raw_handle(token),
            size_of_val(&label),
            label.as_mut_ptr(),
        );
        checked(GetTokenInformation(
            token.as_raw_handle(),
            TokenIntegrityLevel,
            label.cast(),
            size as u32,
            &mut 0,
        ))
        .ok()?;
        let id = (*label.cast::<TOKEN_MANDATORY_LABEL>()).Label.Sid;
        let last = (*GetSidSubAuthorityCount(id)).checked_sub(1)?;
        Some(*GetSidSubAuthority(id, last.into()) > MEDIUM)
    }
}

fn is_in_code_page(path: &Path) -> bool {
    let (path, mut has_lost) = (wide(path), 0);
    let mut bytes = vec![0; 2 * path.len()];
    // SAFETY: the path is terminated, and the buffer has that size.
    unsafe {
        if GetACP() != CP_UTF8 {
            let (to, room) = (bytes.as_mut_ptr(), bytes.len() as i32);
            WideCharToMultiByte(
                GetACP(),
                WC_NO_BEST_FIT_CHARS,
                path.as_ptr(),
                -1,
                to,
                room,
                null(),
                &mut has_lost,
            );
        }
    }
    has_lost == 0
}

/// Calls `on_loader` for each OpenCL loader that this process has, and for a later one before it can be used.
pub fn watch_loaders(on_loader: fn(&LoadedModule)) {
    ON_NEW_LOADER.get_or_init(|| on_loader);
    watch();
    LoadedModule::all()
        .iter()
        .filter(|its| is_loader(&its.path))
        .for_each(on_loader);
}

/// Nothing is preloaded here.
pub mod shim {
    use std::path::{Path, PathBuf};

    pub fn load(_layer: &Path) -> Result<Option<PathBuf>, String> {
        Ok(None)
    }

    pub fn write(_folder: &Path) -> std::io::Result<()> {
        Ok(())
    }
}
