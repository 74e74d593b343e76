//! A cargo project in a temporary folder. All of them share one target folder, to save time.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use tracy_opencl_testkit::{Result, run_tool, target_dir, workspace_root};

pub struct Project {
    folder: TempDir,
    name: &'static str,
}

/// The manifest's line for our crate.
pub fn ours(features: &[&str]) -> String {
    format!(
        "tracy-opencl = {{ path = {:?}, features = {features:?} }}\n",
        workspace_root()
    )
}

impl Project {
    /// The package `name`, which must be the test's own, whose program is that file of `programs/`.
    pub fn program(name: &'static str, source: &str, dependencies: &str) -> Result<Self> {
        Self::new(
            name,
            &format!("[[bin]]\nname = {name:?}\npath = {source:?}"),
            dependencies,
        )
    }

    pub fn library(name: &'static str, source: &str, dependencies: &str) -> Result<Self> {
        Self::new(name, &format!("[lib]\npath = {source:?}"), dependencies)
    }

    fn new(name: &'static str, target: &str, dependencies: &str) -> Result<Self> {
        let project = Self {
            folder: tempfile::tempdir()?,
            name,
        };
        for entry in fs::read_dir(workspace_root().join("tests/rust_api/programs"))? {
            let entry = entry?;
            fs::copy(entry.path(), project.folder.path().join(entry.file_name()))?;
        }
        let manifest = format!(
            "[package]\nname = {name:?}\nedition = \"2024\"\n{target}\n\
             [profile.dev]\ndebug = false\nincremental = false\n\
             [dependencies]\nopencl3 = \"0.12\"\n{dependencies}"
        );
        fs::write(project.path("Cargo.toml"), manifest)?;
        Ok(project)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn cargo(&self, arguments: &[&str]) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments).current_dir(self.folder.path());
        cargo.env("CARGO_TARGET_DIR", Self::target());
        // Other crates switch these on, and no test may announce itself or sample the system.
        cargo.env("CXXFLAGS", "-DTRACY_NO_BROADCAST -DTRACY_NO_SYSTEM_TRACING");
        cargo
    }

    /// Builds the program, and returns its path.
    pub fn build(&self) -> Result<PathBuf> {
        run_tool(&mut self.cargo(&["build"]))?;
        Ok(Self::target().join("debug").join(self.name))
    }

    /// Each of Tracy's own crates that would be built, as `name version features`.
    pub fn tracy_crates(&self) -> Result<Vec<String>> {
        let tree = run_tool(&mut self.cargo(&["tree", "--prefix=none", "--format={p} {f}"]))?;
        let crates = tree.lines().filter(|line| line.starts_with("tracy-client"));
        let mut crates: Vec<_> = crates
            .map(|line| line.trim_end_matches(" (*)").to_owned())
            .collect();
        crates.sort();
        crates.dedup();
        Ok(crates)
    }

    /// The features of `tracy-client-sys`, of which there must be one.
    pub fn client_features(&self) -> Result<String> {
        let crates = self.tracy_crates()?;
        let clients: Vec<_> = crates
            .iter()
            .filter(|line| line.starts_with("tracy-client-sys"))
            .collect();
        assert_eq!(clients.len(), 1, "{crates:?}");
        Ok(clients[0].rsplit(' ').next().unwrap().into())
    }

    fn target() -> PathBuf {
        target_dir().join("rust-projects")
    }
}
