//! What the layer must know of an OpenCL loader in this process.

use std::ffi::CString;

use super::modules::each_module;
use super::unwind::LoadedModule;
use crate::unix::modules::Module;

impl LoadedModule {
    /// Whether its code or its constants hold that text.
    pub fn mentions(&self, text: &str) -> bool {
        let mut is_found = false;
        each_module(|module| {
            // SAFETY: a module has that many headers, and its readable segments are mapped.
            is_found = module.dlpi_addr == self.bias
                && unsafe {
                    let headers =
                        std::slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into());
                    let is_constant = |its: &&libc::Elf64_Phdr| {
                        its.p_type == libc::PT_LOAD
                            && its.p_flags & (libc::PF_R | libc::PF_W) == libc::PF_R
                    };
                    headers.iter().filter(is_constant).any(|its| {
                        let start = self.bias.wrapping_add(its.p_vaddr) as *const _;
                        !libc::memmem(
                            start,
                            its.p_filesz as usize,
                            text.as_ptr().cast(),
                            text.len(),
                        )
                        .is_null()
                    })
                };
            is_found
        });
        is_found
    }

    /// Gives the addresses of the functions that it exports itself. It stays loaded from now on.
    pub fn exports(&self) -> impl Fn(&str) -> Option<usize> {
        let name = crate::unix::modules::module_name_at(self.addresses.start as _);
        // SAFETY: the module is loaded, so its name lasts.
        let name = name.map(|name| CString::from(unsafe { std::ffi::CStr::from_ptr(name) }));
        let module =
            name.and_then(|name| Module::open(&name, libc::RTLD_NOLOAD | libc::RTLD_NODELETE));
        move |name| {
            let address = module.as_ref()?.symbol(name) as u64;
            self.addresses
                .contains(&address)
                .then_some(address as usize)
        }
    }
}
