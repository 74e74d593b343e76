//! Programs in which one file got Tracy's own header, and another ours.

use std::fs;

use tracy_opencl_testkit::{Binary, Client, Compile, Options, Program, Result, Tracy};

use crate::project::{CLANG_CPP, GCC_CPP, Linked, Project, with_library};

fn build(shared: &str, ours_creates: bool) -> Result<Binary> {
    let (project, client) = (Project::new()?, Client::build(Tracy::V0_15, &[])?);
    let flags = |is_creator| {
        [
            format!("-DSHARED={shared}"),
            format!("-{}IS_CREATOR", if is_creator { 'D' } else { 'U' }),
        ]
    };
    let theirs = Compile::new(project.path("two_headers.cpp")).args(&client.flags);
    let theirs = theirs
        .args(flags(!ours_creates))
        .args(["-w", "-c"])
        .build()?;
    let ours = project
        .compile("two_headers.cpp", GCC_CPP)
        .args(flags(ours_creates));
    with_library(ours.args([theirs.path()]).client(&client), Linked::Shared).build()
}

#[test]
fn a_context_in_a_signature_or_a_variable_does_not_link() {
    for (shared, ours_creates) in [
        ("PARAMETER", true),
        ("PARAMETER", false),
        ("VARIABLE", true),
    ] {
        let error = build(shared, ours_creates).unwrap_err().to_string();
        assert!(error.contains("undefined reference"), "{error}");
    }
}

#[test]
fn one_that_the_linker_cannot_see_does_the_program_no_harm_and_is_told_of() -> Result<()> {
    for ours_creates in [true, false] {
        let binary = build("MEMBER", ours_creates)?;
        let exit = Program::start(binary.command().env("TRACY_NO_EXIT", "0"))?.wait()?;
        assert!(
            exit.status.success() && exit.stderr.contains("switch every target"),
            "{exit:?}"
        );
    }
    Ok(())
}

#[test]
fn contexts_of_their_own_both_work() -> Result<()> {
    for ours_creates in [true, false] {
        // The stream of Tracy's own header breaks a rule.
        let run = Options::new()
            .standalone()
            .run(build("NOTHING", ours_creates)?.command())?;
        assert_eq!((run.status.code(), run.trace.count("copy")), (Some(0), 1));
    }
    Ok(())
}

#[test]
fn a_program_may_declare_the_class_itself() -> Result<()> {
    const HEADER: &str = "#include <TracyOpenCL.h>\n";
    const DECLARATION: &str = "namespace tracy { class OpenCLCtx; class OpenCLCtxScope; }\nvoid g(tracy::OpenCLCtxScope &);\nstruct Renderer { tracy::OpenCLCtx *gpu; };\n";
    const USE: &str = "void f(Renderer &its, cl_context context, cl_device_id device) {
        its.gpu = TracyCLContext(context, device);
        { TracyCLNamedZone(its.gpu, zone, \"a\", true); zone.SetEvent(nullptr); g(zone); }
        TracyCLCollect(its.gpu);
        TracyCLDestroy(its.gpu);
    }";
    let project = Project::new()?;
    for (source, language) in [
        ([HEADER, DECLARATION, USE], GCC_CPP),
        ([DECLARATION, HEADER, USE], CLANG_CPP),
    ] {
        fs::write(project.path("declared.cpp"), source.concat())?;
        project
            .compile("declared.cpp", language)
            .args(["-DTRACY_ENABLE", "-c"])
            .build()?;
    }
    Ok(())
}
