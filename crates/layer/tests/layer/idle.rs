//! Our threads sleep while the program does, and nothing waits for them meanwhile.

use tracy_opencl_testkit::{Program, wait_until_asleep};

use crate::support::{Job, compile, send_signal};

/// Returns the program's pid.
fn rest(program: &mut Program, times: usize) -> u32 {
    program.wait_for_stdout(&"resting\n".repeat(times)).unwrap();
    let pid = program.stdout().lines().next().unwrap().parse().unwrap();
    wait_until_asleep(pid).unwrap();
    pid
}

#[test]
fn nothing_wakes_and_every_command_has_its_time() {
    let (job, binary) = (Job::on_pocl(), compile("resting.c"));
    let mut program = job.start(job.scenario("--no-live --stacks", &binary, "rest"));
    rest(&mut program, 1);
    program.send_line("").unwrap();
    send_signal("KILL", rest(&mut program, 2));
    program.wait().unwrap();
    assert_eq!(job.summary().counts("blur"), (600, 600));
    let summary = job.summary();
    let [parts, total] = [
        &summary["breakdown"][0]["kernels_ns"],
        &summary.command("blur")["total_ns"],
    ]
    .map(|ns| ns.as_f64().unwrap());
    assert!((parts / total - 1.0).abs() < 0.01, "{parts} of {total}");
}

#[test]
fn a_viewer_that_comes_to_a_resting_program_is_greeted_and_gets_the_next_loop_whole() {
    let (job, binary) = (Job::on_pocl(), compile("resting.c"));
    let mut program = job.start(job.scenario("", &binary, "rest"));
    rest(&mut program, 1);
    let viewer = program.connect().unwrap();
    viewer.wait_until(|trace| !trace.memory.is_empty()).unwrap();
    program.send_line("").unwrap();
    viewer
        .wait_until(|trace| trace.count("blur") == 300)
        .unwrap();
    rest(&mut program, 2);
    let run = program.finish(viewer).unwrap();
    run.check().unwrap();
    let (kernels, waits) = (run.trace.zones("blur"), run.trace.cpu_zones("clFinish"));
    for (kernel, wait) in kernels.iter().zip(waits) {
        assert!(
            kernel.cpu_begin - 5_000 <= kernel.start && kernel.end <= wait.end + 5_000,
            "{kernel:?} {wait:?}"
        );
    }
}

#[test]
fn a_signal_finds_them_asleep_and_the_outputs_are_finished() {
    let (job, binary) = (Job::on_pocl(), compile("resting.c"));
    let mut program = job.start(job.scenario("--no-live", &binary, "rest"));
    send_signal("TERM", rest(&mut program, 1));
    program.wait().unwrap();
    assert_eq!(job.summary()["complete"], true);
}

#[test]
fn the_process_ends_with_a_main_thread_that_never_called_opencl() {
    let (job, binary) = (Job::scripted(""), compile("aside.c"));
    let mut program = job.start(job.traced("--no-live", binary.path()));
    rest(&mut program, 1);
    assert!(program.wait().unwrap().status.success());
    assert_eq!(job.summary()["complete"], true);
}
