//! `run --save-launches`, checked by reading the folders and by replaying them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use tracy_opencl_testkit::{Binary, Exit};

use crate::support::{Job, assert_contains, compile, compiler, marked_line, succeed};

fn save(job: &Job, program: &Binary, scenario: &str, flags: &str) -> Exit {
    let _ = fs::remove_dir_all(job.path("saved"));
    let mut command = job.traced(
        &format!("--no-live --save-launches saved {flags}"),
        program.path(),
    );
    succeed(command.args(scenario.split(' ')))
}

fn folders(job: &Job) -> Vec<String> {
    let all = fs::read_dir(job.path("saved"))
        .unwrap()
        .flatten()
        .filter(|its| its.path().is_dir());
    let mut all: Vec<_> = all
        .map(|its| its.file_name().into_string().unwrap())
        .collect();
    all.sort();
    all
}

fn manifest(job: &Job, name: &str) -> Value {
    serde_json::from_str(&job.text(&format!("saved/{name}/launch.json"))).unwrap()
}

/// The first number of a launch's first memory, before and after it.
fn first_number(job: &Job, name: &str) -> [i32; 2] {
    let memory = &manifest(job, name)["memory"][0];
    ["before", "after"].map(|when| {
        let bytes = fs::read(job.path(&format!("saved/{name}/{}", memory[when].as_str().unwrap())));
        i32::from_le_bytes(*bytes.unwrap().first_chunk().unwrap())
    })
}

#[track_caller]
fn assert_replays(job: &Job, name: &str) {
    let exit = job.replay(&format!("saved/{name} --repeats 2"));
    assert_eq!(exit.status.code(), Some(0), "{exit:#?}");
    assert_contains(&exit.stdout, "The outputs match.");
}

