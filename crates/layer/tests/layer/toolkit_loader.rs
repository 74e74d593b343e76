//! The CUDA toolkit's loader, which ignores layers, from NVIDIA's own package.

#![cfg(target_arch = "x86_64")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tracy_opencl_testkit::{Compile, run_tool, scripted_driver};

use crate::support::{Job, assert_contains, compile, compiler, source, succeed};

static LOADER: LazyLock<PathBuf> = LazyLock::new(|| {
    let packages = "import sysconfig; print(sysconfig.get_path('platlib'))";
    let packages = run_tool(Command::new("python3").args(["-c", packages])).unwrap();
    let loader = Path::new(packages.trim()).join("nvidia/cu13/lib/libOpenCL.so.1");
    loader.canonicalize().unwrap()
});

/// This loader takes only a folder, and only with its slash.
fn on_system_drivers(command: &mut Command) -> &mut Command {
    command.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/")
}

fn first_on_path(command: &mut Command) -> &mut Command {
    on_system_drivers(command).env("LD_LIBRARY_PATH", LOADER.parent().unwrap())
}

#[test]
fn a_linked_program_has_every_call_but_the_one_that_starts_the_loader() {
    let (job, program) = (Job::on_pocl(), compile("life.c"));
    let calls = || {
        let summary = job.summary();
        assert_eq!(summary.counts("blur"), (10, 10));
        let all = summary["host"].as_array().unwrap().iter();
        let mut all = Vec::from_iter(all.map(|its| format!("{} {}", its["name"], its["count"])));
        all.sort();
        all
    };
    succeed(&mut job.scenario("--no-live", &program, "plain"));
    let mut expected = calls();
    expected.retain(|call| call != "\"clGetPlatformIDs\" 1");

    let mut command = job.scenario("--wait", &program, "plain");
    let run = job.options().capture(first_on_path(&mut command));
    assert_eq!(run.trace.count("blur"), 10);
    assert_eq!(calls(), expected);
}

#[test]
fn loaders_opened_by_name_and_path_keep_their_platforms_also_in_children() {
    let program = Compile::new(source("opens_loaders.c")).args(["-ldl"]);
    let (job, program) = (Job::on_pocl(), program.build().unwrap());
    let (path, copy) = (LOADER.to_str().unwrap(), job.path("renamed.so"));
    std::fs::copy(path, &copy).unwrap();
    let child = format!(
        "!LD_LIBRARY_PATH=$(dirname {path}) {} libOpenCL.so.1",
        program.path().display()
    );
    // The system's loader honours layers. The child comes after the others have cut their lists.
    let steps = [path, "libOpenCL.so", copy.to_str().unwrap(), &child];
    let platforms = |mut command: Command| {
        let command = on_system_drivers(command.args(steps));
        succeed(command.env("OCL_ICD_FILENAMES", scripted_driver())).stdout
    };
    let untraced = platforms(job.untraced(program.path()));
    assert_eq!(untraced.matches("Scripted").count(), 3, "{untraced}");
    assert_eq!(platforms(job.traced("--no-live", program.path())), untraced);
    for (name, loaders) in [("summary.json", 3), ("summary.2.json", 1)] {
        let summary = job.summary_in(name);
        let timed = summary
            .commands()
            .iter()
            .map(|its| its["timed"].as_u64().unwrap());
        assert_eq!(timed.sum::<u64>(), 3 * loaders);
        assert_eq!(summary.call("clEnqueueNDRangeKernel")["count"], 3 * loaders);
        assert_eq!(summary.call("clFinish")["count"], 2 * loaders);
    }
}

#[test]
fn a_sanitizer_and_the_users_preload_are_left_alone() {
    let program = compiler("life.c").args(["-fsanitize=address", "-static-libasan"]);
    let (job, program) = (Job::scripted(""), program.build().unwrap());
    let mut command = job.scenario("--no-live --stacks", &program, "spawn");
    first_on_path(&mut command)
        .env("OCL_ICD_FILENAMES", scripted_driver())
        .env("OCL_ICD_VENDORS", job.path(""))
        .env("LD_PRELOAD", "libz.so.1");
    succeed(&mut command);
    assert_eq!(job.summary().counts("blur"), (15, 15));
    assert_eq!(job.summary_in("summary.2.json").counts("blur"), (10, 10));
}

#[test]
fn doctor_tells_the_way_in() {
    let job = Job::on_pocl();
    let said = succeed(first_on_path(job.untraced(job.launcher()).arg("doctor"))).stdout;
    assert_contains(
        &said,
        "libOpenCL.so.1 ignores layers; the layer gets in through OCL_ICD_FILENAMES",
    );
    assert_contains(&said, "tracing works");
}

#[test]
fn a_loader_that_is_linked_statically_is_named_as_the_cause() {
    let program = Compile::new(source("own_loader.c")).args(["-ldl"]);
    let (job, program) = (Job::on_pocl(), program.build().unwrap());
    let said = succeed(on_system_drivers(
        &mut job.traced("--no-live", program.path()),
    ))
    .stderr;
    assert_contains(&said, "it ignores layers, and it is linked statically");
}
