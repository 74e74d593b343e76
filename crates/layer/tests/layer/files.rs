//! The log and the timeline.

use serde_json::{Value, json};

use crate::support::{Job, assert_contains, compile, succeed};

const BOTH: &str = "--no-live --log log --timeline timeline.json";

#[test]
fn the_log_has_a_line_for_each_call_with_decoded_arguments() {
    let job = Job::scripted("");
    succeed(&mut job.scenario(BOTH, &compile("showing.c"), "frame"));
    let (log, summary) = (job.text("log"), job.summary());
    let entries = summary["host"].as_array().unwrap().iter();
    let calls: u64 = entries.map(|entry| entry["count"].as_u64().unwrap()).sum();
    assert_eq!(log.lines().count() as u64, calls);
    for line in log.lines() {
        let words: Vec<_> = line.split(' ').collect();
        assert!(words[0].parse::<f64>().is_ok() && words[3].parse::<f64>().is_ok());
        assert_eq!(words[1..3], ["thread", &summary["pid"].to_string()]);
        assert_contains(line, ") = CL_SUCCESS");
    }
    for part in [
        "flags=CL_MEM_READ_WRITE, size=4096, host_ptr=NULL",
        "device_type=CL_DEVICE_TYPE_ALL",
        "name=\"sharpen\"",
        "blocking=CL_TRUE",
        "[blur, global 64x4, local 8x2, queue 1]",
    ] {
        assert_contains(&log, part);
    }
}

#[test]
fn with_no_file_the_log_goes_to_stderr() {
    let job = Job::scripted("");
    let flags = "--no-live --quiet --log";
    let exit = succeed(&mut job.scenario(flags, &compile("life.c"), "plain"));
    assert_eq!(exit.stderr.matches("[blur, ").count(), 10);
    assert_eq!(exit.stdout, "");
}

#[test]
fn the_timeline_has_an_arrow_from_each_enqueue_call_to_its_command() {
    let job = Job::on_pocl();
    succeed(&mut job.scenario(BOTH, &compile("showing.c"), "frame"));
    let arrows = json!({
        "clEnqueueWriteBuffer -> clEnqueueWriteBuffer": 1,
        "clEnqueueNDRangeKernel -> blur": 3,
        "clEnqueueNDRangeKernel -> sharpen": 1,
        "clEnqueueReadBuffer -> clEnqueueReadBuffer": 1,
    });
    assert_eq!(job.timeline()["flows"], arrows);
}

#[test]
fn after_and_for_confine_the_log_and_the_timeline_but_not_the_summary() {
    let program = compile("life.c");
    for (flags, commands) in [
        ("--after 5s", json!({"sharpen": 3})),
        ("--for 5s", json!({"blur": 10})),
    ] {
        let job = Job::scripted("");
        succeed(&mut job.scenario(&format!("{BOTH} {flags}"), &program, "late_work"));
        assert_eq!(job.timeline()["device"], commands);
        for name in ["blur", "sharpen"] {
            let lines = job.text("log").matches(&format!("[{name}, ")).count();
            assert_eq!(lines as u64, commands[name].as_u64().unwrap_or(0));
        }
        assert_eq!(job.summary().commands().len(), 2);
    }
}

#[test]
fn a_full_disk_stops_that_output_and_nothing_else() {
    let job = Job::scripted("");
    let flags = "--log /dev/full --timeline /dev/full";
    let run = job.watch(flags, &compile("life.c"), "plain");
    let message = "stopped writing /dev/full: No space left on device";
    assert_eq!(run.stderr.matches(message).count(), 2, "{}", run.stderr);
    assert_eq!(run.trace.count("blur"), 10);
    assert_eq!(job.summary().counts("blur"), (10, 10));
}

#[test]
fn names_with_quotes_newlines_and_escape_codes_stay_text() {
    let (device, kernel) = ("a\"b\n\x1b[31mc\\d", "k\"\x1b[2J\\%s'é");
    let (job, program) = (
        Job::scripted(&format!("name={device}")),
        compile("showing.c"),
    );
    let flags = "--wait --log log --timeline timeline.json";
    let mut command = job.scenario(flags, &program, "named");
    let run = job.options().capture(command.arg(kernel));
    let row = format!("Queue 1 on {device}");
    assert_eq!(run.trace.row(&row).zones[0].name, kernel);
    assert_eq!(job.summary().command(kernel)["device"], device);
    let timeline = job.timeline();
    assert_eq!(timeline["device"][kernel], 2);
    assert_eq!(timeline["tracks"][&row], 2);
    serde_json::from_str::<Value>(&job.text("timeline.json")).unwrap();
    for text in [&run.stderr, &job.text("log")] {
        assert!(!text.contains('\x1b') && !text.contains("b\n"), "{text:?}");
    }
}

#[test]
fn a_program_that_closes_our_descriptors_gets_nothing_in_its_own_files() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let flags = "--wait --log log --timeline timeline.json";
    let mut program = job.start(job.scenario(flags, &binary, "close_descriptors"));
    let viewer = program.connect().unwrap();
    viewer.wait_until(|seen| seen.count("blur") == 10).unwrap();
    let exit = program.wait().unwrap();
    assert!(exit.status.success(), "{exit:#?}");
    assert_eq!(job.text("data"), "");
    assert_eq!(job.text("log").matches("[sharpen, ").count(), 3);
    assert_contains(&exit.stderr, "the program has closed Tracy's sockets");
    assert_eq!(job.summary().counts("sharpen"), (3, 3));
}

#[test]
fn a_log_on_a_redirected_stream_and_the_program_do_not_overwrite_each_other() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut command = job.scenario("--no-live --log /dev/stdout", &binary, "print");
    let output = std::fs::File::create(job.path("out")).unwrap();
    assert!(command.stdout(output).output().unwrap().status.success());
    let text = job.text("out");
    let (calls, others): (Vec<_>, Vec<_>) = text
        .lines()
        .partition(|line| line.ends_with(']') || line.contains(") = "));
    assert_contains(calls[0], " clGetPlatformIDs(");
    assert_eq!(others, ["a line of the program's own"]);
}

#[test]
fn a_window_that_never_opened_is_told() {
    let job = Job::scripted("");
    let flags = "--no-live --log log --after 1h";
    let exit = succeed(&mut job.scenario(flags, &compile("life.c"), "plain"));
    assert_contains(&exit.stderr, "before its log and timeline were to start");
}
