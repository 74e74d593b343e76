//! The ways in which the layer gets into a process.

use crate::support::{Job, assert_contains, compile, source, succeed};

#[test]
fn the_layer_works_alone_through_variables() {
    let (job, program) = (Job::on_pocl(), compile("life.c"));
    let mut command = job.untraced(program.path());
    command
        .arg("plain")
        .env("OPENCL_LAYERS", job.layer())
        .env("TRACY_OPENCL_PORT", job.port().to_string())
        .env("TRACY_OPENCL_WAIT", "100")
        .env("TRACY_OPENCL_SAMPLE", "many")
        .env("TRACY_OPENCL_SUMMARY", "summary.json");
    let run = job.options().capture(command);
    assert_eq!(run.trace.count("blur"), 10);
    assert_eq!(job.summary().counts("blur"), (10, 10));
    assert_contains(&run.stderr, "TRACY_OPENCL_SAMPLE");
    assert_contains(&run.stderr, "Where the time went");
}

#[test]
fn a_layer_that_is_listed_twice_traces_each_call_once() {
    let (job, program) = (Job::on_pocl(), compile("life.c"));
    let mut command = job.untraced(program.path());
    command
        .arg("plain")
        .env("OPENCL_LAYERS", format!("{0}:{0}", job.layer().display()))
        .env("TRACY_OPENCL_LIVE", "0")
        .env("TRACY_OPENCL_SUMMARY", "summary.json");
    succeed(&mut command);
    assert_eq!(job.summary().counts("blur"), (10, 10));
    assert_eq!(job.summary().call("clFinish")["count"], 1);
}

#[test]
fn two_loaders_in_one_process_share_one_trace() {
    for order in [["pyopencl", "opencv"], ["opencv", "pyopencl"]] {
        let job = Job::on_pocl();
        let mut command = job.traced("--wait", "python3");
        command.arg(source("arrays.py")).args(order);
        let run = job
            .options()
            .capture(command.env("OPENCV_OPENCL_DEVICE", ":CPU:"));
        assert_eq!((run.trace.count("triple"), run.trace.count("KF")), (7, 5));
        assert_eq!(job.summary().call("clEnqueueNDRangeKernel")["count"], 12);
        assert!(!job.path("summary.2.json").exists());
    }
}

#[test]
fn doctor_traces_a_kernel_on_this_machine() {
    let job = Job::on_pocl();
    let said = succeed(job.untraced(job.launcher()).arg("doctor")).stdout;
    for part in ["libOpenCL.so", "honours", "Portable Computing", "timer"] {
        assert_contains(&said, part);
    }
}

#[test]
fn doctor_fails_where_a_kernel_cannot_be_timed() {
    let job = Job::scripted("refuse_profiling");
    let mut command = job.untraced(job.launcher());
    command.arg("doctor");
    let exit = job.start(command).wait().unwrap();
    assert_eq!(exit.status.code(), Some(1), "{exit:#?}");
    assert_contains(&exit.stdout, "Scripted Device");
}
