//! The process state that the launcher was given and must hand on: signal mask, ignored signals, closed streams.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::OnceLock;

use nix::sys::prctl::set_pdeathsig;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::SigHandler::{self, SigDfl, SigIgn};
use nix::sys::signal::{SigSet, SigmaskHow, Signal, signal};

use crate::system::termination::die_of;

/// What SIGPIPE was set to, and which streams were closed.
static AT_START: OnceLock<(SigHandler, [bool; 3])> = OnceLock::new();

/// Rust's start-up ignores SIGPIPE and opens /dev/null over closed streams, so have this run before it.
///
/// The launcher itself must ask for that, since the layer links this module too.
pub extern "C" fn note_what_is_inherited() {
    let on_sigpipe = set_handler(Signal::SIGPIPE, SigIgn).unwrap_or(SigDfl);
    // SAFETY: F_GETFD only reads, and takes any number.
    let were_closed = [0, 1, 2].map(|fd| unsafe { libc::fcntl(fd, libc::F_GETFD) } < 0);
    AT_START.get_or_init(|| (on_sigpipe, were_closed));
}

/// Returns the one before.
fn set_handler(which: Signal, handler: SigHandler) -> nix::Result<SigHandler> {
    // SAFETY: we only ignore a signal, give it its default, or put back what it had.
    unsafe { signal(which, handler) }
}

#[derive(Clone, Copy)]
pub struct Inherited {
    mask: SigSet,
    on_sigchld: SigHandler,
}

impl Inherited {
    /// Blocks `signals`, makes children waitable, and remembers how things were.
    pub fn save_and_block(signals: &SigSet) -> nix::Result<Self> {
        Ok(Self {
            mask: signals.thread_swap_mask(SigmaskHow::SIG_BLOCK)?,
            on_sigchld: set_handler(Signal::SIGCHLD, SigDfl)?,
        })
    }

    /// The program starts as it would without the launcher, and a SIGKILL for the launcher reaches it too.
    pub fn pass_to_program(self, command: &mut Command) {
        let (on_sigpipe, were_closed) = *AT_START.get().unwrap_or(&(SigDfl, [false; 3]));
        let restore = move || {
            set_pdeathsig(Signal::SIGKILL)?;
            set_handler(Signal::SIGPIPE, on_sigpipe)?;
            set_handler(Signal::SIGCHLD, self.on_sigchld)?;
            for fd in (0..3).filter(|&fd| were_closed[fd as usize]) {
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
        set_handler(Signal::SIGINT, SigIgn)?;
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
    die_of(number);
    ExitCode::from(128 | number as u8)
}
