//! What the launcher does about loaders and drivers, with a layer that does nothing.

mod support;

use support::{Install, LAYER};

#[test]
fn the_layer_is_named_after_the_users_drivers_and_the_dynamic_linker_is_left_alone() {
    let install = Install::new();
    let outcome = install.sh(
        "OCL_ICD_FILENAMES=a.so:b.so tracy-opencl run -- tracy-opencl run -- \
         printenv OCL_ICD_FILENAMES LD_LIBRARY_PATH LD_PRELOAD OCL_ICD_VENDORS",
    );
    let layer = install.path(LAYER);
    assert_eq!(outcome.stdout, format!("a.so:b.so:{}\n", layer.display()));
}

#[test]
fn a_loader_that_reads_neither_variable_is_named_as_the_cause() {
    let install = Install::new();
    let cause = "old/libOpenCL.so.1 reads neither OPENCL_LAYERS nor OCL_ICD_FILENAMES";
    let script = "mkdir old
        cc -xc -shared -fPIC -Wl,-soname,libOpenCL.so.1 -o old/libOpenCL.so.1 - <<< 'int clFinish(void) { return 0; }'
        cc -xc - -o app -Lold -l:libOpenCL.so.1 -Wl,-rpath,$PWD/old <<< 'int clFinish(void); int main(void) { return clFinish(); }'
        tracy-opencl run -- ./app";
    install.sh(script).expect(0, cause);
    let findings = install
        .sh("LD_LIBRARY_PATH=old tracy-opencl doctor")
        .expect(1, "")
        .stdout;
    assert!(findings.contains(cause), "{findings}");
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
