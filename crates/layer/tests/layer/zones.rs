//! A program with zones of its own, under the launcher.

use std::sync::LazyLock;

use serde_json::json;
use tracy_opencl_testkit::{Binary, Library, Options, Port, Tracy, Viewer};

use crate::support::{Job, Summary, assert_contains, compiler, succeed};

pub static PROGRAM: LazyLock<Binary> = LazyLock::new(|| {
    Library::build(Tracy::V0_15, false)
        .link(compiler("zones.c"))
        .build()
        .unwrap()
});

/// Each command takes 50 us.
fn scripted() -> Job {
    Job::scripted("duration=50us")
}

/// Its count, its commands, and their time in units of one command's.
#[track_caller]
fn figures(summary: &Summary, zone: &str) -> (u64, u64, f64) {
    let figure = |key| summary.zone(zone)[key].as_u64().unwrap();
    (
        figure("count"),
        figure("commands"),
        figure("device_ns") as f64 / 50_000.0,
    )
}

#[test]
fn zones_cover_their_commands_in_every_output_and_nothing_of_ours_shows() {
    let job = Job::on_pocl();
    let run = job.watch("--timeline timeline.json --log log.txt", &PROGRAM, "phases");
    assert_eq!(
        run.trace.only_row().tree(),
        "warm-up(sharpen) frame(blur*2 post(sharpen))*3 blur"
    );
    assert!(run.trace.zone("warm-up").file.ends_with("zones.c"));
    assert_contains(&run.stdout, "shown 8, dropped 0");
    assert!(!run.stderr.contains("two traces"), "{}", run.stderr);

    let summary = job.summary();
    assert_eq!(
        (summary.commands().len(), &summary["errors"]),
        (2, &json!([]))
    );
    assert_eq!(summary.call("clCreateCommandQueue")["count"], 1);
    assert!(!job.text("log.txt").contains("clGetDeviceInfo"));
    let ns = |zone| summary.zone(zone)["device_ns"].as_u64().unwrap();
    assert_eq!(
        summary.command("sharpen")["total_ns"],
        ns("warm-up") + ns("post")
    );
    assert!(summary.zone("warm-up")["host_ns"].as_u64().unwrap() > ns("warm-up"));

    assert_eq!(
        job.text("log.txt").matches(" us zone \"frame\"\n").count(),
        3
    );
    assert_contains(&job.text("log.txt"), r#"zone "no <commands>\n""#);
    assert_contains(&job.timeline().to_string(), "warm-up");
    assert_contains(&run.stderr, "\nZones\n");
}

#[test]
fn a_recording_gives_the_same_zones_and_any_one_alone() {
    let job = scripted();
    succeed(&mut job.scenario("--no-live --record run", &PROGRAM, "phases"));
    let live = job.summary();
    let zones = ["frame", "post", "warm-up", "no <commands>\n"].map(|zone| figures(&live, zone));
    assert_eq!(zones, [(3, 9, 9.0), (3, 3, 3.0), (1, 1, 1.0), (1, 0, 0.0)]);
    job.report("run --summary all.json");
    assert_eq!(job.summary_in("all.json")["zones"], live["zones"]);

    let said = job
        .report("run --zone frame --summary part.json --log part.txt --timeline timeline.json")
        .stdout;
    assert_contains(&said, "Only calls made in zone \"frame\" count");
    let part = job.summary_in("part.json");
    assert_eq!(
        (part.counts("blur"), part.counts("sharpen")),
        ((6, 6), (3, 3))
    );
    assert_eq!(part["zones"].as_array().unwrap().len(), 2);
    assert_eq!(part["overview"]["device_busy_ns"], 450_000);
    assert!(part["overview"]["wall_ns"].as_u64() < live["overview"]["wall_ns"].as_u64());
    assert!(!job.text("part.txt").contains("clBuildProgram"));
    assert!(!job.timeline().to_string().contains("warm-up"));

    job.report("run --zone post --summary post.json");
    assert_eq!(
        job.summary_in("post.json")["zones"],
        json!([live.zone("post")])
    );
    let mut mistyped = job.untraced(job.launcher());
    let refusal = mistyped
        .args([
            "report",
            "run",
            "--zone",
            "frames",
            "--summary",
            "post.json",
        ])
        .output()
        .unwrap();
    assert_eq!(refusal.status.code(), Some(1));
    assert_contains(
        &String::from_utf8_lossy(&refusal.stderr),
        r#"no zone "frames". Among those that there are: ["frame", "#,
    );
    assert_eq!(job.summary_in("post.json")["zone"], "post");

    job.report("summary.json all.json --summary both.json");
    assert_eq!(
        figures(&job.summary_in("both.json"), "frame"),
        (6, 18, 18.0)
    );
}

#[test]
fn a_zone_inside_its_namesake_counts_no_command_twice() {
    let job = scripted();
    let run = job.watch("", &PROGRAM, "recursion");
    assert_eq!(
        run.trace.only_row().tree(),
        "recurse(blur recurse(blur recurse(blur)))"
    );
    assert_eq!(figures(&job.summary(), "recurse"), (3, 3, 3.0));

    let run = job.watch("--record run", &PROGRAM, "too_deep");
    assert_eq!(
        (run.trace.count("blur"), figures(&job.summary(), "recurse")),
        (300, (255, 300, 300.0))
    );
    assert_contains(&run.stdout, "shown 255, dropped 45");
    assert_contains(&run.stderr, "nested too deeply");
    job.report("run");
}

#[test]
fn an_event_from_outside_a_zone_counts_for_it_and_once_for_all_else() {
    let job = scripted();
    let run = job.watch("--record run", &PROGRAM, "given");
    let summary = job.summary();
    let zones = ["outer", "late", "delegated"].map(|zone| figures(&summary, zone));
    assert_eq!(zones, [(1, 2, 2.0), (1, 1, 1.0), (1, 1, 1.0)]);
    assert_eq!(
        (summary.counts("blur"), summary.counts("sharpen")),
        ((1, 1), (1, 1))
    );
    assert_eq!(summary["overview"]["device_busy_ns"], 100_000);
    for name in ["blur", "sharpen", "late", "delegated"] {
        assert_eq!(
            (
                run.trace.count(name),
                run.trace.totals[name].nanoseconds / 1000
            ),
            (1, 50),
            "{name}"
        );
    }
    job.report("run --summary all.json");
    assert_eq!(job.summary_in("all.json")["zones"], summary["zones"]);
}

#[test]
fn no_name_counts_a_command_twice_or_loses_time_to_a_namesake() {
    let job = scripted();
    succeed(&mut job.scenario("--no-live --record run", &PROGRAM, "given_again"));
    let summary = job.summary();
    let zones = ["parent", "child", "twin"].map(|zone| figures(&summary, zone));
    assert_eq!(zones, [(1, 2, 2.0), (1, 2, 2.0), (2, 1, 1.0)]);
    assert!(summary.zone("job")["host_ns"].as_u64() >= Some(20_000_000));
    job.report("run --zone child --summary part.json");
    assert_eq!(job.summary_in("part.json").counts("blur"), (2, 2));
}

#[test]
fn zones_may_interleave_and_end_on_another_thread() {
    let job = scripted();
    let run = job.watch("--timeline timeline.json", &PROGRAM, "interleaved");
    assert_eq!(
        (run.trace.count("blur"), run.trace.count("sharpen")),
        (2, 2)
    );
    assert_eq!(run.trace.zone("first").duration() / 1000, 50);
    assert_eq!(
        ["first", "second"].map(|zone| figures(&job.summary(), zone)),
        [(1, 2, 2.0); 2]
    );
    assert_contains(&job.timeline().to_string(), "Interleaved zones");
}

#[test]
fn a_zone_that_is_open_at_exit_ends_there() {
    let job = scripted();
    let run = job.watch("", &PROGRAM, "exit_inside");
    assert_eq!(run.trace.only_row().tree(), "unended(blur*2)");
    assert_eq!(figures(&job.summary(), "unended"), (1, 2, 2.0));
}

#[test]
fn each_viewer_sees_a_zone_that_began_before_it_came() {
    let job = scripted();
    let mut program = job.start(job.scenario("", &PROGRAM, "long_zone"));
    program.wait_for_stdout("ready").unwrap();
    let first = program.connect().unwrap();
    program.send_line("").unwrap();
    first.wait_until(|trace| trace.count("blur") == 1).unwrap();
    first.disconnect().unwrap().check_rules().unwrap();
    let second = program.connect().unwrap();
    program.send_line("").unwrap();
    let run = program.finish(second).unwrap();
    run.check().unwrap();
    assert_eq!(run.trace.only_row().tree(), "long(blur)");
}

#[test]
fn under_a_sample_a_zones_count_is_exact_and_its_time_an_estimate() {
    let job = scripted();
    succeed(&mut job.scenario("--no-live --sample 20", &PROGRAM, "many"));
    assert_eq!(figures(&job.summary(), "batch"), (100, 5000, 5000.0));
    assert_eq!(job.summary().zone("batch")["estimated"], true);
}

#[test]
fn a_queue_zone_needs_no_markers_and_covers_its_own_queue() {
    let job = scripted();
    let run = job.watch("", &PROGRAM, "profiled");
    let rows: Vec<_> = run.trace.rows.iter().map(|row| row.tree()).collect();
    assert_eq!(rows, ["step(blur) solve(sharpen)", "blur"]);
    assert_eq!(figures(&job.summary(), "solve"), (1, 1, 1.0));
}

#[test]
fn tracy_port_keeps_the_librarys_own_trace_and_the_launcher_says_so() {
    let (job, own_port) = (Job::on_pocl(), Port::reserve().unwrap());
    let mut command = job.scenario("--wait", &PROGRAM, "profiled");
    command.env("TRACY_PORT", own_port.number().to_string());
    let mut program = job.options().start(&mut command).unwrap();
    let ours = program.connect().unwrap();
    let own = Viewer::attach(own_port.number(), &Options::new()).unwrap();
    let (run, own) = (program.finish(ours).unwrap(), own.finish().unwrap());
    run.check().unwrap();
    assert_eq!(own.only_row().tree(), "step solve");
    assert_eq!((run.trace.count("step"), run.trace.total_count()), (1, 5));
    assert_eq!(
        run.stderr
            .matches("there are two traces; for one, use `tracy-opencl run --join`")
            .count(),
        1
    );
    // The library's probes and markers are none of the program's work.
    let summary = job.summary();
    assert_eq!(
        (
            summary.commands().len(),
            &summary["errors"],
            &summary["unreleased"]
        ),
        (2, &json!([]), &json!({}))
    );

    let run = Options::new().capture(job.scenario("--join --wait", &PROGRAM, "profiled"));
    assert_eq!(run.trace.total_count(), 5);
    assert!(!run.stderr.contains("two traces"), "{}", run.stderr);
}

#[test]
fn the_command_that_is_printed_for_a_slow_zone_shows_it_alone() {
    let job = scripted();
    let run =
        succeed(&mut job.scenario("--no-live --record DIR --html page.html", &PROGRAM, "hitch"));
    assert_contains(&run.stderr, "a frame: Number 13 of 20 took");
    assert_contains(&job.text("page.html"), "Number 13 of 20 took");
    job.assert_same_summary_from("DIR");
    let summary = job.summary();
    let slowest = &summary.zone("a frame")["slowest"];
    assert_eq!(
        [&slowest["work"]["launches"], &slowest["usual"]["launches"]],
        [100, 1]
    );

    let mut lines = run.stderr.lines();
    let flags = lines.find_map(|line| line.strip_prefix("    tracy-opencl "));
    let script = format!(r#""$0" {} --summary alone.json"#, flags.unwrap());
    succeed(job.untraced("sh").args(["-c", &script]).arg(job.launcher()));
    let alone = job.summary_in("alone.json");
    assert_eq!(figures(&alone, "a frame"), (1, 100, 100.0));
    for field in ["at_ns", "host_ns"] {
        assert_eq!(alone.zone("a frame")["slowest"][field], slowest[field]);
    }
}
