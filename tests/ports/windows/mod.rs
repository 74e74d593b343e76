//! The library and the command under Wine, on Intel's CPU driver.

mod job;
mod running;
mod tools;
mod unelevated;

use std::fs;
use std::path::Path;
use std::process::Command;

use tracy_opencl_testkit::{
    Client, Compile, Library, Options, Program, System, Tracy, capture, launcher, target_dir,
};

use crate::support::{TREE, built_for, exported_symbols, in_checkout, read_json, run, with_tools};
use job::{Job, assert_contains, launches};

const TARGET: &str = "x86_64-pc-windows-gnu";

fn library() -> Library {
    Library::build(Tracy::default(), false)
}

#[test]
fn the_dll_exports_its_abi_alone_and_needs_nothing_of_mingw() {
    let dll = library().folder.join("tracy_opencl.dll");
    let names = |flag| {
        let listed = run(Command::new("llvm-readobj").arg(flag).arg(&dll));
        let names = listed
            .lines()
            .filter_map(|line| line.trim().strip_prefix("Name: "));
        Vec::from_iter(names.map(String::from))
    };
    assert_eq!(names("--coff-exports"), exported_symbols());
    let needed = names("--coff-imports");
    assert!(
        !needed.iter().any(|name| name.starts_with("lib")),
        "{needed:?}"
    );
}

#[test]
fn cmake_finds_the_archive_and_the_cpp_example_reaches_the_server() {
    let folder = tempfile::tempdir().unwrap();
    let opencl = target_dir().join("ports/windows/opencl");
    let project = format!(
        "cmake_minimum_required(VERSION 3.16)
         project(example CXX)
         find_package(TracyOpenCL REQUIRED)
         add_executable(pipeline {})
         target_compile_definitions(pipeline PRIVATE TRACY_ENABLE)
         target_link_libraries(pipeline TracyOpenCL::TracyOpenCL)",
        in_checkout("examples/pipeline.cpp").display()
    );
    fs::write(folder.path().join("CMakeLists.txt"), project).unwrap();
    let build = format!(
        "cd '{0}'; mkdir prefix; tar -xf *.tar.gz -C prefix --strip-components=1
         cmake -B prefix/bin -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++ \
             -DCMAKE_PREFIX_PATH=$PWD/prefix -DOpenCL_INCLUDE_DIR={1} -DOpenCL_LIBRARY={1}/OpenCL.lib
         cmake --build prefix/bin",
        folder.path().display(),
        opencl.display()
    );
    with_tools(
        "windows",
        &format!("make archive DIST='{}'", folder.path().display()),
    );
    // Outside the lock on the build folder, which other tests wait for.
    run(Command::new("sh").args(["-ec", &build]));
    assert!(
        folder
            .path()
            .join("prefix/bin/libtracy_opencl_layer.dll")
            .exists()
    );
    let seen = capture(System::current().command(&folder.path().join("prefix/bin/pipeline.exe")));
    assert_eq!(seen.trace.only_row().tree(), TREE);
}

#[test]
fn the_rust_example_reaches_the_server_and_can_be_joined() {
    with_tools(
        "windows",
        "cargo build --locked --release --example pipeline --features tracy,only-localhost",
    );
    let program = built_for(TARGET).join("release/examples/pipeline.exe");
    assert_eq!(
        capture(System::current().command(&program))
            .trace
            .only_row()
            .tree(),
        TREE
    );

    let job = Job::unelevated();
    job.add("pipeline.exe", &fs::read(program).unwrap());
    let mut command = job.command("run --join --wait --summary s.json -- pipeline");
    let seen = capture(command.env("TRACY_NO_EXIT", "1"));
    assert_contains(&seen.stderr, "is live in its own Tracy client");
    assert_eq!(seen.trace.cpu_zones("clEnqueueNDRangeKernel").len(), 24);
    assert_eq!(seen.trace.count("frame"), 8);
    assert_eq!(launches(&job.summary("s.json"), "blur"), (8, 8, true));
}

#[test]
fn the_crate_compiles_for_msvc() {
    with_tools(
        "unprofiled",
        "TRACY_CLIENT_LIB=none cargo check --locked --release --target x86_64-pc-windows-msvc --features tracy",
    );
}

/// `make lint` sees only this machine's part. Clippy takes even constant initialisers here for others.
#[test]
fn the_systems_part_passes_clippy() {
    with_tools(
        "unprofiled",
        "cargo clippy --locked --target x86_64-pc-windows-msvc --package tracy-opencl-os --all-features -- \
         -D warnings -A clippy::missing_const_for_thread_local",
    );
}

fn steps(language: &str, client: &Client) -> (tracy_opencl_testkit::Binary, Command) {
    let source = in_checkout("tests/c_api/programs/steps.c");
    let compiler = System::current().compiler(language == "c");
    let compile = Compile::new(source)
        .compiler(compiler)
        .args(["-DOWN_CLIENT"])
        .client(client);
    let program = library().link(compile).build().unwrap();
    let command = library().command(program.path());
    (program, command)
}

fn own_client(flags: &[&str]) -> Client {
    // MinGW 12 lacks this constant.
    let lacking = "-DRelationProcessorDie=LOGICAL_PROCESSOR_RELATIONSHIP(5)";
    Client::build(Tracy::default(), &[flags, &[lacking]].concat()).unwrap()
}

