//! Memory that two processes share. It is named after the one that makes it, which has only one.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{
    ERROR_ALREADY_EXISTS, ERROR_INVALID_PARAMETER, GetLastError, INVALID_HANDLE_VALUE,
};
use windows_sys::Win32::System::Memory::{
    CreateFileMappingW, FILE_MAP_WRITE, MEMORY_MAPPED_VIEW_ADDRESS, MapViewOfFile,
    OpenFileMappingW, PAGE_READWRITE, UnmapViewOfFile,
};
use windows_sys::Win32::System::Threading::PROCESS_SYNCHRONIZE;

use super::handles::{ends_within, open_process, owned, wide};
pub use crate::mapped::Mapped;

/// A page before the rest has two words: the length of the rest, and the id of the process that has attached it.
const HEADER: usize = 4096;
const PAUSE: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(25));

/// It begins as zeros. A page takes memory once it has been touched, but all count toward the system's commit limit.
#[derive(Debug)]
pub struct SharedMemory {
    id: Option<i32>,
    mapped: Mapped,
    other: OnceLock<OwnedHandle>,
    _mapping: OwnedHandle,
}

impl std::ops::Deref for SharedMemory {
    type Target = Mapped;

    #[inline(always)]
    fn deref(&self) -> &Mapped {
        &self.mapped
    }
}

fn name_of(id: i32) -> Vec<u16> {
    wide(format!("Local\\tracy-opencl/{id}/records"))
}

impl SharedMemory {
    /// Only the same user can attach it. It goes with the last process that has.
    pub fn create(len: usize) -> io::Result<Self> {
        Self::make(Some(std::process::id() as i32), len)
    }

    /// For the threads of this process alone.
    pub fn private(len: usize) -> io::Result<Self> {
        Self::make(None, len)
    }

    fn make(id: Option<i32>, len: usize) -> io::Result<Self> {
        let (name, size) = (id.map(name_of), (HEADER + len) as u64);
        let name = name.as_ref().map_or(null(), |name| name.as_ptr());
        let (no_file, high, low) = (INVALID_HANDLE_VALUE, (size >> 32) as u32, size as u32);
        // SAFETY: the name is null or terminated.
        let mapping = unsafe {
            let mapping = owned(CreateFileMappingW(
                no_file,
                null(),
                PAGE_READWRITE,
                high,
                low,
                name,
            ))?;
            if id.is_some() && GetLastError() == ERROR_ALREADY_EXISTS {
                return Err(io::ErrorKind::AlreadyExists.into());
            }
            mapping
        };
        Self::map(id, mapping, Some(len))
    }

    pub fn attach(id: i32) -> io::Result<Self> {
        // While we hold this, no other process gets that id.
        let maker = open_process(id as u32, PROCESS_SYNCHRONIZE)?;
        // SAFETY: the name is terminated.
        let mapping = unsafe { owned(OpenFileMappingW(FILE_MAP_WRITE, 0, name_of(id).as_ptr())) }?;
        let memory = Self::map(Some(id), mapping, None)?;
        memory.other.get_or_init(|| maker);
        memory
            .attached_by()
            .store(std::process::id().into(), SeqCst);
        Ok(memory)
    }

    /// Its maker gives the `new_len`.
    fn map(id: Option<i32>, mapping: OwnedHandle, new_len: Option<usize>) -> io::Result<Self> {
        // SAFETY: the view is of the whole mapping, which its maker has made that long. It is unmapped only when dropped.
        let mapped = unsafe {
            let view = MapViewOfFile(mapping.as_raw_handle(), FILE_MAP_WRITE, 0, 0, 0).Value;
            if view.is_null() {
                return Err(io::Error::last_os_error());
            }
            let len = AtomicU64::from_ptr(view.cast());
            new_len.inspect(|&new| len.store(new as u64, SeqCst));
            Mapped::new(view.byte_add(HEADER).cast(), len.load(SeqCst) as usize)
        };
        Ok(Self {
            id,
            mapped,
            other: OnceLock::new(),
            _mapping: mapping,
        })
    }

    fn attached_by(&self) -> &AtomicU64 {
        // SAFETY: the header is mapped for as long as `self` lives.
        unsafe { AtomicU64::from_ptr(self.start().sub(HEADER - 8).cast()) }
    }

    pub fn id(&self) -> Option<i32> {
        self.id
    }

    /// Whether it is known that no other process has it any more.
    pub fn is_abandoned(&self) -> bool {
        if self.id.is_some() && self.other.get().is_none() {
            match open_process(self.attached_by().load(SeqCst) as u32, PROCESS_SYNCHRONIZE) {
                Ok(other) => _ = self.other.set(other),
                Err(error) => return error.raw_os_error() == Some(ERROR_INVALID_PARAMETER as i32),
            }
        }
        self.other.get().is_some_and(|other| ends_within(other, 0))
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        let view = self.start().wrapping_sub(HEADER).cast();
        // SAFETY: this is the view that was mapped.
        unsafe { UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS { Value: view }) };
    }
}

/// Sleeps for at most `limit`, unless the word differs from `seen`.
///
/// Windows cannot wait on a word that another process changes, so this looks, and ever more rarely.
pub fn wait(word: &AtomicU64, seen: u64, limit: Duration) {
    let began = Instant::now();
    while word.load(SeqCst) == seen
        && let Some(left) = limit.checked_sub(began.elapsed())
    {
        std::thread::sleep(began.elapsed().clamp(PAUSE.0, PAUSE.1).min(left));
    }
}

pub fn wake(_word: &AtomicU64) {}
