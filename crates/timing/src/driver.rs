//! The calls into OpenCL that read events, through a table, so that they reach the loader that the
//! program uses, or the layer below ours.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};

use opencl_sys::{
    CL_COMMAND_BARRIER, CL_COMMAND_MARKER, CL_COMMAND_USER, CL_EVENT_COMMAND_EXECUTION_STATUS,
    CL_EVENT_COMMAND_QUEUE, CL_EVENT_COMMAND_TYPE, cl_int, cl_uint,
};
use os::locks::calling_out;

pub type Handle = *mut c_void;
pub type RetainOrRelease = unsafe extern "C" fn(Handle) -> cl_int;
pub type GetInfo = unsafe extern "C" fn(Handle, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;

#[derive(Clone, Copy, Debug)]
pub struct Driver {
    pub retain_event: RetainOrRelease,
    pub release_event: RetainOrRelease,
    pub get_event_info: GetInfo,
    pub get_event_profiling_info: GetInfo,
}

impl Driver {
    /// The same for two tables of the same functions.
    pub fn addresses(&self) -> [usize; 4] {
        [
            self.retain_event as usize,
            self.release_event as usize,
            self.get_event_info as usize,
            self.get_event_profiling_info as usize,
        ]
    }
}

/// One reference to an event, which it releases.
#[derive(Debug)]
pub struct Event {
    handle: NonNull<c_void>,
    driver: &'static Driver,
}

// SAFETY: OpenCL's event functions may be called from any thread.
unsafe impl Send for Event {}

impl Event {
    /// Takes a further reference.
    ///
    /// # Safety
    /// `handle` must be a live event of `driver`.
    #[inline(always)]
    pub unsafe fn retain(driver: &'static Driver, handle: NonNull<c_void>) -> Result<Self, cl_int> {
        // SAFETY: the caller vouches for the handle.
        checked(unsafe { (driver.retain_event)(handle.as_ptr()) })?;
        Ok(Self { handle, driver })
    }

    /// Takes over the caller's reference.
    ///
    /// # Safety
    /// As for [`Event::retain`], and the caller must own that reference.
    pub unsafe fn adopt(driver: &'static Driver, handle: NonNull<c_void>) -> Self {
        Self { handle, driver }
    }

    pub fn handle(&self) -> Handle {
        self.handle.as_ptr()
    }

    /// Positive while the command is unfinished, negative if it failed.
    #[inline(always)]
    pub fn status(&self) -> Result<cl_int, cl_int> {
        self.property(CL_EVENT_COMMAND_EXECUTION_STATUS)
    }

    pub(crate) fn is_user_event(&self) -> bool {
        self.property(CL_EVENT_COMMAND_TYPE) == Ok(CL_COMMAND_USER)
    }

    pub(crate) fn is_marker(&self) -> bool {
        let kind = self.property(CL_EVENT_COMMAND_TYPE);
        matches!(kind, Ok(CL_COMMAND_MARKER | CL_COMMAND_BARRIER))
    }

    /// Only to compare, since the queue may be gone. Zero for a user event.
    pub(crate) fn queue(&self) -> Option<usize> {
        self.property(CL_EVENT_COMMAND_QUEUE).ok()
    }

    /// `T` is the integer type of that property.
    fn property<T: Default>(&self, name: cl_uint) -> Result<T, cl_int> {
        // SAFETY: we hold a reference, and any bytes are a valid integer.
        calling_out(|| unsafe { info(self.driver.get_event_info, self.handle(), name) })
    }

    /// One of the `CL_PROFILING_COMMAND_*` times.
    #[inline(always)]
    pub fn stamp(&self, which: cl_uint) -> Result<u64, cl_int> {
        let get = self.driver.get_event_profiling_info;
        // SAFETY: we hold a reference, and every stamp is a `cl_ulong`.
        calling_out(|| unsafe { info(get, self.handle(), which) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is the reference that we hold.
        calling_out(|| unsafe { (self.driver.release_event)(self.handle()) });
    }
}

pub fn checked(status: cl_int) -> Result<(), cl_int> {
    if status == 0 { Ok(()) } else { Err(status) }
}

/// # Safety
/// `object` must be live and of the kind that `get` takes, and any bytes must be a valid `T`.
pub unsafe fn info<T: Default>(get: GetInfo, object: Handle, name: cl_uint) -> Result<T, cl_int> {
    let mut value = T::default();
    let to = (&raw mut value).cast();
    // SAFETY: the driver writes at most the size that it is given.
    checked(unsafe { get(object, name, size_of::<T>(), to, null_mut()) })?;
    Ok(value)
}

/// A property that is an array. `get` takes a size, a buffer and a place for the size needed.
///
/// # Safety
/// `get` must write no more than the size that it is given, and any bytes must be a valid `T`.
pub unsafe fn list<T: Default + Clone>(
    get: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<T>, cl_int> {
    const LIMIT: usize = 1 << 26;
    let mut size = 0;
    checked(get(0, null_mut(), &mut size))?;
    let mut values = vec![T::default(); size.min(LIMIT) / size_of::<T>()];
    let size = size_of_val(values.as_slice());
    checked(get(size, values.as_mut_ptr().cast(), null_mut()))?;
    Ok(values)
}

/// A property that is a C string.
///
/// # Safety
/// As for [`info`].
pub unsafe fn text(get: GetInfo, object: Handle, name: cl_uint) -> Option<String> {
    // SAFETY: the caller vouches for the object.
    let bytes = unsafe { list(|size, to, needed| get(object, name, size, to, needed)) };
    bytes.ok().as_deref().map(text_in)
}

pub fn text_in(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.trim_end_matches('\0').trim().to_owned()
}
