//! Loaders that ignore layers: the CUDA toolkit's, from NVIDIA's own package, and an old ocl-icd.

#![cfg(target_arch = "x86_64")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tracy_opencl_testkit::{Compile, run_tool, scripted_driver, target_dir};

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
fn a_linked_program_has_the_same_calls_as_with_layers() {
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
    let expected = calls();

    for folder in [LOADER.parent().unwrap(), &target_dir().join("old-loader")] {
        assert!(folder.join("libOpenCL.so.1").is_file());
        let mut command = job.scenario("--wait", &program, "plain");
        // pyopencl's build of the old one crashes without it.
        command.env("PYOPENCL_HOME", folder);
        let run = job
            .options()
            .capture(on_system_drivers(&mut command).env("LD_LIBRARY_PATH", folder));
        assert_eq!(run.trace.count("blur"), 10);
        assert_eq!(calls(), expected, "{folder:?}");
    }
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
    // The system's loader honours layers.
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
        assert_eq!(summary.call("clGetPlatformIDs")["count"], loaders);
    }
}

#[test]
fn threads_that_race_to_the_first_call_are_all_traced_on_the_driver_that_the_program_chose() {
    let program = Compile::new(source("first_calls.c")).args(["-ldl", "-lpthread"]);
    let (job, program) = (Job::scripted(""), program.build().unwrap());
    let mut command = job.traced("--no-live", program.path());
    command.arg(&*LOADER).arg(scripted_driver());
    succeed(command.env("OCL_ICD_VENDORS", job.path("")));
    assert_eq!(job.summary().call("clGetPlatformIDs")["count"], 8);
}

#[test]
fn sanitizers_and_gprof_work_as_before_and_their_programs_are_traced() {
    let builds: [(&str, &[&str], &str); 4] = [
        ("gcc", &["-fsanitize=address"], ""),
        ("clang", &["-fsanitize=address"], "libz.so.1"),
        ("clang", &["-fsanitize=thread"], ""),
        ("gcc", &["-pg"], ""),
    ];
    for (name, flags, preloaded) in builds {
        let program = compiler("life.c").compiler(name).args(flags);
        let (job, program) = (Job::scripted(""), program.build().unwrap());
        let mut command = job.scenario("--no-live --stacks", &program, "spawn");
        first_on_path(&mut command)
            .env("OCL_ICD_FILENAMES", scripted_driver())
            .env("OCL_ICD_VENDORS", job.path(""))
            .env("LD_PRELOAD", preloaded);
        succeed(&mut command);
        assert_eq!(job.summary().counts("blur"), (15, 15), "{flags:?}");
        assert_eq!(job.summary_in("summary.2.json").counts("blur"), (10, 10));
        assert_eq!(job.path("gmon.out").exists(), flags == ["-pg"]);
    }
}

#[test]
fn the_shim_loads_nothing_where_it_has_no_work_and_32_bit_children_do_not_notice_it() {
    let job = Job::on_pocl();
    let script = r#"exec 2>&1; /lib32/libc.so.6 >/dev/null; eval "LD_PRELOAD=$LD_PRELOAD" env true
        python3 -c "import ctypes; ctypes.CDLL('libOpenCL.so.1'); print(open('/proc/self/maps').read())""#;
    let mut shell = job.traced("--no-live", "sh");
    let said = succeed(shell.args(["-ec", script])).stdout;
    assert_contains(&said, "shim/64.so");
    assert!(
        !said.contains("ld.so:") && !said.contains("libtracy_opencl_layer"),
        "{said}"
    );
}

#[test]
fn the_layer_leaves_the_choice_of_a_cpp_library_to_the_program() {
    let job = Job::on_pocl();
    let script =
        "import ctypes; ctypes.CDLL('libOpenCL.so.1'); print(open('/proc/self/maps').read())";
    let said = succeed(first_on_path(
        job.traced("--no-live", "python3").args(["-c", script]),
    ))
    .stdout;
    assert_contains(&said, "libtracy_opencl_layer");
    assert!(!said.contains("libstdc++"), "{said}");
}

#[test]
fn doctor_tells_the_way_in() {
    let job = Job::on_pocl();
    let said = succeed(first_on_path(job.untraced(job.launcher()).arg("doctor"))).stdout;
    assert_contains(
        &said,
        "libOpenCL.so.1 ignores layers; the shim in LD_PRELOAD has the layer divert its functions",
    );
    assert_contains(&said, "tracing works");
}
