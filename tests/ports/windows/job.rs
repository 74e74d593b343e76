//! One use of the launcher under Wine, with a folder and a port of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use tracy_opencl_testkit::{Compile, Exit, Port, Program, System, Tracy, launcher, target_dir};

use super::library;
use crate::support::{in_checkout, read_json, run};

pub const UNTOUCHED: &str = "tests/ports/programs/untouched.c";

pub const LAYER: &str = "libtracy_opencl_layer.dll";

static APP: LazyLock<Vec<u8>> =
    LazyLock::new(|| built(compiler(UNTOUCHED).args(["-g", "-lOpenCL"])));
static IN_CONSOLE: LazyLock<Vec<u8>> =
    LazyLock::new(|| built(compiler("tests/ports/programs/in_console.c")));
pub static OPENER: LazyLock<Vec<u8>> = LazyLock::new(|| {
    built(compiler(
        "crates/layer/tests/layer/programs/opens_loaders.c",
    ))
});

/// A folder with `app.exe`. The launcher is installed in another.
pub struct Job {
    pub folder: TempDir,
    pub launcher: PathBuf,
    pub port: Port,
    is_elevated: bool,
}

impl Job {
    /// Elevated, as all is under Wine, and with the launcher under a name that no code page has.
    pub fn new() -> Self {
        Self::with("my tools Ж日本", true)
    }

    /// As most users run it. Nothing is injected.
    pub fn unelevated() -> Self {
        Self::with("my tools", false)
    }

    pub fn with(launchers_folder: &str, is_elevated: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (built, tools) = (
            launcher(Tracy::default()),
            folder.path().join(launchers_folder),
        );
        fs::create_dir(&tools).unwrap();
        for name in ["tracy-opencl.exe", LAYER] {
            fs::copy(built.with_file_name(name), tools.join(name)).unwrap();
        }
        let job = Self {
            folder,
            launcher: tools.join("tracy-opencl.exe"),
            port: Port::reserve().unwrap(),
            is_elevated,
        };
        job.add("app.exe", &APP);
        job
    }

    pub fn add(&self, name: &str, program: &[u8]) {
        fs::write(self.path(name), program).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn wine(&self, program: &Path) -> Command {
        let mut command = library().command(program);
        if !self.is_elevated {
            // Debian's `wine` is a script that knows only the machine's own.
            let wine = target_dir().join("ports/windows/unelevated/wine64");
            command = Command::new(&wine);
            command.env("WINELOADER", wine).arg(program);
        }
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
        self.add("in_console.exe", &IN_CONSOLE);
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

pub fn built(compile: Compile) -> Vec<u8> {
    fs::read(compile.build().unwrap().path()).unwrap()
}

#[track_caller]
pub fn entry<'a>(summary: &'a Value, list: &str, name: &str) -> &'a Value {
    let mut entries = summary[list].as_array().unwrap().iter();
    entries.find(|its| its["name"] == name).unwrap()
}

/// How many launches were counted and timed, and whether the summary is complete.
#[track_caller]
pub fn launches(summary: &Value, kernel: &str) -> (u64, u64, bool) {
    let figure = |key| entry(summary, "device", kernel)[key].as_u64().unwrap();
    (
        figure("count"),
        figure("timed"),
        summary["complete"] == true,
    )
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
