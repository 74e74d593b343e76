//! Programs whose plugins each create a context.

use tracy_opencl_testkit::{Binary, Client, Program, Result, Run, Tracy};

use crate::checks::assert_durations_are_the_drivers;
use crate::project::{GCC_C, Linked, Project, with_library};

/// Connects only once the plugins are unloaded, so that no name can be read from them.
fn run_two_plugins(linked: Linked, client: Option<&Client>) -> Result<Run> {
    let project = Project::new()?;
    let plugin = |name: &str| -> Result<Binary> {
        let flags = ["-shared", "-fPIC", &format!("-DNAME=\"{name}\"")];
        with_library(project.compile("plugin.c", GCC_C).args(flags), linked).build()
    };
    let plugins = [plugin("one")?, plugin("two")?];
    let mut host = project
        .compile("plugin_host.c", GCC_C)
        .args(["-lOpenCL", "-ldl"]);
    if let Some(client) = client {
        host = host.client(client).args(["-DOWN_CLIENT", "-rdynamic"]);
    }
    let host = host.build()?;
    let mut program = Program::start(host.command().args(plugins.iter().map(Binary::path)))?;
    program.wait_for_stdout("unloaded")?;
    let viewer = program.connect()?;
    let run = program.finish(viewer)?;
    run.check()?;
    assert_durations_are_the_drivers(&run.trace, &run.stdout);
    assert_eq!(
        run.trace.cpu_zones("host").len(),
        usize::from(client.is_some())
    );
    Ok(run)
}

#[test]
fn plugins_share_the_shared_library_and_their_hosts_client() -> Result<()> {
    let run = run_two_plugins(Linked::Shared, Some(&Client::build(Tracy::V0_15, &[])?))?;
    assert_eq!(run.trace.tree(), "one: one\ntwo: two");
    assert_eq!(run.stderr, "");
    Ok(())
}

#[test]
fn plugins_share_the_bundled_client() -> Result<()> {
    let run = run_two_plugins(Linked::Shared, None)?;
    assert_eq!(run.trace.tree(), "one: one\ntwo: two");
    assert_eq!(run.stderr, "");
    Ok(())
}

#[test]
fn a_second_static_copy_on_one_client_says_so_and_stays_idle() -> Result<()> {
    let run = run_two_plugins(Linked::Static, Some(&Client::build(Tracy::V0_15, &[])?))?;
    assert_eq!(run.trace.tree(), "one: one");
    assert!(
        run.stderr.contains("another copy of tracy-opencl"),
        "{}",
        run.stderr
    );
    Ok(())
}
