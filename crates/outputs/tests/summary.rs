#[path = "../../record/tests/support/mod.rs"]
mod records;

use analysis::{Analysis, Scope, Summary};
use record::{
    Call, Command, CommandKind, Consumer, Fault, Header, Object, ObjectKind, Process, Record,
    Selection, Timed,
};
use serde_json::{Value, json};
use tracy_opencl_outputs::terminal::{self, Rows};

use records::{call, command, function, launch, name, queue, timed};

/// Users keep files like this one. Never change it.
const STORED: &str = include_str!("data/summary-v1.json");

struct OneThread(Analysis);

impl Consumer for OneThread {
    fn consume(&mut self, record: &Record<'_>) {
        self.0.consume(0, record);
    }
}

fn sample() -> Summary {
    let process = Process {
        hostname: "node1".into(),
        pid: 4242,
        rank: Some(0),
        program: "solver".into(),
        script: None,
    };
    let header = Header {
        has_arguments: true,
        process,
        sample: 10,
        budget_ppm: 0,
        kernels: None,
    };
    let mut thread = OneThread(Analysis::new(&header, Scope::default()));
    let (finish, build) = (function(0, "clFinish"), function(1, "clBuildProgram"));
    for (function, began, ns, status) in [
        (&finish, 0, 400_000, 0),
        (&finish, 0, 600_000, 0),
        (&build, 0, 2_000_000, 0),
        (&build, 2_000_000, 3_000_000, -11),
    ] {
        thread.consume(&Record::Call(&Call {
            status,
            ..call(function, began, ns)
        }));
    }
    let [root, part] = [(1, None), (2, Some(2))]
        .map(|(number, sub_device)| queue(number, "", "Café GPU #1", sub_device));
    let names = [
        (0, "clEnqueueReadBuffer", CommandKind::Transfer),
        (1, "saxpy", CommandKind::Kernel),
        (2, "reduce", CommandKind::Kernel),
    ]
    .map(|(id, text, kind)| name(id, text, kind));
    let (saxpy, task) = (command(0, &names[1], &part), function(99, "clEnqueueTask"));
    let read = Command {
        is_blocking: true,
        bytes: 1_000_000,
        ..command(0, &names[0], &root)
    };
    for (command, ns) in [(read, 120_000), (saxpy, 500)] {
        thread.consume(&Record::Call(&Call {
            command: Some(command),
            ..call(&task, 0, ns)
        }));
    }
    thread.consume(&Record::Timed(&timed(read, 0, 2000, 100_000)));
    thread.consume(&Record::Timed(&Timed {
        timing: Err(Fault::Failed(-5)),
        ..timed(saxpy, 0, 0, 0)
    }));
    launch(&mut thread, saxpy, 0, 5000, 10_000);
    launch(&mut thread, saxpy, 0, 7000, 30_000);
    for (command, count) in [(saxpy, 18), (command(0, &names[2], &root), 4)] {
        (0..count).for_each(|_| {
            launch(
                &mut thread,
                Command {
                    selection: Selection::LeftOut,
                    ..command
                },
                0,
                0,
                0,
            )
        });
    }
    for handle in 0..2 {
        thread.consume(&Record::Made(Object {
            kind: ObjectKind::Memory,
            handle,
            bytes: 8,
        }));
    }
    let mut summary = thread
        .0
        .summary(record::time::HostTime(10_000_000), true, 10_000_000);
    // The stored sample has no entry for the enqueue calls.
    summary.host.retain(|entry| entry.name != "clEnqueueTask");
    Summary {
        complete: true,
        ..summary
    }
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Leaves of `written` only the fields that `stored` has.
fn without_additions(written: &mut Value, stored: &Value) {
    match written {
        Value::Object(fields) => fields.retain(|name, value| {
            stored
                .get(name)
                .inspect(|stored| without_additions(value, stored))
                .is_some()
        }),
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .for_each(|(at, item)| without_additions(item, &stored[at])),
        _ => {}
    }
}

#[test]
fn version_1_is_read_and_written_as_it_was_stored() {
    let stored: Value = serde_json::from_str(STORED).unwrap();
    for summary in [sample(), Summary::from_json(STORED).unwrap()] {
        let mut written: Value = serde_json::from_slice(&summary.to_json()).unwrap();
        without_additions(&mut written, &stored);
        assert_eq!(written, stored);
    }
}

#[test]
fn unknown_fields_are_ignored() {
    let mut json: Value = serde_json::from_slice(&sample().to_json()).unwrap();
    for place in [
        "",
        "/overview",
        "/host/0",
        "/device/0",
        "/device/0/time",
        "/breakdown/0",
        "/memory",
    ] {
        json.pointer_mut(place).unwrap()["added_later"] = json!({"a": [1.5]});
    }
    assert_eq!(Summary::from_json(&json.to_string()).unwrap(), sample());
}

#[test]
fn a_summary_cut_anywhere_is_called_cut_short() {
    for length in (1..STORED.trim_end().len()).filter(|&length| STORED.is_char_boundary(length)) {
        assert_eq!(
            Summary::from_json(&STORED[..length])
                .unwrap_err()
                .to_string(),
            "the file is cut short"
        );
    }
}

#[test]
fn the_text_marks_estimates_and_ends_with_the_answer() {
    let text = words(&terminal::summary(&sample(), Rows::Top));
    let mut rest = text.as_str();
    for expected in [
        "summary of solver (pid 4242 on node1, rank 0) Sampled: one command in 10",
        "wall 10.0 ms, device busy ~500 us, host waiting 1.12 ms, building programs 5.00 ms, transfers ~100 us",
        "reduce - - 4 - - - Transfers",
        "clEnqueueReadBuffer 100 us 100.0% 1 100 us 1.00 MB 10.0 GB/s",
        "Kernels on Café GPU #1, sub-device 2",
        "saxpy ~400 us ~100.0% 21 10.0 us ~19.5 us ~30.0 us",
        "clBuildProgram 5.00 ms 50.0% 2 2.50 ms",
        "the command failed 1",
        "Where the time went on Café GPU #1, sub-device 2",
        "busy in kernels ~400 us ~4.0%",
        "clBuildProgram gave CL_BUILD_PROGRAM_FAILURE once",
        "Verdict: What the device did",
    ] {
        rest = rest
            .split_once(expected)
            .unwrap_or_else(|| panic!("no {expected:?} in {rest}"))
            .1;
    }
}

#[test]
fn names_cannot_act_on_the_terminal() {
    let (mut summary, name) = (sample(), "a\"b\n\u{1b}[2J\u{9b}\u{202e}");
    let lines = terminal::summary(&summary, Rows::Top).lines().count();
    (
        summary.process.program,
        summary.device[0].name,
        summary.device[0].device,
    ) = (name.into(), name.into(), name.into());
    let text = terminal::summary(&summary, Rows::Top);
    assert_eq!(text.matches(r#"a"b\n\u{1b}[2J\u{9b}\u{202e}"#).count(), 3);
    assert_eq!(text.lines().count(), lines);
}

#[test]
fn long_names_and_many_rows_fit_a_terminal_and_all_are_there_on_request() {
    let mut summary = sample();
    let names = Vec::from_iter((0..30).map(|index| format!("k{index}_{}_end", "x".repeat(150))));
    let entry = summary.device[0].clone();
    summary.device = Vec::from_iter(names.iter().map(|name| analysis::summary::DeviceEntry {
        name: name.clone(),
        ..entry.clone()
    }));
    let [top, all] = [Rows::Top, Rows::All].map(|rows| terminal::summary(&summary, rows));
    assert!(
        top.lines()
            .chain(all.lines())
            .all(|line| line.chars().count() <= 100)
    );
    assert!(
        words(&top).contains("20 more (see --all) ~8.00 ms ~66.7% 420"),
        "{top}"
    );
    let unwrapped = String::from_iter(all.split_whitespace());
    assert!(names.iter().all(|name| unwrapped.contains(name)));
}
