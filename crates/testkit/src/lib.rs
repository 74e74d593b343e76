//! Reads what a program sends to Tracy, and checks it against the server's rules.
//!
//! The kit relays the stream from the program to Tracy's real capture server, and reads a copy
//! into a [`Trace`]. For versions without a server it is the viewer itself. Everything listens on
//! loopback, and tests may run in parallel.
//!
//! # A whole run
//!
//! [`capture`] panics unless the program succeeds, keeps every [`Rule`] and finishes every zone,
//! and the server saves its capture.
//!
//! ```no_run
//! use std::process::Command;
//! use tracy_opencl_testkit as testkit;
//!
//! let run = testkit::capture(Command::new("./pipeline").arg("--frames=3"));
//! assert_eq!(run.trace.row("GPU").tree(), "upload frame(blur sharpen)*3 marker:skipped");
//! let upload = run.trace.zone("upload");
//! assert!(upload.cpu_begin <= upload.start && upload.duration() > 0);
//! assert_eq!(run.trace.count("blur"), 3);
//! assert_eq!(run.stderr, "");
//! ```
//!
//! [`Options`] chooses another version, no server, counting only, a time limit or a port.
//! [`Options::run`] asserts nothing, for programs that are meant to fail.
//!
//! # Step by step
//!
//! A [`Program`] takes lines on its stdin, and one [`Viewer`] after another. An on-demand client
//! records nothing before its viewer comes, so such a program should wait for a line first.
//!
//! ```no_run
//! # use std::process::Command;
//! # use tracy_opencl_testkit::Program;
//! let mut program = Program::start(Command::new("./on-demand"))?;
//! let first = program.connect()?;
//! program.send_line("work")?;
//! first.wait_until(|trace| trace.count("blur") == 10)?;
//! first.disconnect()?.check_rules()?;
//!
//! let second = program.connect()?;
//! program.send_line("work")?;
//! let run = program.finish(second)?;
//! run.check()?;
//! # anyhow::Ok(())
//! ```
//!
//! For a program that is told its port some other way, reserve a [`Port`] and give its number to
//! [`Options::port`] or [`Viewer::attach`].
//!
//! # Programs with their own client
//!
//! ```no_run
//! # use tracy_opencl_testkit::{Client, Compile, Options, Tracy};
//! let client = Client::build(Tracy::V0_13_1, &[])?;
//! let program = Compile::new("tests/own_client.cpp").client(&client).args(["-lOpenCL"]).build()?;
//! let run = Options::new().tracy(Tracy::V0_13_1).capture(program.command());
//! # anyhow::Ok(())
//! ```

#![forbid(unsafe_code)]

mod client;
mod compile;
mod idle;
mod lookup;
mod options;
mod paths;
mod port;
mod process;
mod product;
mod program;
mod pump;
mod record;
mod rules;
mod run;
mod saved;
mod server;
mod system;
mod trace;
mod tree;
mod version;
mod viewer;
mod wait;
mod wire;

pub use anyhow::Result;
pub use client::{Client, client_source};
pub use compile::{Binary, Compile, run_tool};
pub use idle::wait_until_asleep;
pub use options::Options;
pub use paths::{target_dir, workspace_root};
pub use port::Port;
pub use product::{Library, launcher, scripted_driver};
pub use program::{Exit, Program};
pub use rules::{Rule, Unfinished, Violation};
pub use run::{Run, capture};
pub use saved::{saved_text, saved_totals};
pub use server::find_server;
pub use system::System;
pub use trace::{
    Allocation, CpuZone, GpuRow, GpuZone, Location, Message, OPENCL, Thread, Total, Trace, UNSET,
};
pub use version::Tracy;
pub use viewer::Viewer;
