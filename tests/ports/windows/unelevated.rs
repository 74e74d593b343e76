//! The launcher and the layer in processes that are not elevated.

use std::fs;
use std::process::Command;

use tracy_opencl_testkit::target_dir;

use super::job::{Job, LAYER, OPENER, assert_contains, launches};
use crate::support::run;

#[test]
fn a_program_and_its_children_are_traced_however_they_end() {
    let job = Job::unelevated();
    assert_contains(&job.expect(0, "doctor").stdout, "honours layers");
    job.add("opener.exe", &OPENER);
    let steps = r#"OpenCL.dll "!app exit & exit 0" "!app ctrl-c""#;
    let screen = job.in_console(&format!("run --no-live --summary s.json -- opener {steps}"));
    assert_eq!(launches(&job.summary("s.json"), "opened"), (3, 3, true));
    assert_eq!(launches(&job.summary("s.2.json"), "fill"), (10, 10, true));
    let (_, timed, is_complete) = launches(&job.summary("s.3.json"), "fill");
    assert!(timed >= 10 && is_complete, "{screen}");
    assert_eq!(screen.matches("Verdict").count(), 3, "{screen}");
}

#[test]
fn a_loader_that_ignores_layers_is_diverted() {
    let job = Job::unelevated();
    // No old loader for Windows is packaged, so this one is made to read another variable.
    let loader = target_dir().join("ports/windows/wheels/Library/bin/OpenCL.dll");
    let copy = job.path("OpenCL.dll");
    fs::copy(loader, &copy).unwrap();
    run(Command::new("sed")
        .args(["-i", "s/OPENCL_LAYERS/OPENCL_UNREAD/g"])
        .arg(copy));
    job.expect(0, "run --no-live --summary s.json -- app");
    assert_eq!(launches(&job.summary("s.json"), "fill"), (10, 10, true));
}

#[test]
fn a_program_can_delete_the_folder_in_which_it_made_its_first_call() {
    let job = Job::unelevated();
    fs::create_dir(job.path("scratch")).unwrap();
    let layer = job.launcher.with_file_name(LAYER);
    // With no launcher, nothing has made these names absolute.
    run(job
        .wine(&job.path("app.exe"))
        .arg("clean-up")
        .env("OPENCL_LAYERS", format!("Z:{}", layer.display()))
        .envs([
            ("TRACY_OPENCL_LIVE", "0"),
            ("TRACY_OPENCL_SUMMARY", r"..\run.json"),
            ("TRACY_OPENCL_RECORD", r"..\rec"),
        ]));
    assert!(!job.path("scratch").exists());
    assert_eq!(launches(&job.summary("run.json"), "fill"), (10, 10, true));
    assert_eq!(fs::read_dir(job.path("rec")).unwrap().count(), 1);
}
