//! A process that we start from inside the program. It gets none of the program's handles but stderr, and no Ctrl-C.

use std::ffi::OsString;
use std::io;
use std::mem::zeroed;
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::path::PathBuf;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::{GetConsoleCP, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
    CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DeleteProcThreadAttributeList,
    EXTENDED_STARTUPINFO_PRESENT, InitializeProcThreadAttributeList,
    PROC_THREAD_ATTRIBUTE_HANDLE_LIST, STARTF_USESTDHANDLES, STARTUPINFOEXW,
    UpdateProcThreadAttribute,
};

use super::handles::{checked, ends_within, owned, wide};

/// Nobody can delete a folder that a process works in. So ours, and its console's, start elsewhere and get this variable.
const WORKING_FOLDER: &str = "TRACY_OPENCL_WORKING_FOLDER";

fn lasting_folder() -> Option<PathBuf> {
    Some(PathBuf::from(std::env::var_os("SystemRoot")?)).filter(|its| its.is_dir())
}

#[derive(Debug)]
pub struct Detached(OwnedHandle);

impl Detached {
    /// `arguments` begin with the program's path. None may hold a quote, or end with a backslash.
    pub fn start(
        arguments: Vec<OsString>,
        variables: impl Iterator<Item = (OsString, OsString)>,
    ) -> io::Result<Self> {
        let line = ["\"".into(), arguments.join("\" \"".as_ref()), "\"".into()];
        let line = wide(OsString::from_iter::<[OsString; 3]>(line));
        let here = (WORKING_FOLDER.into(), std::env::current_dir()?.into());
        let variables = variables
            .filter(|its| its.0 != WORKING_FOLDER)
            .chain([here]);
        let entry = |(name, value)| wide([name, value].join("=".as_ref()));
        let variables = Vec::from_iter(variables.flat_map(entry).chain([0, 0]));
        let stderr = io::stderr().as_handle().try_clone_to_owned().ok();
        let stderr = stderr
            .as_ref()
            .map_or(null_mut(), AsRawHandle::as_raw_handle);
        // SAFETY: it has no preconditions.
        let console = match unsafe { GetConsoleCP() } {
            0 => CREATE_NO_WINDOW,
            _ => 0,
        };
        let start = |job| create(line.clone(), &variables, stderr, console | job);
        // A job may end all its processes with the program. Not every job lets one leave.
        start(CREATE_BREAKAWAY_FROM_JOB)
            .or_else(|_| start(0))
            .map(Self)
    }

    pub fn has_ended(&self) -> bool {
        ends_within(&self.0, 0)
    }
}

/// `Command` would hand on every inheritable handle, and the far end of a pipe would wait for it.
fn create(
    mut line: Vec<u16>,
    variables: &[u16],
    stderr: HANDLE,
    flags: u32,
) -> io::Result<OwnedHandle> {
    let flags = flags
        | CREATE_NEW_PROCESS_GROUP
        | CREATE_UNICODE_ENVIRONMENT
        | EXTENDED_STARTUPINFO_PRESENT;
    let folder = lasting_folder().map(wide);
    let mut list = [0_usize; 32];
    let (mut size, list) = (size_of_val(&list), list.as_mut_ptr().cast());
    // SAFETY: the structures are plain data, the texts are terminated, and all that is pointed to outlives the call.
    unsafe {
        checked(InitializeProcThreadAttributeList(list, 1, 0, &mut size))?;
        let (kind, handles) = (
            PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize,
            (&raw const stderr).cast(),
        );
        let has_stderr = !stderr.is_null()
            && SetHandleInformation(stderr, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) != 0
            && UpdateProcThreadAttribute(
                list,
                0,
                kind,
                handles,
                size_of::<HANDLE>(),
                null_mut(),
                null(),
            ) != 0;
        let (mut startup, mut made): (STARTUPINFOEXW, _) = (zeroed(), zeroed());
        startup.lpAttributeList = list;
        startup.StartupInfo.cb = size_of_val(&startup) as u32;
        startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
        startup.StartupInfo.hStdError = if has_stderr { stderr } else { null_mut() };
        let (line, variables, startup) = (
            line.as_mut_ptr(),
            variables.as_ptr().cast(),
            (&raw const startup).cast(),
        );
        let created = checked(CreateProcessW(
            null(),
            line,
            null(),
            null(),
            has_stderr.into(),
            flags,
            variables,
            folder.as_ref().map_or(null(), |its| its.as_ptr()),
            startup,
            &mut made,
        ));
        DeleteProcThreadAttributeList(list);
        created?;
        drop(owned(made.hThread));
        owned(made.hProcess)
    }
}

/// What a [`Detached`] process has from the program: its console, and its working folder.
#[derive(Debug)]
pub struct Inheritance;

impl Inheritance {
    /// From now on relative paths are the program's.
    pub fn note() -> Self {
        std::env::var_os(WORKING_FOLDER).map(std::env::set_current_dir);
        Self
    }

    /// From now on Ctrl-Break does not end this process, and relative paths lead elsewhere.
    pub fn give_up(self) {
        extern "system" fn ignore(_event: u32) -> i32 {
            1
        }
        // SAFETY: the handler does nothing.
        unsafe { SetConsoleCtrlHandler(Some(ignore), 1) };
        lasting_folder().map(std::env::set_current_dir);
    }
}
