//! What compilers make of the header.

use std::fs;

use tracy_opencl_testkit::{Result, run_tool};

use crate::project::{CLANG_C, CLANG_CPP, GCC_C, GCC_CPP, LANGUAGES, Language, Project};

#[test]
fn the_macros_compile_without_warnings() -> Result<()> {
    let project = Project::new()?;
    let newer = [
        Language("gcc", "-std=c17"),
        Language("g++", "-std=c++20"),
        Language("clang++", "-std=c++20"),
    ];
    let settings: [&[&str]; 5] = [
        &["-O2"],
        &[
            "-O2",
            "-DTRACY_ENABLE",
            "-Wshadow",
            "-Wconversion",
            "-Wundef",
        ],
        &[
            "-DTRACY_ENABLE",
            "-DCL_TARGET_OPENCL_VERSION=100",
            "-DTRACY_CALLSTACK=8",
        ],
        &[
            "-DTRACY_ENABLE",
            "-DCL_TARGET_OPENCL_VERSION=110",
            "-DTRACY_ON_DEMAND",
        ],
        &["-DTRACY_ENABLE", "-DCL_TARGET_OPENCL_VERSION=200"],
    ];
    for language in LANGUAGES.into_iter().chain(newer) {
        for flags in settings {
            let program = project.compile("macros.c", language);
            program.args(["-Wpedantic", "-c"]).args(flags).build()?;
        }
    }
    Ok(())
}

#[test]
fn without_tracy_enable_nothing_is_linked() -> Result<()> {
    let project = Project::new()?;
    for language in [GCC_C, CLANG_CPP] {
        let binary = project
            .compile("macros.c", language)
            .args(["-lOpenCL"])
            .build()?;
        let stdout = run_tool(&mut binary.command())?;
        assert!(stdout.ends_with("shown 0, viewer \"\"\n"), "{stdout}");
    }
    Ok(())
}

#[test]
fn without_tracy_enable_no_opencl_header_is_needed() -> Result<()> {
    let project = Project::new()?;
    let own_headers = run_tool(std::process::Command::new("clang").arg("-print-resource-dir"))?;
    fs::write(
        project.path("alone.c"),
        "#include <TracyOpenCL.h>\nint f(int x) { TracyCLZone(0, \"a\"); return TracyCLTimed(0, \"b\", x); }\n",
    )?;
    let flags = [
        "-nostdinc",
        "-ffreestanding",
        "-c",
        &format!("-isystem{}/include", own_headers.trim()),
    ];
    project
        .compile("alone.c", CLANG_C)
        .args(flags)
        .build()
        .map(drop)
}

#[test]
fn without_tracy_enable_the_machine_code_is_that_of_no_zones() -> Result<()> {
    let project = Project::new()?;
    for language in LANGUAGES {
        let assembly = |define: &str| -> Result<String> {
            let source = project.compile("vanishing.c", language);
            let output = source.args(["-O2", "-S", define]).build()?;
            Ok(fs::read_to_string(output.path())?)
        };
        let plain = assembly("-UWITH_ZONES")?;
        assert!(plain.contains("clEnqueueNDRangeKernel"));
        assert_eq!(assembly("-DWITH_ZONES")?, plain, "{language:?}");
    }
    Ok(())
}

#[test]
fn a_wrong_pointer_or_a_run_time_name_does_not_compile() -> Result<()> {
    let project = Project::new()?;
    let compiles = |language, statement: &str| -> Result<bool> {
        let source = format!(
            "#include <TracyOpenCL.h>\n\
             void f(TracyCLCtx gpu, cl_context context, const char *name) {{ {statement}; }}\n"
        );
        fs::write(project.path("slip.c"), &source)?;
        fs::write(project.path("slip.cc"), &source)?;
        let flags = ["-DTRACY_ENABLE", "-Wno-unused-parameter", "-c"];
        Ok(project
            .compile("slip.c", language)
            .args(flags)
            .build()
            .is_ok())
    };
    for language in [CLANG_C, GCC_CPP] {
        assert!(compiles(
            language,
            "TracyCLZone(gpu, \"a\"); TracyCLCollect(gpu)"
        )?);
        for slip in [
            "TracyCLZone(context, \"a\")",
            "TracyCLZone(gpu, name)",
            "TracyCLCollect(context)",
            "TracyCLDestroy(context)",
        ] {
            assert!(!compiles(language, slip)?, "{slip} in {language:?}");
        }
    }
    Ok(())
}
