//! Forks, children and ranks.

use tracy_opencl_testkit::Viewer;

use crate::support::{Job, assert_contains, compile, succeed};

#[test]
fn a_forked_child_that_exits_leaves_its_parents_outputs_alone() {
    let job = Job::on_pocl();
    let run = job.watch("--timeline timeline.json", &compile("life.c"), "fork");
    assert_eq!(run.trace.count("blur"), 15);
    assert_eq!(job.timeline()["device"]["blur"], 15);
    assert_eq!(run.stderr.matches("Where the time went").count(), 1);
    assert!(!run.stderr.contains("is not traced"), "{}", run.stderr);
    assert!(!job.path("summary.2.json").exists());
}

#[test]
fn a_forked_child_that_enqueues_is_said_to_be_untraced() {
    let run = Job::scripted("").watch("", &compile("life.c"), "fork");
    assert_eq!(run.trace.only_row().tree(), "blur*15");
    let message = "is not traced: it was forked";
    assert_eq!(run.stderr.matches(message).count(), 1, "{}", run.stderr);
}

#[test]
fn a_child_takes_the_next_port() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut program = job.start(job.scenario("--wait", &binary, "spawn"));
    let parent = program.connect().unwrap();
    let child = Viewer::attach(job.port() + 1, &job.options()).unwrap();
    let child = child.finish().unwrap();
    let run = program.finish(parent).unwrap();
    run.check().unwrap();
    assert_eq!((run.trace.count("blur"), child.count("blur")), (15, 10));
    assert_contains(&run.stderr, &format!("127.0.0.1:{}", job.port() + 1));
    assert_eq!(job.summary_in("summary.2.json")["pid"], child.pid);
}

#[test]
fn each_process_has_its_own_files() {
    let job = Job::on_pocl();
    let flags = "--capture trace.tracy --log log.txt --timeline timeline.json";
    succeed(&mut job.scenario(flags, &compile("life.c"), "spawn"));
    for (infix, count) in [("", 15), (".2", 10)] {
        let summary = job.summary_in(&format!("summary{infix}.json"));
        assert_eq!(summary.counts("blur"), (count, count));
        assert_eq!(job.saved(&format!("trace{infix}.tracy"), "blur"), count);
        for (file, part) in [("log*.txt", "[blur, "), ("timeline*.json", "NDRange")] {
            let text = job.text(&file.replace('*', infix));
            assert_eq!(text.matches(part).count() as u64, count, "{file}");
        }
    }
}

#[test]
fn after_an_exec_the_new_program_has_the_port_and_files_of_its_own() {
    let (job, binary) = (Job::scripted(""), compile("life.c"));
    let mut program = job.start(job.scenario("--wait", &binary, "exec"));
    let before = program.connect().unwrap();
    before
        .wait_until(|seen| seen.count("sharpen") == 1)
        .unwrap();
    program.send_line("exec").unwrap();
    before.finish().unwrap().check_complete().unwrap();
    let after = program.connect().unwrap();
    let run = program.finish(after).unwrap();
    run.check().unwrap();
    assert_eq!(run.trace.only_row().tree(), "blur*10");
    assert_eq!(job.summary()["complete"], false);
    assert_eq!(job.summary_in("summary.2.json").counts("blur"), (10, 10));
}

#[test]
fn four_ranks_under_mpirun_make_one_report() {
    let (job, program) = (Job::on_pocl(), compile("life.c"));
    let mut mpirun = job.untraced("mpirun");
    mpirun
        .args(["--allow-run-as-root", "--oversubscribe", "-n", "4"])
        .args(["--mca", "btl", "self,vader"])
        .args(["--mca", "oob_tcp_if_include", "lo"])
        .arg(job.launcher())
        .args(["run", "--port", &job.port().to_string()])
        .args(["--summary", "out-%r.json", "--"])
        .args([program.path(), "plain".as_ref()]);
    let ranks = succeed(&mut mpirun);
    assert_eq!(ranks.stderr.matches("is live at").count(), 4);
    let files = [0, 1, 2, 3].map(|rank| format!("out-{rank}.json"));
    for (rank, file) in files.iter().enumerate() {
        assert_eq!(job.summary_in(file)["rank"], rank);
    }
    let report = succeed(job.untraced(job.launcher()).arg("report").args(files)).stdout;
    let rows = report.lines().filter(|line| line.starts_with("  blur "));
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split_whitespace())));
    assert_eq!(
        [rows[0][4], rows[1][1], rows[1][6]],
        ["40", "4", "rank"],
        "{report}"
    );
}

#[test]
fn a_child_whose_parent_had_only_counted_platforms_is_traced() {
    let job = Job::on_pocl();
    let exit =
        succeed(&mut job.scenario("--record run1", &compile("life.c"), "fork_after_counting"));
    assert_eq!(job.summary().commands().len(), 0);
    let child = job.summary_in("summary.2.json");
    assert_eq!(
        (child.counts("blur"), &child["complete"]),
        ((10, 10), &true.into())
    );
    assert_contains(&exit.stderr, "has no live view: it was forked");
    assert_contains(&job.report("run1").stdout, "Processes: 2,");
}

#[test]
fn ranks_are_found_under_mvapich_and_pals() {
    for variable in ["MV2_COMM_WORLD_RANK", "PALS_RANKID", "PMI_ID"] {
        let job = Job::scripted("");
        succeed(
            job.scenario("--no-live", &compile("life.c"), "plain")
                .env(variable, "3"),
        );
        assert_eq!(job.summary_in("summary.rank3.json")["rank"], 3);
    }
}
