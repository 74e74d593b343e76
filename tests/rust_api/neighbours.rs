//! Programs in which other crates use Tracy too.

use std::process::Command;

use tracy_opencl_testkit::{Options, Result, Run, Tracy, capture, launcher, run_tool};

use crate::checks::{assert_durations_are_the_drivers, take_steps};
use crate::project::{Project, ours};

const PROFILING: &str = "profiling = { version = \"=1.0.18\", default-features = false, features = [\"profile-with-tracy\"] }\n";

const TRACING: &str = r#"
        tracy-client = { version = "0.19", default-features = false }
        tracing = { version = "0.1", default-features = false }
        tracing-subscriber = { version = "0.3", default-features = false, features = ["registry"] }
        tracing-tracy = { version = "0.12", default-features = false, features = ["enable"] }"#;

#[track_caller]
fn assert_copy_was_submitted_in_a_cpu_zone(run: &Run) {
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    let (cpu, device) = (run.trace.cpu_zone("submit"), run.trace.zone("copy"));
    assert!(cpu.start <= device.cpu_begin && device.cpu_end <= cpu.end);
}

#[test]
fn tracy_client_and_tracing_tracy_share_our_trace() -> Result<()> {
    let dependencies = ours(&["tracy"]) + TRACING;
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
fn under_join_each_command_appears_once_in_the_span_that_launched_it() -> Result<()> {
    let program =
        Project::program("one-trace", "one_trace.rs", &(ours(&["tracy"]) + TRACING))?.build()?;
    let alone = capture(Command::new(&program));
    assert_eq!(alone.trace.only_row().tree(), "first solve");
    assert_eq!(alone.trace.zone("solve").color, 0x102030);

    let run = capture(
        Command::new(launcher(Tracy::V0_15))
            .args(["run", "--join", "--"])
            .arg(program),
    );
    assert_eq!(
        run.trace.only_row().tree(),
        "first(clEnqueueCopyBuffer) solve(clEnqueueCopyBuffer*2)"
    );
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    let calls = &run.trace.cpu_zone("frame").children;
    assert_eq!(
        calls
            .iter()
            .filter(|call| call.name == "clEnqueueCopyBuffer")
            .count(),
        3
    );
    assert_eq!(run.trace.cpu_zones("clCreateContext").len(), 1);
    Ok(())
}

#[test]
#[ignore = "run by `make test-versions`"]
fn the_client_may_be_pinned_to_tracy_0_11() -> Result<()> {
    let project = Project::program("pinned", "steps.rs", &ours(&["tracy-0-18"]))?;
    run_tool(&mut project.cargo(&["update", "tracy-client@0.18", "--precise", "0.18.0"]))?;
    let mut program = Options::new()
        .tracy(Tracy::V0_11_1)
        .start(Command::new(project.build()?))?;
    let viewer = program.connect()?;
    take_steps(&mut program, "zone:a finish destroy")?;
    let run = program.finish(viewer)?;
    run.check()?;
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    Ok(())
}

#[test]
#[ignore = "run by `make test-versions`"]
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
