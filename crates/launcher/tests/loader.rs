//! The machine's ocl-icd and PoCL, behind a stand-in for a loader that ignores layers.

mod support;

use support::{Install, LAYER};

const PROGRAM: &str = r#"
    #include <stdio.h>
    int clGetPlatformIDs(unsigned, void *, unsigned *);
    int neighbour(void);
    int main(void) { unsigned n = 0; clGetPlatformIDs(0, 0, &n); printf("%u %d", n, neighbour()); }"#;

/// `toolkit/` holds a loader that claims 99 platforms, and another library that the program needs.
fn with_toolkit(link_flags: &str) -> Install {
    let install = Install::new();
    let loader =
        "int clGetPlatformIDs(unsigned n, void *list, unsigned *count) { *count = 99; return 0; }";
    let script = format!(
        "set -e; mkdir toolkit
         cc -xc -shared -fPIC -Wl,-soname,libOpenCL.so.1 -o toolkit/libOpenCL.so.1 - <<< '{loader}'
         cc -xc -shared -fPIC -o toolkit/libneighbour.so - <<< 'int neighbour(void) {{ return 7; }}'
         cc -xc - -o app -Ltoolkit -l:libOpenCL.so.1 -lneighbour {link_flags} <<< '{PROGRAM}'"
    );
    install.sh(&script).expect(0, "");
    install
}

#[track_caller]
fn assert_replaced(install: &Install, variables: &str) {
    assert_eq!(install.sh(&format!("{variables} ./app")).stdout, "99 7");
    let launched = install
        .sh(&format!("{variables} tracy-opencl run -- ./app"))
        .expect(0, "ignores layers; using");
    assert!(
        !["99 7", "0 7"].contains(&&*launched.stdout) && launched.stdout.ends_with(" 7"),
        "{launched:?}"
    );
    assert!(install.path("LOADED_MARK").exists());
}

#[test]
fn a_loader_first_on_the_library_path_that_ignores_layers_is_replaced() {
    assert_replaced(&with_toolkit(""), "LD_LIBRARY_PATH=$PWD/toolkit");
}

#[test]
fn one_that_the_program_names_by_rpath_is_replaced_too() {
    assert_replaced(
        &with_toolkit("-Wl,--disable-new-dtags,-rpath,$PWD/toolkit"),
        "",
    );
}

#[test]
fn drivers_named_for_the_first_loader_stay_reachable_beside_the_systems() {
    let install = with_toolkit("");
    let run = "LD_LIBRARY_PATH=toolkit OCL_ICD_FILENAMES=libone.so:libtwo.so tracy-opencl run";
    let drivers = install
        .sh(&format!("{run} -- sh -c 'cat $OCL_ICD_VENDORS/*.icd'"))
        .stdout;
    assert!(
        drivers.starts_with("libone.so\nlibtwo.so\n") && drivers.contains("libpocl"),
        "{drivers}"
    );
    assert_replaced(
        &install,
        "LD_LIBRARY_PATH=toolkit OCL_ICD_FILENAMES=libone.so",
    );
}

#[test]
fn a_driver_that_is_known_by_two_names_is_listed_once() {
    let drivers = with_toolkit("")
        .sh(
            r#"ln -s "$(cc -print-file-name="$(cat /etc/OpenCL/vendors/pocl.icd)")" same.so &&
            LD_LIBRARY_PATH=toolkit OCL_ICD_FILENAMES=$PWD/same.so \
            tracy-opencl run -- sh -c 'cat $OCL_ICD_VENDORS/*.icd'"#,
        )
        .stdout;
    assert!(
        drivers.contains("same.so") && !drivers.contains("libpocl"),
        "{drivers}"
    );
}

#[test]
fn a_loader_that_honours_layers_is_left_alone() {
    let outcome = Install::new()
        .sh("tracy-opencl run -- printenv LD_LIBRARY_PATH LD_PRELOAD OCL_ICD_VENDORS");
    assert_eq!(outcome.stdout, "");
}

#[test]
fn the_launcher_does_not_link_opencl() {
    let libraries = Install::new()
        .sh("ldd bin/tracy-opencl")
        .expect(0, "")
        .stdout;
    assert!(libraries.contains("libc.so") && !libraries.contains("OpenCL"));
}

#[test]
fn doctor_lists_the_devices_and_fails_when_the_kernel_is_not_traced() {
    let install = with_toolkit("");
    let findings = install
        .sh("LD_LIBRARY_PATH=toolkit tracy-opencl doctor")
        .expect(1, "")
        .stdout;
    for expected in [
        "viewer   needs Tracy",
        "toolkit/libOpenCL.so.1 ignores layers; `run` uses",
        "(Portable Computing Language): timer resolution 1 ns",
        "tracing does not work: the loader did not load the layer",
    ] {
        assert!(findings.contains(expected), "no {expected:?} in {findings}");
    }
    assert!(!findings.contains("test kernel failed"), "{findings}");
}

#[test]
fn doctor_points_out_missing_and_unregistered_drivers() {
    let install = Install::new();
    let script = format!(
        "cp {LAYER} lib/libnvidia-opencl.so.1; LD_LIBRARY_PATH=lib OCL_ICD_VENDORS=$PWD/bin tracy-opencl doctor"
    );
    let findings = install.sh(&script).expect(1, "").stdout;
    assert!(
        findings.contains("no .icd file names it") && findings.contains("found no OpenCL device"),
        "{findings}"
    );
}
