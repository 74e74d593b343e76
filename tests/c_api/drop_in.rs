//! Programs written for Tracy's own header, which switch by build flags alone.

use tracy_opencl_testkit::{
    Client, Compile, Options, Result, Tracy, client_source, workspace_root,
};

use crate::checks::assert_durations_are_the_drivers;
use crate::project::{CLANG_CPP, GCC_CPP, Linked, Project, with_library};

const YELLOW: u32 = 0xffff00;

#[test]
fn a_program_for_tracys_header_gets_its_cpu_and_device_zones() -> Result<()> {
    let project = Project::new()?;
    for (tracy, language, header) in [
        (Tracy::V0_15, GCC_CPP, "-DHEADER=\"tracy/TracyOpenCL.hpp\""),
        (Tracy::V0_13_1, CLANG_CPP, "-DHEADER=<TracyOpenCL.hpp>"),
    ] {
        let headers = format!("-isystem{}/tracy", client_source(tracy)?.display());
        let program = project.compile("drop_in.cpp", language);
        let program = program.client(&Client::build(tracy, &[])?);
        let program = program.args([header, &headers, "-DEXPECT_BRIDGE", "-Wpedantic"]);
        let binary = with_library(program, Linked::Shared).build()?;
        let run = Options::new().tracy(tracy).capture(binary.command());
        assert_eq!(
            run.trace.tree(),
            "GPU: marker:early Blur pass1 pass2 lambda"
        );
        assert_durations_are_the_drivers(&run.trace, &run.stdout);
        let (cpu, blur) = (run.trace.cpu_zone("submit"), run.trace.zone("Blur"));
        assert!(cpu.start <= blur.cpu_begin && blur.cpu_end <= cpu.end);
        assert_eq!(blur.color, YELLOW);
    }
    Ok(())
}

#[test]
fn with_tracys_headers_first_the_same_program_builds_and_can_tell() -> Result<()> {
    let project = Project::new()?;
    Compile::new(project.path("drop_in.cpp"))
        .args([format!("-I{}", client_source(Tracy::V0_15)?.display())])
        .args([format!("-I{}", workspace_root().join("include").display())])
        .args([
            "-DTRACY_ENABLE",
            "-DHEADER=<tracy/TracyOpenCL.hpp>",
            "-w",
            "-c",
        ])
        .build()?;
    Ok(())
}

#[test]
fn our_header_after_tracys_own_names_the_cause() -> Result<()> {
    let project = Project::new()?;
    let theirs = client_source(Tracy::V0_15)?.join("tracy/TracyOpenCL.hpp");
    let program = project
        .compile("steps.c", GCC_CPP)
        .args(["-c", "-include"])
        .args([theirs]);
    let error = program.build().unwrap_err().to_string();
    assert!(
        error.contains("put tracy-opencl's -I flags before Tracy's"),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_client_in_a_library_is_used_even_with_no_cpu_zones() -> Result<()> {
    // Its protocol tells this client from the bundled one.
    let client = Client::build(Tracy::V0_13_1, &[])?;
    let project = Project::new()?;
    for linked in [Linked::Static, Linked::Shared] {
        let program = project
            .compile("device_zones_only.cpp", GCC_CPP)
            .args(["-O2"]);
        let program = program.args(project.client_library(&client, linked)?);
        let binary = with_library(program, Linked::Shared).build()?;
        let run = Options::new()
            .tracy(Tracy::V0_13_1)
            .capture(binary.command());
        assert_eq!(run.trace.only_row().tree(), "only");
        assert_durations_are_the_drivers(&run.trace, &run.stdout);
    }
    Ok(())
}

#[test]
fn the_drop_in_header_builds_without_tracy_enable() -> Result<()> {
    let project = Project::new()?;
    let tracy = format!("-isystem{}", client_source(Tracy::V0_15)?.display());
    let program = project.compile("device_zones_only.cpp", GCC_CPP);
    program.args([&tracy, "-Wpedantic", "-lOpenCL"]).build()?;
    Ok(())
}
