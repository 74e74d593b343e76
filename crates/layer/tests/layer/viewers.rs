//! Viewers that come late, leave, stall or never come, for each version of Tracy.

use std::net::{Ipv4Addr, TcpListener};

use tracy_opencl_testkit::Tracy;

use crate::support::{Job, assert_contains, compile, succeed};

const POOL: &str = "OpenCL device memory";

fn each_viewer_sees_its_own_stretch_and_all_memory(tracy: Tracy) {
    let (job, binary) = (Job::on_pocl().with_tracy(tracy), compile("life.c"));
    let mut program = job.start(job.scenario("", &binary, "rounds"));
    program.wait_for_stdout("ready").unwrap();
    for _ in 0..2 {
        let viewer = program.connect().unwrap();
        let seen = viewer.wait_until(|seen| seen.memory.contains_key(POOL));
        assert_eq!(seen.unwrap().memory[POOL][0].size, 4096);
        program.send_line("work").unwrap();
        viewer.wait_until(|seen| seen.total_count() >= 20).unwrap();
        let trace = viewer.disconnect().unwrap();
        trace.check_complete().unwrap();
        assert_eq!(trace.only_row().tree(), "sharpen*20");
        assert_eq!(trace.memory[POOL].len(), 1);
    }
    let exit = program.wait().unwrap();
    assert!(exit.status.success(), "{exit:#?}");
    assert_eq!(job.summary().counts("sharpen"), (40, 40));
}

fn viewers_come_and_go_in_the_middle_of_work(tracy: Tracy) {
    let job = Job::scripted("duration=100us").with_tracy(tracy);
    let binary = compile("life.c");
    let mut program = job.start(job.scenario("", &binary, "busy"));
    program.wait_for_stdout("ready").unwrap();
    for _ in 0..4 {
        let viewer = program.connect().unwrap();
        viewer.wait_until(|seen| seen.total_count() > 100).unwrap();
        viewer.disconnect().unwrap().check_rules().unwrap();
    }
    assert!(program.wait().unwrap().status.success());
    let summary = job.summary();
    let (count, timed) = summary.counts("sharpen");
    // The thread works on for as long as the exit takes.
    let late = summary["untimed"]["enqueued while the program was ending"]
        .as_u64()
        .unwrap_or(0);
    assert!(count - timed - late <= 20, "{timed} and {late} of {count}");
}

fn a_whole_run_arrives(tracy: Tracy, series: &str) {
    let job = Job::on_pocl().with_tracy(tracy);
    let run = job.watch("", &compile("showing.c"), "failures");
    assert_eq!(run.trace.only_row().tree(), "marker:blur blur");
    assert_contains(&run.trace.message_texts().concat(), "undeclared_name");
    assert!(run.trace.memory[POOL][0].freed.is_some());
    assert!(run.trace.on_demand && run.trace.terminated);
    assert_contains(&run.stderr, &format!("for Tracy {series}\n"));
}

