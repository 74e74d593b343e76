//! Writing that cannot hurt the program, and locks on files.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, RawFd};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::process::{Blocked, signal_set};
use crate::system::take_if_pending;

static GIVES_UP: AtomicBool = AtomicBool::new(false);

/// The process has been told to end, so a pipe that nobody reads must not hold it up any more. A signal handler may call it.
#[cfg(any(target_os = "linux", target_os = "android"))]
pub fn give_up_on_full_pipes() {
    GIVES_UP.store(true, Relaxed);
}

/// A closed pipe or a limit on the file's size is an error here, never a signal.
pub fn write_file(file: &File, bytes: &[u8]) -> io::Result<()> {
    write_all(file.as_fd(), !file.metadata()?.is_file(), bytes)
}

pub fn write_stderr(bytes: &[u8]) -> io::Result<()> {
    write_all(io::stderr().as_fd(), true, bytes)
}

/// What `may_be_pipe` is written in parts that cannot block.
fn write_all(fd: BorrowedFd, may_be_pipe: bool, mut bytes: &[u8]) -> io::Result<()> {
    without_fatal_signals(|| {
        while !bytes.is_empty() {
            let len = if may_be_pipe {
                wait_for_room(fd).map(|()| bytes.len().min(libc::PIPE_BUF))?
            } else {
                bytes.len()
            };
            // SAFETY: the descriptor is open, and the bytes have that length.
            let written = unsafe { libc::write(fd.as_raw_fd(), bytes.as_ptr().cast(), len) };
            match usize::try_from(written).map_err(|_| io::Error::last_os_error()) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(written) => bytes = &bytes[written..],
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                // The program may have made its stderr non-blocking.
                Err(error) if error.kind() == ErrorKind::WouldBlock => wait_for_room(fd)?,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    })
}

fn wait_for_room(fd: BorrowedFd) -> io::Result<()> {
    const PATIENCE_MS: i32 = 500;
    let mut watched = libc::pollfd {
        fd: fd.as_raw_fd(),
        events: libc::POLLOUT,
        revents: 0,
    };
    let mut pending = signal_set(&[]);
    // SAFETY: the list has the one entry that we state, and the set is initialized.
    unsafe {
        while libc::poll(&mut watched, 1, PATIENCE_MS) <= 0 {
            // This thread may have blocked the very signal that is to end the process.
            libc::sigpending(&mut pending);
            if GIVES_UP.load(Relaxed)
                || [libc::SIGINT, libc::SIGTERM]
                    .iter()
                    .any(|&signal| libc::sigismember(&pending, signal) == 1)
            {
                return Err(io::Error::other(
                    "nobody is reading it, and the process is ending",
                ));
            }
        }
    }
    // macOS would send SIGPIPE to any thread that has not blocked it.
    match watched.revents & libc::POLLHUP {
        0 => Ok(()),
        _ => Err(io::Error::from_raw_os_error(libc::EPIPE)),
    }
}

/// Makes a closed pipe or a file size limit an error of `work`, and nothing more.
fn without_fatal_signals(work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let _blocked = Blocked::new(&signal_set(&[libc::SIGPIPE, libc::SIGXFSZ]));
    work().inspect_err(|error| {
        let raised = match error.kind() {
            ErrorKind::BrokenPipe => libc::SIGPIPE,
            ErrorKind::FileTooLarge => libc::SIGXFSZ,
            _ => return,
        };
        take_if_pending(raised);
    })
}

/// Whether `path` is a pipe, a device or an inherited descriptor: shared by all, and never truncated.
pub fn is_stream(path: &Path) -> bool {
    let is_special = |found: std::fs::Metadata| !found.is_file() && !found.is_dir();
    inherited_descriptor(path).is_some() || path.metadata().is_ok_and(is_special)
}

pub fn open_stream(path: &Path) -> io::Result<File> {
    // Opened anew, a redirected stream would have its own offset, and the program overwrite us.
    let Some(descriptor) = inherited_descriptor(path) else {
        return File::options().append(true).open(path);
    };
    // SAFETY: `fcntl` checks the number, and the descriptor that it returns is new.
    unsafe {
        match libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) {
            -1 => Err(io::Error::last_os_error()),
            copy => Ok(File::from_raw_fd(copy)),
        }
    }
}

fn inherited_descriptor(path: &Path) -> Option<RawFd> {
    match path.to_str()? {
        "/dev/stdout" => Some(1),
        "/dev/stderr" => Some(2),
        path => ["/dev/fd/", "/proc/self/fd/"]
            .iter()
            .find_map(|folder| path.strip_prefix(folder)?.parse().ok()),
    }
}

/// Locks `file` until it is closed. False only if someone else holds it: some file systems have no locks.
pub fn lock_unless_taken(file: &File) -> bool {
    // SAFETY: the descriptor is open for as long as `file` is borrowed.
    let result = unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) };
    result == 0 || io::Error::last_os_error().kind() != ErrorKind::WouldBlock
}

/// Whether someone else holds the lock of [`lock_unless_taken`]. Several may ask at once.
pub fn is_locked(file: &File) -> bool {
    // SAFETY: the descriptor is open for as long as `file` is borrowed.
    let flock = |operation| unsafe { libc::flock(file.as_raw_fd(), operation) };
    match flock(libc::LOCK_SH | libc::LOCK_NB) {
        0 => {
            flock(libc::LOCK_UN);
            false
        }
        _ => io::Error::last_os_error().kind() == ErrorKind::WouldBlock,
    }
}

/// What a temporary folder needs to be private.
pub fn private_folder() -> Option<std::fs::Permissions> {
    Some(std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

/// Renames over a file that may be open.
pub fn rename_over(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)
}
