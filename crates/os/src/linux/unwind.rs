//! Walks the calling thread's stack.
//!
//! The system's unwinder works out each frame's layout anew, at about a microsecond a frame.
//! `framehop` remembers it.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::path::PathBuf;

use framehop::{
    CacheNative, ExplicitModuleSectionInfo, MayAllocateDuringUnwind, UnwindRegsNative, Unwinder,
    UnwinderNative,
};

use crate::unix::process::text_from_bytes;

/// The start of an `.eh_frame_hdr` whose next four bytes are the distance to `.eh_frame`.
const USUAL_HEADER: [u8; 2] = [1, 0x1b];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadedModule {
    pub path: PathBuf,
    /// An address, less this, is the one in the file.
    pub bias: u64,
    pub addresses: Range<u64>,
}

/// The modules that were loaded at one moment.
#[derive(Default)]
pub struct LoadedModules {
    /// Ascending.
    pub all: Vec<LoadedModule>,
    changes: u64,
    unwinder: UnwinderNative<&'static [u8], MayAllocateDuringUnwind>,
}

/// `visit` returns true to stop.
fn each_module<F: FnMut(&libc::dl_phdr_info) -> bool>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&libc::dl_phdr_info) -> bool>(
        module: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the linker passes a module, and the closure from below.
        crate::locks::guarded(|| unsafe { (*visit.cast::<F>())(&*module) }).into()
    }
    // SAFETY: the callback takes that closure.
    unsafe { libc::dl_iterate_phdr(Some(call::<F>), (&raw mut visit).cast()) };
}

impl LoadedModules {
    pub fn now() -> Self {
        let mut modules = Self::default();
        each_module(|module| {
            modules.changes = module.dlpi_adds + module.dlpi_subs;
            // SAFETY: the linker has just described it.
            unsafe { modules.add(module) };
            false
        });
        modules.all.sort_by_key(|module| module.addresses.start);
        modules
    }

    unsafe fn add(&mut self, module: &libc::dl_phdr_info) -> Option<()> {
        // SAFETY: a module has that many headers, and a name.
        let (headers, name) = unsafe {
            (
                std::slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into()),
                CStr::from_ptr(module.dlpi_name),
            )
        };
        let segments = |kind| {
            headers
                .iter()
                .filter(move |its| its.p_type == kind)
                .map(|its| its.p_vaddr..its.p_vaddr + its.p_memsz)
        };
        let (bias, whole) = (
            module.dlpi_addr,
            segments(libc::PT_LOAD).reduce(|all, next| all.start..next.end)?,
        );
        let addresses = bias.wrapping_add(whole.start)..bias.wrapping_add(whole.end);
        let path = match name.to_bytes() {
            [] => std::env::current_exe(),
            name => std::path::absolute(text_from_bytes(name.into())),
        };
        self.all.push(LoadedModule {
            path: path.unwrap_or_default(),
            bias,
            addresses: addresses.clone(),
        });

        // SAFETY: both ranges lie in loaded segments. They are read only for a frame of this module,
        // which keeps it loaded, and only while the list is current.
        let bytes = |range: &Range<u64>| unsafe {
            std::slice::from_raw_parts(
                bias.wrapping_add(range.start) as *const u8,
                (range.end - range.start) as usize,
            )
        };
        let index = segments(libc::PT_GNU_EH_FRAME).next()?;
        let distance = bytes(&index)
            .strip_prefix(&USUAL_HEADER)?
            .get(2..)?
            .first_chunk()?;
        let start = (index.start + 4).wrapping_add_signed(i32::from_ne_bytes(*distance).into());
        let frames = start
            ..segments(libc::PT_LOAD)
                .find(|segment| segment.contains(&start))?
                .end;
        let sections = ExplicitModuleSectionInfo {
            eh_frame: Some(bytes(&frames)),
            eh_frame_svma: Some(frames),
            eh_frame_hdr: Some(bytes(&index)),
            eh_frame_hdr_svma: Some(index),
            ..Default::default()
        };
        // It wants the first address to be the base.
        let sections = ExplicitModuleSectionInfo {
            base_svma: whole.start,
            ..sections
        };
        self.unwinder.add_module(framehop::Module::new(
            String::new(),
            addresses.clone(),
            addresses.start,
            sections,
        ));
        Some(())
    }

    #[inline]
    fn is_current(&self) -> bool {
        let mut changes = 0;
        each_module(|module| {
            changes = module.dlpi_adds + module.dlpi_subs;
            true
        });
        changes == self.changes
    }

    #[inline]
    pub fn at(&self, address: u64) -> Option<&LoadedModule> {
        let index = self
            .all
            .partition_point(|module| module.addresses.end <= address);
        self.all
            .get(index)
            .filter(|module| module.addresses.contains(&address))
    }
}

