//! Programs that bring their own Tracy client.

use tracy_opencl_testkit::Tracy::{self, V0_11_1, V0_12_2, V0_13_1, V0_14_0, V0_14_1, V0_15};
use tracy_opencl_testkit::{Binary, Client, OPENCL, Options, Result, Run, capture};

use crate::checks::{
    assert_durations_are_the_drivers, assert_each_viewer_sees_its_own_zones, functions_in_stacks,
    load_address, open_ports, take_steps,
};
use crate::project::Linked::{self, Shared, Static};
use crate::project::{
    CLANG_C, CLANG_CPP, GCC_C, GCC_CPP, Language, Project, with_library, with_steps,
};

const ON_DEMAND: &[&str] = &["-DTRACY_ON_DEMAND"];
const MANUAL: &[&str] = &["-DTRACY_MANUAL_LIFETIME", "-DTRACY_DELAYED_INIT"];

/// `steps.c` with `client` compiled in.
pub fn steps(client: &Client, language: Language, flags: &[&str]) -> Result<Binary> {
    let project = Project::new()?;
    let program = project.compile("steps.c", language).client(client);
    with_library(program.args(["-DOWN_CLIENT"]).args(flags), Shared).build()
}

#[track_caller]
fn assert_one_trace_of(run: &Run, zone: &str) {
    assert_eq!(run.trace.tree(), format!("GPU: {zone}"));
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    let (cpu, device) = (run.trace.cpu_zone("submit"), run.trace.zone(zone));
    assert!(cpu.start <= device.cpu_begin && device.cpu_end <= cpu.end);
    assert_eq!(cpu.thread, device.thread);
}

/// `theirs` is `None` for a client that is compiled in.
fn share_one_trace(
    tracy: Tracy,
    (theirs, ours): (Option<Linked>, Linked),
    language: Language,
    flags: &[&str],
) -> Result<()> {
    let (project, client) = (Project::new()?, Client::build(tracy, &[])?);
    let program = project
        .compile("steps.c", language)
        .args(["-DOWN_CLIENT"])
        .args(flags);
    let program = match theirs {
        None => program.client(&client),
        Some(linked) => program.args(project.client_library(&client, linked)?),
    };
    let binary = with_library(program, ours).build()?;
    let mut program = Options::new().tracy(tracy).start(binary.command())?;
    let viewer = program.connect()?;
    take_steps(&mut program, "create zone:a finish collect")?;
    assert_eq!(
        open_ports(program.pid())?,
        [format!("tcp 127.0.0.1:{}", program.port())]
    );
    viewer.wait_until(|trace| trace.count("a") == 1)?;
    let run = program.finish(viewer)?;
    run.check()?;
    assert_one_trace_of(&run, "a");
    assert_eq!(run.stderr, "");
    Ok(())
}

#[test]
fn a_client_that_is_compiled_in_gets_the_zones() -> Result<()> {
    share_one_trace(V0_15, (None, Shared), GCC_CPP, &[])?;
    share_one_trace(V0_15, (None, Static), CLANG_C, &["-DOURS_FIRST", "-O2"])?;
    share_one_trace(V0_13_1, (None, Static), GCC_C, &["-Wl,--gc-sections"])
}

#[test]
#[ignore = "run by `make test-versions`"]
fn an_older_client_gets_the_zones() -> Result<()> {
    share_one_trace(V0_12_2, (None, Shared), GCC_C, &[])?;
    share_one_trace(V0_11_1, (Some(Shared), Static), GCC_CPP, &[])
}

#[test]
fn a_static_client_gets_the_zones() -> Result<()> {
    share_one_trace(V0_15, (Some(Static), Static), CLANG_CPP, &["-DOURS_FIRST"])?;
    share_one_trace(
        V0_14_1,
        (Some(Static), Shared),
        GCC_C,
        &["-DOURS_FIRST", "-O2", "-flto"],
    )
}

#[test]
fn a_shared_client_gets_the_zones() -> Result<()> {
    share_one_trace(
        V0_15,
        (Some(Shared), Shared),
        GCC_C,
        &["-fno-pie", "-no-pie"],
    )?;
    share_one_trace(V0_14_0, (Some(Shared), Static), GCC_CPP, &["-DOURS_FIRST"])?;
    share_one_trace(
        V0_13_1,
        (Some(Shared), Shared),
        CLANG_CPP,
        &["-O2", "-flto"],
    )
}

#[test]
#[ignore = "run by `make test-versions`"]
fn a_client_that_is_optimised_at_link_time_gets_the_zones() -> Result<()> {
    let binary = steps(&Client::build(V0_15, &["-flto"])?, GCC_CPP, &[])?;
    assert_one_trace_of(&capture(with_steps(&binary, "create zone:a finish")), "a");
    Ok(())
}

