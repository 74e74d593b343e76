//! Walks the calling thread's stack.
//!
//! The system's unwinder works out each frame's layout anew, at about a microsecond a frame.
//! `framehop` remembers it.

use std::ffi::CStr;
use std::ops::Range;

use framehop::{
    CacheNative, ExplicitModuleSectionInfo, MayAllocateDuringUnwind, UnwindRegsNative, Unwinder,
    UnwinderNative,
};

use super::modules::each_module;
use super::process::is_readable;
pub use crate::loaded_module::LoadedModule;
use crate::unix::process::text_from_bytes;

/// The start of an `.eh_frame_hdr` whose next four bytes are the distance to `.eh_frame`.
const USUAL_HEADER: [u8; 2] = [1, 0x1b];

const PAGE: u64 = 4096;
const NOTE_OF_BUILD_ID: u32 = 3;

/// The modules that were loaded at one moment.
#[derive(Default)]
pub struct LoadedModules {
    /// Ascending.
    pub all: Vec<LoadedModule>,
    changes: u64,
    /// How many have been unloaded so far.
    pub unloaded: u64,
    unwinder: UnwinderNative<&'static [u8], MayAllocateDuringUnwind>,
}

impl LoadedModules {
    pub fn now() -> Self {
        let mut modules = Self::default();
        each_module(|module| {
            (modules.changes, modules.unloaded) =
                (module.dlpi_adds + module.dlpi_subs, module.dlpi_subs);
            // SAFETY: the linker has just described it.
            unsafe { modules.add(module) };
            false
        });
        modules.all.sort_by_key(|module| module.addresses.start);
        modules
    }

    unsafe fn add(&mut self, module: &libc::dl_phdr_info) -> Option<()> {
        // SAFETY: a module has that many headers.
        let headers =
            unsafe { std::slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into()) };
        // SAFETY: it has a name.
        let name = unsafe { CStr::from_ptr(module.dlpi_name) };
        let segments = |kind| {
            let headers = headers.iter().filter(move |its| its.p_type == kind);
            headers.map(|its| its.p_vaddr..its.p_vaddr + its.p_memsz)
        };
        let bias = module.dlpi_addr;
        let whole = segments(libc::PT_LOAD).reduce(|all, next| all.start..next.end)?;
        let addresses = bias.wrapping_add(whole.start)..bias.wrapping_add(whole.end);
        let path = match name.to_bytes() {
            [] => std::env::current_exe(),
            name => std::path::absolute(text_from_bytes(name.into())),
        };

        // SAFETY: the ranges lie in loaded segments. They are read only now, or for a frame of this module,
        // which keeps it loaded, and only while the list is current.
        let bytes = |range: &Range<u64>| unsafe {
            let start = bias.wrapping_add(range.start) as *const u8;
            std::slice::from_raw_parts(start, (range.end - range.start) as usize)
        };
        let build_id = segments(libc::PT_NOTE).find_map(|notes| build_id_among(bytes(&notes)));
        self.all.push(LoadedModule {
            path: path.unwrap_or_default(),
            build_id: build_id.unwrap_or_default().into(),
            bias,
            addresses: addresses.clone(),
        });
        let index = segments(libc::PT_GNU_EH_FRAME).next()?;
        let after_header = bytes(&index).strip_prefix(&USUAL_HEADER)?;
        let distance = i32::from_ne_bytes(*after_header.get(2..)?.first_chunk()?);
        let start = (index.start + 4).wrapping_add_signed(distance.into());
        let segment = segments(libc::PT_LOAD).find(|segment| segment.contains(&start))?;
        let frames = start..segment.end;
        let sections = ExplicitModuleSectionInfo {
            eh_frame: Some(bytes(&frames)),
            eh_frame_svma: Some(frames),
            eh_frame_hdr: Some(bytes(&index)),
            eh_frame_hdr_svma: Some(index),
            // It wants the first address to be the base.
            base_svma: whole.start,
            ..Default::default()
        };
        let base = addresses.start;
        let module = framehop::Module::new(String::new(), addresses, base, sections);
        self.unwinder.add_module(module);
        Some(())
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        let mut changes = 0;
        each_module(|module| {
            changes = module.dlpi_adds + module.dlpi_subs;
            true
        });
        changes == self.changes
    }

    #[inline]
    pub fn at(&self, address: u64) -> Option<&LoadedModule> {
        let index = self.all.partition_point(|its| its.addresses.end <= address);
        let module = self.all.get(index)?;
        module.addresses.contains(&address).then_some(module)
    }
}