/// It serves the thread that made it.
pub struct Walker {
    cache: CacheNative<MayAllocateDuringUnwind>,
    stack: Range<u64>,
    /// On the main thread's stack, which lies above all code.
    highest: u64,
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
            // SAFETY: `getauxval` has no preconditions.
            highest: unsafe { libc::getauxval(libc::AT_RANDOM) },
        }
    }

    /// Adds at most `limit` return addresses, innermost first. False, with none added, if `modules` is out of date.
    #[inline(always)]
    pub fn walk(
        &mut self,
        modules: &LoadedModules,
        limit: usize,
        addresses: &mut Vec<u64>,
    ) -> bool {
        if !modules.is_current() {
            return false;
        }
        let (here, top, registers) = registers(self.highest);
        if !self.stack.contains(&top) {
            walk_other_stack(limit, addresses);
            return true;
        }
        let readable = top..self.stack.end - 7;
        let mut read = |address| {
            // SAFETY: all of this thread's stack above its top is mapped.
            let word = || unsafe { (address as *const u64).read_unaligned() };
            readable.contains(&address).then(word).ok_or(())
        };
        let mut frames = modules
            .unwinder
            .iter_frames(here, registers, &mut self.cache, &mut read);
        addresses.extend(
            std::iter::from_fn(|| frames.next().ok()?)
                .take(limit)
                .map(|frame| frame.address()),
        );
        true
    }
}

/// For a coroutine's stack, whose end is not known.
#[cold]
fn walk_other_stack(limit: usize, addresses: &mut Vec<u64>) {
    let mut found = vec![std::ptr::null_mut(); limit];
    // SAFETY: the list has that much room.
    let count = unsafe { libc::backtrace(found.as_mut_ptr(), limit as c_int) };
    addresses.extend(
        found
            .iter()
            .take(count as usize)
            .map(|&address| address as u64),
    );
}

/// With the instruction's address and the top of the stack.
#[inline(always)]
#[cfg(target_arch = "x86_64")]
fn registers(_highest: u64) -> (u64, u64, UnwindRegsNative) {
    let (here, top, frame);
    // SAFETY: it only copies registers.
    unsafe {
        std::arch::asm!("mov rax, rbp", "mov rcx, rsp", "lea rdx, [rip]", out("rax") frame, out("rcx") top, out("rdx") here)
    };
    (here, top, UnwindRegsNative::new(here, top, frame))
}

#[inline(always)]
#[cfg(target_arch = "aarch64")]
fn registers(highest: u64) -> (u64, u64, UnwindRegsNative) {
    let (here, top, frame, link);
    // SAFETY: it only copies registers.
    unsafe {
        std::arch::asm!("mov x0, x29", "mov x1, sp", "mov x2, x30", "adr x3, .", out("x0") frame, out("x1") top, out("x2") link, out("x3") here)
    };
    // Return addresses may be signed in their upper bits.
    let mask = framehop::aarch64::PtrAuthMask::from_max_known_address(highest | top | here);
    (
        here,
        top,
        UnwindRegsNative::new_with_ptr_auth_mask(mask, link, top, frame),
    )
}
