//! Contexts, modules and processes that end with zones under way.

use tracy_opencl_testkit::{Compile, Program};

use crate::support::{Driver, Outcome, Scenario, library, on_both_drivers, source};

on_both_drivers!(
    destroy_shows_the_finished_and_counts_the_rest,
    exit_shows_the_finished_and_counts_the_rest,
    zones_may_outlive_their_context,
    exit_inside_zones_ends_them,
    a_forked_child_does_nothing,
    a_zone_outlives_the_module_that_opened_it,
);

fn scenario<'a>(name: &str, driver: Driver<'a>) -> Scenario<'a> {
    Scenario::new("lifetime", name, driver)
}

fn shows_the_finished_and_counts_the_rest(ending: &str, driver: Driver) {
    scenario(ending, driver)
        .run()
        .assert_tree(&["GPU: k*100 marker:blocked*3"])
        .assert_times()
        .assert_told(&[&["\"blocked\" had not finished"]])
        .assert_statistics("shown=100 unfinished=3");
}

fn destroy_shows_the_finished_and_counts_the_rest(driver: Driver) {
    shows_the_finished_and_counts_the_rest("destroy", driver);
}

fn exit_shows_the_finished_and_counts_the_rest(driver: Driver) {
    shows_the_finished_and_counts_the_rest("exit", driver);
}

fn zones_may_outlive_their_context(driver: Driver) {
    scenario("destroy_in_zone", driver)
        .run()
        .assert_tree(&["GPU: outer(inner) next"])
        .assert_times()
        .assert_untroubled(3);
}

fn exit_inside_zones_ends_them(driver: Driver) {
    scenario("exit_in_zone", driver)
        .run()
        .assert_tree(&["GPU: outer(inner)"])
        .assert_times()
        .assert_untroubled(2);
}

fn a_forked_child_does_nothing(driver: Driver) {
    scenario("fork", driver)
        .without_leak_check()
        .run()
        .assert_tree(&["GPU: before*10 across after*10"])
        .assert_times()
        .assert_untroubled(21);
}

/// The viewer comes after the module has gone, and only then asks for the zone's name.
fn a_zone_outlives_the_module_that_opened_it(driver: Driver) {
    let plugin = Compile::new(source("plugin.c")).args(["-shared", "-fPIC"]);
    let plugin = library(false).link(plugin).build().unwrap();
    let mut command = scenario("unload", driver).command();
    let mut program = Program::start(command.env("PLUGIN", plugin.path())).unwrap();
    program.wait_for_stdout("held 1").unwrap();
    let viewer = program.connect().unwrap();
    program.send_line("").unwrap();
    let run = Outcome::checked(program.finish(viewer).unwrap(), driver != Driver::Real);
    run.assert_tree(&["GPU: in the plugin k"]);
    run.assert_times().assert_untroubled(2);
    assert_eq!(run.trace.zone("in the plugin").function, "trace_in_plugin");
}

/// Real drivers do not survive this on their own.
#[test]
fn exit_while_other_threads_submit_leaves_a_whole_trace() {
    for _ in 0..5 {
        let run = scenario("exit_among_threads", Driver::Scripted("")).run();
        assert_eq!(run.trace.rows.len(), 3);
        assert_eq!(run.trace.count("k"), run.statistic("shown"));
        let counted = run.statistic("unfinished") + run.statistic("no_event");
        assert_eq!(run.trace.markers("k"), counted);
        assert!(run.statistic("shown") + counted >= run.number("others_run_on") as u64);
    }
}

/// A real driver's own threads would keep the process alive.
#[test]
fn the_process_ends_with_the_programs_last_thread() {
    scenario("main_thread_ends", Driver::Scripted(""))
        .unsanitized()
        .run()
        .assert_tree(&["GPU: k*100"])
        .assert_times()
        .assert_untroubled(100);
}
