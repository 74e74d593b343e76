//! `TRACY` and `ON_DEMAND` choose the bundled client.

use std::process::Command;

use tracy_opencl_testkit::{Options, Port, Tracy};

use crate::files::check_all_exports;
use crate::support::{TREE, check_zones, install, project, run, tool};

/// Traces the example `./off`, which has no zones of its own.
pub fn check_launcher(launcher: &mut Command, tracy: Tracy) {
    let port = Port::reserve().unwrap();
    launcher.args([
        "run",
        "--wait",
        "--port",
        &port.number().to_string(),
        "--",
        "./off",
    ]);
    let run = Options::new()
        .tracy(tracy)
        .port(port.number())
        .capture(launcher);
    for kernel in ["gray", "blur", "edges"] {
        assert_eq!(run.trace.count(kernel), 8, "{}", run.trace.tree());
    }
}

fn check_version(version: &str) {
    let tracy = version.parse().unwrap();
    let (prefix, project) = (install(&[&format!("TRACY={version}")]), project("make"));
    let (prefix, project) = (prefix.path(), project.path());
    check_all_exports(prefix);
    run(tool("make", project, prefix).args(["shared", "off", "viewer"]));
    check_zones(&project.join("shared"), tracy);

    let launcher = prefix.join("bin/tracy-opencl");
    let launcher = || tool(launcher.to_str().unwrap(), project, prefix);
    check_launcher(&mut launcher(), tracy);

    assert_eq!(
        run(&mut Command::new(project.join("viewer"))).trim(),
        version
    );
    let variable = ["--variable=viewer_version", "tracy-opencl"];
    assert_eq!(
        run(tool("pkg-config", project, prefix).args(variable)).trim(),
        version
    );
    for argument in ["--version", "doctor"] {
        let said = run(launcher().arg(argument));
        assert!(said.contains(&format!("Tracy {version}")), "{said}");
    }
}

#[test]
fn a_build_for_0_15_says_so_and_reaches_that_viewer() {
    check_version("0.15");
}

#[test]
fn a_build_for_0_14_says_so_and_reaches_that_viewer() {
    check_version("0.14");
}

#[test]
fn a_build_for_0_13_1_says_so_and_reaches_that_viewer() {
    check_version("0.13.1");
}

#[test]
fn an_on_demand_build_records_for_a_viewer_that_comes_later() {
    let (prefix, project) = (install(&["ON_DEMAND=1"]), project("make"));
    run(tool("make", project.path(), prefix.path()).arg("twice"));
    let mut program = Options::new()
        .start(Command::new(project.path().join("twice")))
        .unwrap();
    program.wait_for_stdout("waiting").unwrap();
    let viewer = program.connect().unwrap();
    viewer.wait_until(|trace| trace.on_demand).unwrap();
    let run = program.finish(viewer).unwrap();
    run.check().unwrap();
    assert_eq!(run.trace.only_row().tree(), TREE);
}
