//! Programs in which other crates use Tracy too.

use std::process::Command;

use tracy_opencl_testkit::{Options, Result, Run, Tracy, capture};

use crate::checks::assert_durations_are_the_drivers;
use crate::project::{Project, ours};

const PROFILING: &str = "profiling = { version = \"=1.0.18\", default-features = false, features = [\"profile-with-tracy\"] }\n";

#[track_caller]
fn assert_copy_was_submitted_in_a_cpu_zone(run: &Run) {
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    let (cpu, device) = (run.trace.cpu_zone("submit"), run.trace.zone("copy"));
    assert!(cpu.start <= device.cpu_begin && device.cpu_end <= cpu.end);
}

#[test]
fn tracy_client_and_tracing_tracy_share_our_trace() -> Result<()> {
    let dependencies = ours(&["tracy"])
        + r#"
        tracy-client = { version = "0.19", default-features = false }
        tracing = { version = "0.1", default-features = false }
        tracing-subscriber = { version = "0.3", default-features = false, features = ["registry"] }
        tracing-tracy = { version = "0.12", default-features = false, features = ["enable"] }"#;
    let project = Project::program("beside-tracing", "beside_tracing.rs", &dependencies)?;
    let run = capture(Command::new(project.build()?));
    assert_eq!(run.trace.tree(), "GPU: copy marker:forgotten");
    assert_eq!(run.trace.thread(run.trace.pid).tree(), "frame(submit)");
    assert_copy_was_submitted_in_a_cpu_zone(&run);
    let warning = run
        .trace
        .messages
        .iter()
        .find(|message| message.text.contains("forgotten"));
    assert_eq!(warning.and_then(|warning| warning.color), Some(0xffa030));
    Ok(())
}

#[test]
fn profiling_shares_our_trace_with_the_feature_for_its_series() -> Result<()> {
    // A library may have asked for `tracy` as well.
    for features in [&["tracy-0-18"][..], &["tracy-0-18", "tracy"]] {
        let dependencies = ours(features) + PROFILING;
        let project = Project::program("beside-profiling", "beside_profiling.rs", &dependencies)?;
        let run = Options::new()
            .tracy(Tracy::V0_14_0)
            .capture(Command::new(project.build()?));
        assert_eq!(run.trace.tree(), "GPU: copy");
        assert_copy_was_submitted_in_a_cpu_zone(&run);
    }
    Ok(())
}

#[test]
fn beside_wgpu_profiler_only_the_feature_for_its_series_gives_one_client() -> Result<()> {
    for (feature, clients) in [("tracy-0-18", 1), ("tracy", 2)] {
        let dependencies =
            ours(&[feature]) + r#"wgpu-profiler = { version = "0.27", features = ["tracy"] }"#;
        let crates = Project::program("tree", "steps.rs", &dependencies)?.tracy_crates()?;
        let found = crates
            .iter()
            .filter(|line| line.starts_with("tracy-client-sys"));
        assert_eq!(found.count(), clients, "{crates:?}");
    }
    Ok(())
}

#[test]
fn a_library_forwards_the_feature_as_its_own() -> Result<()> {
    let manifest = ours(&[]) + "[features]\nprofile = [\"tracy-opencl/tracy\"]";
    let library = Project::library("filters", "filters.rs", &manifest)?;
    let user = |features: &[&str]| {
        let dependency = format!(
            "filters = {{ path = {:?}, features = {features:?} }}",
            library.path("")
        );
        Project::program("uses-filters", "uses_filters.rs", &dependency)
    };
    assert_eq!(user(&[])?.tracy_crates()?, [""; 0]);
    let run = capture(Command::new(user(&["profile"])?.build()?));
    let device = run.stdout.lines().last().unwrap();
    assert_eq!(run.trace.tree(), format!("{device}: blur"));
    assert_eq!(run.trace.zone("blur").function, "filters::Filters::blur");
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    Ok(())
}
