//! The options that need another's program or library, with a stand-in for that.

use std::fs;

use tracy_opencl_testkit::{Options, saved_totals};

use super::job::{Job, assert_contains, built, compiler};

#[test]
fn a_capture_is_saved_under_a_name_that_its_tool_cannot_spell() {
    let (job, name) = (Job::new(), "итоги/日本.tracy");
    let tool = built(compiler("tests/ports/programs/capture.c"));
    fs::write(job.launcher.with_file_name("tracy-capture.exe"), tool).unwrap();
    fs::create_dir(job.path("итоги")).unwrap();
    let mut command = job.command(&format!("run --capture {name} -- app"));
    command.envs(["SERVED", "ADDRESS"].map(|its| (its, job.path(its))));
    // Linux's build of the real tool makes the file for the stand-in.
    let options = Options::new().port(job.port.number());
    let mut program = options.output(job.path("draft")).start(command).unwrap();
    program.connect().unwrap().finish().unwrap();
    fs::rename(job.path("draft"), job.path("SERVED")).unwrap();

    assert_contains(
        &program.wait().unwrap().stderr,
        "saved the capture of app.exe",
    );
    assert_eq!(saved_totals(&job.path(name)).unwrap()["fill"].count, 10);
    assert_eq!(fs::read_dir(job.path("итоги")).unwrap().count(), 1);
    assert_eq!(
        fs::read_to_string(job.path("ADDRESS")).unwrap(),
        format!("127.0.0.1:{}", job.port.number())
    );
}

#[test]
fn metrics_come_from_nvml_and_become_plots() {
    let job = Job::new();
    let nvml = built(compiler("tests/ports/programs/nvml.c").args(["-shared"]));
    fs::write(job.launcher.with_file_name("nvml.dll"), nvml).unwrap();
    let command = job.command("run --wait --metrics --timeline t.json -- app until-stop");
    let mut program = Options::new()
        .port(job.port.number())
        .start(command)
        .unwrap();
    let viewer = program.connect().unwrap();
    viewer
        .wait_until(|trace| trace.plots.keys().any(|name| name.ends_with("power (W)")))
        .unwrap();
    job.add("stop", &[]);
    let seen = program.finish(viewer).unwrap();
    seen.check().unwrap();

    let mut plots = seen.trace.plots.iter();
    let (name, points) = plots.find(|its| its.0.ends_with("power (W)")).unwrap();
    assert!(
        points.iter().all(|&(_, watts)| watts == 250.0),
        "{points:?}"
    );
    assert_contains(&fs::read_to_string(job.path("t.json")).unwrap(), name);
}
