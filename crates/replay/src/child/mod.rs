//! The child's side: it holds the launch on a device, and runs trials until its stdin ends.
//!
//! It runs whatever kernel it is given, so nothing here can make that safe. Its handles are live
//! for as long as their owners, and every length comes from a launch that has been checked.

#![allow(unsafe_code)]

mod arguments;
mod cuda;
mod devices;
mod extra;
mod memory;
mod opencl;
mod outputs;
mod programs;
mod runner;
mod usm;

use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::channel;

use anyhow::Result;
use saved::Folder;

use crate::messages::{Answer, MARK, Opening};
use runner::Runner;

/// The whole life of the process that a [`Session`](crate::Session) starts.
pub fn serve() -> ! {
    let (sender, questions) = channel();
    std::thread::spawn(move || {
        let mut lines = io::stdin().lines().map_while(Result::ok);
        let _ = lines.try_for_each(|line| sender.send(line));
        // The parent has gone, and the kernel may never end.
        leave();
    });
    let mut runner = None;
    for question in questions {
        let answer = answer(&question, &mut runner);
        send(&answer.unwrap_or_else(|error| Answer::Refused(format!("{error:#}"))));
    }
    leave()
}

fn answer(question: &str, runner: &mut Option<Runner>) -> Result<Answer> {
    if let Some(runner) = runner {
        let outcome = runner.run(&serde_json::from_str(question)?, &|step| {
            send(&Answer::Began(step))
        });
        return outcome.map(Answer::Done);
    }
    let opening: Opening = serde_json::from_str(question)?;
    let folder = Folder::open(&std::path::absolute(&opening.folder)?)?;
    let (handle, device) = devices::choose(&folder.launch.device, opening.device.as_deref())?;
    let scratch = std::path::absolute(Path::new(&opening.scratch))?;
    *runner = Some(Runner::new(folder, handle, scratch)?);
    Ok(Answer::Opened(device))
}

fn send(answer: &Answer) {
    // SAFETY: null stands for all streams. A kernel's `printf` may still be in one.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    let line = format!(
        "{MARK}{}\n",
        serde_json::to_string(answer).unwrap_or_default()
    );
    io::stdout()
        .write_all(line.as_bytes())
        .unwrap_or_else(|_| leave());
}

/// A driver's destructors may wait for the kernel.
fn leave() -> ! {
    os::exit_at_once()
}
