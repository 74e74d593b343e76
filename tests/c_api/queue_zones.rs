//! Zones around all that a queue is given, and around other libraries' calls.

use tracy_opencl_testkit::{Result, Run, capture, run_tool};

use crate::project::{CLANG_CPP, GCC_C, GCC_CPP, Language, Linked, Project, with_library};

fn run(language: Language, scenario: &str) -> Result<Run> {
    let program = Project::new()?;
    let binary = with_library(
        program
            .compile("queue_zones.c", language)
            .args(["-Wpedantic"]),
        Linked::Shared,
    )
    .build()?;
    Ok(capture(binary.command().arg(scenario)))
}

/// The first START and the last END of the commands of that name, by the driver.
fn extent(run: &Run, name: &str) -> (i64, i64) {
    let prefix = format!("driver {name} ");
    let stamps = run
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix(&prefix))
        .flat_map(|line| line.split(' '));
    let stamps: Vec<i64> = stamps.map(|stamp| stamp.parse().unwrap()).collect();
    (*stamps.iter().min().unwrap(), *stamps.iter().max().unwrap())
}

/// The zone holds the commands from `first` to `last`, and none of those `outside`.
#[track_caller]
fn assert_covers(run: &Run, zone: &str, [first, last]: [&str; 2], outside: Option<[&str; 2]>) {
    let least = extent(run, last).1 - extent(run, first).0;
    let most = outside.map_or(i64::MAX / 2, |[before, after]| {
        extent(run, after).0 - extent(run, before).1
    });
    let shown = run.trace.zone(zone).duration();
    assert!(
        (least - 5_000..most + 5_000).contains(&shown),
        "{zone}: {least} {shown} {most}"
    );
}

#[test]
fn on_an_in_order_queue_a_zone_holds_its_commands_and_no_others() -> Result<()> {
    for language in [GCC_C, CLANG_CPP] {
        let run = run(language, "in-order")?;
        assert_eq!(
            run.trace.only_row().tree(),
            "solve outer(in-order timed) last"
        );
        assert_covers(&run, "solve", ["solve"; 2], Some(["before", "outer"]));
        assert_covers(&run, "outer", ["outer", "timed"], Some(["solve", "after"]));
        assert_covers(&run, "in-order", ["in-order"; 2], Some(["outer", "timed"]));
        assert_covers(&run, "last", ["last"; 2], None);
        assert_eq!(
            (run.trace.zone("solve").color, &*run.stderr),
            (0x102030, "")
        );
    }
    Ok(())
}

#[test]
fn on_an_out_of_order_queue_no_command_is_held_back() -> Result<()> {
    let run = run(GCC_CPP, "out-of-order")?;
    assert_eq!(
        (run.trace.only_row().tree(), &*run.stderr),
        ("overtaking solve last".into(), "")
    );
    assert_covers(&run, "solve", ["solve"; 2], None);
    Ok(())
}

#[test]
fn a_queue_that_cannot_serve_leaves_a_marker_and_says_why() -> Result<()> {
    for (scenario, tree, cause) in [
        (
            "unprofiled",
            "marker:unprofiled",
            "CL_QUEUE_PROFILING_ENABLE",
        ),
        (
            "null",
            "marker:no queue",
            "refused its queue: CL_INVALID_COMMAND_QUEUE",
        ),
    ] {
        let run = run(GCC_C, scenario)?;
        assert_eq!(run.trace.only_row().tree(), tree);
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
    Ok(())
}

#[test]
fn other_libraries_calls_and_wrappers_work_with_profiling_on_and_off() -> Result<()> {
    const RESULT: &str = "dot 262144, count 65536\n";
    let project = Project::new()?;
    let program = |language| {
        project
            .compile("libraries.cpp", language)
            .args(["-w", "-lclblast", "-lclFFT", "-lOpenCL"])
    };
    let run = capture(
        with_library(program(GCC_CPP), Linked::Shared)
            .build()?
            .command(),
    );
    assert_eq!(
        run.trace.only_row().tree(),
        "functor event CLBlast clFFT Boost event Boost.Compute"
    );
    assert_eq!(
        (&*run.stdout, &*run.trace.zone("functor").function),
        (RESULT, "main")
    );
    assert_eq!(
        run_tool(&mut program(CLANG_CPP).build()?.command())?,
        RESULT
    );
    Ok(())
}

#[test]
fn a_zone_ends_with_its_context_and_one_that_is_open_at_exit_is_told_of() -> Result<()> {
    assert_covers(&run(GCC_C, "destroyed")?, "open", ["open"; 2], None);
    let said = run(CLANG_CPP, "exit")?.stderr;
    assert!(said.contains("must end before exit()"), "{said}");
    Ok(())
}
