use serde_json::{Value, json};
use tracy_opencl_outputs::summary::{
    CommandKind, CommandTally, DeviceEntry, ErrorEntry, HostEntry,
};
use tracy_opencl_outputs::{Distribution, Process, Settings, Summary};

/// Users keep files like this one. Never change it.
const STORED: &str = include_str!("data/summary-v1.json");

fn times(values: &[u64]) -> Distribution {
    let mut times = Distribution::new();
    values.iter().for_each(|&ns| times.record(ns));
    times
}

fn sample() -> Summary {
    let process = Process {
        hostname: "node1".into(),
        pid: 4242,
        rank: Some(0),
        program: "solver".into(),
    };
    let mut summary = Summary::new(
        &process,
        &Settings {
            sample: 10.try_into().unwrap(),
            ..Settings::default()
        },
    );
    for (name, errors, values) in [
        ("clFinish", 0, &[400_000, 600_000][..]),
        ("clBuildProgram", 1, &[2_000_000, 3_000_000]),
    ] {
        summary.host.push(HostEntry {
            estimated: false,
            name: name.into(),
            errors,
            time: times(values),
        });
    }
    let kernel = CommandTally {
        count: 21,
        skipped: 18,
        bytes: 0,
        time: times(&[10_000, 30_000]),
        wait: times(&[5000, 7000]),
    };
    let read = CommandTally {
        count: 1,
        skipped: 0,
        bytes: 1_000_000,
        time: times(&[100_000]),
        wait: times(&[2000]),
    };
    let left_out = CommandTally {
        count: 4,
        skipped: 4,
        ..CommandTally::default()
    };
    summary.device = vec![
        DeviceEntry::new(
            "clEnqueueReadBuffer",
            "Café GPU #1",
            None,
            CommandKind::Transfer,
            &read,
        ),
        DeviceEntry::new(
            "saxpy",
            "Café GPU #1",
            Some(2),
            CommandKind::Kernel,
            &kernel,
        ),
        DeviceEntry::new(
            "reduce",
            "Café GPU #1",
            None,
            CommandKind::Kernel,
            &left_out,
        ),
    ];
    summary.errors.push(ErrorEntry {
        function: "clBuildProgram".into(),
        error: "CL_BUILD_PROGRAM_FAILURE".into(),
        count: 1,
    });
    summary.unreleased.insert("cl_mem".into(), 2);
    summary.untimed.insert("the command failed".into(), 1);
    summary.complete = true;
    summary.add_up(10_000_000, 120_000);
    summary
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn version_1_is_read_and_written_as_it_was_stored() {
    assert_eq!(Summary::from_json(STORED).unwrap(), sample());
    assert_eq!(
        serde_json::from_slice::<Value>(&sample().to_json()).unwrap(),
        serde_json::from_str::<Value>(STORED).unwrap()
    );
}

#[test]
fn unknown_fields_are_ignored() {
    let mut json: Value = serde_json::from_str(STORED).unwrap();
    for place in ["", "/overview", "/host/0", "/device/0", "/device/0/time"] {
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
fn the_text_opens_with_where_the_time_went_and_marks_estimates() {
    let text = words(&sample().to_string());
    let mut rest = text.as_str();
    for expected in [
        "summary of solver (pid 4242 on node1, rank 0) Sampled: one command in 10",
        "10.0 ms 100.0% wall ~500 us ~5.0% device busy 1.12 ms 11.2% host waiting 5.00 ms 50.0% building programs ~100 us",
        "1.00 MB 10.0 GB/s clEnqueueReadBuffer - 4 0 - - - - - - - - - reduce",
        "Café GPU #1, sub-device 2",
        "~400 us 21 2 20.0 us 10.0 us",
        "5.00 ms 2 1 2.50 ms",
        "1 CL_BUILD_PROGRAM_FAILURE from clBuildProgram",
        "2 cl_mem",
        "1 the command failed",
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
    let lines = summary.to_string().lines().count();
    (
        summary.process.program,
        summary.device[0].name,
        summary.device[0].device,
    ) = (name.into(), name.into(), name.into());
    let text = summary.to_string();
    assert_eq!(text.matches(r#"a"b\n\u{1b}[2J\u{9b}\u{202e}"#).count(), 3);
    assert_eq!(text.lines().count(), lines);
}