#[test]
fn zones_go_to_the_programs_own_client_in_c_and_cpp() {
    for language in ["c", "c++"] {
        let (_program, mut command) = steps(language, &own_client(&[]));
        let seen = capture(command.args(["create", "zone:one", "zone:two", "finish"]));
        assert_eq!(seen.trace.only_row().tree(), "one two");
        assert_eq!(seen.trace.cpu_zones("submit").len(), 2);
    }
}

#[test]
fn an_own_on_demand_client_serves_cpp_and_tells_c_what_to_do() {
    let client = own_client(&["-DTRACY_ON_DEMAND"]);
    let (_program, mut command) = steps("c++", &client);
    let mut program = Options::new()
        .start(command.args(["create", "zone:unseen", "finish"]))
        .unwrap();
    program.wait_for_stdout("did finish").unwrap();
    let viewer = program.connect().unwrap();
    viewer.wait_until(|trace| trace.on_demand).unwrap();
    program.send_line("zone:seen finish").unwrap();
    let seen = program.finish(viewer).unwrap();
    seen.check().unwrap();
    assert_eq!(seen.trace.only_row().tree(), "seen");

    let (_program, mut command) = steps("c", &client);
    command.arg("create").env("TRACY_NO_EXIT", "0");
    let exit = Program::start(command).unwrap().wait().unwrap();
    assert!(
        exit.stdout.contains("has no context") && exit.stderr.contains("in a C++ file"),
        "{exit:?}"
    );
}

#[test]
fn a_context_in_a_dlls_static_object_is_left_alone_once_the_threads_are_gone() {
    let compile = |flag| {
        Compile::new(in_checkout("tests/ports/programs/late.cpp"))
            .compiler(System::current().compiler(false))
            .args([flag])
    };
    let dll = library().link(compile("-shared")).build().unwrap();
    let program = compile("-DPROGRAM").build().unwrap();
    let mut command = library().command(program.path());
    command.arg(dll.path()).env("TRACY_NO_EXIT", "0");
    let exit = Program::start(command).unwrap().wait().unwrap();
    assert!(exit.status.success(), "{exit:?}");
    assert_eq!(
        exit.stderr.matches("since Windows ended").count(),
        2,
        "{exit:?}"
    );
    assert!(!exit.stderr.contains("late"), "{exit:?}");
}

#[test]
fn clang_cl_compiles_the_header_and_lld_link_takes_the_import_library() {
    let (library, folder) = (library(), tempfile::tempdir().unwrap());
    let (opencl, msvc) = (
        target_dir().join("ports/windows/opencl"),
        in_checkout("tests/ports/programs/msvc"),
    );
    let tool = |name| {
        let mut tool = Command::new(name);
        tool.current_dir(&folder);
        tool
    };
    run(tool("llvm-dlltool")
        .args(["-m", "i386:x86-64", "-l", "msvcrt.lib", "-d"])
        .arg(msvc.join("msvcrt.def")));
    for language in ["/TC", "/TP"] {
        run(tool("clang")
            .args([
                "--driver-mode=cl",
                language,
                "/c",
                "/W4",
                "/WX",
                "/GS-",
                "/DTRACY_ENABLE",
            ])
            // Without these the header takes the paths that MSVC does.
            .args([
                "/U__clang__",
                "/U__MMX__",
                "/U__SSE__",
                "/U__SSE2__",
                "/clang:-Wlanguage-extension-token",
            ])
            .args([&msvc, &opencl].map(|folder| format!("/imsvc{}", folder.display())))
            .arg(format!("/I{}", in_checkout("include").display()))
            .arg("--")
            .arg(in_checkout("tests/ports/programs/for_msvc.c")));
        run(tool("lld-link")
            .args([
                "/nodefaultlib",
                "/entry:main",
                "/subsystem:console",
                "for_msvc.obj",
                "msvcrt.lib",
            ])
            .args([
                library.folder.join("tracy_opencl.lib"),
                opencl.join("OpenCL.lib"),
            ]));
        let seen = capture(library.command(&folder.path().join("for_msvc.exe")));
        assert_eq!(seen.trace.only_row().tree(), "copy*3 all");
    }
}

#[test]
fn report_and_compare_read_what_linux_stored() {
    let (folder, program) = (tempfile::tempdir().unwrap(), launcher(Tracy::default()));
    let recording = in_checkout("crates/recording/tests/data/recording-v1.tclrec");
    fs::create_dir(folder.path().join("größe")).unwrap();
    fs::copy(recording, folder.path().join("größe/one.tclrec")).unwrap();
    let native = target_dir().join("launcher/0.15/tracy-opencl");
    run(System::Native.tool("make").arg("launcher"));
    let outputs = |system: System, program: &Path| {
        let command = |arguments: &str| {
            let mut command = system.command(program);
            run(command
                .current_dir(&folder)
                .env("LC_ALL", "C.UTF-8")
                .args(arguments.split(' ')))
        };
        let printed = [
            command("report größe --summary ü.json --html p.html --timeline t.json --log l.txt"),
            command("compare ü.json größe --markdown"),
        ];
        let files = ["p.html", "t.json", "l.txt"]
            .map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
        (printed, files, read_json(&folder.path().join("ü.json")))
    };
    assert_eq!(
        outputs(System::Windows, &program),
        outputs(System::Native, &native)
    );
}
