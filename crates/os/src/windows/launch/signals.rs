//! Ctrl-C. The console sends it to the program too, so the launcher only has to outlive it.

use std::cell::RefCell;
use std::io;
use std::os::windows::io::{AsHandle, OwnedHandle};
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use windows_sys::Win32::Foundation::{HANDLE, STATUS_CONTROL_C_EXIT};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK,
};
use windows_sys::Win32::System::Threading::{CreateRemoteThread, INFINITE, TerminateProcess};

use super::Stop;
use super::job::Job;
use crate::system::handles::{checked, ends_within, owned};
use crate::system::system_functions::{is_like_ours, system_function};

/// More than Windows gives a process whose console is being closed.
const TIME_TO_CLOSE: Duration = Duration::from_secs(30);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub struct Signals {
    program: Option<OwnedHandle>,
}

pub struct Program {
    pub id: u32,
    child: RefCell<Child>,
    /// It ends the program, but not its children, if the launcher is killed.
    _job: Option<Job>,
}

impl Signals {
    pub fn take_over() -> io::Result<Self> {
        extern "system" fn note(event: u32) -> i32 {
            IS_INTERRUPTED.store(true, SeqCst);
            // After any other event the launcher ends as this returns, and the program with it.
            if !matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
                std::thread::sleep(TIME_TO_CLOSE);
            }
            1
        }
        // SAFETY: the handler is a plain function.
        checked(unsafe { SetConsoleCtrlHandler(Some(note), 1) }).map(|()| Self::default())
    }

    pub fn start_program(&mut self, mut command: Command) -> io::Result<Program> {
        let job =
            Job::new(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK);
        let child = command.spawn()?;
        self.program = Some(child.as_handle().try_clone_to_owned()?);
        Ok(Program {
            id: child.id(),
            _job: job.ok().filter(|job| job.add(&child).is_ok()),
            child: child.into(),
        })
    }

    /// Waits for the program's end or the timeout.
    pub fn forward(&mut self, _program: u32, timeout: Option<Duration>) {
        let timeout = timeout.map_or(INFINITE, |timeout| timeout.as_millis() as u32);
        self.program
            .iter()
            .for_each(|its| _ = ends_within(its, timeout));
        IS_INTERRUPTED.store(false, SeqCst);
    }

    /// Waits for the timeout, and tells whether someone asked the launcher to stop.
    pub fn is_interrupted(&mut self, timeout: Duration) -> bool {
        std::thread::sleep(timeout);
        IS_INTERRUPTED.swap(false, SeqCst)
    }
}

impl Program {
    /// `None` while it runs.
    pub fn try_wait(&self) -> io::Result<Option<ExitStatus>> {
        self.child.borrow_mut().try_wait()
    }
}

/// Does for one process of ours what a console does for all of its own: it starts a thread there that calls the handlers.
pub(super) fn stop_process(process: HANDLE, how: Stop) {
    let event = match how {
        Stop::Interrupt => Some(CTRL_C_EVENT),
        Stop::Terminate => Some(CTRL_BREAK_EVENT),
        Stop::Kill => None,
    };
    let routine =
        system_function("kernelbase.dll", "CtrlRoutine").filter(|_| is_like_ours(process));
    // SAFETY: the calls check the handle, and the routine is a thread's function that takes the event.
    unsafe {
        let ask = |(routine, event): (usize, u32)| {
            let routine =
                std::mem::transmute::<usize, unsafe extern "system" fn(_) -> u32>(routine);
            owned(CreateRemoteThread(
                process,
                null(),
                0,
                Some(routine),
                event as usize as _,
                0,
                null_mut(),
            ))
            .ok()
        };
        if routine.zip(event).and_then(ask).is_none() {
            TerminateProcess(process, STATUS_CONTROL_C_EXIT as u32);
        }
    }
}
