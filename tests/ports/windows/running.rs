//! The launcher and the layer under Wine, in elevated processes, which the layer is injected into.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tracy_opencl_testkit::{Options, System, target_dir};

use super::job::{Job, OPENER, UNTOUCHED, assert_contains, built, compiler, entry, launches};
use super::{library, own_client};
use crate::support::{in_checkout, run, with_tools};

/// As `file.c:12`.
fn line_of_launch(source: &str) -> String {
    let text = fs::read_to_string(in_checkout(source)).unwrap();
    let index = text.lines().position(|line| line.ends_with(" the launch"));
    format!(
        "{}:{}",
        source.rsplit('/').next().unwrap(),
        index.unwrap() + 1
    )
}

#[test]
fn doctor_tells_the_way_in() {
    let said = Job::new().expect(0, "doctor").stdout;
    assert_contains(&said, "ignores layers in an elevated process");
    assert_contains(&said, "tracing works");
}

#[test]
fn the_live_view_and_the_recording_have_every_launch_with_its_line() {
    let job = Job::new();
    let command = job
        .command("run --wait --stacks --all --record rec --summary run.json --html p.html -- app");
    let seen = Options::new().port(job.port.number()).capture(command);
    assert_eq!(seen.trace.count("fill"), 10);
    assert_eq!(launches(&job.summary("run.json"), "fill"), (10, 10, true));
    assert_eq!(
        entry(&job.summary("run.json"), "host", "clGetPlatformIDs")["count"],
        1
    );
    assert_contains(
        &seen.stderr,
        &format!("{}: fill", line_of_launch(UNTOUCHED)),
    );
    assert!(job.path("p.html").exists());

    let port = job.port.number() + 1;
    let report = job.command(&format!(
        "report rec --summary again.json --serve --port {port}"
    ));
    let played = Options::new().port(port).capture(report);
    assert_eq!(played.trace.count("fill"), 10);
    assert_eq!(job.summary("again.json"), job.summary("run.json"));
}

#[test]
fn children_are_traced_however_they_open_the_loader_and_lines_come_from_a_pdb() {
    let job = Job::new();
    job.add("opener.exe", &OPENER);
    let libgcc = run(Command::new(System::Windows.compiler(true)).arg("-print-libgcc-file-name"));
    run(Command::new("clang")
        .args("--target=x86_64-w64-mingw32 -g -gcodeview -fuse-ld=lld -Wl,--pdb=,-s -o with_pdb.exe -L".split(' '))
        .arg(Path::new(libgcc.trim()).parent().unwrap())
        .args(System::Windows.flags())
        .args([in_checkout(UNTOUCHED), "-lOpenCL".into()])
        .current_dir(&job.folder));
    let steps = r"OpenCL.dll C:\windows\system32\OpenCL.dll !with_pdb.exe";
    let said = job
        .expect(
            0,
            &format!("run --no-live --stacks --all --summary s.json -- opener {steps}"),
        )
        .stderr;
    assert_eq!(launches(&job.summary("s.json"), "opened"), (6, 6, true));
    assert_eq!(launches(&job.summary("s.2.json"), "fill"), (10, 10, true));
    assert_contains(&said, &format!("{}: fill", line_of_launch(UNTOUCHED)));
    assert_eq!(said.matches("does not sample").count(), 1, "{said}");
}

#[test]
fn the_command_line_the_status_and_the_consoles_text_are_the_programs_own() {
    let job = Job::new();
    fs::rename(job.path("app.exe"), job.path("мой app.exe")).unwrap();
    let line =
        r#"run --no-live --summary "мой итог.json" -- cmd /c echo "a&b"  c && "мой app.exe" exit"#;
    let screen = job.in_console(line);
    assert!(screen.starts_with("0x12345678\n"), "{screen}");
    assert_contains(&screen, "\"a&b\"  c\n");
    assert_contains(&screen, "summary of мой app.exe");
    assert_eq!(
        launches(&job.summary("мой итог.json"), "fill"),
        (10, 10, true)
    );
    assert_contains(
        &job.expect(127, "run --no-live -- absent").stderr,
        "program not found",
    );
}

