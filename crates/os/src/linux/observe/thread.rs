//! Whether a thread of another process runs, and where it is if it does not.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use super::{Process, Registers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Or it waits only for a processor.
    Running,
    /// A sandbox's kernel may not tell where.
    Blocked(Option<Registers>),
}

#[derive(Debug)]
pub struct Thread {
    pub id: u32,
    folder: String,
    /// Its file `syscall`.
    kept_open: Option<File>,
}

impl Thread {
    /// One that `keeps_file` open is quicker to ask.
    pub fn new(process: &Process, id: u32, keeps_file: bool) -> Self {
        let folder = format!("/proc/{}/task/{id}", process.id);
        let open = || File::open(format!("{folder}/syscall")).ok();
        Self {
            id,
            kept_open: keeps_file.then(open).flatten(),
            folder,
        }
    }

    pub fn name(&self) -> String {
        let name = fs::read(format!("{}/comm", self.folder)).unwrap_or_default();
        String::from_utf8_lossy(name.trim_ascii_end()).into()
    }

    /// `None` once it has ended.
    pub fn state(&self) -> Option<State> {
        let mut text = [0; 256];
        let mut read = |file: &File| file.read_at(&mut text, 0);
        let length = match &self.kept_open {
            Some(file) => read(file),
            None => File::open(format!("{}/syscall", self.folder)).and_then(|file| read(&file)),
        };
        let Ok(length) = length else {
            return self.state_without_place();
        };
        // It is `running`, or numbers that end with these two.
        let mut words = str::from_utf8(&text[..length]).ok()?.split_whitespace();
        let mut last = || u64::from_str_radix(words.next_back()?.strip_prefix("0x")?, 16).ok();
        match (last(), last()) {
            (Some(0), _) => None,
            (Some(instruction), Some(stack)) => Some(State::Blocked(Some(Registers {
                instruction,
                stack,
                ..Registers::default()
            }))),
            _ => Some(State::Running),
        }
    }

    fn state_without_place(&self) -> Option<State> {
        let text = fs::read(format!("{}/stat", self.folder)).ok()?;
        let end_of_name = text.iter().rposition(|&byte| byte == b')')?;
        match text.get(end_of_name + 2)? {
            b'R' => Some(State::Running),
            b'Z' | b'X' => None,
            _ => Some(State::Blocked(None)),
        }
    }

    /// An address in what its `pthread_t` points to. But for the main thread, that lies just above its stack.
    pub fn control_block(&self) -> Option<u64> {
        let (mut head, mut length) = (0_usize, 0_usize);
        // SAFETY: the call only fills the two numbers.
        unsafe {
            let call = libc::SYS_get_robust_list;
            libc::syscall(call, self.id, &raw mut head, &raw mut length)
        };
        (head != 0).then_some(head as u64)
    }
}