/// Each note is the lengths of its name and its content, its kind, and then those two.
pub fn build_id_among(mut notes: &[u8]) -> Option<&[u8]> {
    loop {
        let &[name, content, kind] = notes.split_off(..12)?.as_chunks().0 else {
            return None;
        };
        let [name, content] = [name, content].map(|length| {
            let length = u32::from_ne_bytes(length) as usize;
            notes.split_off(..length.next_multiple_of(4))?.get(..length)
        });
        if (name?, u32::from_ne_bytes(kind)) == (b"GNU\0", NOTE_OF_BUILD_ID) {
            return content;
        }
    }
}

/// Where a walk starts. The frame that it was taken in must not have been left.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    here: u64,
    top: u64,
    frame: u64,
    #[cfg(target_arch = "aarch64")]
    link: u64,
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    #[inline(always)]
    pub fn here() -> Self {
        let (here, top, frame);
        // SAFETY: it only copies registers.
        unsafe {
            std::arch::asm!("mov rax, rbp", "mov rcx, rsp", "lea rdx, [rip]", out("rax") frame, out("rcx") top, out("rdx") here)
        };
        Self { here, top, frame }
    }

    fn for_unwinder(self) -> UnwindRegsNative {
        UnwindRegsNative::new(self.here, self.top, self.frame)
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    #[inline(always)]
    pub fn here() -> Self {
        let (here, top, frame, link);
        // SAFETY: it only copies registers.
        unsafe {
            std::arch::asm!("mov x0, x29", "mov x1, sp", "mov x2, x30", "adr x3, .", out("x0") frame, out("x1") top, out("x2") link, out("x3") here)
        };
        Self {
            here,
            top,
            frame,
            link,
        }
    }

    fn for_unwinder(self) -> UnwindRegsNative {
        // SAFETY: `getauxval` has no preconditions. This is on the main thread's stack, which lies above all code.
        let highest = unsafe { libc::getauxval(libc::AT_RANDOM) };
        // Return addresses may be signed in their upper bits.
        let mask =
            framehop::aarch64::PtrAuthMask::from_max_known_address(highest | self.top | self.here);
        UnwindRegsNative::new_with_ptr_auth_mask(mask, self.link, self.top, self.frame)
    }
}

/// It serves the thread that made it.
pub struct Walker {
    cache: CacheNative<MayAllocateDuringUnwind>,
    stack: Range<u64>,
}

impl Walker {
    pub fn for_this_thread() -> Self {
        let (mut start, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: the attributes are used only once they have been filled.
        unsafe {
            let mut attributes = std::mem::zeroed();
            if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
                libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
                libc::pthread_attr_destroy(&mut attributes);
            }
        }
        Self {
            cache: CacheNative::new(),
            stack: start as u64..start as u64 + size as u64,
        }
    }

    /// Adds at most `limit` return addresses, innermost first. `modules` must be current.
    ///
    /// Returns whether they end where a thread's stack does. A coroutine's may end in anything, on
    /// which the system's unwinder faults.
    pub fn walk(
        &mut self,
        from: Registers,
        modules: &LoadedModules,
        limit: usize,
        addresses: &mut Vec<u64>,
    ) -> bool {
        // Where a coroutine's stack ends is not known, so each further page of it is asked about.
        let is_threads = self.stack.contains(&from.top);
        let mut end = match is_threads {
            true => self.stack.end,
            false => (from.top + 1).next_multiple_of(PAGE),
        };
        let mut read = |address: u64| {
            while !is_threads && (end - 7..end + 16 * PAGE).contains(&address) && is_readable(end) {
                end += PAGE;
            }
            // SAFETY: all from the stack's top to `end` is mapped.
            let word = || unsafe { (address as *const u64).read_unaligned() };
            (from.top..end - 7).contains(&address).then(word).ok_or(())
        };
        let (unwinder, registers) = (&modules.unwinder, from.for_unwinder());
        let mut frames = unwinder.iter_frames(from.here, registers, &mut self.cache, &mut read);
        let found = std::iter::from_fn(|| frames.next().ok()?).map(|frame| frame.address());
        addresses.extend(found.take(limit));
        let is_in_module = |&address: &u64| modules.at(address).is_some();
        is_threads && addresses.last().is_some_and(is_in_module)
    }
}
