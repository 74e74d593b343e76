//! The library's own memory, as a counting allocator sees it in a program that uses the Rust API.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use tracy_opencl_testkit::{Options, run_tool, scripted_driver, target_dir, workspace_root};

/// The program warms up with 5,000 rounds, and counts as many.
const ROUNDS: u64 = 10_000;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--package=tracy-opencl-bench-zones"]);
    cargo.args(["--features=tracy", "--bin=zone-memory"]);
    run_tool(cargo.current_dir(workspace_root())).unwrap();
    target_dir().join("release/zone-memory")
});

/// The program's figure, from a run in which the viewer got `zones` zones.
fn measure(arguments: &str, zones: u64) -> u64 {
    let mut command = Command::new(&*PROGRAM);
    command.args(arguments.split(' '));
    command.env("OCL_ICD_VENDORS", scripted_driver());
    let run = Options::new().standalone().counting().capture(command);
    assert_eq!(run.trace.total_count(), zones, "{arguments}");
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
fn an_idle_context_holds_under_a_mebibyte_before_and_after_use() {
    for zones in [0, 10_000] {
        let bytes = measure(&format!("idle {zones}"), zones);
        assert!(
            (1..1 << 20).contains(&bytes),
            "{bytes} bytes after {zones} zones"
        );
    }
}

#[test]
fn a_pending_zone_holds_at_most_128_bytes() {
    let counts = [1_000, 1_025, 3_000, 4_097, 10_000, 16_385, 30_000, 50_000];
    let per_zone =
        counts.map(|count| measure(&format!("pending {count}"), count + 1).div_ceil(count));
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