#[test]
fn call_stacks_reach_the_programs_client() -> Result<()> {
    for tracy in [V0_15, V0_13_1] {
        let binary = steps(&Client::build(tracy, &[])?, GCC_C, &[])?;
        let command = with_steps(&binary, "create stack:a finish collect");
        let mut program = Options::new().tracy(tracy).start(command)?;
        let viewer = program.connect()?;
        viewer.wait_until(|trace| trace.count("a") == 1)?;
        // The program is killed, since Tracy's client may crash if it exits while it looks up symbols.
        let trace = viewer.disconnect()?;
        trace.check_complete()?;
        let stacks = functions_in_stacks(&trace, binary.path(), load_address(program.pid())?)?;
        // The first frame is Tracy's own, which its viewer hides.
        let functions: Vec<_> = stacks[0]
            .lines()
            .filter_map(|line| line.split(' ').next())
            .skip_while(|name| name.contains("tracy::") || name.starts_with("___tracy"))
            .collect();
        assert!(
            stacks.len() == 1 && functions.starts_with(&["zone", "take_step"]),
            "{stacks:?}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "run by `make test-versions`"]
fn an_on_demand_client_serves_one_viewer_after_another() -> Result<()> {
    for (tracy, language, order) in [
        (V0_15, GCC_C, "-DOURS_FIRST"),
        (V0_15, CLANG_CPP, "-UOURS_FIRST"),
        (V0_14_1, CLANG_C, "-UOURS_FIRST"),
        (V0_13_1, GCC_CPP, "-DOURS_FIRST"),
        (V0_12_2, CLANG_CPP, "-UOURS_FIRST"),
        (V0_11_1, GCC_CPP, "-UOURS_FIRST"),
    ] {
        let binary = steps(&Client::build(tracy, ON_DEMAND)?, language, &[order])?;
        let program = Options::new()
            .tracy(tracy)
            .start(with_steps(&binary, "create"))?;
        assert_each_viewer_sees_its_own_zones(program)?;
    }
    Ok(())
}

#[test]
fn a_client_with_a_manual_lifetime_may_start_late_stop_and_start_again() -> Result<()> {
    for (tracy, language) in [(V0_15, GCC_C), (V0_13_1, GCC_CPP)] {
        let binary = steps(&Client::build(tracy, MANUAL)?, language, &[])?;
        let mut program = Options::new().tracy(tracy).start(binary.command())?;
        take_steps(&mut program, "create open close finish collect")?;
        assert_eq!(open_ports(program.pid())?, [""; 0]);

        take_steps(&mut program, "startup zone:first finish collect")?;
        let first = program.connect()?;
        first.wait_until(|trace| trace.count("first") == 1)?;
        take_steps(&mut program, "shutdown open close finish collect")?;
        let trace = first.finish()?;
        trace.check_complete()?;
        assert_eq!(trace.tree(), "GPU: first");

        take_steps(&mut program, "startup zone:second finish destroy")?;
        let second = program.connect()?;
        take_steps(&mut program, "shutdown")?;
        let run = program.finish(second)?;
        run.check()?;
        assert_one_trace_of(&run, "second");
    }
    Ok(())
}

#[test]
fn the_background_thread_outlives_each_run_of_a_manual_client() -> Result<()> {
    let binary = steps(&Client::build(V0_15, MANUAL)?, GCC_C, &[])?;
    let mut program = Options::new().start(with_steps(&binary, "create"))?;
    // Nothing collects these zones but the background thread, so it is the one that warns of them.
    for (step, zone) in [
        ("empty:forgotten", "forgotten"),
        ("unprofiled", "unprofiled"),
    ] {
        take_steps(&mut program, &format!("startup {step}"))?;
        let viewer = program.connect()?;
        viewer.wait_until(|trace| {
            trace.markers(zone) == 1 && trace.message_texts().iter().any(|text| text.contains(zone))
        })?;
        take_steps(&mut program, "shutdown")?;
        viewer.finish()?.check_complete()?;
    }
    let exit = program.wait()?;
    assert!(exit.status.success(), "{exit:?}");
    Ok(())
}

#[test]
fn combinations_that_cannot_be_safe_are_refused_with_the_reason() -> Result<()> {
    let refusals: [(Tracy, &[&str], &[&str], &str); 3] = [
        (
            V0_13_1,
            ON_DEMAND,
            &[],
            "can tell one viewer from the next only in C++",
        ),
        (
            V0_15,
            ON_DEMAND,
            &["-UTRACY_ON_DEMAND"],
            "client was built with TRACY_ON_DEMAND, and this module without",
        ),
        (
            V0_15,
            &[],
            ON_DEMAND,
            "module was built with TRACY_ON_DEMAND, and Tracy's client without",
        ),
    ];
    for (tracy, clients_flags, modules_flags, reason) in refusals {
        let client = Client::build(tracy, clients_flags)?;
        let binary = steps(&client, GCC_C, &[modules_flags, &["-UOWN_CLIENT"]].concat())?;
        let mut program = Options::new().tracy(tracy).start(binary.command())?;
        let viewer = program.connect()?;
        take_steps(&mut program, "create zone:a finish collect destroy")?;
        let run = program.finish(viewer)?;
        run.check()?;
        assert!(run.trace.rows.is_empty() && run.stdout.contains("has no context"));
        assert!(
            run.stderr.contains(reason) && run.stderr.lines().count() == 1,
            "{}",
            run.stderr
        );
    }
    Ok(())
}

#[test]
fn ids_never_meet_those_of_other_gpu_contexts() -> Result<()> {
    let project = Project::new()?;
    let program = project
        .compile("other_contexts.c", GCC_C)
        .client(&Client::build(V0_15, &[])?);
    let binary = with_library(program, Shared).build()?;
    let run = capture(binary.command());
    let (ours, others): (Vec<_>, Vec<_>) =
        run.trace.rows.iter().partition(|row| row.kind == OPENCL);
    assert_eq!((others.len(), run.trace.total_count()), (64, 210));
    assert!(ours.iter().all(|row| row.id >= 64));
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    Ok(())
}
