//! Programs that run well alone, and that a tracer inside them could easily harm.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::*;

const EVERYTHING: &str =
    "--stacks --hash-transfers --log log --timeline timeline.json --record run1";

fn depths(printed: &str) -> BTreeMap<&str, i64> {
    let pairs = printed.lines().map(|line| line.split_once(' ').unwrap());
    pairs
        .map(|(step, bytes)| (step, bytes.parse().unwrap()))
        .collect()
}

#[test]
fn a_call_adds_at_most_2_kib_to_its_threads_stack() {
    // Binding a function at its first call takes more than that.
    let program = compiler("cramped.c").args(["-Wl,-z,now"]).build().unwrap();
    let job = || Job::scripted("fast");
    let alone = succeed(job().untraced(program.path()).arg("depths")).stdout;
    let unwatched = |flags| succeed(&mut job().scenario(flags, &program, "depths")).stdout;
    for traced in [
        unwatched("--no-live"),
        unwatched("--no-live --overhead 2%"),
        unwatched("--stacks --log"),
        job().watch(EVERYTHING, &program, "depths").stdout,
    ] {
        let (alone, traced) = (depths(&alone), depths(&traced));
        assert_eq!(traced.len(), 14);
        assert!(
            alone
                .iter()
                .all(|(step, bytes)| traced[step] - bytes <= 2048),
            "{alone:?} {traced:?}"
        );
    }
}

#[test]
fn stacks_end_where_a_coroutine_begins_whatever_lies_there() {
    let program = compiler("cramped.c").args(["-g", "-O0"]).build().unwrap();
    let job = Job::scripted("");
    let run = job.watch("--stacks", &program, "no_caller");
    assert_eq!(run.trace.count("blur"), 5);
    let summary = job.summary();
    let line = json!(marked_line("cramped.c", "in a coroutine"));
    let stacks = summary["stacks"].as_array().unwrap().iter();
    let launches = stacks.filter(|its| its["name"] == "blur" && its["frames"][3]["line"] == line);
    assert_eq!(
        launches
            .map(|its| its["count"].as_u64().unwrap())
            .sum::<u64>(),
        5
    );
}

#[test]
fn stacks_work_in_pythons_sub_interpreters() {
    let job = Job::scripted("");
    succeed(
        job.traced("--no-live --stacks", "python3")
            .arg(source("interpreters.py")),
    );
    assert_eq!(job.summary().call("clGetPlatformIDs")["count"], 5);
}

#[test]
fn a_constructor_may_wait_for_a_thread_that_calls_opencl() {
    let plugin = compiler("waiting_plugin.c").args(["-shared", "-fPIC"]);
    let (plugin, program) = (plugin.build().unwrap(), compile("life.c"));
    for flags in ["--no-live", &format!("--capture trace.tracy {EVERYTHING}")] {
        let job = Job::scripted("");
        succeed(job.scenario(flags, &program, "plugin").arg(plugin.path()));
        assert_eq!(job.summary().call("clCreateContext")["count"], 2);
    }
}

#[test]
fn exit_ends_a_program_whose_heap_is_locked() {
    let program = compile("heap.c");
    for flags in ["--no-live", EVERYTHING] {
        let job = Job::scripted("");
        let exit = job
            .start(job.scenario(flags, &program, "exit_while_locked"))
            .wait()
            .unwrap();
        assert_eq!(exit.status.code(), Some(7), "{exit:#?}");
        assert_eq!(job.summary().counts("blur"), (10, 10));
        assert_eq!(job.summary().counts("sharpen").0, 3);
    }
}

#[test]
fn calls_take_nothing_from_the_programs_heap() {
    let (job, program) = (Job::scripted("fast"), compile("heap.c"));
    let alone = succeed(job.untraced(program.path()).arg("calls")).stdout;
    assert_eq!(
        succeed(&mut job.scenario(EVERYTHING, &program, "calls")).stdout,
        alone
    );
}

/// Returns the job, once the program has stayed within 4 MiB.
#[track_caller]
fn assert_flat(flags: &str, scenario: &str, rounds: u32) -> Job {
    let (job, program) = (
        Job::scripted("fast"),
        compiler("growth.c").args(["-O0"]).build().unwrap(),
    );
    let exit = succeed(
        job.scenario(flags, &program, scenario)
            .arg(rounds.to_string()),
    );
    let kib: i64 = exit.stdout.parse().unwrap();
    assert!(kib < 4096, "{scenario} grew by {kib} KiB");
    job
}

#[test]
fn ever_new_kernels_take_no_memory_and_their_summary_opens() {
    let job = assert_flat("--quiet", "kernels", 80_000);
    let counts = job
        .summary()
        .commands()
        .iter()
        .map(|its| its["count"].as_u64().unwrap())
        .sum::<u64>();
    assert_eq!(counts, 80_000);
    assert_contains(&job.report("summary.json").stdout, "(other kernels)");
}

#[test]
fn ever_new_sizes_and_stacks_take_no_memory() {
    let job = assert_flat("--quiet", "sizes", 200_000);
    assert_eq!(job.summary().call("clCreateBuffer")["count"], 200_001);
    let job = assert_flat("--quiet --stacks", "stacks", 400_000);
    assert_eq!(job.summary().counts("blur"), (400_000, 400_000));
}

#[test]
fn a_daemon_may_give_up_its_files_and_its_privileges() {
    let job = Job::scripted("");
    succeed(&mut job.scenario(
        &format!("--no-live {EVERYTHING}"),
        &compile("life.c"),
        "daemon",
    ));
    assert_eq!(job.summary()["complete"], true);
    assert_eq!(job.summary().counts("sharpen"), (1000, 1000));
    assert_eq!(job.timeline()["device"]["sharpen"], 1000);
    job.assert_same_summary_from("run1");
}

#[test]
fn an_upload_from_memory_that_only_a_device_can_read_is_not_hashed() {
    let job = Job::scripted("device_sources");
    succeed(&mut job.scenario(
        "--no-live --hash-transfers",
        &compile("life.c"),
        "from_device_memory",
    ));
    assert_eq!(job.summary().command("clEnqueueWriteBuffer")["bytes"], 4096);
}
