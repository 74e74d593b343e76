use std::{path::Path, process::Command, time::Duration};

use tracy_opencl_testkit::{Options, Port, Program, Result, Tracy};

use crate::{PROTOCOLS, latest, scripted};

#[test]
fn viewers_take_turns_on_an_on_demand_program() -> Result<()> {
    let script =
        "context 1 say ready wait alloc 8 zone a 1 2 begin pending 0 end 1 wait free 8 zone b 3 4";
    for tracy in PROTOCOLS {
        let mut program = Options::new()
            .tracy(tracy)
            .start(scripted(tracy, true, script))?;
        program.wait_for_stdout("ready")?;
        let first = program.connect()?;
        assert!(first.has_server() || tracy != Tracy::V0_15);
        program.send_line("")?;
        first.wait_until(|trace| trace.tree() == "gpu: a untimed:pending")?;
        let trace = first.disconnect()?;
        trace.check_rules()?;
        assert!(trace.on_demand && !trace.terminated && trace.pid == program.pid());

        let second = program.connect()?;
        let run = program.finish(second)?;
        run.check()?;
        assert_eq!(run.trace.tree(), "gpu: b");
    }
    Ok(())
}

#[test]
fn a_stalled_viewer_reads_nothing_until_it_resumes() -> Result<()> {
    let mut program = Program::start(latest("wait context 1 many 100000 say sent"))?;
    let viewer = program.connect()?;
    viewer.stall();
    program.send_line("")?;
    program.wait_for_stdout("sent")?;
    assert_eq!(viewer.trace().total_count(), 0);
    assert_eq!(program.finish(viewer)?.trace.count("k"), 100_000);
    Ok(())
}

#[test]
fn a_program_past_its_time_limit_is_killed() -> Result<()> {
    let options = Options::new()
        .standalone()
        .time_limit(Duration::from_millis(100));
    let program = options.start(Command::new("sleep").arg("600"))?;
    let pid = program.pid();
    assert!(
        program
            .wait()
            .unwrap_err()
            .to_string()
            .contains("time limit")
    );
    assert!(!Path::new(&format!("/proc/{pid}")).exists());
    Ok(())
}

#[test]
fn a_viewer_attaches_to_a_port_that_the_caller_chose() -> Result<()> {
    let port = Port::reserve()?;
    let mut command = latest("context 1 zone a 1 2");
    command.env("TRACY_PORT", port.number().to_string());
    assert_eq!(
        Options::new()
            .port(port.number())
            .capture(command)
            .trace
            .tree(),
        "gpu: a"
    );
    Ok(())
}

#[test]
fn a_client_of_another_protocol_is_named_as_the_cause() {
    let error = Options::new()
        .run(scripted(Tracy::V0_13_1, false, ""))
        .unwrap_err();
    assert!(
        error.to_string().contains("does not speak protocol 83"),
        "{error}"
    );
}

#[test]
fn a_program_without_a_client_is_reported_with_its_output() {
    let error = Options::new()
        .run(Command::new("echo").arg("no client"))
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("ended before a client listened") && error.contains("no client"),
        "{error}"
    );
}
