//! The archive of `make dist`, unpacked somewhere else and used without Rust.

use std::fs;
use std::process::Command;

use crate::support::{assign, files_under, make, project, read, run, tool};
use crate::{cmake, pkg_config};

#[test]
fn the_archive_works_wherever_it_is_unpacked() {
    let scratch = tempfile::tempdir().unwrap();
    run(make().args(["dist", &assign("DIST", scratch.path())]));
    let [archive] = &files_under(scratch.path())[..] else {
        panic!("expected one archive");
    };
    let name = archive.strip_suffix(".tar.gz").unwrap();
    let start = format!(
        "tracy-opencl-{}-{}-",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::ARCH
    );
    assert!(name.starts_with(&start), "{name}");

    run(Command::new("tar")
        .args(["-xf", archive])
        .current_dir(&scratch));
    let prefix = scratch.path().join("renamed");
    fs::rename(scratch.path().join(name), &prefix).unwrap();

    pkg_config::check_make_project(&prefix);
    cmake::check_find_package(&prefix);

    let project = project("make");
    run(tool("make", project.path(), &prefix).arg("off"));
    let launcher = prefix.join("bin/tracy-opencl");
    let mut launcher = tool(launcher.to_str().unwrap(), project.path(), &prefix);
    crate::viewer_versions::check_launcher(&mut launcher, Default::default());
    assert!(
        read(prefix.join("share/doc/tracy-opencl/THIRD-PARTY-NOTICES.txt"))
            .contains("Tracy Profiler")
    );
}
