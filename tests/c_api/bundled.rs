//! Programs with no Tracy client of their own.

use std::net::{Ipv4Addr, TcpListener};

use tracy_opencl_testkit::{Options, Port, Program, Result, Tracy, capture};

use crate::checks::{
    assert_durations_are_the_drivers, assert_each_viewer_sees_its_own_zones, open_ports, take_steps,
};
use crate::project::{Project, with_steps};

#[test]
fn the_client_starts_at_the_first_context_and_listens_on_loopback_alone() -> Result<()> {
    let binary = Project::new()?.steps(Tracy::V0_15, false)?;
    let mut command = binary.command();
    command
        .env_remove("TRACY_ONLY_LOCALHOST")
        .env_remove("TRACY_ONLY_IPV4");
    let mut program = Program::start(command)?;
    take_steps(&mut program, "viewer zone:unseen finish")?;
    assert_eq!(open_ports(program.pid())?, [""; 0]);

    take_steps(&mut program, "create zone:early finish collect")?;
    let expected = [format!("tcp 127.0.0.1:{}", program.port())];
    assert_eq!(open_ports(program.pid())?, expected);
    let viewer = program.connect()?;
    viewer.wait_until(|trace| trace.count("early") == 1)?;
    assert_eq!(open_ports(program.pid())?, expected);
    let run = program.finish(viewer)?;
    run.check()?;
    assert_eq!(run.trace.tree(), "GPU: early");
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    Ok(())
}

#[test]
fn the_user_may_choose_the_address() -> Result<()> {
    let binary = Project::new()?.steps(Tracy::V0_15, false)?;
    let settings = [("TRACY_OPENCL_LISTEN", "127.0.0.2"), ("TRACY_NO_EXIT", "0")];
    let mut program = Program::start(binary.command().envs(settings))?;
    take_steps(&mut program, "create")?;
    assert_eq!(
        open_ports(program.pid())?,
        [format!("tcp 127.0.0.2:{}", program.port())]
    );
    Ok(())
}

#[test]
fn without_tracy_no_exit_the_program_ends_with_no_viewer() -> Result<()> {
    let binary = Project::new()?.steps(Tracy::V0_15, false)?;
    let mut command = with_steps(&binary, "create stack:a finish");
    let exit = Program::start(command.env_remove("TRACY_NO_EXIT"))?.wait()?;
    assert!(exit.status.success() && exit.stderr.is_empty(), "{exit:?}");
    Ok(())
}

#[test]
fn with_tracy_no_exit_a_program_that_ends_at_once_keeps_its_call_stacks() -> Result<()> {
    let binary = Project::new()?.steps(Tracy::V0_15, false)?;
    for _ in 0..4 {
        let mut program = Program::start(with_steps(&binary, "create stack:a stack:b finish"))?;
        program.close_stdin();
        program.wait_for_stdout("did finish")?;
        let viewer = program.connect()?;
        let run = program.finish(viewer)?;
        run.check()?;
        assert_eq!(run.trace.tree(), "GPU: a b");
        assert!(run.trace.all_zones().all(|zone| zone.callstack.is_some()));
    }
    Ok(())
}

#[test]
fn a_client_that_cannot_listen_says_why_and_the_program_goes_on() -> Result<()> {
    let binary = Project::new()?.steps(Tracy::V0_15, false)?;
    let reserved = Port::reserve()?;
    let port = reserved.number();
    let _taken = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    let in_use = format!("cannot listen for a viewer on 127.0.0.1:{port}: address in use");
    for (setting, cause) in [
        (port.to_string(), in_use.as_str()),
        (
            "80000".into(),
            "TRACY_PORT is \"80000\", which is not a port",
        ),
    ] {
        let mut command = with_steps(&binary, "create zone:a finish collect destroy");
        let exit = Options::new()
            .port(port)
            .start(command.env("TRACY_PORT", setting))?
            .wait()?;
        assert!(
            exit.status.success() && exit.stdout.contains("has no context"),
            "{exit:?}"
        );
        assert!(
            exit.stderr.contains(cause) && exit.stderr.lines().count() == 1,
            "{exit:?}"
        );
    }
    Ok(())
}

#[test]
fn a_borrowed_context_may_be_released_by_its_owner() -> Result<()> {
    let binary = Project::new()?.steps(Tracy::V0_15, false)?;
    let run = capture(with_steps(
        &binary,
        "create-unnamed zone:a zone:b finish release collect destroy",
    ));
    let device = run
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("device "));
    assert_eq!(run.trace.tree(), format!("{}: a b", device.unwrap().trim()));
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    assert_eq!(run.stderr, "");
    Ok(())
}

#[test]
#[ignore = "run by `make test-versions`"]
fn the_builds_for_older_viewers_speak_their_protocols_and_say_so() -> Result<()> {
    for (tracy, version) in [(Tracy::V0_14_1, "0.14"), (Tracy::V0_13_1, "0.13.1")] {
        let binary = Project::new()?.steps(tracy, false)?;
        let command = with_steps(&binary, "viewer create zone:a stack:b finish");
        let run = Options::new().tracy(tracy).capture(command);
        assert!(
            run.stdout.starts_with(&format!("viewer {version}\n")),
            "{}",
            run.stdout
        );
        assert_eq!(run.trace.tree(), "GPU: a b");
        assert!(run.trace.zone("b").callstack.is_some());
        assert_durations_are_the_drivers(&run.trace, &run.stdout);
    }
    Ok(())
}

#[test]
fn the_on_demand_build_serves_one_viewer_after_another() -> Result<()> {
    let binary = Project::new()?.steps(Tracy::V0_15, true)?;
    assert_each_viewer_sees_its_own_zones(Program::start(with_steps(&binary, "create"))?)
}
