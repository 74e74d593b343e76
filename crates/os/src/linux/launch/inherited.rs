//! The process state that the launcher was given and must hand on: signal mask, ignored signals, closed streams.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nix::sys::prctl::set_pdeathsig;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, Signal, signal};

static SIGPIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);
static STREAM_WAS_CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

/// Rust's start-up ignores SIGPIPE and opens /dev/null over closed streams, so have this run before it.
///
/// The launcher itself must ask for that, since the layer links this module too.
pub extern "C" fn note_what_is_inherited() {
    SIGPIPE_WAS_IGNORED.store(set_ignored(Signal::SIGPIPE, true).unwrap_or(false), Relaxed);
    for (fd, was_closed) in (0..).zip(&STREAM_WAS_CLOSED) {
        // SAFETY: F_GETFD only reads, and takes any number.
        was_closed.store(unsafe { libc::fcntl(fd, libc::F_GETFD) } < 0, Relaxed);
    }
}

/// Returns whether the signal was ignored before.
fn set_ignored(which: Signal, ignored: bool) -> nix::Result<bool> {
    // SAFETY: neither disposition runs any code.
    let before = unsafe {
        signal(
            which,
            if ignored {
                SigHandler::SigIgn
            } else {
                SigHandler::SigDfl
            },
        )
    }?;
    Ok(matches!(before, SigHandler::SigIgn))
}

#[derive(Clone, Copy)]
pub struct Inherited {
    mask: SigSet,
    sigchld_was_ignored: bool,
}

impl Inherited {
    /// Blocks `signals`, makes children waitable, and remembers how things were.
    pub fn save_and_block(signals: &SigSet) -> nix::Result<Self> {
        Ok(Self {
            mask: signals.thread_swap_mask(SigmaskHow::SIG_BLOCK)?,
            sigchld_was_ignored: set_ignored(Signal::SIGCHLD, false)?,
        })
    }

    /// The program starts as it would without the launcher, and a SIGKILL for the launcher reaches it too.
    pub fn pass_to_program(self, command: &mut Command) {
        let restore = move || {
            set_pdeathsig(Signal::SIGKILL)?;
            set_ignored(Signal::SIGPIPE, SIGPIPE_WAS_IGNORED.load(Relaxed))?;
            set_ignored(Signal::SIGCHLD, self.sigchld_was_ignored)?;
            for (fd, _) in (0..)
                .zip(&STREAM_WAS_CLOSED)
                .filter(|(_, was_closed)| was_closed.load(Relaxed))
            {
                nix::unistd::close(fd)?;
            }
            self.mask.thread_set_mask().map_err(io::Error::from)
        };
        // SAFETY: the closure makes only async-signal-safe system calls and does not allocate.
        unsafe { command.pre_exec(restore) };
    }
}

/// Starts a tool with no signal blocked, SIGINT ignored, and in a group of its own, which Ctrl-C does not reach.
///
/// A capture tool installs its own SIGINT handler, which saves. The Python wrapper of `iree-tracy-capture` would answer
/// that signal by killing the tool.
pub fn set_apart(command: &mut Command) {
    let prepare = || {
        set_ignored(Signal::SIGINT, true)?;
        SigSet::empty().thread_set_mask().map_err(io::Error::from)
    };
    // SAFETY: the closure makes only async-signal-safe system calls and does not allocate.
    unsafe { command.process_group(0).pre_exec(prepare) };
}

/// Sends any signal, real-time ones included.
pub fn send(pid: u32, number: i32) {
    // SAFETY: `kill` takes plain numbers.
    unsafe { libc::kill(pid as libc::pid_t, number) };
}

/// Ends the launcher as the program ended. Returns only where that cannot be, as in a container's first process.
pub fn die_by(number: i32) -> ExitCode {
    // The launcher's core would overwrite the program's.
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    let _ = nix::sys::prctl::set_dumpable(false);
    let mut others = *SigSet::all().as_ref();
    // SAFETY: the default disposition runs no code, and the set is initialized and outlives the calls.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::sigdelset(&mut others, number);
        libc::sigprocmask(libc::SIG_SETMASK, &others, std::ptr::null_mut());
        libc::raise(number);
    }
    ExitCode::from(128 | number as u8)
}
