//! Bytes are what moved, and a build lasts until it is done.

use crate::support::{Job, compile, succeed};

const MB: u64 = 1 << 20;

#[test]
fn bytes_are_what_moved() {
    let job = Job::on_pocl();
    let run = job.watch("--record run1", &compile("transfers.c"), "moves");
    let summary = job.summary();
    assert_eq!(summary.call("clCreateBuffer")["bytes"], 64 * MB);
    assert!(summary.call("clCreateSubBuffer").get("bytes").is_none());
    for (name, megabytes) in [
        ("clEnqueueMapBuffer", 32 + 16),
        ("clEnqueueUnmapMemObject", 16 + 64),
        ("clEnqueueMigrateMemObjects", 64),
    ] {
        assert_eq!(summary.command(name)["bytes"], megabytes * MB, "{name}");
    }
    assert!(!run.stderr.contains("TB/s"), "{}", run.stderr);
    let sizes: Vec<_> = run.trace.memory["OpenCL device memory"]
        .iter()
        .map(|block| block.size)
        .collect();
    assert_eq!(sizes, [4096, 64 * MB]);
    job.assert_same_summary_from("run1");
}

#[test]
fn a_build_with_a_callback_is_timed_until_the_callback() {
    for (settings, least) in [("build=200ms", 200_000_000), ("", 0)] {
        let job = Job::scripted(settings);
        succeed(&mut job.scenario(
            "--no-live --record run1",
            &compile("transfers.c"),
            "build_with_callback",
        ));
        assert_eq!(job.summary().call("clBuildProgram")["count"], 2);
        assert!(job.summary()["overview"]["building_ns"].as_u64().unwrap() > least);
        job.assert_same_summary_from("run1");
    }
}
