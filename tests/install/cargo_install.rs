//! `cargo install` of the command. It is not optimized, to be quick. The test of pip builds it from a git URL.

use std::fs;
use std::process::Command;

use crate::support::{build_quickly, check_command, files_under, packages};

#[test]
fn the_command_installs_from_its_packages() {
    let ((scratch, patches), root) = (packages(), tempfile::tempdir().unwrap());
    fs::write(scratch.path().join("patches.toml"), patches).unwrap();
    build_quickly(
        Command::new(env!("CARGO"))
            .args(["install", "--debug", "--config", "patches.toml"])
            .args(["--path", "tracy-opencl-launcher", "--root"])
            .arg(root.path())
            .current_dir(&scratch),
    );
    let bin = root.path().join("bin");
    assert_eq!(files_under(&bin), ["libtracy_opencl_layer", "tracy-opencl"]);
    check_command(&bin.join("tracy-opencl"), &["--stacks"]);
}
