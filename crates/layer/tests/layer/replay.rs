//! `replay`, on the launch that was stored with the first release of the format.

use std::fs;
use std::process::Command;

use tracy_opencl_testkit::{Exit, workspace_root};

use crate::support::{Job, assert_contains, succeed};

fn with_sample() -> Job {
    let (job, sample) = (
        Job::on_pocl(),
        workspace_root().join("crates/saved/tests/version-1"),
    );
    succeed(
        Command::new("cp")
            .arg("-r")
            .arg(sample)
            .arg(job.path("sample")),
    );
    job
}

fn edit(job: &Job, from: &str, to: &str, old: &str, new: &str) {
    assert_contains(&job.text(from), old);
    fs::write(job.path(to), job.text(from).replace(old, new)).unwrap();
}

#[track_caller]
fn expect(exit: Exit, code: i32, parts: &[&str]) {
    assert_eq!(exit.status.code(), Some(code), "{exit:#?}");
    let text = if code == 2 {
        &exit.stderr
    } else {
        &exit.stdout
    };
    parts.iter().for_each(|part| assert_contains(text, part));
}

#[test]
fn a_change_is_compared_with_the_original_in_time_and_in_outputs() {
    let job = with_sample();
    expect(
        job.replay("sample --repeats 7"),
        0,
        &[
            "scale, 8x2 in groups of 4x1",
            "of 7 repeats",
            "The outputs match.",
        ],
    );
    expect(
        job.replay("sample --local 2x2 --device 0"),
        0,
        &["original: ", "changed: ", "The outputs match."],
    );

    // The saved header serves the new source too.
    edit(
        &job,
        "sample/source.cl",
        "off.cl",
        "* factor",
        "* factor + (i == 3) * 0.001f + (i == 9) * 0.002f",
    );
    let mismatch = [
        "argument 1 (y): 2 of 16 float values differ",
        "first:   element 3 is 9.50",
        "largest: element 9 is 24.502",
        "off by 0.002",
    ];
    expect(job.replay("sample --source off.cl"), 1, &mismatch);
    expect(
        job.replay("sample --source off.cl --tolerance 1e-5"),
        1,
        &["The outputs differ."],
    );
    expect(
        job.replay("sample --source off.cl --tolerance 1e-3"),
        0,
        &["The outputs match within 1e-3."],
    );
    expect(
        job.replay("sample --options -DSTEP=2 --as float --tolerance 1e-3"),
        1,
        &["argument 2 (counts): 16 of 16 int values differ"],
    );

    edit(
        &job,
        "sample/launch.json",
        "sample/launch.json",
        "\"2.5\"",
        "\"3\"",
    );
    expect(job.replay("sample"), 1, &["argument 1 (y): 15 of 16"]);
}

#[test]
fn a_launch_that_changed_no_memory_proves_nothing() {
    let job = with_sample();
    let manifest = "sample/launch.json";
    let mut launch: serde_json::Value = serde_json::from_str(&job.text(manifest)).unwrap();
    for memory in launch["memory"].as_array_mut().unwrap() {
        memory["after"].take();
    }
    launch["origin"]["launch"] = 2.into();
    fs::write(job.path(manifest), launch.to_string()).unwrap();
    let source = "sample/source.cl";
    edit(&job, source, source, "{", "{ return;");
    let exit = job.replay("sample --repeats 1");
    assert!(!exit.stdout.contains("The outputs match"), "{exit:#?}");
    expect(exit, 0, &["The comparison proves nothing", "`--launch 1`"]);
}

#[test]
fn inputs_are_restored_before_each_repeat() {
    let job = with_sample();
    // It crashes if it sees what an earlier launch wrote, even in a buffer that the original only reads.
    let trap = "x[((long)(x[i] != i) + counts[i]) << 40] += 0; x[i] = -1; counts[i] += STEP";
    edit(
        &job,
        "sample/source.cl",
        "trap.cl",
        "counts[i] += STEP",
        trap,
    );
    edit(&job, "trap.cl", "trap.cl", "const float", "volatile float");
    expect(
        job.replay("sample --source trap.cl --repeats 6"),
        1,
        &["argument 0 (x): 16 of 16", "of 6 repeats"],
    );
}

#[test]
fn each_error_names_its_cause_and_costs_only_the_child() {
    let job = with_sample();
    edit(
        &job,
        "sample/source.cl",
        "endless.cl",
        "counts[i] += STEP",
        "while (*(global volatile int *)counts == 0)",
    );
    edit(
        &job,
        "sample/source.cl",
        "broken.cl",
        "* factor",
        "* nonsense",
    );
    expect(
        job.replay("sample --source broken.cl"),
        2,
        &["cannot build the new source", "nonsense"],
    );
    expect(
        job.replay("sample --source absent.cl"),
        2,
        &["cannot read absent.cl"],
    );
    expect(
        job.replay("sample --local 3x1"),
        2,
        &["CL_INVALID_WORK_GROUP_SIZE"],
    );
    expect(
        job.replay("sample --local 4"),
        2,
        &["as many numbers as the global size, 8x2"],
    );
    expect(
        job.replay("sample --device nonesuch"),
        2,
        &["no device fits", "\n  0: "],
    );
    expect(job.replay("."), 2, &["name one of them, such as ./sample"]);
    // On a busy machine the limit may strike in the build already.
    expect(
        job.replay("sample --source endless.cl --timeout 1.5s"),
        2,
        &["did not end within 1.5s"],
    );
    fs::write(job.path("sample/1-y.after.bin"), "short").unwrap();
    expect(
        job.replay("sample"),
        2,
        &["sample/1-y.after.bin: it has 5 bytes, but launch.json says 64"],
    );
}
