//! Which of `tracy-client`'s features a program gets, and what they do.

use std::process::Command;

use tracy_opencl_testkit::{Program, Result};

use crate::checks::{
    assert_durations_are_the_drivers, assert_each_viewer_sees_its_own_zones, open_ports, take_steps,
};
use crate::project::{Project, ours};

#[test]
fn the_client_gets_enable_and_what_is_asked_for_and_no_more() -> Result<()> {
    let forwarded = ["ondemand", "broadcast", "flush-on-exit", "only-localhost"];
    for series in ["tracy", "tracy-0-18"] {
        let features = |asked: &[&str]| {
            Project::program("tree", "steps.rs", &ours(&[&[series], asked].concat()))?
                .client_features()
        };
        assert_eq!(features(&[])?, "enable,only-ipv4,only-localhost");
        assert_eq!(
            features(&forwarded)?,
            "broadcast,enable,flush-on-exit,ondemand,only-ipv4,only-localhost"
        );
    }
    Ok(())
}

#[test]
fn the_client_accepts_127_0_0_1_and_flush_on_exit_waits_for_a_viewer() -> Result<()> {
    let features = ours(&["tracy", "flush-on-exit"]);
    let project = Project::program("localhost", "steps.rs", &features)?;
    assert!(
        project
            .client_features()?
            .ends_with("only-ipv4,only-localhost")
    );
    let mut command = Command::new(project.build()?);
    for setting in ["TRACY_ONLY_LOCALHOST", "TRACY_ONLY_IPV4", "TRACY_NO_EXIT"] {
        command.env_remove(setting);
    }
    let mut program = Program::start(command)?;
    take_steps(&mut program, "zone:a finish destroy")?;
    program.close_stdin();
    let viewer = program.connect()?;
    let run = program.finish(viewer)?;
    run.check()?;
    assert_eq!(run.trace.tree(), "GPU: a");
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    Ok(())
}

/// Returns the program's stderr.
fn assert_listens_on_loopback_alone(name: &'static str, dependencies: &str) -> Result<String> {
    let project = Project::program(name, "steps.rs", dependencies)?;
    // First, so that a failing test opens no port to the network.
    assert!(
        project
            .client_features()?
            .ends_with("only-ipv4,only-localhost")
    );
    let mut command = Command::new(project.build()?);
    command
        .env_remove("TRACY_ONLY_LOCALHOST")
        .env_remove("TRACY_ONLY_IPV4");
    let mut program = Program::start(command)?;
    let viewer = program.connect()?;
    assert_eq!(
        open_ports(program.pid())?,
        [format!("tcp 127.0.0.1:{}", program.port())]
    );
    let run = program.finish(viewer)?;
    run.check()?;
    Ok(run.stderr)
}

#[test]
fn by_default_the_client_listens_on_loopback_alone() -> Result<()> {
    let dependencies =
        ours(&["tracy"]) + r#"tracy-client = { version = "0.19", default-features = false }"#;
    assert_eq!(
        assert_listens_on_loopback_alone("one-port", &dependencies)?,
        ""
    );
    Ok(())
}

#[test]
fn loopback_wins_over_remote_viewers_and_says_so() -> Result<()> {
    let told = assert_listens_on_loopback_alone("both", &ours(&["tracy", "tracy-remote"]))?;
    assert!(told.contains("remote viewers cannot connect"), "{told}");
    Ok(())
}

/// The test kit's environment keeps the program on loopback.
#[test]
fn remote_viewers_have_features_of_their_own() -> Result<()> {
    let project = |feature| Project::program("remote", "steps.rs", &ours(&[feature]));
    for feature in ["tracy-remote", "tracy-0-18-remote"] {
        assert_eq!(project(feature)?.client_features()?, "enable");
    }
    let mut program = Program::start(Command::new(project("tracy-remote")?.build()?))?;
    let viewer = program.connect()?;
    take_steps(&mut program, "zone:a finish destroy")?;
    let run = program.finish(viewer)?;
    run.check()?;
    assert_eq!((&*run.trace.tree(), &*run.stderr), ("GPU: a", ""));
    Ok(())
}

#[test]
fn ondemand_serves_one_viewer_after_another() -> Result<()> {
    let project = Project::program("on-demand", "steps.rs", &ours(&["tracy", "ondemand"]))?;
    assert_each_viewer_sees_its_own_zones(Program::start(Command::new(project.build()?))?)
}

#[test]
fn ondemand_is_noticed_when_another_crate_switched_it_on() -> Result<()> {
    let dependencies = ours(&["tracy"])
        + r#"tracy-client = { version = "0.19", default-features = false, features = ["ondemand"] }"#;
    let project = Project::program("on-their-demand", "steps.rs", &dependencies)?;
    assert_each_viewer_sees_its_own_zones(Program::start(Command::new(project.build()?))?)
}