#[test]
fn every_kind_of_argument_and_program_is_saved_and_replays() {
    let job = Job::on_pocl();
    let program = compiler("saving.c").args(["-g"]).build().unwrap();
    let exit = save(&job, &program, "kinds", "--stacks");
    assert_contains(&exit.stderr, "saved 4 launches");
    assert_eq!(folders(&job), ["buffers", "images", "linked", "pointers"]);
    folders(&job)
        .iter()
        .for_each(|name| assert_replays(&job, name));

    let (launch, summary) = (manifest(&job, "buffers"), job.summary());
    let expected = json!([
        {"name": "low", "type": "int*", "kind": "buffer", "memory": 0, "offset": 0, "bytes": 2048},
        {"name": "high", "type": "int*", "kind": "buffer", "memory": 0, "offset": 1024, "bytes": 2048},
        {"name": "hidden", "type": "int*", "kind": "buffer", "memory": 1, "offset": 0, "bytes": 4096},
        {"name": "none", "type": "int*", "kind": "null"},
        {"name": "shared", "type": "int*", "kind": "local", "bytes": 64},
    ]);
    assert_eq!(
        launch["arguments"].as_array().unwrap()[..5],
        expected.as_array().unwrap()[..]
    );
    assert_eq!(launch["arguments"][5]["value"], "03000000 00000040");
    assert_eq!(
        launch["origin"]["program_id"],
        summary.command("buffers")["variants"][0]["id"]
    );
    assert_eq!(launch["origin"]["site"]["function"], "launch_over");
    assert_eq!(
        launch["origin"]["site"]["line"],
        marked_line("saving.c", "launches")
    );
    assert_eq!(
        manifest(&job, "pointers")["memory"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    assert_eq!(manifest(&job, "images")["memory"][0].get("after"), None);
    for name in [
        "",
        "/buffers",
        "/buffers/launch.json",
        "/buffers/0-low.before.bin",
        "/buffers/include/step.h",
    ] {
        let mode = fs::metadata(job.path(&format!("saved{name}")))
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o077, 0, "{name}");
    }
    // Only the program's own reads, and none of our markers or copies.
    assert_eq!(summary.command("clEnqueueReadBuffer")["count"], 3);
    assert_eq!(summary.call("clEnqueueReadBuffer")["count"], 3);
    for ours in [
        "clEnqueueMarker",
        "clEnqueueCopy",
        "clEnqueueReadImage",
        "clEnqueueSVMMemcpy",
        "clFlush",
    ] {
        assert!(!job.text("summary.json").contains(ours), "{ours}");
    }
}

#[test]
#[ignore = "run by `make test-drivers`, on the drivers that have USM"]
fn usm_is_saved_and_replays() {
    let job = Job::on_pocl();
    save(&job, &compile("saving.c"), "usm", "");
    assert_eq!(
        manifest(&job, "pointers")["memory"][0]["kind"],
        "usm-shared"
    );
    assert_replays(&job, "pointers");
}

#[test]
fn the_launches_that_were_asked_for_are_saved_within_the_limit() {
    let (job, program) = (Job::on_pocl(), compile("saving.c"));
    save(&job, &program, "repeated", "");
    assert_eq!(
        ["blur", "sharpen"].map(|name| first_number(&job, name)),
        [[10, 11], [15, 45]]
    );

    let again = job
        .scenario("--no-live --save-launches saved", &program, "repeated")
        .output()
        .unwrap();
    assert_eq!(again.status.code(), Some(125));
    assert_contains(
        &String::from_utf8_lossy(&again.stderr),
        "holds the launches of an earlier run",
    );

    save(
        &job,
        &program,
        "repeated",
        "--kernels bl* --launch 2 --sample 1000",
    );
    assert_eq!(
        (folders(&job), first_number(&job, "blur")),
        (vec!["blur".into()], [11, 12])
    );
    save(&job, &program, "repeated", "--launch blur:3,blur:5");
    assert_eq!(folders(&job), ["blur", "blur.2"]);
    assert_eq!(first_number(&job, "blur.2"), [14, 15]);

    let exit = save(&job, &program, "large 20", "--save-limit 30");
    assert_contains(
        &exit.stderr,
        "last was not saved: a further 42 MB would pass the limit of 30 MB",
    );
    assert_eq!(folders(&job), ["blur"]);
    // Only its last piece changes.
    save(&job, &program, "large 20", "--kernels last");
    assert_replays(&job, "last");
}

#[test]
fn a_launch_that_waits_for_the_program_is_saved_later_or_skipped_with_the_reason() {
    let (job, program) = (Job::on_pocl(), compile("saving.c"));
    for scenario in ["out_of_order", "behind_a_user_event"] {
        save(&job, &program, scenario, "");
        let numbers = ["blur", "sharpen"].map(|name| first_number(&job, name));
        assert_eq!(numbers, [[10, 11], [11, 33]], "{scenario}");
    }
    for (scenario, reason) in [
        (
            "out_of_order_behind_a_user_event",
            "its wait list was not complete",
        ),
        ("overtaken", "another command may have changed its results"),
        ("svm_freed_early", "the program could free"),
        ("host_memory_freed_early", "the program could free"),
        ("never_released", "it had not ended when the program did"),
    ] {
        assert_contains(&save(&job, &program, scenario, "").stderr, reason);
        assert_eq!(folders(&job), [""; 0], "{scenario}");
    }
    save(&job, &program, "gated_launches", "");
    assert_eq!(first_number(&job, "blur"), [11, 12]);
}

#[test]
fn a_launch_is_skipped_if_the_driver_may_have_included_another_file() {
    let job = Job::on_pocl();
    let exit = save(&job, &compile("saving.c"), "two_headers", "");
    assert_contains(&exit.stderr, "k was not saved: it includes \"twice.h\"");
    assert_eq!(folders(&job), [""; 0]);
}

#[test]
fn a_binary_is_saved_as_its_source_where_the_process_has_built_that() {
    let (job, program) = (Job::on_pocl(), compile("saving.c"));
    for kind in ["source", "binary"] {
        save(&job, &program, "from_binary", "");
        assert_eq!(manifest(&job, "blur")["program"]["parts"][0]["kind"], kind);
        assert_replays(&job, "blur");
    }
}

#[test]
fn a_kernel_that_brings_its_program_down_leaves_its_inputs() {
    let (job, program) = (Job::on_pocl(), compile("saving.c"));
    let mut run = job.scenario("--no-live --save-launches saved", &program, "crashing");
    assert!(!run.output().unwrap().status.success());
    assert_eq!(manifest(&job, "crash")["finished"], false);
    let exit = job.replay("saved/crash");
    assert_eq!(exit.status.code(), Some(2));
    assert_contains(&exit.stderr, "the kernel crashed (signal: 11");
}