#[test]
fn ctrl_c_ends_the_program_and_leaves_a_whole_summary() {
    let job = Job::new();
    let screen = job
        .in_console("run --no-live --summary s.json --record rec --keep-last 100ms -- app ctrl-c");
    assert_contains(&screen, "Verdict");
    assert!(!screen.contains("stopped recording"), "{screen}");
    let (_, timed, is_complete) = launches(&job.summary("s.json"), "fill");
    assert!(timed >= 10 && is_complete, "{screen}");
    assert_eq!(fs::read_dir(job.path("rec")).unwrap().count(), 1);
}

#[test]
fn a_killed_program_has_every_call_in_its_summary() {
    let job = Job::new();
    job.expect(7, "run --no-live --summary s.json -- app kill");
    let (counted, _, is_complete) = launches(&job.summary("s.json"), "fill");
    assert_eq!((counted, is_complete), (10, false));
}

#[test]
fn join_gives_one_trace_with_the_programs_own_zones() {
    let job = Job::new();
    let program = library().link(compiler(UNTOUCHED).client(&own_client(&[])));
    job.add("app.exe", &built(program));
    let mut command = job.command("run --join --wait --summary s.json -- app");
    let seen = Options::new().capture(command.env("TRACY_NO_EXIT", "1"));
    assert_contains(&seen.stderr, "is live in its own Tracy client");
    assert_eq!(
        (seen.trace.count("fill"), seen.trace.cpu_zones("own").len()),
        (10, 1)
    );
    assert_eq!(launches(&job.summary("s.json"), "fill"), (10, 10, true));
}

#[test]
fn a_saved_launch_is_replayed() {
    let job = Job::new();
    job.expect(0, "run --no-live --quiet --save-launches saved -- app");
    let said = job
        .expect(0, "replay saved/fill --repeats 2 --local 64")
        .stdout;
    assert_contains(&said, "The outputs match.");
}

#[test]
fn tune_saves_a_launch_and_replays_it() {
    let job = Job::new();
    // A faster size would cost ten more runs, which are started as the first two are.
    let exit = job.expect(0, "tune -- app prime");
    assert_contains(&exit.stderr, "trying sizes for fill");
    assert_contains(&exit.stdout, "no other size both divides");
    assert_eq!(job.summary("tuned.json")["version"], 1);
}

#[test]
fn the_wheel_profiles_pyopencl_and_opencv_with_pythons_lines() {
    let (job, script) = (Job::new(), "tests/ports/programs/profiled.py");
    with_tools(
        "windows",
        &format!("make portable-wheel DIST='{}'", job.path("").display()),
    );
    let home = target_dir().join("ports/windows/python");
    let only = |folder: PathBuf, part: &str| {
        let mut files = fs::read_dir(folder).unwrap().map(|its| its.unwrap().path());
        files
            .find(|its| its.to_string_lossy().contains(part))
            .unwrap()
    };
    let wheel = only(job.path(""), "-py3-none-win_amd64.whl");
    let pip = only(home.join("Lib/ensurepip/_bundled"), "/pip-").join("pip");
    let python = || job.wine(&home.join("python.exe"));
    run(python()
        .arg(pip)
        .args("install --no-index --no-compile --prefix prefix".split(' '))
        .arg(wheel.file_name().unwrap()));
    let said = run(python()
        .arg(in_checkout(script))
        .env("PYTHONPATH", "prefix/Lib/site-packages")
        // Otherwise OpenCV at times aborts at exit, traced or not: its destructors call a loader that has shut down.
        .env("OCL_ICD_FORCE_LEGACY_TERMINATION", "1")
        .env("OPENCV_OPENCL_DEVICE", ":CPU:")
        .env("TRACY_OPENCL_ALL", "1")
        .env("TRACY_OPENCL_SUMMARY", "s.json"));
    assert_contains(&said, &format!("{}: nothing", line_of_launch(script)));
    let summary = job.summary("s.json");
    assert_eq!(
        (launches(&summary, "nothing"), launches(&summary, "KF")),
        ((7, 7, true), (1, 1, true))
    );
    assert_eq!(entry(&summary, "zones", "both")["count"], 1);
}
