//! What each macro sends.

use tracy_opencl_testkit::{Binary, Program, Result, Run, capture};

use crate::checks::{assert_durations_are_the_drivers, functions_in_stacks, line_of, load_address};
use crate::project::{CLANG_C, CLANG_CPP, GCC_C, GCC_CPP, Language, Linked, Project, with_library};

const SOURCE: &str = include_str!("programs/macros.c");
const TREE: &str = "GPU: Zone ZoneC ZoneS ZoneCS Named(NamedC NamedS NamedCS) transient Transient \
                    batch Begin BeginCS BeginTransient";
const COLORS: [(&str, u32); 5] = [
    ("ZoneC", 0x102030),
    ("ZoneCS", 0x405060),
    ("NamedC", 0x708090),
    ("NamedCS", 0xa0b0c0),
    ("BeginCS", 0xd0e0f0),
];

fn build(project: &Project, language: Language, flags: &[&str]) -> Result<Binary> {
    let program = project
        .compile("macros.c", language)
        .args(["-Wpedantic", "-fPIE", "-pie"]);
    with_library(program.args(flags), Linked::Shared).build()
}

/// Checks all but which zones have call stacks, and returns the names of those.
fn zones_with_stacks(language: Language, flags: &[&str]) -> Result<String> {
    let project = Project::new()?;
    let binary = build(&project, language, flags)?;
    let mut program = Program::start(binary.command())?;
    program.wait_for_stdout("on a null context")?;
    let loaded_at = load_address(program.pid())?;
    let viewer = program.connect()?;
    let run = program.finish(viewer)?;
    run.check()?;
    assert_zones_are_as_written(&run);

    let zones = run
        .trace
        .all_zones()
        .filter(|zone| zone.callstack.is_some());
    let names: Vec<_> = zones.map(|zone| zone.name.as_str()).collect();
    let stacks = functions_in_stacks(&run.trace, binary.path(), loaded_at)?;
    assert_eq!(stacks.len(), names.len());
    for stack in stacks {
        assert!(
            stack.contains("scoped_zones") || stack.contains("explicit_zones"),
            "{stack}"
        );
    }
    Ok(names.join(" "))
}

fn assert_zones_are_as_written(run: &Run) {
    assert_eq!((run.trace.tree().as_str(), run.stderr.as_str()), (TREE, ""));
    let (on_the_context, rest) = run.stdout.split_once("on a null context").unwrap();
    assert_durations_are_the_drivers(&run.trace, on_the_context);
    assert!(rest.ends_with("shown 14, viewer \"0.15\"\n"), "{rest}");
    for zone in run.trace.all_zones() {
        let name = zone.name.as_str();
        let color = COLORS.iter().find(|(its, _)| *its == name);
        assert_eq!(zone.color, color.map_or(0, |(_, color)| *color), "{name}");
        let line = match name {
            "transient" => line_of(SOURCE, "TracyCLZoneTransient("),
            _ => line_of(SOURCE, &format!("\"{name}\"")),
        };
        let kind = if name.starts_with("Begin") {
            "explicit"
        } else {
            "scoped"
        };
        assert_eq!(
            (zone.line, &zone.function),
            (line, &format!("{kind}_zones")),
            "{name}"
        );
        assert!(zone.file.contains("/macros.c"), "{}", zone.file);
        assert_eq!(zone.thread, run.trace.pid);
    }
}

const ASKED_FOR_STACKS: &str = "ZoneS ZoneCS NamedS NamedCS Transient BeginCS";

#[test]
fn every_macro_sends_its_zone_from_c99() -> Result<()> {
    assert_eq!(zones_with_stacks(GCC_C, &[])?, ASKED_FOR_STACKS);
    assert_eq!(
        zones_with_stacks(CLANG_C, &["-O2", "-flto"])?,
        ASKED_FOR_STACKS
    );
    Ok(())
}

#[test]
fn every_macro_sends_its_zone_from_cpp11() -> Result<()> {
    assert_eq!(zones_with_stacks(CLANG_CPP, &[])?, ASKED_FOR_STACKS);
    assert_eq!(
        zones_with_stacks(GCC_CPP, &["-O2", "-flto"])?,
        ASKED_FOR_STACKS
    );
    Ok(())
}

#[test]
fn tracy_callstack_gives_every_zone_a_stack() -> Result<()> {
    for language in [GCC_C, GCC_CPP] {
        let names = zones_with_stacks(language, &["-DTRACY_CALLSTACK=4"])?;
        assert_eq!(names.split(' ').count(), 14, "{names}");
    }
    Ok(())
}

#[test]
fn the_sanitizers_find_nothing() -> Result<()> {
    let project = Project::new()?;
    for language in [GCC_C, GCC_CPP, CLANG_CPP] {
        let binary = build(&project, language, &["-fsanitize=address,undefined"])?;
        // PoCL and its LLVM leak on their own, and so would any other driver that is loaded.
        let suppressions = project.path("leaks.txt");
        std::fs::write(&suppressions, "leak:libpocl\nleak:libLLVM\n")?;
        let options = format!(
            "print_suppressions=0:suppressions={}",
            suppressions.display()
        );
        assert_zones_are_as_written(&capture(
            binary
                .command()
                .env("LSAN_OPTIONS", options)
                .env("OCL_ICD_VENDORS", "pocl.icd"),
        ));
    }
    Ok(())
}

#[test]
fn c_and_cpp_files_share_one_context() -> Result<()> {
    let project = Project::new()?;
    for (c, cpp) in [(GCC_C, GCC_CPP), (CLANG_C, CLANG_CPP)] {
        let flags = ["-O2", "-flto", "-Wpedantic", "-DTRACY_ENABLE"];
        let part = project
            .compile("mixed_part.c", c)
            .args(flags)
            .args(["-c"])
            .build()?;
        let object = project.path("part.o");
        std::fs::copy(part.path(), &object)?;
        let program = project.compile("mixed.cpp", cpp).args(flags).args([object]);
        let binary = with_library(program, Linked::Static).build()?;
        let run = capture(binary.command());
        assert_eq!(run.trace.tree(), "GPU: cpp(c)");
        assert_durations_are_the_drivers(&run.trace, &run.stdout);
    }
    Ok(())
}
