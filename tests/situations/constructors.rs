//! Calls from a plugin's constructor, which runs under the dynamic loader's lock.

use tracy_opencl_testkit::{Binary, Compile, Program};

use crate::support::{Driver, Outcome, Scenario, source};

fn scenario(name: &str) -> Scenario<'static> {
    Scenario::new("constructors", name, Driver::Scripted(""))
}

/// The plugin's file lasts as long as the `Binary`.
fn start(scenario: Scenario) -> (Program, Binary) {
    let plugin = Compile::new(source("constructor_plugin.c")).args(["-shared", "-fPIC"]);
    let plugin = plugin.build().unwrap();
    let program = Program::start(scenario.command().env("PLUGIN", plugin.path()));
    (program.unwrap(), plugin)
}

fn run(name: &str) -> Outcome {
    let (mut program, _plugin) = start(scenario(name));
    let viewer = program.connect().unwrap();
    Outcome::checked(program.finish(viewer).unwrap(), true)
}

#[test]
fn a_constructor_may_create_the_first_context() {
    run("first_context")
        .assert_tree(&["GPU: constructor after"])
        .assert_times()
        .assert_untroubled(2);
}

#[test]
fn a_constructor_may_open_a_zone_while_another_thread_opens_its_first() {
    let run = run("beside_a_first_zone");
    run.assert_times().assert_untroubled(2);
    let mut trees: Vec<_> = run.trace.rows.iter().map(|row| row.tree()).collect();
    trees.sort();
    assert_eq!(trees, ["constructor", "other"]);
}

#[test]
fn exit_in_a_constructor_ends_the_program_with_its_status_and_a_message() {
    let (mut program, _plugin) = start(scenario("exit").without_leak_check());
    let viewer = program.connect().unwrap();
    viewer.wait_until(|trace| trace.count("k") == 1).unwrap();
    program.send_line("").unwrap();
    let exit = program.wait().unwrap();
    assert_eq!(exit.status.code(), Some(3), "{exit:?}");
    let lines = exit.stderr.lines();
    let told = lines.filter_map(|line| line.strip_prefix("tracy-opencl: "));
    assert_eq!(
        told.collect::<Vec<_>>(),
        ["uncollected zones are lost, since no thread could start at exit"]
    );
}
