//! However a process ends, it ends as it would have, and the outputs are written.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use serde_json::json;
use tracy_opencl_testkit::{Compile, Exit, Rule};

use crate::support::{Job, assert_contains, compile, compiler, send_signal, source, succeed};

const ALL_FILES: &str = "--capture trace.tracy --timeline timeline.json";

fn interrupt(job: &Job, flags: &str, scenario: &str, signal: &str) -> Exit {
    let binary = compile("life.c");
    let mut program = job.start(job.scenario(flags, &binary, scenario));
    program.wait_for_stdout("ready").unwrap();
    send_signal(signal, program.pid());
    program.wait().unwrap()
}

#[track_caller]
fn expect_everything_after(scenario: &str, signal: &str, number: i32) -> Job {
    let job = Job::on_pocl();
    let exit = interrupt(&job, ALL_FILES, scenario, signal);
    assert_eq!(exit.status.signal(), Some(number), "{exit:#?}");
    assert_eq!(exit.stderr.matches("Where the time went").count(), 1);
    assert_eq!(job.summary()["complete"], true, "{}", exit.stderr);
    assert_eq!(job.summary().counts("blur"), (10, 10));
    assert_eq!(job.saved("trace.tracy", "blur"), 10);
    assert_eq!(job.timeline()["device"]["blur"], 10);
    job
}

#[test]
fn ctrl_c_in_a_sleep_leaves_every_output() {
    expect_everything_after("sleep", "INT", libc::SIGINT);
}

#[test]
fn sigterm_in_a_wait_that_never_ends_leaves_every_output() {
    let job = expect_everything_after("wait", "TERM", libc::SIGTERM);
    assert_eq!(job.summary()["untimed"]["unfinished at the end"], 1);
}

#[test]
fn ctrl_c_in_a_tight_loop_leaves_outputs_that_agree() {
    let job = expect_everything_after("loop", "INT", libc::SIGINT);
    let (count, timed) = job.summary().counts("sharpen");
    assert!(count - timed <= 10, "{timed} of {count}");
    assert_eq!(job.saved("trace.tracy", "sharpen"), timed);
}

#[test]
fn a_handler_of_the_programs_own_may_exit_in_the_middle_of_a_call() {
    let binary = compile("life.c");
    // The signal falls in our own work in about one run of three.
    for flags in ["--no-live", "--stacks --timeline /dev/null"].repeat(10) {
        let job = Job::scripted("");
        let mut program = job.start(job.scenario(flags, &binary, "own_handler"));
        program.wait_for_stdout("ready").unwrap();
        send_signal("TERM", program.pid());
        let exit = program.wait().unwrap();
        assert_eq!(exit.status.code(), Some(7), "{exit:#?}");
        assert_contains(&exit.stderr, "Where the time went");
    }
}

#[test]
fn objects_that_a_plugins_destructor_releases_are_no_leak() {
    let plugin = compiler("plugin.c")
        .args(["-shared", "-fPIC"])
        .build()
        .unwrap();
    let job = Job::on_pocl();
    let run = job.options().capture(
        job.scenario("--wait", &compile("life.c"), "plugin")
            .arg(plugin.path())
            .env("TRACY_NO_EXIT", "0"),
    );
    assert_eq!(job.summary()["unreleased"], json!({}));
    assert_eq!(run.trace.cpu_zones("clReleaseContext").len(), 2);
}

#[test]
fn python_gets_its_keyboard_interrupt_and_the_files_are_written() {
    let job = Job::on_pocl();
    let mut command = job.traced("--wait --timeline timeline.json", "python3");
    command.arg(source("arrays.py")).args(["pyopencl", "sleep"]);
    let options = job.options().output(job.path("trace.tracy"));
    let mut program = options.start(command).unwrap();
    let viewer = program.connect().unwrap();
    program.wait_for_stdout("ready").unwrap();
    // Python ends by killing itself, which leaves only what was out by then.
    viewer.wait_until(|seen| seen.count("triple") == 7).unwrap();
    job.wait_for_text("timeline.json", "clEnqueueReadBuffer");
    send_signal("INT", program.pid());
    let run = program.finish(viewer).unwrap();
    assert_eq!(run.status.signal(), Some(libc::SIGINT), "{}", run.stderr);
    assert_contains(&run.stderr, "KeyboardInterrupt");
    assert_eq!(job.summary().counts("triple"), (7, 7));
    assert_eq!(job.saved("trace.tracy", "triple"), 7);
}

#[test]
fn a_program_that_exits_without_waiting_is_not_held_up() {
    let job = Job::on_pocl();
    let run = job.watch("", &compile("life.c"), "exit_without_waiting");
    assert_eq!(run.trace.only_row().tree(), "blur*10 marker:sharpen*5");
    let summary = job.summary();
    assert_eq!(summary["untimed"], json!({"unfinished at the end": 5}));
    assert_eq!(summary["unreleased"]["cl_kernel"], 2);
}

#[test]
fn a_program_may_exit_while_another_thread_is_inside_a_call() {
    let program = compile("life.c");
    for scenario in ["exit_beside_a_wait", "exit_beside_a_loop"] {
        let job = Job::scripted("");
        let exit = succeed(&mut job.scenario("--capture trace.tracy", &program, scenario));
        assert!(!exit.stderr.contains("ends early"), "{}", exit.stderr);
        assert_eq!(job.summary()["complete"], true);
        assert_eq!(job.saved("trace.tracy", "blur"), 10);
    }
}

