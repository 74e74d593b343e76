//! `pip install` of the wheel, and of a git URL.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tracy_opencl_testkit::{saved_totals, workspace_root};

use crate::dist::check_needs_only_old_libraries;
use crate::support::{
    assign, build_quickly, cargo_cache, check_command, files_under, make, repository, run, tool,
};

/// The `bin` of an environment that has the wheel, and sees the packages of the tests' own.
pub static WITH_WHEEL: LazyLock<PathBuf> = LazyLock::new(|| {
    let dist = tempfile::tempdir().unwrap();
    run(make().args(["wheel", &assign("DIST", dist.path())]));
    let [wheel] = &files_under(dist.path())[..] else {
        panic!("expected one wheel");
    };
    assert!(
        wheel.contains("-py3-none-") && wheel.contains("manylinux2014"),
        "{wheel}"
    );
    let bin = environment(&cargo_cache("wheel"));
    let pip = bin.join("pip");
    run(tool(pip.to_str().unwrap(), dist.path(), &bin)
        .args(["install", &format!("./{wheel}[capture]")]));
    bin
});

fn environment(folder: &Path) -> PathBuf {
    run(Command::new("python3")
        .args(["-m", "venv", "--clear"])
        .arg(folder));
    let packages_of = |python: &Path| {
        let ask = "import sysconfig; print(sysconfig.get_path('purelib'), end='')";
        run(Command::new(python).args(["-c", ask]))
    };
    let own = packages_of(&folder.join("bin/python"));
    fs::write(
        Path::new(&own).join("tests.pth"),
        packages_of("python3".as_ref()),
    )
    .unwrap();
    folder.join("bin")
}

#[test]
fn the_wheel_traces_and_captures_with_its_extra() {
    let project = check_command(
        &WITH_WHEEL.join("tracy-opencl"),
        &["--capture", "app.tracy"],
    );
    assert_eq!(
        saved_totals(&project.path().join("app.tracy")).unwrap()["blur"].count,
        8
    );
    for file in ["tracy-opencl", "libtracy_opencl_layer"] {
        check_needs_only_old_libraries(&WITH_WHEEL.join(file));
    }
    run(Command::new(WITH_WHEEL.join("tracy-opencl")).arg("doctor"));
    let files = run(Command::new(WITH_WHEEL.join("pip")).args(["show", "--files", "tracy-opencl"]));
    for file in ["py.typed", "THIRD-PARTY-NOTICES.txt", "LICENSE-MIT"] {
        assert!(files.contains(file), "{files}");
    }
}

#[test]
fn the_package_installs_from_a_git_url() {
    let (repository, scratch) = (repository(), tempfile::tempdir().unwrap());
    let bin = environment(scratch.path());
    build_quickly(
        Command::new(bin.join("pip"))
            .args([
                "install",
                &format!("git+file://{}", repository.path().display()),
            ])
            // Not optimized, to be quick.
            .env("MATURIN_PEP517_ARGS", "--profile dev")
            .current_dir(&scratch),
    );
    check_command(&bin.join("tracy-opencl"), &[]);
    let script = workspace_root().join("tests/install/python/blocks.py");
    run(Command::new(bin.join("python"))
        .arg(script)
        .arg("one_block")
        .env("TRACY_OPENCL_LIVE", "0"));
}
