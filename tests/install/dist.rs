//! The archive of `make dist`, unpacked somewhere else and used without Rust.

use std::fs;
use std::path::Path;
use std::process::Command;

use tracy_opencl_testkit::{Port, target_dir, workspace_root};

use crate::support::{assign, check_summary, files_under, make, project, read, run, tool};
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

    check_on_old_glibc(&prefix);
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

/// As manylinux2014 asks.
#[track_caller]
pub fn check_needs_only_old_libraries(binary: &Path) {
    let limits = [
        ("GLIBC_", [2, 17, 0]),
        ("GLIBCXX_", [3, 4, 19]),
        ("CXXABI_", [1, 3, 7]),
        ("GCC_", [4, 8, 0]),
    ];
    let needs = run(Command::new("readelf")
        .args(["--version-info", "--dynamic", "--wide"])
        .arg(binary));
    assert!(needs.contains("Name: GLIBC_2."), "{needs}");
    assert!(!needs.contains("PATH)"), "it has a run path: {needs}");
    for (library, limit) in limits {
        for version in needs
            .split_whitespace()
            .filter_map(|word| word.strip_prefix(library))
        {
            let numbers = Vec::from_iter(
                version
                    .split('.')
                    .map(|number| number.parse::<u32>().unwrap()),
            );
            assert!(
                numbers[..] <= limit[..],
                "{binary:?} needs {library}{version}"
            );
        }
    }
}

/// The real glibc 2.17 runs the launcher, and an annotated program under it. No real driver is that old.
fn check_on_old_glibc(prefix: &Path) {
    for file in [
        "bin/tracy-opencl",
        "lib/libtracy_opencl.so.0",
        "lib/tracy-opencl/libtracy_opencl_layer.so",
    ] {
        check_needs_only_old_libraries(&prefix.join(file));
    }
    let (project, tools) = (project("make"), target_dir().join("ports/old-glibc"));
    let script = r#"
        make scripted-driver
        cd "$1"
        ln -s /usr/include/CL .
        ${TARGET_TOOLS}gcc -DTRACY_ENABLE -I. -I"$2/include" pipeline.c -L"$2/lib" -ltracy_opencl -lstdc++ -lOpenCL -o app
        old=$(${TARGET_TOOLS}gcc -print-sysroot)/lib64
        # The launcher looks for its layer beside the program that the system started.
        linker=$2/bin/ld.so
        cp "$old"/ld-2.17.so "$linker"
        export OCL_ICD_VENDORS=$CARGO_TARGET_DIR/$CARGO_BUILD_TARGET/release/libtracy_opencl_scripted_driver.so
        libraries=$old:$2/lib:$3/lib
        export TRACY_OPENCL_READER=$PWD/reader
        printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' "$linker" "$libraries" "$2/bin/tracy-opencl" >reader
        chmod +x reader
        "$linker" --library-path "$libraries" "$2/bin/tracy-opencl" run --port "$4" --stacks --summary summary.json -- \
            "$linker" --library-path "$libraries" ./app || test $? = 1 # The scripted driver computes no image.
        rm "$linker"
    "#;
    let port = Port::reserve().unwrap();
    run(Command::new(workspace_root().join("scripts/port.sh"))
        .args(["old-glibc", "sh", "-ec", script, "sh"])
        .args([project.path(), prefix, &tools])
        .arg(port.number().to_string())
        .current_dir(workspace_root())
        .env_remove("MAKEFLAGS"));
    check_summary(&project.path().join("summary.json"));
}
