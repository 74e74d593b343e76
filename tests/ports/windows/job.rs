//! One use of the launcher under Wine, with a folder and a port of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use tracy_opencl_testkit::{Binary, Compile, Exit, Port, Program, System, Tracy, launcher};

use super::library;
use crate::support::{in_checkout, read_json, run};

pub const UNTOUCHED: &str = "tests/ports/programs/untouched.c";

/// A folder with `app.exe`. The launcher is installed in another, whose name no code page has.
pub struct Job {
    pub folder: TempDir,
    launcher: PathBuf,
    pub port: Port,
}

impl Job {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (built, tools) = (
            launcher(Tracy::default()),
            folder.path().join("my tools Ж日本"),
        );
        fs::create_dir(&tools).unwrap();
        for name in ["tracy-opencl.exe", "libtracy_opencl_layer.dll"] {
            fs::copy(built.with_file_name(name), tools.join(name)).unwrap();
        }
        let job = Self {
            folder,
            launcher: tools.join("tracy-opencl.exe"),
            port: Port::reserve().unwrap(),
        };
        job.add(
            "app.exe",
            &compiler(UNTOUCHED)
                .args(["-g", "-lOpenCL"])
                .build()
                .unwrap(),
        );
        job
    }

    pub fn add(&self, name: &str, program: &Binary) {
        fs::copy(program.path(), self.path(name)).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn wine(&self, program: &Path) -> Command {
        let mut command = library().command(program);
        command
            .current_dir(&self.folder)
            .env("LC_ALL", "C.UTF-8")
            .env("TRACY_NO_EXIT", "0")
            .env("TRACY_OPENCL_PORT", self.port.number().to_string());
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.wine(&self.launcher);
        command.args(arguments.split(' '));
        command
    }

    #[track_caller]
    pub fn expect(&self, status: i32, arguments: &str) -> Exit {
        let exit = Program::start(self.command(arguments))
            .and_then(Program::wait)
            .unwrap();
        assert_eq!(exit.status.code(), Some(status), "{exit:#?}");
        exit
    }

    /// The launcher's status, and then what it has left on the screen.
    pub fn in_console(&self, arguments: &str) -> String {
        self.add(
            "in_console.exe",
            &compiler("tests/ports/programs/in_console.c")
                .build()
                .unwrap(),
        );
        let line = format!("\"Z:{}\" {arguments}", self.launcher.display());
        run(self.wine(&self.path("in_console.exe")).env("LINE", line));
        fs::read_to_string(self.path("screen.txt")).unwrap()
    }

    pub fn summary(&self, name: &str) -> Value {
        read_json(&self.path(name))
    }
}

pub fn compiler(source: &str) -> Compile {
    Compile::new(in_checkout(source)).compiler(System::Windows.compiler(true))
}
