//! An installed tree in a temporary folder, with a layer that does nothing.

#![allow(dead_code, reason = "each test file uses a part")]

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use analysis::Summary;
use tempfile::TempDir;

pub const LAUNCHER: &str = env!("CARGO_BIN_EXE_tracy-opencl");
pub const SUPPORT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support");
pub const LAYER: &str = "lib/tracy-opencl/libtracy_opencl_layer.so";
pub const VIEWER: &str = "0.15";

/// An example, so that `cargo install` leaves it out.
static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let build = ["build", "--quiet", "--workspace", "--example", "stand-in"];
    assert!(
        Command::new(env!("CARGO"))
            .args(build)
            .status()
            .unwrap()
            .success()
    );
    Path::new(LAUNCHER).with_file_name("examples/stand-in")
});

pub struct Install(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Install {
    pub fn new() -> Self {
        let install = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        for folder in ["bin", "lib/tracy-opencl", "tmp"] {
            fs::create_dir_all(install.path(folder)).unwrap();
        }
        fs::hard_link(LAUNCHER, install.path("bin/tracy-opencl")).unwrap();
        std::os::unix::fs::symlink(&*STAND_IN, install.path("bin/stand-in")).unwrap();
        install
            .sh(&format!("cc -shared -fPIC '{SUPPORT}/layer.c' -o {LAYER}"))
            .expect(0, "");
        install
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn summary(&self, name: &str) -> Summary {
        Summary::from_json(&self.read(name)).unwrap()
    }

    /// A shell in the tree, with only its `bin` and the system's on PATH.
    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new("/bin/bash");
        let path =
            std::env::join_paths([&self.path("bin"), Path::new("/usr/bin"), Path::new("/bin")])
                .unwrap();
        command
            .args(["-c", script])
            .current_dir(self.path(""))
            .env_clear();
        command
            .env("PATH", path)
            .env("TMPDIR", self.path("tmp"))
            .env("HOME", self.path(""));
        command
    }

    pub fn sh(&self, script: &str) -> Outcome {
        let output = self.command(script).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Outcome {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn expect(self, code: i32, in_stderr: &str) -> Self {
        assert!(
            self.code == Some(code) && self.stderr.contains(in_stderr),
            "wanted {code} and {in_stderr:?}: {self:#?}"
        );
        self
    }
}

/// Starts a command and waits until it prints `ready`.
pub fn start(command: &mut Command) -> (Child, Lines<BufReader<ChildStdout>>) {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "ready");
    (child, lines)
}
