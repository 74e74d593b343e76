//! The crate as a git dependency, and as the file that `cargo package` makes.

use std::fs;
use std::process::Command;

use tracy_opencl_testkit::{Tracy, workspace_root};

use crate::support::{
    build_quickly, check_zones, files_under, packages, project, quick_builds, read, repository,
};

fn check_dependency(program: &str, source: &str, patches: &str) {
    let project = project("cargo");
    let manifest = read(project.path().join("Cargo.toml.in"));
    let manifest = manifest
        .replace("@NAME@", program)
        .replace("@SOURCE@", source);
    fs::write(
        project.path().join("Cargo.toml"),
        format!("{manifest}\n{patches}"),
    )
    .unwrap();
    // So that a new release of some dependency cannot fail this test.
    fs::copy(
        workspace_root().join("Cargo.lock"),
        project.path().join("Cargo.lock"),
    )
    .unwrap();
    build_quickly(
        Command::new(env!("CARGO"))
            .arg("build")
            .current_dir(&project),
    );
    check_zones(&quick_builds().join("debug").join(program), Tracy::V0_15);
}

#[test]
fn the_crate_works_as_a_git_dependency() {
    let repository = repository();
    check_dependency(
        "from-git",
        &format!("git = 'file://{}'", repository.path().display()),
        "",
    );
}

#[test]
fn the_crate_works_from_its_package() {
    let (scratch, patches) = packages();
    let unpacked = scratch.path().join("tracy-opencl");
    let files = files_under(&unpacked);
    for file in [
        "LICENSE-APACHE",
        "LICENSE-MIT",
        "README.md",
        "examples/pipeline.rs",
    ] {
        assert!(files.contains(&file.into()), "{file} is not in {files:?}");
    }
    check_dependency(
        "from-package",
        &format!("path = '{}'", unpacked.display()),
        &patches,
    );
}
