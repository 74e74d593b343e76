//! The launcher under qemu-user, on arm64 PoCL.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use tracy_opencl_testkit::{Binary, Compile, Options, Port, System, Tracy, launcher};

use crate::support::{TREE, in_checkout, read_json, run};

fn example() -> Compile {
    Compile::new(in_checkout("examples/pipeline.c"))
        .args(["-g", "-I"])
        .args([in_checkout("include")])
}

static UNANNOTATED: LazyLock<Binary> =
    LazyLock::new(|| example().args(["-lOpenCL"]).build().unwrap());

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = System::current().command(&launcher(Tracy::default()));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

/// The emulator does not follow `exec`.
fn traced(folder: &Path, flags: &str, program: &Path) -> Command {
    let mut command = command(folder, &format!("run {flags} -- qemu-aarch64"));
    let (reader, real) = (folder.join("reader"), launcher(Tracy::default()));
    let script = format!("#!/bin/sh\nexec qemu-aarch64 '{}' \"$@\"\n", real.display());
    fs::write(&reader, script).unwrap();
    fs::set_permissions(&reader, fs::Permissions::from_mode(0o755)).unwrap();
    command.arg(program).env("TRACY_OPENCL_READER", reader);
    command
}

#[test]
fn the_viewer_the_summary_and_the_recording_agree_and_name_the_line() {
    let (folder, port) = (tempfile::tempdir().unwrap(), Port::reserve().unwrap());
    let (folder, port) = (folder.path(), port.number());
    let flags = format!("--wait --port {port} --stacks --record run --summary live.json");
    let seen = Options::new()
        .port(port)
        .capture(traced(folder, &flags, UNANNOTATED.path()));
    run(&mut command(
        folder,
        "report run --summary again.json --html page.html",
    ));
    let summary = read_json(&folder.join("live.json"));
    assert_eq!(summary, read_json(&folder.join("again.json")));
    for kernel in ["gray", "blur", "edges"] {
        assert_eq!(seen.trace.count(kernel), 8);
        let named = |list: &str| {
            let mut entries = summary[list].as_array().unwrap().iter();
            entries.find(|entry| entry["name"] == kernel).unwrap()
        };
        assert_eq!(named("device")["timed"], 8);
        assert!(
            named("sites").to_string().contains("pipeline.c"),
            "{}",
            named("sites")
        );
    }
    assert!(run(&mut command(folder, "compare live.json run")).contains("blur"));
}

#[test]
fn a_programs_own_zones_reach_the_launcher() {
    let library = tracy_opencl_testkit::Library::build(Tracy::default(), false);
    let program = library.link(example()).build().unwrap();
    let seen = tracy_opencl_testkit::capture(program.command());
    assert_eq!(seen.trace.only_row().tree(), TREE);

    let folder = tempfile::tempdir().unwrap();
    run(&mut traced(
        folder.path(),
        "--no-live --summary s.json",
        program.path(),
    ));
    let summary = read_json(&folder.path().join("s.json"));
    let mut zones = summary["zones"].as_array().unwrap().iter();
    assert_eq!(
        zones.find(|zone| zone["name"] == "frame").unwrap()["commands"],
        40
    );
}
