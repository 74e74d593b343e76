//! The library's own memory, as a counting allocator sees it in a program that uses the Rust API.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use tracy_opencl_testkit::{Options, run_tool, scripted_driver, target_dir, workspace_root};

/// What the program submits before it measures.
const SETTLING_ZONES: u64 = 50;
/// It counts allocations in four spells of 5,000 rounds.
const ROUNDS: u64 = 20_000;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--release"]);
    cargo.arg("--package=tracy-opencl-bench-zones");
    cargo.args(["--features=tracy", "--bin=zone-memory"]);
    run_tool(cargo.current_dir(workspace_root())).unwrap();
    target_dir().join("release/zone-memory")
});

/// The program's figure, from a run in which the viewer got `zones` zones of the measurement.
fn measure(arguments: &str, zones: u64) -> u64 {
    let mut command = Command::new(&*PROGRAM);
    command.args(arguments.split(' '));
    command.env("OCL_ICD_VENDORS", scripted_driver());
    let run = Options::new().standalone().counting().capture(command);
    assert_eq!(
        run.trace.total_count(),
        SETTLING_ZONES + zones,
        "{arguments}"
    );
    let figure = run.stdout.trim().parse().unwrap();
    println!("{arguments}: {figure}");
    figure
}

fn assert_no_allocation(shape: &str, zones_per_round: u64) {
    let allocations = [1, 100].map(|per_wait| {
        let arguments = format!("allocations {shape} {per_wait}");
        measure(&arguments, ROUNDS * zones_per_round)
    });
    assert_eq!(allocations, [0, 0], "at 1 and at 100 zones per wait");
}

#[test]
fn an_idle_context_holds_under_a_mebibyte() {
    let bytes = measure("idle 10000 100", 10_000);
    assert!((1..1 << 20).contains(&bytes), "{bytes} bytes");
}

#[test]
fn a_context_that_goes_idle_after_a_burst_returns_to_under_a_mebibyte() {
    let bytes = measure("idle 30000 30000", 30_000);
    assert!((1..1 << 20).contains(&bytes), "{bytes} bytes");
}

#[test]
fn a_pending_zone_holds_at_most_128_bytes() {
    let counts = [1_000, 1_025, 3_000, 4_097, 10_000, 16_385, 30_000, 50_000];
    let per_zone = counts.map(|count| measure(&format!("pending {count}"), count).div_ceil(count));
    assert!(
        per_zone.iter().all(|bytes| (1..=128).contains(bytes)),
        "{per_zone:?} bytes each, with {counts:?} zones pending"
    );
}

#[test]
fn plain_zones_allocate_nothing_in_steady_state() {
    assert_no_allocation("plain", 1);
}

#[test]
fn nested_zones_allocate_nothing_in_steady_state() {
    assert_no_allocation("nested", 2);
}

#[test]
fn zones_with_two_events_allocate_nothing_in_steady_state() {
    assert_no_allocation("two-events", 1);
}

#[test]
fn zones_with_run_time_names_allocate_nothing_in_steady_state() {
    assert_no_allocation("named", 1);
}
