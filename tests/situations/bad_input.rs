//! A context that cannot be had is null, with one line that names the cause.

use std::path::Path;

use tracy_opencl_testkit::{Compile, Program, scripted_driver};

use crate::support::{library, source};

/// Returns the scripted driver's audit, if that was loaded.
#[track_caller]
fn assert_refused(mistake: &str, vendors: &Path, settings: &str, cause: &str) -> String {
    let program = Compile::new(source("bad_input.c")).args(["-fsanitize=address"]);
    let program = library(false).link(program).build().unwrap();
    let mut command = program.command();
    command
        .arg(mistake)
        .env("TRACY_NO_EXIT", "0")
        .env("OCL_ICD_VENDORS", vendors)
        .env("SCRIPTED_DRIVER", format!("audit,{settings}"));
    let exit = Program::start(command).unwrap().wait().unwrap();
    assert!(exit.status.success(), "{exit:?}");
    assert_eq!(exit.stdout, "no context\n");
    let (line, audit) = exit.stderr.split_once('\n').unwrap();
    assert_eq!(
        line,
        format!("tracy-opencl: no zones on this context: {cause}")
    );
    audit.into()
}

#[track_caller]
fn assert_refused_and_nothing_kept(mistake: &str, settings: &str, cause: &str) {
    let audit = assert_refused(mistake, &scripted_driver(), settings, cause);
    assert!(
        audit.starts_with("scripted-driver: faults=0 live=0 "),
        "{audit}"
    );
}

#[test]
fn a_null_context_is_named() {
    assert_refused_and_nothing_kept("null_context", "", "the OpenCL context is null");
}

#[test]
fn a_null_device_is_named() {
    assert_refused_and_nothing_kept("null_device", "", "the OpenCL device is null");
}

#[test]
fn a_device_outside_the_context_is_named() {
    let cause = "the device is not in the OpenCL context";
    assert_refused_and_nothing_kept("other_device", "devices=2", cause);
}

#[test]
fn a_device_that_refuses_profiling_is_named() {
    let cause =
        "the device refuses queues with CL_QUEUE_PROFILING_ENABLE: CL_INVALID_QUEUE_PROPERTIES";
    assert_refused_and_nothing_kept("", "refuse_profiling", cause);
}

#[test]
fn a_queue_that_cannot_be_created_is_named() {
    let cause = "clCreateCommandQueue failed: CL_OUT_OF_RESOURCES";
    assert_refused_and_nothing_kept("", "queue_creation_fails", cause);
}

#[test]
fn a_machine_without_a_platform_is_named() {
    let no_vendors = tempfile::tempdir().unwrap();
    let rest = assert_refused("", no_vendors.path(), "", "no OpenCL platform is installed");
    assert_eq!(rest, "");
}
