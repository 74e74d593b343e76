//! A client that is not on demand, and has no viewer for a while.

use std::process::Command;

use tracy_opencl_testkit::{Client, Program, Result, Tracy, launcher};

use crate::checks::take_steps;
use crate::own_client;
use crate::project::{GCC_C, Project};

const ZONES: u64 = 5000;

fn is_total(message: &&str) -> bool {
    message.contains("no viewer was connected in time")
}

/// The zones that the trace has, and those that it says it lacks, must be all.
fn assert_the_excess_is_left_out_and_counted(mut command: Command) -> Result<()> {
    let mut program = Program::start(command.env("TRACY_OPENCL_VIEWER_BUFFER", "1"))?;
    take_steps(&mut program, &format!("create many:{ZONES} finish collect"))?;
    let viewer = program.connect()?;
    viewer.wait_until(|trace| trace.message_texts().iter().any(is_total))?;
    take_steps(&mut program, "zone:late finish collect")?;
    let run = program.finish(viewer)?;
    run.check()?;

    let kept = run.trace.count("many");
    // A fifth of the buffer may wait, at 128 bytes a zone, counted 512 zones at a time.
    assert!((1500..=2048).contains(&kept), "{kept}");
    assert_eq!(run.trace.count("late"), 1);
    let messages = run.trace.message_texts();
    let has_first = |text: &&str| text.contains("left out while no viewer is connected");
    assert!(messages.iter().any(has_first), "{messages:#?}");
    let has_count = |text: &&str| text.ends_with(&format!("lacks {} zones", ZONES - kept));
    assert!(messages.iter().any(has_count), "{kept}, {messages:#?}");
    assert_eq!(run.stderr.lines().collect::<Vec<_>>(), messages);
    Ok(())
}

#[test]
fn the_bundled_client_is_given_a_bounded_number_of_zones() -> Result<()> {
    let binary = Project::new()?.steps(Tracy::V0_15, false)?;
    assert_the_excess_is_left_out_and_counted(binary.command())
}

#[test]
fn the_programs_own_client_is_given_a_bounded_number_of_zones() -> Result<()> {
    let binary = own_client::steps(&Client::build(Tracy::V0_15, &[])?, GCC_C, &[])?;
    assert_the_excess_is_left_out_and_counted(binary.command())
}

#[test]
fn a_joined_client_is_given_a_bounded_number_of_calls_and_commands() -> Result<()> {
    let binary = own_client::steps(&Client::build(Tracy::V0_15, &[])?, GCC_C, &[])?;
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(launcher(Tracy::V0_15));
    command.args(["run", "--join", "--viewer-buffer", "1", "--"]);
    let mut program = Program::start(command.arg(binary.path()).current_dir(folder.path()))?;
    take_steps(&mut program, &format!("create many:{ZONES} finish"))?;
    let viewer = program.connect()?;
    viewer.wait_until(|trace| trace.message_texts().iter().any(is_total))?;
    take_steps(&mut program, "zone:late finish")?;
    let run = program.finish(viewer)?;
    run.check()?;

    assert_eq!(run.trace.count("late"), 1);
    // Each zone has one command, and `late` has a few.
    let kept = run.trace.count("many") + run.trace.count("clEnqueueCopyBuffer");
    assert!((1500..=2100).contains(&kept), "{kept}");
    let total = run.trace.message_texts().into_iter().find(is_total);
    assert!(run.stderr.contains(total.unwrap()), "{}", run.stderr);
    Ok(())
}

#[test]
fn a_short_program_keeps_everything_for_a_late_viewer() -> Result<()> {
    let binary = Project::new()?.steps(Tracy::V0_15, false)?;
    let mut program = Program::start(binary.command())?;
    // Each context has a track of its own, which must count for no more than it sends.
    let contexts = "create many:1 finish destroy ".repeat(900);
    take_steps(
        &mut program,
        &format!("{contexts} create many:{ZONES} finish"),
    )?;
    let viewer = program.connect()?;
    let run = program.finish(viewer)?;
    run.check()?;
    assert_eq!((run.trace.count("many"), &*run.stderr), (900 + ZONES, ""));
    Ok(())
}
