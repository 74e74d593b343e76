//! Passing signals on to the program, once each.

use std::io;
use std::os::fd::AsFd;
use std::process::Command;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd, siginfo};
use nix::unistd::{Pid, getpgid, getpgrp};

use super::group::GroupSignals;
use super::inherited::{self, Inherited};
use super::program::Program;

/// Job control must stop the launcher too, or the shell would never get its terminal back.
const JOB_CONTROL: [Signal; 4] = [
    Signal::SIGTSTP,
    Signal::SIGTTIN,
    Signal::SIGTTOU,
    Signal::SIGCONT,
];
const FROM_TERMINAL: [i32; 3] = [libc::SIGINT, libc::SIGQUIT, libc::SIGWINCH];

pub struct Signals {
    inherited: Inherited,
    queue: SignalFd,
    group: GroupSignals,
}

impl Signals {
    /// From now on signals wait in a queue instead of acting on the launcher.
    pub fn take_over() -> io::Result<Self> {
        let mut taken = SigSet::all();
        JOB_CONTROL
            .into_iter()
            .for_each(|signal| taken.remove(signal));
        let inherited = Inherited::save_and_block(&taken)?;
        let queue = SignalFd::with_flags(&taken, SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC)?;
        Ok(Self {
            inherited,
            queue,
            group: GroupSignals::default(),
        })
    }

    /// Starts the program, and sends it the signals from before its start.
    pub fn start_program(&mut self, mut command: Command) -> io::Result<Program> {
        self.inherited.pass_to_program(&mut command);
        Program::start(command, |program| self.send_earlier(program))
    }

    /// The program still blocks its signals, so one that it got by itself merges with ours.
    fn send_earlier(&mut self, program: u32) {
        self.group.start();
        for signal in self.wait(Some(Duration::ZERO)) {
            let number = signal.ssi_signo as i32;
            self.group.take(number);
            inherited::send(program, number);
        }
    }

    /// Waits for signals or the timeout, and sends the program those that it did not get by itself.
    pub fn forward(&mut self, program: u32, timeout: Option<Duration>) {
        for signal in self.wait(timeout) {
            let number = signal.ssi_signo as i32;
            if matches!(number, libc::SIGINT | libc::SIGTERM) {
                crate::unix::files::give_up_on_full_pipes();
            }
            let from_terminal =
                signal.ssi_code == libc::SI_KERNEL && FROM_TERMINAL.contains(&number);
            let to_group = self.group.take(number) || from_terminal;
            let is_in_group = getpgid(Some(Pid::from_raw(program as i32))) == Ok(getpgrp());
            if !(to_group && is_in_group) && signal.ssi_pid != program {
                inherited::send(program, number);
            }
        }
    }

    /// Waits likewise, and tells whether someone asked the launcher to stop.
    pub fn is_interrupted(&mut self, timeout: Duration) -> bool {
        self.wait(Some(timeout))
            .iter()
            .any(|signal| matches!(signal.ssi_signo as i32, libc::SIGINT | libc::SIGTERM))
    }

    /// A child's end wakes this, but is not listed.
    fn wait(&mut self, timeout: Option<Duration>) -> Vec<siginfo> {
        let timeout = timeout.and_then(|timeout| timeout.try_into().ok());
        let queue = PollFd::new(self.queue.as_fd(), PollFlags::POLLIN);
        let _ = poll(&mut [queue], timeout.unwrap_or(PollTimeout::NONE));
        let is_listed = |signal: &siginfo| signal.ssi_signo as i32 != libc::SIGCHLD;
        self.queue.by_ref().filter(is_listed).collect()
    }
}
