//! Drivers that are told apart by their names.

use crate::support::{Driver, Scenario};

/// Whether Collect, and then Destroy, asked the status of an unfinished command.
fn asks_status(settings: &str) -> [bool; 2] {
    let settings = format!("needs_flush,status_flushes,{settings}");
    let run = Scenario::new("drivers", "unflushed", Driver::Scripted(&settings)).run();
    ["flushed_by_collect", "flushed_by_destroy"].map(|key| run.number(key) == 1)
}

#[test]
fn another_driver_on_nvidias_hardware_is_not_taken_for_nvidias() {
    assert!(asks_status("vendor=4318,platform=NVIDIA CUDA")[0]);
    for platform in ["Portable Computing Language", "clvk"] {
        assert!(!asks_status(&format!("vendor=4318,platform={platform}"))[0]);
    }
}

#[test]
fn intels_gpu_driver_is_never_made_to_flush_under_either_name() {
    for name in ["NEO", "LEO"] {
        let asked = asks_status(&format!("version=OpenCL 3.0 {name}"));
        assert_eq!(asked, [false; 2], "{name}");
    }
}
