//! `cargo install` of the command. These builds are not optimized, to be quick.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{build_quickly, check_command, files_under, packages, repository};

fn check_install(folder: &Path, source: &[&str]) {
    let root = tempfile::tempdir().unwrap();
    build_quickly(
        Command::new(env!("CARGO"))
            .args(["install", "--debug", "--root"])
            .arg(root.path())
            .args(source)
            .current_dir(folder),
    );
    let bin = root.path().join("bin");
    assert_eq!(files_under(&bin), ["libtracy_opencl_layer", "tracy-opencl"]);
    check_command(&bin.join("tracy-opencl"), &["--stacks"]);
}

#[test]
fn the_command_installs_from_a_git_url() {
    let repository = repository();
    let url = format!("file://{}", repository.path().display());
    check_install(
        &std::env::temp_dir(),
        &["--locked", "--git", &url, "tracy-opencl-launcher"],
    );
}

#[test]
fn the_command_installs_from_its_packages() {
    let (scratch, patches) = packages();
    fs::write(scratch.path().join("patches.toml"), patches).unwrap();
    check_install(
        scratch.path(),
        &[
            "--config",
            "patches.toml",
            "--path",
            "tracy-opencl-launcher",
        ],
    );
}
