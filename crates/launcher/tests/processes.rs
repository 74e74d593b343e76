//! Summaries and captures of each process of a run.

mod support;

use std::os::unix::process::CommandExt;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use support::{Install, SUPPORT, VIEWER, start};

fn with_capture_tool() -> Install {
    let install = Install::new();
    std::os::unix::fs::symlink(
        format!("{SUPPORT}/capture_tool.py"),
        install.path("bin/tracy-capture"),
    )
    .unwrap();
    install
}

#[test]
fn a_run_that_traced_nothing_says_so_even_when_quiet() {
    Install::new()
        .sh("tracy-opencl run --quiet -- true")
        .expect(0, "nothing was traced");
}

#[test]
fn each_process_keeps_its_summary_and_the_next_run_replaces_them() {
    let install = Install::new();
    for _ in 0..2 {
        let outcome = install.sh("tracy-opencl run --summary s.json -- sh -c 'cd /; stand-in & stand-in; wait; stand-in'");
        assert_eq!(
            outcome.expect(0, "").stderr.matches("summary of").count(),
            3
        );
    }
    assert!(
        ["s.json", "s.2.json", "s.3.json"]
            .iter()
            .all(|name| install.summary(name).complete)
    );
    assert!(!install.path("s.4.json").exists());
}

#[test]
fn the_layer_alone_tells_a_run_from_the_one_before() {
    let install = Install::new();
    for _ in 0..2 {
        // The pause stands for a driver's start-up: a run's start is known only to a clock tick.
        install
            .sh("TRACY_OPENCL_SUMMARY=s.json sh -c 'sleep 0.1; stand-in; stand-in; true'; true")
            .expect(0, "");
    }
    assert_ne!(
        install.summary("s.json").process.pid,
        install.summary("s.2.json").process.pid
    );
    assert!(!install.path("s.3.json").exists());
}

#[test]
fn a_killed_process_leaves_every_call_marked_incomplete() {
    let install = Install::new();
    install
        .sh("tracy-opencl run --summary s.json -- stand-in die; exit $?")
        .expect(137, "This summary is incomplete");
    let summary = install.summary("s.json");
    assert_eq!((summary.complete, summary.device[0].count), (false, 3));
}

#[test]
fn a_process_that_execs_has_a_summary_for_each_program() {
    let install = Install::new();
    install
        .sh("tracy-opencl run --summary s-%r.json -- stand-in exec")
        .expect(0, "incomplete");
    let [before, after] = ["s-0.json", "s-0.2.json"].map(|name| install.summary(name));
    assert_eq!(
        (before.complete, after.complete, before.process.pid),
        (false, true, after.process.pid)
    );
}

#[test]
fn a_process_that_outlives_the_run_writes_its_own_summary() {
    let install = Install::new();
    let program = "stand-in ready hold < hold > ready & read line < ready";
    let script = format!(
        "mkfifo hold ready; exec 3<> hold; {{ tracy-opencl run --summary s.json -- sh -c '{program}'; echo >&3; }} 2>&1 | cat >&2"
    );
    assert!(
        !install
            .sh(&script)
            .expect(0, "is still running")
            .stderr
            .contains("incomplete")
    );
    assert!(install.summary("s.json").complete);
}

#[test]
fn a_closed_pipe_or_a_size_limit_stops_the_log_once_and_not_the_program() {
    let install = Install::new();
    for (script, cause) in [
        (
            "set -o pipefail; tracy-opencl run --log /dev/stdout -- stand-in log | head -1",
            "Broken pipe",
        ),
        (
            "ulimit -f 100; tracy-opencl run --log log -- stand-in log",
            "File too large",
        ),
    ] {
        assert_eq!(
            install
                .sh(script)
                .expect(0, cause)
                .stderr
                .matches("stopped writing")
                .count(),
            1
        );
    }
    assert!(install.read("log").ends_with("= CL_SUCCESS\n"));
}

#[test]
fn ranks_come_from_mpich_and_slurm_too() {
    let install = Install::new();
    for (variables, rank) in [("PMI_RANK=5 SLURM_PROCID=0", 5), ("SLURM_PROCID=6", 6)] {
        install
            .sh(&format!(
                "{variables} tracy-opencl run --summary s-%r.json -- stand-in"
            ))
            .expect(0, "");
        assert_eq!(
            install.summary(&format!("s-{rank}.json")).process.rank,
            Some(rank)
        );
    }
}

