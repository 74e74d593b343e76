//! A process that we start from inside the program, and that the program's `wait` and SIGCHLD never see.
//!
//! Only a child that signals nothing as it ends is hidden from those, and `exec` undoes that. So such a
//! child starts the process, and leaves it to be adopted.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::ptr::{null, null_mut};

use super::process::is_zombie;
use crate::unix::process::with_signals_blocked;

const STACK_WORDS: usize = 4096;

/// All that the two children use. They share our memory, and may not allocate.
struct Start {
    arguments: Vec<*const c_char>,
    variables: Vec<*const c_char>,
    stack: Vec<u128>,
    /// The program would adopt the process itself, so the hidden child stays its parent.
    stays: bool,
    id: c_int,
    error: c_int,
}

/// The process has all signals blocked, and a session of its own.
#[derive(Debug)]
pub struct Detached(c_int);

impl Detached {
    /// `arguments` begin with the program's path.
    pub fn start(
        arguments: Vec<OsString>,
        variables: impl Iterator<Item = (OsString, OsString)>,
    ) -> io::Result<Self> {
        let text = |text: OsString| CString::new(text.into_vec());
        let arguments: Vec<_> = arguments.into_iter().map(text).collect::<Result<_, _>>()?;
        let entry = |(name, value)| text([name, value].join("=".as_ref()));
        let variables: Vec<_> = variables.map(entry).collect::<Result<_, _>>()?;
        let list = |texts: &[CString]| {
            let pointers = texts.iter().map(|text| text.as_ptr());
            pointers.chain([null()]).collect()
        };
        let mut start = Start {
            arguments: list(&arguments),
            variables: list(&variables),
            stack: vec![0; STACK_WORDS],
            stays: adopts_orphans(),
            id: 0,
            error: 0,
        };
        with_signals_blocked(|| start.run())?;
        match start.error {
            0 => Ok(Self(start.id)),
            error => Err(io::Error::from_raw_os_error(error)),
        }
    }

    /// False where that is not known.
    pub fn has_ended(&self) -> bool {
        self.0 > 0
            && is_zombie(self.0).unwrap_or_else(|| std::path::Path::new("/proc/self").exists())
    }
}

impl Start {
    fn run(&mut self) -> io::Result<()> {
        let mut stack = vec![0_u128; STACK_WORDS];
        let (top, start) = (stack.as_mut_ptr_range().end.cast(), (&raw mut *self).cast());
        // One that stays must not share memory with a program that may give up its privileges.
        let flags = match self.stays {
            true => 0,
            false => libc::CLONE_VM | libc::CLONE_VFORK,
        };
        // SAFETY: the child has its own stack. It has a copy of our memory, or we are held until it has ended.
        unsafe {
            let mut child = clone(hidden_child, top, flags, start);
            // An emulator may know only ordinary children.
            if child < 0 && errno::errno().0 == libc::EINVAL {
                child = clone(hidden_child, top, flags | libc::SIGCHLD, start);
            }
            if child < 0 {
                return Err(io::Error::last_os_error());
            }
            if flags != 0 {
                libc::waitpid(child, null_mut(), libc::__WALL);
            }
        }
        Ok(())
    }
}

unsafe extern "C" {
    /// ThreadSanitizer replaces the usual name, and takes every child for a fork.
    #[cfg_attr(target_env = "gnu", link_name = "__clone")]
    fn clone(
        run: extern "C" fn(*mut c_void) -> c_int,
        stack: *mut c_void,
        flags: c_int,
        argument: *mut c_void,
        ...
    ) -> c_int;
}

fn adopts_orphans() -> bool {
    let mut is_subreaper: c_int = 0;
    // SAFETY: the call only fills the number.
    unsafe { libc::prctl(libc::PR_GET_CHILD_SUBREAPER, &raw mut is_subreaper) };
    is_subreaper != 0 || std::process::id() == 1
}

extern "C" fn hidden_child(start: *mut c_void) -> c_int {
    // SAFETY: `start` is from `Start::run`. Only system calls are made, and the stack is the new child's alone.
    unsafe {
        let start = start.cast::<Start>();
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        libc::setsid();
        let top = (*start).stack.as_mut_ptr_range().end;
        (*start).id = clone(execute, top.cast(), flags, start.cast());
        if (*start).id < 0 {
            (*start).error = errno::errno().0;
        } else if (*start).stays {
            (0..1024).for_each(|descriptor| _ = libc::close(descriptor));
            libc::waitpid((*start).id, null_mut(), 0);
        }
        // Under valgrind, `_exit` would print a report on this copy of the program.
        libc::kill(libc::syscall(libc::SYS_getpid) as c_int, libc::SIGKILL)
    }
}

extern "C" fn execute(start: *mut c_void) -> c_int {
    // SAFETY: as above, and both lists end with null.
    unsafe {
        let start = start.cast::<Start>();
        let arguments = (*start).arguments.as_ptr();
        libc::execve(*arguments, arguments, (*start).variables.as_ptr());
        (*start).error = errno::errno().0;
        libc::_exit(127)
    }
}

/// What a [`Detached`] process has from the program, and must not keep: the far end of a pipe would wait for it.
#[derive(Debug)]
pub struct Inheritance(Vec<c_int>);

impl Inheritance {
    /// Call it before opening any file.
    pub fn note() -> Self {
        let entries = std::fs::read_dir("/proc/self/fd").into_iter().flatten();
        let number = |entry: std::fs::DirEntry| entry.file_name().to_str()?.parse().ok();
        let mut all: Vec<c_int> = entries.flatten().filter_map(number).collect();
        // SAFETY: F_GETFD only reads. It rules out the descriptor that the list was read through.
        all.retain(|&fd| fd > 2 && unsafe { libc::fcntl(fd, libc::F_GETFD) } >= 0);
        Self(all)
    }

    /// Keeps only stderr. It also leaves the processors and the priority that the program is bound to.
    pub fn give_up(self) {
        // SAFETY: nothing of ours owns these descriptors, and the structures are plain data.
        unsafe {
            for descriptor in self.0 {
                libc::close(descriptor);
            }
            let nothing = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            libc::dup2(nothing, 0);
            libc::dup2(nothing, 1);
            libc::close(nothing);
            let all = [u8::MAX; size_of::<libc::cpu_set_t>()];
            libc::syscall(libc::SYS_sched_setaffinity, 0, all.len(), all.as_ptr());
            libc::sched_setscheduler(0, 0, &std::mem::zeroed());
        }
    }
}
