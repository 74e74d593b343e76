use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use tracy_opencl_testkit::{run_tool, target_dir, workspace_root};

/// What `examples/pipeline.*` show.
pub const TREE: &str = "frame(upload gray blur edges download)*8";

#[track_caller]
pub fn run(command: &mut Command) -> String {
    run_tool(command).unwrap()
}

pub fn in_checkout(path: &str) -> PathBuf {
    workspace_root().join(path)
}

/// Runs a line of the shell in the checkout, with the tools of `port`.
#[track_caller]
pub fn with_tools(port: &str, line: &str) -> String {
    let mut shell = Command::new(in_checkout("scripts/port.sh"));
    shell.args([port, "sh", "-ec", line]);
    run(shell.current_dir(workspace_root()).env_remove("MAKEFLAGS"))
}

pub fn built_for(target: &str) -> PathBuf {
    target_dir().join("ports/build").join(target)
}

/// The names that `llvm-nm` lists with these flags.
pub fn symbols(file: &Path, flags: &[impl AsRef<OsStr>]) -> Vec<String> {
    let listed = run(Command::new("llvm-nm").arg("-j").args(flags).arg(file));
    listed.lines().map(String::from).collect()
}

pub fn exported_symbols() -> Vec<String> {
    let listed = std::fs::read_to_string(in_checkout("exported-symbols.txt")).unwrap();
    listed.lines().map(String::from).collect()
}

#[track_caller]
pub fn read_json(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
