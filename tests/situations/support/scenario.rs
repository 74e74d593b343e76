//! One run of a scenario.

use std::process::Command;
use std::time::Duration;

use tracy_opencl_testkit::{Options, Program, Viewer, scripted_driver};

use super::{Outcome, build};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver<'a> {
    /// The loader's first device.
    Real,
    /// With these settings.
    Scripted(&'a str),
}

#[derive(Clone)]
pub struct Scenario<'a> {
    group: &'a str,
    arguments: Vec<String>,
    driver: Driver<'a>,
    options: Options,
    on_demand: bool,
    sanitized: bool,
    checks_leaks: bool,
    viewer_buffer: Option<u32>,
}

impl<'a> Scenario<'a> {
    /// The scenario `name` in `group`.c.
    pub fn new(group: &'a str, name: &str, driver: Driver<'a>) -> Self {
        Self {
            group,
            arguments: vec![name.into()],
            driver,
            options: Options::new().time_limit(Duration::from_secs(300)),
            on_demand: false,
            sanitized: true,
            // Real drivers leak on their own.
            checks_leaks: driver != Driver::Real,
            viewer_buffer: None,
        }
    }

    pub fn argument(mut self, argument: impl ToString) -> Self {
        self.arguments.push(argument.to_string());
        self
    }

    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    pub fn on_demand(mut self) -> Self {
        self.on_demand = true;
        self
    }

    pub fn viewer_buffer(mut self, megabytes: u32) -> Self {
        self.viewer_buffer = Some(megabytes);
        self
    }

    /// For measurements, which AddressSanitizer would distort.
    pub fn unsanitized(mut self) -> Self {
        self.sanitized = false;
        self
    }

    /// LeakSanitizer cannot see the threads that a fork leaves behind.
    pub fn without_leak_check(mut self) -> Self {
        self.checks_leaks = false;
        self
    }

    pub fn command(&self) -> Command {
        let program = build::program(self.group, self.on_demand, self.sanitized);
        let mut command = build::library(self.on_demand).command(&program);
        let leaks = u8::from(self.checks_leaks);
        command
            .args(&self.arguments)
            .env("ASAN_OPTIONS", format!("detect_leaks={leaks}"))
            .env_remove("SCRIPTED_DRIVER");
        if let Some(megabytes) = self.viewer_buffer {
            command.env("TRACY_OPENCL_VIEWER_BUFFER", megabytes.to_string());
        }
        if let Driver::Scripted(settings) = self.driver {
            command
                .env("OCL_ICD_VENDORS", scripted_driver())
                .env("SCRIPTED_DRIVER", format!("audit,{settings}"));
        }
        command
    }

    pub fn start(&self) -> Running {
        Running {
            program: self.options.start(self.command()).unwrap(),
            is_scripted: self.driver != Driver::Real,
            holds: 0,
        }
    }

    /// Runs it to its end against the real server.
    #[track_caller]
    pub fn run(&self) -> Outcome {
        let mut running = self.start();
        let viewer = running.connect();
        running.finish(viewer)
    }
}

pub struct Running {
    program: Program,
    is_scripted: bool,
    holds: usize,
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.program.pid()
    }

    pub fn connect(&mut self) -> Viewer {
        self.program.connect().unwrap()
    }

    /// Waits until the program is in its next `hold()`.
    pub fn await_hold(&mut self) {
        self.holds += 1;
        let line = format!("held {}\n", self.holds);
        self.program.wait_for_stdout(&line).unwrap();
    }

    pub fn resume(&mut self) {
        self.program.send_line("").unwrap();
    }

    #[track_caller]
    pub fn finish(self, viewer: Viewer) -> Outcome {
        Outcome::checked(self.program.finish(viewer).unwrap(), self.is_scripted)
    }
}