#[test]
fn ranks_under_mpirun_that_share_a_name_all_reach_the_report() {
    let install = Install::new();
    let mpirun = "TMPDIR=/tmp mpirun --allow-run-as-root --oversubscribe --mca plm isolated --mca oob_tcp_if_include lo --mca btl self,vader -n 4";
    install
        .sh(&format!(
            "{mpirun} tracy-opencl run --summary out.json -- stand-in"
        ))
        .expect(0, "");
    assert_eq!(install.summary("out.rank3.json").process.rank, Some(3));
    assert!(
        install
            .sh("tracy-opencl report out*.json")
            .stdout
            .starts_with("Processes: 4, hosts: 1")
    );
}

#[test]
fn each_process_gets_a_capture() {
    let install = with_capture_tool();
    let run = "tracy-opencl run --capture c.tracy --summary s.json -- sh -c 'stand-in serve; stand-in serve'";
    install
        .sh(&format!("CAPTURE_VERSION={VIEWER} {run}"))
        .expect(0, "saved the capture of");
    for (capture, summary) in [("c.tracy", "s.json"), ("c.2.tracy", "s.2.json")] {
        assert_eq!(
            install.read(capture),
            format!("trace of {}", install.summary(summary).process.pid)
        );
    }
}

#[test]
fn ctrl_c_does_not_cut_a_capture_short() {
    let install = with_capture_tool();
    let mut command = install.command(
        "exec env --default-signal tracy-opencl run --quiet --capture c.tracy -- stand-in serve ready hold",
    );
    command
        .env("CAPTURE_VERSION", VIEWER)
        .stdin(std::process::Stdio::piped())
        .process_group(0);
    let (mut launcher, _lines) = start(&mut command);
    killpg(Pid::from_raw(launcher.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!(launcher.wait().unwrap().code(), None);
    assert!(install.read("c.tracy").starts_with("trace of"));
}

#[test]
fn a_capture_tool_of_another_version_is_refused() {
    with_capture_tool()
        .sh("CAPTURE_VERSION=0.12.2 tracy-opencl run --capture c.tracy -- true")
        .expect(125, "is version 0.12.2");
}

#[test]
fn a_capture_tool_that_fails_is_quoted_and_leaves_no_file() {
    let install = with_capture_tool();
    let program =
        "sh -c 'until grep -q \"no capture\" errors; do sleep 0.05; done | stand-in hold'";
    let run = format!("tracy-opencl run --capture c.tracy -- {program} 2> errors; cat errors >&2");
    install
        .sh(&format!(
            "CAPTURE_VERSION={VIEWER} CAPTURE_REFUSAL='incompatible protocol' {run}"
        ))
        .expect(0, "incompatible protocol");
    assert!(!install.path("c.tracy").exists());
}

#[test]
fn a_capture_that_was_cut_short_is_not_called_saved() {
    let install = with_capture_tool();
    let run = "tracy-opencl run --capture c.tracy -- stand-in serve";
    let outcome = install
        .sh(&format!(
            "CAPTURE_VERSION={VIEWER} CAPTURE_CUT_SHORT=1 {run}"
        ))
        .expect(0, "its file was cut short");
    assert!(!outcome.stderr.contains("saved the") && !install.path("c.tracy").exists());
}

#[test]
fn two_runs_at_once_keep_two_captures() {
    let install = with_capture_tool();
    let run = format!(
        "CAPTURE_VERSION={VIEWER} tracy-opencl run --quiet --capture c.tracy -- stand-in serve"
    );
    let (mut first, _lines) = start(
        install
            .command(&format!("{run} ready hold"))
            .stdin(std::process::Stdio::piped()),
    );
    install.sh(&run).expect(0, "c.2.tracy");
    drop(first.stdin.take());
    assert!(first.wait().unwrap().success());
    assert_ne!(install.read("c.tracy"), install.read("c.2.tracy"));
    assert!(install.read("c.tracy").starts_with("trace of"));
}

#[test]
fn a_launcher_that_is_killed_leaves_the_summary_and_no_folder() {
    let install = Install::new();
    let mut command =
        install.command("exec tracy-opencl run --summary s.json -- stand-in ready hold");
    let (mut launcher, _lines) =
        start(command.stdin(std::process::Stdio::piped()).process_group(0));
    assert!(!install.summary("s.json").complete);
    killpg(Pid::from_raw(launcher.id() as i32), Signal::SIGKILL).unwrap();
    launcher.wait().unwrap();
    install
        .sh("timeout 60 sh -c 'while ls tmp | grep -q . || ! grep -q saxpy s.json; do sleep 0.02; done'")
        .expect(0, "");
    assert_eq!(install.summary("s.json").device[0].count, 3);
}

#[test]
fn a_temporary_folder_without_room_is_named() {
    Install::new()
        .sh("ulimit -f 0; tracy-opencl run -- true")
        .expect(125, "set TMPDIR");
}
