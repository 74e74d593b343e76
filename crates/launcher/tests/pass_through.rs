//! The program cannot tell that the launcher is there, and its caller sees the program's end.

mod support;

use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};

use nix::fcntl::OFlag;
use nix::pty::{posix_openpt, ptsname_r, unlockpt};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use support::{Install, LAYER, start};

#[test]
fn streams_arguments_and_the_exit_status_pass_through() {
    let install = Install::new();
    let script = r#"echo in | tracy-opencl run sh -c 'cat; echo "$@"; echo err >&2; exit 7' sh --quiet -- 'a b'"#;
    assert_eq!(
        install.sh(script).expect(7, "err\n").stdout,
        "in\n--quiet -- a b\n"
    );
    assert_eq!(
        install.path("tmp").read_dir().unwrap().count(),
        0,
        "the run folder is gone"
    );
}

#[test]
fn death_by_signal_passes_through() {
    let install = Install::new();
    for signal in [
        libc::SIGINT,
        libc::SIGSEGV,
        libc::SIGPIPE,
        libc::SIGKILL,
        libc::SIGRTMIN() + 1,
    ] {
        let script = format!(
            "ulimit -c 0; exec env --default-signal tracy-opencl run -- sh -c 'kill -{signal} $$'"
        );
        assert_eq!(
            install.command(&script).output().unwrap().status.signal(),
            Some(signal)
        );
    }
}

#[test]
fn ignored_and_blocked_signals_and_open_descriptors_are_as_inherited() {
    let install = Install::new();
    for state in [
        "",
        "--ignore-signal=PIPE,INT,CHLD,HUP --block-signal=USR1,TERM",
    ] {
        for program in [
            "grep -E '^Sig(Blk|Ign)' /proc/self/status",
            "ls /proc/self/fd <&- 7</dev/null",
        ] {
            let [alone, launched] = ["", "tracy-opencl run --"]
                .map(|prefix| install.sh(&format!("env {state} {prefix} {program}")));
            assert_eq!(launched.expect(0, "").stdout, alone.expect(0, "").stdout);
        }
    }
}

#[test]
fn a_signal_arrives_once_whether_sent_to_the_launcher_or_to_its_group() {
    let install = Install::new();
    let (mut launcher, mut lines) = start(
        install
            .command("exec tracy-opencl run --quiet -- stand-in list-signals")
            .process_group(0),
    );
    let pid = Pid::from_raw(launcher.id() as i32);
    let mut next = || lines.next().unwrap().unwrap();
    kill(pid, Signal::SIGUSR1).unwrap();
    assert_eq!(next(), "SIGUSR1");
    // Stopped, the launcher cannot send a duplicate so soon that it merges with the original.
    kill(pid, Signal::SIGSTOP).unwrap();
    killpg(pid, Signal::SIGINT).unwrap();
    assert_eq!(next(), "SIGINT");
    kill(pid, Signal::SIGCONT).unwrap();
    kill(pid, Signal::SIGUSR1).unwrap();
    assert_eq!(next(), "SIGUSR1");
    kill(pid, Signal::SIGINT).unwrap();
    assert_eq!(next(), "SIGINT");
    kill(pid, Signal::SIGTERM).unwrap();
    assert_eq!(next(), "SIGTERM");
    assert!(launcher.wait().unwrap().success());
}

#[test]
fn a_terminals_ctrl_c_arrives_once() {
    // The programs of other tests would inherit the descriptors that `openpty` gives.
    let mut keyboard = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).unwrap();
    unlockpt(&keyboard).unwrap();
    let terminal = ptsname_r(&keyboard).unwrap();
    let install = Install::new();
    let (mut launcher, mut lines) = start(&mut install.command(&format!(
        "exec setsid --ctty tracy-opencl run --quiet -- stand-in list-signals <{terminal}"
    )));
    let pid = Pid::from_raw(launcher.id() as i32);
    kill(pid, Signal::SIGSTOP).unwrap();
    keyboard.write_all(b"\x03").unwrap();
    assert_eq!(lines.next().unwrap().unwrap(), "SIGINT");
    kill(pid, Signal::SIGCONT).unwrap();
    kill(pid, Signal::SIGTERM).unwrap();
    assert_eq!(lines.map(Result::unwrap).collect::<Vec<_>>(), ["SIGTERM"]);
    assert!(launcher.wait().unwrap().success());
}

#[test]
fn the_layer_is_found_through_a_link_and_goes_before_the_users_own() {
    let install = Install::new();
    let script = "ln -s bin/tracy-opencl link; OPENCL_LAYERS=a.so:b.so ./link run -- ./link run -- printenv OPENCL_LAYERS";
    assert_eq!(
        install.sh(script).stdout,
        format!("{}:a.so:b.so\n", install.path(LAYER).display())
    );
}

#[test]
fn children_get_back_the_layers_that_the_loader_cut_off() {
    let install = Install::new();
    let script = r#"OPENCL_LAYERS=a.so tracy-opencl run -- sh -c 'OPENCL_LAYERS=${OPENCL_LAYERS%%:*} stand-in restore-layers'"#;
    assert_eq!(
        install.sh(script).stdout,
        format!("{}:a.so\n", install.path(LAYER).display())
    );
}

#[test]
fn flags_become_variables_and_win_over_them() {
    let install = Install::new();
    let flags = "--wait --timeline t-%p.json --log --after 200ms --kernels 'a*' --sample 5";
    let variables = install
        .sh(&format!(
            "TRACY_OPENCL_SAMPLE=9 TRACY_OPENCL_QUIET=1 tracy-opencl run {flags} -- env"
        ))
        .stdout;
    let timeline = format!("TIMELINE={}", install.path("t-%p.json").display());
    for expected in [
        "WAIT=60.000000000",
        &timeline,
        "LOG=-",
        "AFTER=0.200000000",
        "KERNELS=a*",
        "SAMPLE=5",
        "QUIET=1",
        "LISTEN=127.0.0.1",
    ] {
        assert!(
            variables.contains(&format!("TRACY_OPENCL_{expected}\n")),
            "no {expected} in {variables}"
        );
    }
}