macro_rules! for_versions {
    ($($(#[$mark:meta])? $module:ident: $tracy:ident $series:literal,)*) => {$(
        mod $module {
            use super::Tracy;

            #[test]
            $(#[$mark])?
            fn a_whole_run_arrives() {
                super::a_whole_run_arrives(Tracy::$tracy, $series);
            }

            #[test]
            $(#[$mark])?
            fn each_viewer_sees_its_own_stretch_and_all_memory() {
                super::each_viewer_sees_its_own_stretch_and_all_memory(Tracy::$tracy);
            }

            #[test]
            $(#[$mark])?
            fn viewers_come_and_go_in_the_middle_of_work() {
                super::viewers_come_and_go_in_the_middle_of_work(Tracy::$tracy);
            }
        }
    )*};
}

for_versions! {
    tracy_0_15: V0_15 "0.15",
    #[ignore = "run by `make test-versions`"]
    tracy_0_14: V0_14_1 "0.14",
    #[ignore = "run by `make test-versions`"]
    tracy_0_13_1: V0_13_1 "0.13.1",
}

#[test]
fn a_stalled_viewer_is_dropped_and_another_can_connect() {
    let (job, binary) = (Job::scripted("duration=10us"), compile("life.c"));
    let options = job.options().standalone().counting();
    let mut command = job.scenario("--wait", &binary, "busy");
    let mut program = options.start(command.env("TRACY_NO_EXIT", "0")).unwrap();
    let stalled = program.connect().unwrap();
    program.wait_for_stdout("ready").unwrap();
    stalled.stall();
    // The client takes up the next connection only once it has let go of this one.
    let next = program.connect().unwrap();
    next.wait_until(|seen| seen.count("sharpen") > 100).unwrap();
    next.disconnect().unwrap().check_rules().unwrap();
    assert!(program.wait().unwrap().status.success());
}

#[test]
fn with_no_viewer_memory_is_bounded() {
    let job = Job::scripted("fast");
    let exit = succeed(&mut job.scenario("", &compile("life.c"), "long_run"));
    let kibibytes: u64 = exit.stdout.trim().parse().unwrap();
    // Keeping 16 bytes of each command would take this much.
    assert!(kibibytes < 64 * 1024, "it grew by {kibibytes} KiB");
    assert_eq!(job.summary().counts("sharpen"), (4_200_000, 4_200_000));
}

#[test]
fn waiting_for_a_viewer_has_a_limit() {
    let job = Job::scripted("");
    let exit = succeed(&mut job.scenario("--wait=0.1", &compile("life.c"), "plain"));
    assert_contains(&exit.stderr, "no viewer connected within 100ms");
    assert_eq!(job.summary().counts("blur"), (10, 10));
}

#[test]
fn a_process_that_cannot_listen_says_so_and_keeps_its_summary() {
    let (job, program) = (Job::scripted(""), compile("life.c"));
    // If this fails, somebody else holds the last port, which serves as well.
    let _taken = TcpListener::bind((Ipv4Addr::LOCALHOST, u16::MAX));
    let mut command = job.traced("", "env");
    command.arg("TRACY_OPENCL_PORT=65535").arg(program.path());
    let exit = succeed(command.arg("plain"));
    assert_contains(&exit.stderr, "has no live view");
    assert_contains(&exit.stderr, "127.0.0.1:65535");
    assert_eq!(job.summary().counts("blur"), (10, 10));
}

/// Unbounded, its 4.5 million calls and 1.5 million commands would take over 700 MB.
#[test]
fn a_viewer_that_takes_nothing_cannot_run_the_program_out_of_memory() {
    let (job, binary) = (Job::scripted("fast"), compile("life.c"));
    let mut command = job.scenario("--wait", &binary, "flood");
    let mut program = job
        .options()
        .standalone()
        .counting()
        .start(command.env("TRACY_NO_EXIT", "0"))
        .unwrap();
    let viewer = program.connect().unwrap();
    program.wait_for_stdout("ready").unwrap();
    viewer.stall();
    program.send_line("go").unwrap();
    program.wait_for_stdout("flooded").unwrap();
    viewer.resume();
    program.send_line("go").unwrap();
    let exit = program.wait().unwrap();
    let grown: u64 = exit
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("grew "))
        .unwrap()
        .parse()
        .unwrap();
    assert!(grown < 250_000, "{grown} KiB");
    let told = [
        "calls, plots and memory are left out",
        "later ones are left out",
        "the viewer was too slow, and lacks",
    ];
    let places = told.map(|text| {
        exit.stderr
            .find(text)
            .unwrap_or_else(|| panic!("{}", exit.stderr))
    });
    assert!(places.is_sorted(), "{}", exit.stderr);
    assert_eq!(job.summary().counts("sharpen"), (1_500_000, 1_500_000));
    // On a slow machine the viewer may have been dropped before the flood was over.
    if !exit.stderr.contains("is dropped") {
        let messages = viewer.finish().unwrap().message_texts().join("\n");
        told.iter()
            .for_each(|text| assert_contains(&messages, text));
    }
}
