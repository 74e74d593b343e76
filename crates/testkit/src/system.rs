//! The system that the product and the test programs are built for. The tests themselves stay native.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::paths::{target_dir, workspace_root};

/// `tests/ports/run.sh` sets another one up, and names it in `TESTKIT_SYSTEM`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Native,
    /// Under Wine.
    Windows,
    /// Under qemu-user.
    Aarch64,
}

impl System {
    pub fn current() -> Self {
        match std::env::var("TESTKIT_SYSTEM").as_deref() {
            Ok("windows") => Self::Windows,
            Ok("aarch64") => Self::Aarch64,
            _ => Self::Native,
        }
    }

    /// Its name for `scripts/port.sh`, its Rust target, and the prefix of its compilers.
    fn port(self) -> Option<[&'static str; 3]> {
        match self {
            Self::Native => None,
            Self::Windows => Some(["windows", "x86_64-pc-windows-gnu", "x86_64-w64-mingw32-"]),
            Self::Aarch64 => Some(["aarch64", "aarch64-unknown-linux-gnu", "aarch64-linux-gnu-"]),
        }
    }

    pub fn compiler(self, is_c: bool) -> String {
        match self.port() {
            Some([.., prefix]) => [prefix, if is_c { "gcc" } else { "g++" }].concat(),
            None => if is_c { "cc" } else { "c++" }.into(),
        }
    }

    /// Where its OpenCL is, for a compiler.
    pub fn flags(self) -> Vec<String> {
        let Some([name, ..]) = self.port() else {
            return Vec::new();
        };
        let folder = target_dir().join("ports").join(name).join("opencl");
        ["-I", "-L"]
            .map(|flag| format!("{flag}{}", folder.display()))
            .into()
    }

    /// What a program's file name ends with.
    pub fn suffix(self) -> &'static str {
        if self == Self::Windows { ".exe" } else { "" }
    }

    /// The word that comes before a program's name to run it.
    pub fn runner(self) -> Option<&'static str> {
        match self {
            Self::Native => None,
            Self::Windows => Some("wine"),
            Self::Aarch64 => Some("qemu-aarch64"),
        }
    }

    pub fn command(self, program: &Path) -> Command {
        let mut command = Command::new(self.runner().map_or(program, Path::new));
        command.args(self.runner().map(|_| program));
        command
    }

    /// `make` or `cargo` in the checkout, building for it.
    pub fn tool(self, name: &str) -> Command {
        // Either holds the lock of the folder that it builds in.
        let (wrapper, argument) = match self.port() {
            Some([port, ..]) => (workspace_root().join("scripts/port.sh"), port.into()),
            None => (PathBuf::from("flock"), target_dir().join("make.lock")),
        };
        let mut tool = Command::new(wrapper);
        tool.arg(argument).arg(name);
        tool.current_dir(workspace_root()).env_remove("MAKEFLAGS");
        tool
    }

    /// Where those put what they build.
    pub fn output(self) -> PathBuf {
        match self.port() {
            Some([_, target, _]) => target_dir().join("ports/build").join(target),
            None => target_dir(),
        }
    }
}
