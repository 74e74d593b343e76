mod job;
mod summary;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tracy_opencl_testkit::{Binary, Compile, Exit, Program, run_tool, workspace_root};

pub use job::{Job, wait_until};
pub use summary::Summary;

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/layer/programs")
        .join(name)
}

/// The number of the one line of a program that ends with the comment `mark`.
#[track_caller]
pub fn marked_line(name: &str, mark: &str) -> u64 {
    let text = std::fs::read_to_string(source(name)).unwrap();
    let comments = ["//", "#"].map(|start| format!("{start} {mark}"));
    let marked = (1..).zip(text.lines());
    let marked: Vec<_> = marked
        .filter(|(_, line)| comments.iter().any(|comment| line.ends_with(comment)))
        .collect();
    assert_eq!(marked.len(), 1, "{mark} in {name}");
    marked[0].0
}

pub fn compiler(name: &str) -> Compile {
    let include = workspace_root().join("crates/scripted-driver/include");
    Compile::new(source(name)).args([&format!("-I{}", include.display()), "-lOpenCL"])
}

pub fn compile(name: &str) -> Binary {
    compiler(name).build().unwrap()
}

/// Runs a command to its end with no viewer, and requires it to succeed.
#[track_caller]
pub fn succeed(command: &mut Command) -> Exit {
    let exit = Program::start(command.env("TRACY_NO_EXIT", "0"))
        .and_then(Program::wait)
        .unwrap();
    assert!(exit.status.success(), "{exit:#?}");
    exit
}

pub fn send_signal(name: &str, pid: u32) {
    run_tool(Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")])).unwrap();
}

/// What Perfetto's own trace processor finds in a timeline, which must give it no trouble.
#[track_caller]
pub fn perfetto(timeline: &Path) -> Value {
    let reader = workspace_root().join("crates/outputs/tests/perfetto/read_timeline.py");
    let text = run_tool(Command::new("python3").arg(reader).arg(timeline)).unwrap();
    let found: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(found["problems"], serde_json::json!({}));
    found
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text:.6000}");
}
