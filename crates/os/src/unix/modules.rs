//! The modules of a process. Whatever asks the dynamic linker takes its lock, whose holder may be a
//! constructor that waits for one of ours. So none of ours may be held.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;

/// The name of the module that holds `address`. It lasts for as long as that is loaded.
pub fn module_name_at(address: *const c_void) -> Option<*const c_char> {
    // SAFETY: `dladdr` takes any address, and only fills `module`.
    unsafe {
        let mut module: libc::Dl_info = std::mem::zeroed();
        let address = std::ptr::without_provenance(address.addr());
        (libc::dladdr(address, &mut module) != 0).then_some(module.dli_fname)
    }
}

/// Stops `dlclose` from unmapping the module that holds `code`.
pub fn keep_loaded(code: *const c_void) {
    if let Some(name) = module_name_at(code) {
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
        // SAFETY: `RTLD_NOLOAD` runs no new code. The main program is not found by name.
        without_error(unsafe { libc::dlopen(name, flags) });
    }
}

/// A module that stays loaded, or all that the program's own code can see.
pub struct Module(pub(crate) *mut c_void);

impl Module {
    /// Runs the module's code, so a program with more rights than its user refuses.
    pub fn load(path: &Path) -> Option<Self> {
        let path = CString::new(path.as_os_str().as_encoded_bytes()).ok()?;
        (!crate::system::is_privileged()).then(|| Self::open(&path, 0))?
    }

    pub(crate) fn open(name: &CStr, flags: c_int) -> Option<Self> {
        // SAFETY: the name is terminated.
        let handle = without_error(unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | flags) });
        (!handle.is_null()).then_some(Self(handle))
    }

    /// Null if it has none of that name.
    pub fn symbol(&self, name: &str) -> *const () {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: the module is open, and the name terminated.
        without_error(unsafe { libc::dlsym(self.0, name.as_ptr()) }).cast()
    }
}

/// Leaves no error for the program to find.
fn without_error(result: *mut c_void) -> *mut c_void {
    if result.is_null() {
        // SAFETY: `dlerror` has no preconditions.
        unsafe { libc::dlerror() };
    }
    result
}

/// LeakSanitizer's switches, where the program has it.
#[derive(Clone, Copy)]
pub struct LeakChecker([Option<extern "C" fn()>; 2]);

impl LeakChecker {
    pub fn find() -> Self {
        // SAFETY: both functions take and return nothing, and a missing one is null.
        let find = |name| unsafe {
            std::mem::transmute::<*const (), Option<extern "C" fn()>>(
                Module(libc::RTLD_DEFAULT).symbol(name),
            )
        };
        Self(["__lsan_disable", "__lsan_enable"].map(find))
    }

    /// Runs `work`, whose allocations last for good but are pointed to only from memory that the
    /// checker does not search. It would report them, and fail a healthy program.
    pub fn exempting(self, work: impl FnOnce()) {
        self.0[0].inspect(|disable| disable());
        work();
        self.0[1].inspect(|enable| enable());
    }
}
