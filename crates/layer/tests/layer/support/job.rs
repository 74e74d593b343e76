//! One use of the launcher, with a folder and ports of its own.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use tracy_opencl_testkit::{self as testkit, Binary, Exit, Options, Port, Program, Run, Tracy};

use super::{Summary, perfetto, succeed};

pub struct Job {
    folder: TempDir,
    port: Port,
    tracy: Tracy,
    /// The scripted driver's settings, if it stands in for PoCL.
    script: Option<String>,
    /// Its settings, if it gives PoCL other habits.
    habits: Option<String>,
}

impl Job {
    pub fn on_pocl() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            port: Port::reserve().unwrap(),
            tracy: Tracy::default(),
            script: None,
            habits: None,
        }
    }

    pub fn scripted(settings: &str) -> Self {
        Self {
            script: Some(settings.into()),
            ..Self::on_pocl()
        }
    }

    pub fn with_habits(self, settings: &str) -> Self {
        Self {
            habits: Some(settings.into()),
            ..self
        }
    }

    pub fn with_tracy(self, tracy: Tracy) -> Self {
        Self { tracy, ..self }
    }

    pub fn port(&self) -> u16 {
        self.port.number()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn launcher(&self) -> PathBuf {
        testkit::launcher(self.tracy)
    }

    pub fn layer(&self) -> PathBuf {
        self.launcher().with_file_name("libtracy_opencl_layer.so")
    }

    /// A command in the job's folder and on its driver, with the real server on its PATH.
    pub fn untraced(&self, program: impl AsRef<OsStr>) -> Command {
        let server = testkit::find_server(Tracy::default()).unwrap().unwrap();
        let inherited = std::env::var_os("PATH").unwrap();
        let folders = [server.parent().unwrap().to_owned()]
            .into_iter()
            .chain(std::env::split_paths(&inherited));
        // Tests that run in the background inherit an ignored SIGINT.
        let mut command = Command::new("env");
        command
            .arg("--default-signal=INT,TERM")
            .arg(program)
            .current_dir(self.folder.path())
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env("PATH", std::env::join_paths(folders).unwrap());
        match &self.script {
            Some(settings) => command
                .env("OCL_ICD_VENDORS", testkit::scripted_driver())
                .env("SCRIPTED_DRIVER", settings),
            None => command.env(
                "OCL_ICD_VENDORS",
                std::env::var_os("OCL_ICD_VENDORS")
                    .unwrap_or("/etc/OpenCL/vendors/pocl.icd".into()),
            ),
        };
        if let Some(habits) = &self.habits {
            // A layer that is listed later is nearer to the program.
            let mut layers = testkit::scripted_driver().into_os_string();
            layers.extend([":".as_ref(), self.layer().as_os_str()]);
            command
                .env("OPENCL_LAYERS", layers)
                .env("SCRIPTED_DRIVER", habits);
        }
        command
    }

    /// `tracy-opencl run`, which stores `summary.json`, with further `flags`.
    pub fn traced(&self, flags: &str, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.untraced(self.launcher());
        command
            .args(["run", "--summary", "summary.json"])
            .env("TRACY_OPENCL_PORT", self.port().to_string())
            .args(flags.split_whitespace())
            .arg("--")
            .arg(program);
        command
    }

    pub fn scenario(&self, flags: &str, program: &Binary, scenario: &str) -> Command {
        let mut command = self.traced(flags, program.path());
        command.arg(scenario);
        command
    }

    /// `tracy-opencl report`, which must succeed.
    #[track_caller]
    pub fn report(&self, arguments: &str) -> Exit {
        succeed(
            self.untraced(self.launcher())
                .arg("report")
                .args(arguments.split(' ')),
        )
    }

    /// `tracy-opencl replay`, however it ends.
    pub fn replay(&self, arguments: &str) -> Exit {
        let mut command = self.untraced(self.launcher());
        command.arg("replay").args(arguments.split(' '));
        Program::start(command).and_then(Program::wait).unwrap()
    }

    /// `report` makes the run's own summary of its recording, byte for byte.
    #[track_caller]
    pub fn assert_same_summary_from(&self, recording: &str) {
        self.report(&format!("{recording} --summary again.json"));
        assert_eq!(self.text("again.json"), self.text("summary.json"));
    }

    pub fn options(&self) -> Options {
        Options::new().tracy(self.tracy).port(self.port())
    }

    pub fn start(&self, mut command: Command) -> Program {
        command.env("TRACY_NO_EXIT", "0");
        self.options().start(command).unwrap()
    }

    /// Runs a scenario under a viewer from its first call on, and requires a sound trace.
    #[track_caller]
    pub fn watch(&self, flags: &str, program: &Binary, scenario: &str) -> Run {
        let mut command = self.scenario(&format!("--wait {flags}"), program, scenario);
        self.options().capture(command.env("TRACY_NO_EXIT", "0"))
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Waits until a file that comes or grows holds `text`.
    #[track_caller]
    pub fn wait_for_text(&self, name: &str, text: &str) {
        let has_it =
            || std::fs::read_to_string(self.path(name)).is_ok_and(|its| its.contains(text));
        wait_until(&format!("{text:?} in {name}"), has_it);
    }

    #[track_caller]
    pub fn summary(&self) -> Summary {
        self.summary_in("summary.json")
    }

    #[track_caller]
    pub fn summary_in(&self, name: &str) -> Summary {
        Summary(serde_json::from_str(&self.text(name)).unwrap())
    }

    /// Perfetto's reading of `timeline.json`.
    #[track_caller]
    pub fn timeline(&self) -> Value {
        perfetto(&self.path("timeline.json"))
    }

    /// How many device zones of that name the server saved in a capture.
    #[track_caller]
    pub fn saved(&self, capture: &str, name: &str) -> u64 {
        let totals = testkit::saved_totals(&self.path(capture)).unwrap();
        totals.get(name).map_or(0, |total| total.count)
    }
}

#[track_caller]
pub fn wait_until(what: &str, has_come: impl Fn() -> bool) {
    let began = Instant::now();
    while !has_come() {
        assert!(began.elapsed().as_secs() < 120, "no {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
