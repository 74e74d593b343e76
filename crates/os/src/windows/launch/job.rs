//! Processes that can be ended as a whole, and that end with us.

use std::io;
use std::mem::zeroed;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{PROCESS_ALL_ACCESS, QueryFullProcessImageNameW};

use super::Stop;
use super::signals::stop_process;
use crate::system::handles::{checked, from_wide, open_process, owned};

const MAX_PROCESSES: usize = 1024;

pub(super) struct Job(OwnedHandle);

impl Job {
    pub fn new(limits: u32) -> io::Result<Self> {
        // SAFETY: it needs neither a name nor attributes.
        let job = Self(unsafe { owned(CreateJobObjectW(null(), null())) }?);
        job.limit(limits).map(|()| job)
    }

    fn limit(&self, limits: u32) -> io::Result<()> {
        // SAFETY: the structure is plain data of that size.
        unsafe {
            let mut all: JOBOBJECT_EXTENDED_LIMIT_INFORMATION = zeroed();
            all.BasicLimitInformation.LimitFlags = limits;
            let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&all) as u32);
            checked(SetInformationJobObject(
                self.0.as_raw_handle(),
                kind,
                (&raw const all).cast(),
                size,
            ))
        }
    }

    pub fn add(&self, child: &Child) -> io::Result<()> {
        // SAFETY: both handles are open.
        checked(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()) })
    }

    fn processes(&self) -> Vec<OwnedHandle> {
        // Two counts fill its first word.
        let mut list = vec![0_u64; 1 + MAX_PROCESSES];
        let (kind, size) = (JobObjectBasicProcessIdList, size_of_val(&list[..]) as u32);
        // SAFETY: the list has that size.
        unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                kind,
                list.as_mut_ptr().cast(),
                size,
                null_mut(),
            )
        };
        let ids = list[1..].iter().take((list[0] >> 32) as usize);
        ids.flat_map(|&id| open_process(id as u32, PROCESS_ALL_ACCESS))
            .collect()
    }
}

pub struct Group(Job);

impl Group {
    pub fn new() -> io::Result<Self> {
        // A program that asks for a child outside its job would otherwise be refused.
        Job::new(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK).map(Self)
    }

    pub fn start(&self, mut command: Command) -> io::Result<Child> {
        let mut child = command.spawn()?;
        self.0.add(&child).inspect_err(|_| _ = child.kill())?;
        Ok(child)
    }

    /// Unless it kills, our own processes and the consoles' are left to end by themselves.
    pub fn stop(&self, how: Stop) {
        let ours = std::env::current_exe().unwrap_or_default();
        let is_spared = |process: &OwnedHandle| {
            let program = program_of(process);
            let mut spared = [ours.file_name(), Some("conhost.exe".as_ref())].into_iter();
            how != Stop::Kill && spared.any(|name| name == program.file_name())
        };
        for process in self.0.processes().iter().filter(|its| !is_spared(its)) {
            stop_process(process.as_raw_handle(), how);
        }
    }
}

/// What the program has left running, such as a server that it started, goes on.
impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.0.limit(0);
    }
}

fn program_of(process: &OwnedHandle) -> PathBuf {
    let mut path = vec![0; 1 << 15];
    // SAFETY: the buffer has that size, and stays terminated.
    unsafe {
        QueryFullProcessImageNameW(
            process.as_raw_handle(),
            0,
            path.as_mut_ptr(),
            &mut (path.len() as u32 - 1),
        );
        from_wide(path.as_ptr()).into()
    }
}
