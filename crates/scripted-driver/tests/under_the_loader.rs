//! Runs the C scenarios in `tests/c` on the driver, under the system's OpenCL loader.

use std::process::{Command, Output};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn on_the_driver(command: &mut Command, settings: &str) -> Output {
    let library = std::env::current_exe()
        .unwrap()
        .with_file_name("libtracy_opencl_scripted_driver.so");
    command
        .env("OCL_ICD_VENDORS", library)
        .env("SCRIPTED_DRIVER", settings)
        .output()
        .unwrap()
}

fn compile(compiler: &str, arguments: &[&str]) {
    let mut command = Command::new(compiler);
    command
        .current_dir(ROOT)
        .args(["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Iinclude"]);
    assert!(command.args(arguments).status().unwrap().success());
}

/// The scenario's stderr, which ends with the audit.
fn run(file: &str, scenario: &str, settings: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    let program = directory.path().join(file);
    let source = format!("tests/c/{file}.c");
    compile(
        "cc",
        &[
            "-std=c99",
            &source,
            "-pthread",
            "-lOpenCL",
            "-o",
            program.to_str().unwrap(),
        ],
    );
    let output = on_the_driver(
        Command::new(program).arg(scenario),
        &format!("audit,{settings}"),
    );
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{}: {stderr}", output.status);
    stderr
}

fn assert_counts(stderr: &str, expected: &str) {
    for count in expected.split(' ') {
        assert!(
            stderr.split_whitespace().any(|item| item == count),
            "no {count} in {stderr}"
        );
    }
}

macro_rules! faultless {
    ($($file:ident::$scenario:ident($settings:literal);)*) => {$(
        #[test]
        fn $scenario() {
            assert_counts(&run(stringify!($file), stringify!($scenario), $settings), "faults=0");
        }
    )*};
}

faultless! {
    clock::stamps_follow_the_offset_and_the_tick("offset=1.8e18,tick=1us");
    clock::rate_changes_and_steps_leave_the_past_alone("offset=1.8e18,ppm=100");
    clock::queued_lies_inside_a_slow_enqueue_call("enqueue=50us,queued_at=20");
    commands::a_held_command_blocks_its_queue_until_another_thread_releases_it("");
    commands::out_of_order_commands_pass_each_other_but_not_a_barrier("");
    commands::failure_spreads_through_wait_lists_only("");
    commands::long_chains_are_released_or_abandoned_without_recursion("");
    commands::scripts_falsify_what_is_reported("");
    commands::quirks_are_switched_on_and_off("");
    commands::fast_mode_ascends_and_counts_exactly_on_many_threads("fast");
    objects::devices_share_a_name_and_sub_devices_know_their_parent("devices=2,name=Twin");
    objects::queues_give_back_the_properties_they_were_made_with("");
    objects::kernels_keep_their_names_at_a_reused_address("reuse_addresses");
    objects::transfers_move_bytes("");
    objects::other_entry_points_give_an_error("");
}

#[test]
fn dead_handles_and_bad_text_are_faults() {
    let stderr = run("objects", "dead_handles_and_bad_text_are_faults", "");
    assert_counts(&stderr, "faults=6 live=0");
    assert!(
        stderr.contains("use of dead event") && stderr.contains("\"duration=soon\": not a time")
    );
}

#[test]
fn the_audit_is_written_once_after_the_exit_handlers() {
    let stderr = run("objects", "one_event_leaks_and_one_is_released_at_exit", "");
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert_counts(
        &stderr,
        "live=1 live.event=1 created.event=2 retains.event=1 releases.event=1",
    );
    assert_counts(
        &stderr,
        "calls.clFlush=1 queue0.commands=2 queue0.flushes=1 queue0.waits=1",
    );
}

#[test]
fn clinfo_lists_the_devices_and_the_audit_goes_to_a_file() {
    let audit = tempfile::NamedTempFile::new().unwrap();
    let settings = format!("devices=2,audit={}", audit.path().display());
    let output = on_the_driver(Command::new("clinfo").arg("-l"), &settings);
    assert_eq!(
        String::from_utf8_lossy(&output.stdout)
            .matches("Scripted Device")
            .count(),
        2
    );
    assert_counts(
        &std::fs::read_to_string(audit.path()).unwrap(),
        "faults=0 live=0",
    );
}

#[test]
fn a_bad_setting_is_named_and_leaves_no_platform() {
    let output = on_the_driver(Command::new("clinfo").arg("-l"), "tick=-1");
    assert!(!String::from_utf8_lossy(&output.stdout).contains("Scripted"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("\"tick=-1\": out of range"));
}

#[test]
fn the_header_is_clean_cpp() {
    let version = "-DCL_TARGET_OPENCL_VERSION=120";
    compile(
        "c++",
        &[
            "-std=c++11",
            version,
            "-fsyntax-only",
            "-xc++",
            "include/scripted_driver.h",
        ],
    );
}
