//! What the launcher does about loaders and drivers, with a layer that does nothing.

mod support;

use support::{Install, LAYER};

#[test]
#[cfg(target_arch = "x86_64")]
fn the_shim_follows_the_users_preload_once_and_the_drivers_are_left_alone() {
    let outcome = Install::new().sh(
        "LD_PRELOAD=libz.so.1 tracy-opencl run -- tracy-opencl run -- \
         printenv LD_PRELOAD LD_LIBRARY_PATH OCL_ICD_FILENAMES OCL_ICD_VENDORS",
    );
    let lines = Vec::from_iter(outcome.stdout.lines());
    let entries = Vec::from_iter(lines[0].split(':'));
    assert_eq!(
        (lines.len(), entries.len(), entries[0]),
        (1, 2, "libz.so.1"),
        "{outcome:#?}"
    );
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_shim_comes_from_the_installation_or_the_cache_or_the_temporary_folder() {
    let install = Install::new();
    let check = |before: &str, place: &str| {
        let script = format!("{before} tracy-opencl run -- grep -F 64.so /proc/self/maps");
        let outcome = install.sh(&script).expect(0, "");
        let place = install.path(place).display().to_string();
        assert!(
            outcome.stdout.contains(&place) && !outcome.stderr.contains("ld.so"),
            "{outcome:#?}"
        );
    };
    check("", ".cache/tracy-opencl/shim-");
    check(
        "truncate -s 5000 .cache/*/shim-*/64.so; rm .cache/*/shim-*/for*;",
        ".cache/",
    );
    check("XDG_CACHE_HOME=\"$PWD/a cache\"", "tmp/");
    check("HOME=/dev/null", "tmp/");
    let neither =
        "mkdir 'a tmp'; HOME= TMPDIR=\"$PWD/a tmp\" tracy-opencl run -- printenv LD_PRELOAD";
    install.sh(neither).expect(1, "set XDG_CACHE_HOME");
    check(
        "tracy-opencl write-shim lib/tracy-opencl/shim;",
        "lib/tracy-opencl/shim/",
    );
    check(
        "cd lib/tracy-opencl; mv shim linked; cp -rL linked shim;",
        ".cache/",
    );
}

#[test]
fn a_driver_in_the_loaders_place_is_named_as_the_cause() {
    let install = Install::new();
    let cause = "own/libOpenCL.so.1 is a driver or a wrapper";
    let script = "mkdir own
        cc -xc -shared -fPIC -Wl,-soname,libOpenCL.so.1 -o own/libOpenCL.so.1 - <<< 'int clFinish(void) { return 0; }'
        cc -xc - -o app -Lown -l:libOpenCL.so.1 -Wl,-rpath,$PWD/own <<< 'int clFinish(void); int main(void) { return clFinish(); }'
        tracy-opencl run -- ./app";
    install.sh(script).expect(0, cause);
    let findings = install
        .sh("LD_LIBRARY_PATH=own tracy-opencl doctor")
        .expect(1, "")
        .stdout;
    assert!(findings.contains(cause), "{findings}");
}

#[test]
fn a_loader_that_is_linked_statically_is_named_as_the_cause() {
    let script = r#"cc -xc - -o app <<< 'const char *first = "clIcdGetPlatformIDsKHR"; int main(void) {}'
        tracy-opencl run -- ./app"#;
    Install::new()
        .sh(script)
        .expect(0, "it is linked statically");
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
    let findings = Install::new()
        .sh("tracy-opencl doctor")
        .expect(1, "")
        .stdout;
    for expected in [
        "viewer   needs Tracy",
        "libOpenCL.so.1 honours layers",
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
