//! The program cannot tell.

use serde_json::json;

use crate::support::{Job, assert_contains, compile, succeed};

#[track_caller]
fn expect_the_same_observations(job: &Job) -> String {
    let program = compile("observer.c");
    let plain = succeed(job.untraced(program.path()).arg("everything")).stdout;
    let watched = job.watch("", &program, "everything");
    let unwatched = succeed(&mut job.scenario("--no-live", &program, "everything"));
    for traced in [&watched.stdout, &unwatched.stdout] {
        for (number, (plain, traced)) in plain.lines().zip(traced.lines()).enumerate() {
            assert_eq!(plain, traced, "line {}", number + 1);
        }
        assert_eq!(&plain, traced);
    }
    assert_eq!(job.summary()["unreleased"], json!({}));
    assert_contains(&plain, "times_error(event) = -7");
    plain
}

#[test]
fn a_program_observes_the_same_on_pocl() {
    let job = Job::on_pocl();
    let seen = expect_the_same_observations(&job);
    assert_contains(&seen, "value = 21");
    assert_contains(&seen, "context destroyed");
    let (count, timed) = job.summary().counts("blur");
    assert_eq!(count, timed);
}

#[test]
fn a_program_observes_the_same_on_the_scripted_driver() {
    expect_the_same_observations(&Job::scripted(""));
}

#[test]
fn a_program_observes_the_same_on_a_device_that_refuses_profiling() {
    expect_the_same_observations(&Job::scripted("refuse_profiling"));
}

#[test]
fn a_device_that_refuses_profiling_gets_one_message_and_counts() {
    let job = Job::scripted("refuse_profiling");
    let run = job.watch("", &compile("life.c"), "plain");
    let message = "cannot have CL_QUEUE_PROFILING_ENABLE";
    assert_eq!(run.stderr.matches(message).count(), 1);
    assert_contains(&run.trace.message_texts().concat(), message);
    assert_eq!(job.summary().counts("blur"), (10, 0));
    assert_eq!(job.summary()["untimed"]["the device refuses profiling"], 10);
}

#[test]
fn the_layer_leaks_nothing_and_never_adds_to_flushes_or_waits_on_a_queue() {
    let (job, program) = (Job::scripted("audit=audit"), compile("showing.c"));
    succeed(job.untraced(program.path()).arg("frame"));
    job.watch("", &program, "frame");
    let audits = job.text("audit");
    let [plain, traced] = [0, 1].map(|line| {
        let figures = audits.lines().nth(line).unwrap().split(' ');
        let is_compared = |figure: &&str| {
            let names = ["faults", "live", "queue", "created.queue"];
            names.iter().any(|name| figure.starts_with(name))
        };
        figures.filter(is_compared).collect::<Vec<_>>()
    });
    assert!(plain.contains(&"live=0") && plain.contains(&"queue0.commands=6"));
    assert_eq!(plain, traced);
}

#[test]
fn an_event_that_is_released_during_the_next_wait_shows_in_no_count_and_does_not_leak() {
    let (job, program) = (
        Job::scripted("platform=NVIDIA CUDA,audit"),
        compile("priced.c"),
    );
    let exit = succeed(&mut job.scenario("--no-live", &program, "references"));
    assert_contains(&exit.stderr, "faults=0 live=0 ");
    assert_eq!(job.summary().counts("blur"), (200, 200));
}
