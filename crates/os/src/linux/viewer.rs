//! What the layer needs to serve a viewer.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::{FromRawFd, IntoRawFd};

use crate::unix::files::write_file;

/// A stream for C code to read, whose file is older than any program.
pub fn stream_of(bytes: &[u8]) -> io::Result<*mut libc::FILE> {
    let file = file_in_memory(bytes)?;
    file.set_modified(std::time::SystemTime::UNIX_EPOCH)?;
    // SAFETY: the stream takes over the descriptor.
    Ok(unsafe { libc::fdopen(file.into_raw_fd(), c"rb".as_ptr()) })
}

fn file_in_memory(bytes: &[u8]) -> io::Result<File> {
    let name = c"tracy-opencl".as_ptr();
    // SAFETY: the name is terminated, and the descriptor new. Old C libraries lack the function.
    let mut file = unsafe {
        match libc::syscall(libc::SYS_memfd_create, name, libc::MFD_CLOEXEC) {
            ..0 => return Err(io::Error::last_os_error()),
            descriptor => File::from_raw_fd(descriptor as _),
        }
    };
    write_file(&file, bytes)?;
    file.rewind().map(|()| file)
}

#[cfg(target_os = "linux")]
impl crate::LentSocket {
    /// Whether bytes are on their way to the peer, or were within `time`.
    pub fn has_sent_within(&self, time: std::time::Duration) -> bool {
        use std::ffi::c_int;
        let socket = self.if_open().map(|socket| socket as c_int);
        // SAFETY: both calls only fill what they are given.
        socket.is_some_and(|socket| unsafe {
            let (mut info, mut unsent): (libc::tcp_info, c_int) = std::mem::zeroed();
            let (to, mut size) = ((&raw mut info).cast(), size_of_val(&info) as _);
            libc::getsockopt(socket, libc::IPPROTO_TCP, libc::TCP_INFO, to, &mut size) == 0
                && libc::ioctl(socket, libc::TIOCOUTQ, &mut unsent) == 0
                && (unsent > 0 || u128::from(info.tcpi_last_data_sent) < time.as_millis())
        })
    }
}
