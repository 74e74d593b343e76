//! What `make install` writes, and what `make uninstall` takes away.

use std::fs;
use std::path::Path;
use std::process::Command;

use tracy_opencl_testkit::{Tracy, client_source, workspace_root};

use crate::support::{assign, dynamic_section, files_under, install, make, read, run};

const BESIDE_THE_HEADERS: [&str; 19] = [
    "bin/tracy-opencl",
    "lib/cmake/TracyOpenCL/TracyOpenCLConfig.cmake",
    "lib/cmake/TracyOpenCL/TracyOpenCLConfigVersion.cmake",
    "lib/cmake/TracyOpenCL/TracyOpenCLTargets.cmake",
    "lib/libtracy_opencl.a",
    "lib/libtracy_opencl.so",
    "lib/libtracy_opencl.so.0",
    "lib/pkgconfig/tracy-opencl.pc",
    "lib/tracy-opencl/libtracy_opencl_layer.so",
    "lib/tracy-opencl/shim/32.so",
    "lib/tracy-opencl/shim/64.so",
    "lib/tracy-opencl/shim/for-before-libasan.so",
    "lib/tracy-opencl/shim/forhaswell-before-libasan.so",
    "lib/tracy-opencl/shim/fori686-before-libasan.so",
    "lib/tracy-opencl/shim/forx86_64-before-libasan.so",
    "lib/tracy-opencl/shim/forxeon_phi-before-libasan.so",
    "share/doc/tracy-opencl/LICENSE-APACHE",
    "share/doc/tracy-opencl/LICENSE-MIT",
    "share/doc/tracy-opencl/THIRD-PARTY-NOTICES.txt",
];

#[test]
fn destdir_gets_every_file_and_uninstall_takes_them_away() {
    let scratch = tempfile::tempdir().unwrap();
    let stage = scratch.path().join("a stage");
    let prefix = scratch.path().join("prefix");
    let variables = [assign("DESTDIR", &stage), assign("PREFIX", &prefix)];
    run(make().arg("install").args(&variables));

    let mut expected = BESIDE_THE_HEADERS.map(String::from).to_vec();
    for header in files_under(&workspace_root().join("include")) {
        expected.push(format!("include/{header}"));
        expected.push(format!("include/tracy-opencl/{header}"));
    }
    expected.sort();
    assert_eq!(
        files_under(&stage.join(prefix.strip_prefix("/").unwrap())),
        expected
    );
    assert!(!prefix.exists());

    run(make().arg("uninstall").args(&variables));
    assert_eq!(files_under(&stage), [""; 0]);
}

#[test]
fn installing_after_make_needs_no_cargo() {
    run(&mut make());
    let prefix = install(&["CARGO=false"]);
    assert!(prefix.path().join("bin/tracy-opencl").is_file());
}

#[test]
fn tracys_own_header_survives_whether_it_came_before_or_after() {
    let tracys = read(
        client_source(Tracy::V0_15)
            .unwrap()
            .join("tracy/TracyOpenCL.hpp"),
    );
    let prefix = install(&[]);
    let header = prefix.path().join("include/tracy/TracyOpenCL.hpp");
    let make = |target: &str| run(make().args([target, &assign("PREFIX", prefix.path())]));

    fs::write(&header, &tracys).unwrap();
    make("uninstall");
    assert_eq!(read(&header), tracys);

    assert!(make("install").contains("TracyOpenCL.hpp, which is not ours"));
    make("uninstall");
    assert_eq!(
        files_under(prefix.path()),
        ["include/tracy/TracyOpenCL.hpp"]
    );
    assert_eq!(read(&header), tracys);
}

#[test]
fn installing_again_replaces_the_headers_of_an_earlier_release() {
    let prefix = install(&[]);
    for folder in ["include", "include/tracy-opencl"] {
        fs::write(prefix.path().join(folder).join("TracyOpenCL.h"), "earlier").unwrap();
    }
    run(make().args(["install", &assign("PREFIX", prefix.path())]));
    let current = read(workspace_root().join("include/TracyOpenCL.h"));
    assert_eq!(read(prefix.path().join("include/TracyOpenCL.h")), current);
}

#[track_caller]
fn check_exports(binary: &Path, table: &str, list: &str) {
    let found = run(Command::new("nm")
        .args([table, "--defined-only", "--portability"])
        .arg(binary));
    // An archive's listing also has a line that names the member.
    let lines = found.lines().filter(|line| !line.ends_with(':'));
    let mut found: Vec<_> = lines
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    let listed = read(workspace_root().join(list));
    let mut listed: Vec<_> = listed.lines().collect();
    found.sort_unstable();
    listed.sort_unstable();
    assert_eq!(found, listed, "{}", binary.display());
}

pub fn check_all_exports(prefix: &Path) {
    let lib = prefix.join("lib");
    let (shared, layer) = (
        lib.join("libtracy_opencl.so"),
        lib.join("tracy-opencl/libtracy_opencl_layer.so"),
    );
    check_exports(
        &lib.join("libtracy_opencl.a"),
        "--extern-only",
        "exported-symbols.txt",
    );
    check_exports(&shared, "--dynamic", "exported-symbols.txt");
    check_exports(&layer, "--dynamic", "crates/launcher/exported-symbols.txt");

    assert!(dynamic_section(&shared).contains("Library soname: [libtracy_opencl.so.0]"));
    for binary in [shared, layer] {
        let section = dynamic_section(&binary);
        assert!(section.contains("NODELETE"), "{}", binary.display());
        assert!(!section.contains("STATIC_TLS"), "{}", binary.display());
    }
}

#[test]
fn the_libraries_and_the_layer_export_exactly_their_lists() {
    check_all_exports(install(&[]).path());
}

#[test]
fn the_notices_of_tracy_and_of_what_it_bundles_are_installed() {
    let prefix = install(&[]);
    let notices = read(
        prefix
            .path()
            .join("share/doc/tracy-opencl/THIRD-PARTY-NOTICES.txt"),
    );
    assert!(notices.contains(read(client_source(Tracy::V0_15).unwrap().join("LICENSE")).trim()));
    for holder in [
        "Free Software Foundation",
        "Yann Collet",
        "Erik Rigtorp",
        "Mattias Jansson",
        "Cameron Desrochers",
        "Crossbeam",
    ] {
        assert!(notices.contains(holder), "{holder}");
    }
}

#[test]
fn a_bad_variable_is_refused_with_the_values_it_takes() {
    for (variable, message) in [
        (
            "TRACY=0.12",
            "TRACY must be one of 0.15 0.14 0.13.1, not \"0.12\"",
        ),
        ("ON_DEMAND=yes", "ON_DEMAND must be one of 0 1, not \"yes\""),
    ] {
        let output = make().args(["library", variable]).output().unwrap();
        assert!(!output.status.success());
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(message),
            "{output:?}"
        );
    }
}

#[test]
fn every_declared_function_is_on_the_list_of_exports() {
    let header = read(workspace_root().join("include/TracyOpenCLAbi.h"));
    let words = header.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    let calls = words.filter_map(|word| word.strip_suffix('('));
    let mut declared: Vec<_> = calls
        .filter(|name| name.starts_with("tracy_opencl_"))
        .collect();
    declared.sort_unstable();
    let listed = read(workspace_root().join("exported-symbols.txt"));
    assert_eq!(declared, listed.lines().collect::<Vec<_>>());
}
