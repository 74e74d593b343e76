//! `--stacks`: which line made each call.

use serde_json::{Value, json};
use tracy_opencl_testkit::Binary;

use crate::support::*;

fn wrapped(flags: &str) -> Binary {
    compiler("wrapped.cpp")
        .args(flags.split(' '))
        .build()
        .unwrap()
}

#[track_caller]
fn assert_at(place: &Value, file: &str, mark: &str) {
    assert_eq!(
        [&place["file"], &place["line"]],
        [&json!(source(file)), &json!(marked_line(file, mark))],
        "{place}"
    );
}

#[test]
fn a_site_is_outside_opencl_hpp_however_the_program_was_optimised() {
    for flags in ["-g -O0", "-g -O2 -fomit-frame-pointer"] {
        let job = Job::on_pocl();
        succeed(&mut job.traced("--no-live --stacks", wrapped(flags).path()));
        let summary = job.summary();
        for (name, mark) in [
            ("blur", "launch"),
            ("clFinish", "wait"),
            ("clBuildProgram", "build"),
            ("clCreateBuffer", "allocation"),
        ] {
            assert_at(summary.site(name), "wrapped.cpp", mark);
        }
        let launch = summary.site("blur");
        assert_contains(launch["function"].as_str().unwrap(), "solver::step");
        assert_eq!(launch["count"], 7);
        assert_eq!(launch["device_ns"], summary.command("blur")["total_ns"]);
        assert_eq!(
            launch["host_ns"],
            summary.call("clEnqueueNDRangeKernel")["total_ns"]
        );

        let stacks = summary["stacks"].as_array().unwrap();
        let stacks: Vec<_> = stacks.iter().filter(|its| its["name"] == "blur").collect();
        assert_eq!(stacks.len(), 2);
        for stack in stacks {
            assert_at(&stack["frames"][1], "wrapped.cpp", "step");
        }
    }
}

#[test]
fn without_debug_information_a_site_is_a_function_or_an_offset() {
    for (flags, function) in [("-O0", "solver::solve"), ("-O2 -s", "wrapped+0x")] {
        let (job, program) = (Job::on_pocl(), wrapped(flags));
        succeed(&mut job.traced("--no-live --stacks", program.path()));
        let summary = job.summary();
        let site = summary.site("blur");
        assert_eq!(
            [&site["file"], &site["line"]],
            [&json!(program.path()), &Value::Null]
        );
        assert_contains(site["function"].as_str().unwrap(), function);
    }
}

#[test]
fn stacks_show_in_tracy_and_in_the_timeline() {
    let job = Job::on_pocl();
    let run = job.watch("--stacks --timeline timeline.json", &wrapped("-g -O2"), "");
    let launches = run.trace.cpu_zones("clEnqueueNDRangeKernel");
    assert_eq!(launches.len(), 7);
    assert!(launches.iter().all(|zone| zone.callstack.is_some()));
    job.timeline();
    let site = format!("wrapped.cpp:{}", marked_line("wrapped.cpp", "launch"));
    assert_contains(&job.text("timeline.json"), &site);
}

#[test]
fn a_python_program_has_its_own_lines_and_is_titled_by_its_script() {
    let job = Job::on_pocl();
    let printed = succeed(
        job.traced("--no-live --stacks", "python3")
            .arg(source("lines.py")),
    )
    .stderr;
    assert_contains(&printed, "summary of lines.py");
    let summary = job.summary();
    for (name, mark, count) in [("blur", "launch", 5), ("axpb", "scale", 3)] {
        assert_at(summary.site(name), "lines.py", mark);
        assert_eq!(summary.site(name)["count"], count);
    }
    assert_eq!(summary.site("blur")["function"], "solve");
    let stacks = summary["stacks"].as_array().unwrap();
    let stack = stacks.iter().find(|its| its["name"] == "blur").unwrap();
    assert_at(&stack["frames"][1], "lines.py", "solve");
}

#[test]
fn a_script_has_its_lines_through_any_extension_while_it_has_one_thread() {
    let job = Job::on_pocl();
    let mut command = job.traced("--no-live --stacks", "python3");
    succeed(
        command
            .arg(source("opencv_lines.py"))
            .env("OPENCV_OPENCL_DEVICE", ":CPU:"),
    );
    let summary = job.summary();
    let kernel = summary
        .commands()
        .iter()
        .find(|its| its["kind"] == "kernel")
        .unwrap();
    assert_at(
        summary.site(kernel["name"].as_str().unwrap()),
        "opencv_lines.py",
        "blur",
    );
}

#[test]
fn a_plugin_that_is_rebuilt_and_opened_again_has_its_new_lines() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut command = job.scenario("--no-live --stacks --record run1", &binary, "reload");
    for line in [100, 200] {
        let flags = ["-g", "-shared", "-fPIC", &format!("-DLINE={line}")];
        let plugin = compiler("reloaded_plugin.c").args(flags).build().unwrap();
        std::fs::copy(plugin.path(), job.path(&line.to_string())).unwrap();
        command.arg(line.to_string());
    }
    let mut program = job.start(command);
    program.wait_for_stdout("flushed").unwrap();
    // The reader must have seen the first file before the second takes its name.
    let has_read_it =
        |file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains("reloaded_plugin.c");
    let recordings = || ::recording::folder::list(&job.path("run1")).unwrap();
    wait_until("the plugin's lines", || {
        recordings().into_iter().any(has_read_it)
    });
    assert!(program.wait().unwrap().status.success());
    let summary = job.summary();
    let sites = summary["sites"].as_array().unwrap().iter();
    let mut lines = Vec::from_iter(
        sites
            .filter(|its| its["name"] == "clFinish" && its["function"] == "flush")
            .map(|its| its["line"].as_u64()),
    );
    lines.sort_unstable();
    assert_eq!(lines, [Some(100), Some(200)]);
}
