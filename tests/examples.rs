//! Each example gives the zones that it promises, and the same result with profiling off.

use std::path::Path;
use std::process::Command;

use tracy_opencl_testkit::{
    Binary, Compile, Library, Program, Tracy, capture, run_tool, target_dir, workspace_root,
};

const PIPELINE_TREE: &str = "frame(upload gray blur edges download)*8";
const PIPELINE_RESULT: &str = "8 frames, 0 wrong pixels";
const OCL_RESULT: &str = "65536 squares, 0 wrong";

/// Checks the output, and returns the device's name from it.
fn device_in<'a>(stdout: &'a str, result: &str) -> &'a str {
    let (device, rest) = stdout.split_once('\n').unwrap();
    assert_eq!(rest.trim_end(), result);
    device.strip_prefix("Device: ").unwrap().trim()
}

fn check_zones(example: Command, file: &str, tree: &str, result: &str) {
    let run = capture(example);
    let device = device_in(&run.stdout, result);
    assert_eq!(run.trace.tree(), format!("{device}: {tree}"));
    for zone in run.trace.all_zones() {
        assert!(zone.file.ends_with(file), "{zone:?}");
    }
    assert_eq!(run.trace.message_texts(), [""; 0]);
}

fn c_family(file: &str, standard: &str) -> Compile {
    Compile::new(workspace_root().join("examples").join(file)).args([standard, "-Wpedantic", "-O1"])
}

fn check_c_family(file: &str, standard: &str) {
    let library = Library::build(Tracy::V0_15, false);
    let on = library.link(c_family(file, standard)).build().unwrap();
    check_zones(on.command(), file, PIPELINE_TREE, PIPELINE_RESULT);

    let include = format!("-I{}/include", workspace_root().display());
    let off = c_family(file, standard).args([&include, "-lOpenCL"]);
    let off = off.build().unwrap();
    device_in(&run_tool(&mut off.command()).unwrap(), PIPELINE_RESULT);
}

/// Builds a Rust example, and returns the command that runs it.
fn rust(selection: &[&str], features: &str, output: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--features", features]);
    run_tool(cargo.args(selection).current_dir(workspace_root())).unwrap();
    Command::new(target_dir().join("debug").join(output))
}

#[test]
fn the_c_example_shows_every_step_of_every_frame() {
    check_c_family("pipeline.c", "-std=c99");
}

#[test]
fn the_cpp_example_shows_every_step_of_every_frame() {
    check_c_family("pipeline.cpp", "-std=c++11");
}

#[test]
fn the_rust_example_shows_every_step_of_every_frame() {
    let build = |features| rust(&["--example", "pipeline"], features, "examples/pipeline");
    let on = build("tracy");
    check_zones(on, "pipeline.rs", PIPELINE_TREE, PIPELINE_RESULT);
    device_in(&run_tool(&mut build("")).unwrap(), PIPELINE_RESULT);
}

#[test]
#[ignore = "run by `make test-versions`"]
fn the_ocl_example_shows_its_zones_through_raw_handles() {
    let package = "tracy-opencl-example-ocl";
    let build = |features| rust(&["--package", package], features, package);
    check_zones(
        build("tracy"),
        "main.rs",
        "upload square download",
        OCL_RESULT,
    );
    device_in(&run_tool(&mut build("")).unwrap(), OCL_RESULT);
}

/// The first release's example, built with the headers under `root`.
fn released_c_family(file: &str, root: &Path) -> Binary {
    let program = Compile::new(workspace_root().join("tests/released/0.1").join(file))
        .args([format!("-I{}/include", root.display())]);
    let library = Library::build(Tracy::V0_15, false);
    library.link(program).build().unwrap()
}

#[test]
fn the_first_releases_c_and_cpp_examples_work_once_rebuilt() {
    for file in ["pipeline.c", "pipeline.cpp"] {
        let program = released_c_family(file, workspace_root());
        check_zones(program.command(), file, PIPELINE_TREE, PIPELINE_RESULT);
    }
}

#[test]
fn the_first_releases_binaries_run_unprofiled_and_are_told_to_rebuild() {
    for file in ["pipeline.c", "pipeline.cpp"] {
        let program = released_c_family(file, &workspace_root().join("tests/released/0.1"));
        let exit = Program::start(program.command()).unwrap().wait().unwrap();
        assert!(exit.status.success(), "{exit:?}");
        device_in(&exit.stdout, PIPELINE_RESULT);
        let told: Vec<_> = exit.stderr.lines().collect();
        assert!(
            matches!(told[..], [line] if line.ends_with("rebuild it")),
            "{told:?}"
        );
    }
}

#[test]
#[ignore = "run by `make test-versions`"]
fn the_first_releases_rust_examples_work() {
    let build = |name| rust(&["--package", "tracy-opencl-released"], "tracy", name);
    check_zones(
        build("released-pipeline"),
        "pipeline.rs",
        PIPELINE_TREE,
        PIPELINE_RESULT,
    );
    check_zones(
        build("released-ocl"),
        "ocl.rs",
        "upload square download",
        OCL_RESULT,
    );
}