#[test]
fn such_an_exit_still_waits_for_a_slow_viewer() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut program = job.start(job.scenario("--wait", &binary, "exit_beside_a_wait_after_much"));
    let viewer = program.connect().unwrap();
    program.wait_for_stdout("ready").unwrap();
    viewer.stall();
    program.send_line("work").unwrap();
    program.wait_for_stdout("exiting").unwrap();
    // The summary comes just before the wait. How long the viewer then stalls changes no result,
    // but only a stall beyond the layer's 2 s of silence could show a fault.
    job.wait_for_text("summary.json", "sharpen");
    std::thread::sleep(Duration::from_millis(2500));
    let run = program.finish(viewer).unwrap();
    assert!(run.status.success(), "{}", run.stderr);
    assert_eq!(run.trace.broken_rules(), [Rule::CpuZoneOpenAtExit]);
    assert_eq!(run.trace.count("sharpen"), 20_000);
}

#[test]
fn objects_that_static_destructors_release_are_no_leak() {
    let library = compiler("statics.cpp").args(["-shared", "-fPIC"]);
    let library = library.build().unwrap();
    let linked = Compile::new(source("empty.c")).args([library.path()]);
    for program in [compile("statics.cpp"), linked.build().unwrap()] {
        let job = Job::on_pocl();
        let run = job.watch("", &program, "");
        assert_eq!(job.summary()["unreleased"], json!({}));
        assert_eq!(run.trace.count("clEnqueueFillBuffer"), 1);
        assert_eq!(run.trace.cpu_zones("clReleaseContext").len(), 1);
    }
}

#[test]
fn a_crash_leaves_the_log_a_readable_timeline_and_an_incomplete_summary() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let flags = "--no-live --log log --timeline timeline.json";
    let mut program = job.start(job.scenario(flags, &binary, "crash"));
    program.wait_for_stdout("ready").unwrap();
    job.wait_for_text("timeline.json", "clFinish");
    let exit = program.wait().unwrap();
    assert_eq!(exit.status.signal(), Some(libc::SIGSEGV));
    assert_contains(&exit.stderr, "This summary is incomplete");
    assert_eq!(job.summary()["complete"], false);
    assert_contains(job.text("log").lines().last().unwrap(), " clFlush(");
    assert_eq!(job.timeline()["host"]["clEnqueueNDRangeKernel"], 10);
}

/// If its parent died, it would keep the port taken and the capture from being saved.
#[test]
fn a_forked_child_holds_none_of_the_clients_sockets() {
    let run = Job::scripted("").watch("", &compile("life.c"), "sockets_in_a_child");
    assert_eq!(run.stdout, "parent 2\nchild 0\n");
    assert_eq!(run.trace.count("blur"), 15);
}

#[test]
fn a_short_worker_that_skips_exit_handlers_has_its_commands_in_the_summary() {
    let job = Job::scripted("");
    let flags = "--no-live --timeline timeline.json";
    succeed(&mut job.scenario(flags, &compile("life.c"), "worker"));
    assert_eq!(job.summary()["complete"], false);
    assert_eq!(job.summary().counts("sharpen"), (1000, 1000));
    assert_eq!(job.timeline()["device"]["sharpen"], 1000);
}

#[test]
fn the_process_ends_with_the_programs_last_thread() {
    let program = compile("life.c");
    for flags in ["--no-live", "--capture trace.tracy"] {
        let job = Job::scripted("");
        succeed(&mut job.scenario(flags, &program, "main_thread_ends"));
        assert_eq!(job.summary()["complete"], true);
        assert_eq!(job.summary().counts("sharpen"), (3, 3));
    }
}

#[test]
fn an_exit_inside_an_enqueue_call_is_not_blamed_on_a_missing_event() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let command = job.scenario("--capture trace.tracy", &binary, "exit_in_enqueue");
    let exit = job.start(command).wait().unwrap();
    assert_eq!(exit.status.code(), Some(7), "{exit:#?}");
    assert!(!exit.stderr.contains("has no event"), "{}", exit.stderr);
    assert_eq!(job.saved("trace.tracy", "blur"), 10);
}

/// As `timeout` sends them: one to the launcher, and one to its group.
#[test]
fn a_signal_that_comes_twice_at_once_leaves_a_whole_summary() {
    let binary = compile("life.c");
    for _ in 0..10 {
        let job = Job::scripted("");
        let mut program = job.start(job.scenario("--no-live", &binary, "loop"));
        program.wait_for_stdout("ready").unwrap();
        let traced = &job.summary()["pid"];
        let twice = format!("kill {traced}; kill {traced} 2>/dev/null; true");
        succeed(std::process::Command::new("sh").args(["-c", &twice]));
        assert_eq!(program.wait().unwrap().status.signal(), Some(libc::SIGTERM));
        assert_eq!(job.summary()["complete"], true);
    }
}

#[test]
fn sigterm_in_the_middle_of_an_exit_leaves_the_outputs_whole() {
    let (job, binary) = (Job::scripted(""), compile("terminated_at_exit.c"));
    let program = job.start(job.scenario("--no-live", &binary, "exit"));
    let exit = program.wait().unwrap();
    assert_eq!(exit.status.signal(), Some(libc::SIGTERM), "{exit:#?}");
    assert!(!exit.stderr.contains("abruptly"), "{exit:#?}");
    assert_eq!(exit.stderr.matches("Where the time went").count(), 1);
    assert_eq!(job.summary()["complete"], true);
    assert_eq!(job.summary().counts("blur"), (10, 10));
}

#[test]
fn sigterm_ends_a_run_whose_stderr_nobody_reads() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut launcher = job
        .scenario("--no-live --log --timeline timeline.json", &binary, "loop")
        .stderr(std::process::Stdio::piped())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    job.wait_for_text("timeline.json", "sharpen");
    send_signal("TERM", launcher.id());
    assert_eq!(launcher.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(
        (&job.summary()["complete"], job.summary().counts("blur")),
        (&json!(true), (10, 10))
    );
}
