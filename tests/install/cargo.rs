//! The crate as a git dependency, and as the file that `cargo package` makes.

use std::fs;
use std::path::Path;
use std::process::Command;

use tracy_opencl_testkit::{Tracy, workspace_root};

use crate::support::{cargo_cache, check_zones, files_under, project, read, repository, run};

fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", cargo_cache("cargo"));
    cargo
}

fn check_dependency(program: &str, source: &str, patches: &str) {
    let project = project("cargo");
    let manifest = read(project.path().join("Cargo.toml.in"));
    let manifest = manifest
        .replace("@NAME@", program)
        .replace("@SOURCE@", source);
    fs::write(
        project.path().join("Cargo.toml"),
        format!("{manifest}\n[patch.crates-io]\n{patches}"),
    )
    .unwrap();
    // So that a new release of some dependency cannot fail this test.
    fs::copy(
        workspace_root().join("Cargo.lock"),
        project.path().join("Cargo.lock"),
    )
    .unwrap();
    run(cargo(project.path()).arg("build"));
    check_zones(
        &cargo_cache("cargo").join("debug").join(program),
        Tracy::V0_15,
    );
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
    let parts = ["-live", "-os", "-record", "-tables", "-timing"];
    let parts = parts.map(|part| format!("tracy-opencl{part}"));
    let packages = || parts.iter().map(String::as_str).chain(["tracy-opencl"]);
    let mut package = cargo(workspace_root());
    package.args(["package", "--locked", "--allow-dirty", "--no-verify"]);
    run(package.args(packages().flat_map(|name| ["--package", name])));
    let scratch = tempfile::tempdir().unwrap();
    let versioned = |name: &str| format!("{name}-{}", env!("CARGO_PKG_VERSION"));
    for name in packages().map(versioned) {
        let archive = cargo_cache("cargo").join(format!("package/{name}.crate"));
        run(Command::new("tar")
            .args(["--touch", "-xf"])
            .arg(archive)
            .current_dir(&scratch));
    }
    let patch = |name: &String| {
        format!(
            "{name}.path = '{}'\n",
            scratch.path().join(versioned(name)).display()
        )
    };
    let patches: String = parts.iter().map(patch).collect();

    let unpacked = scratch.path().join(versioned("tracy-opencl"));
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
