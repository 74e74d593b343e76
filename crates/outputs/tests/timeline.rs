//! Timelines as Perfetto's trace processor reads them. `python3` needs `tests/perfetto/requirements.txt`.

#[path = "../../record/tests/support/mod.rs"]
mod records;

use std::path::{Path, PathBuf};
use std::process::Command;

use record::time::{HostTime, Window};
use record::{Call, CommandKind, Header, Process, Record};
use serde_json::{Value, json};
use settings::FilePattern;
use tempfile::TempDir;
use tracy_opencl_outputs::timeline::{Place, Timeline};
use tracy_opencl_outputs::{ClaimedFile, Sink};

/// A month into the run.
const EPOCH: i64 = 2_600_000_123_456_789;

fn open(sample: u32) -> (TempDir, PathBuf, Timeline) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("timeline.json");
    let process = Process {
        hostname: "node".into(),
        pid: 7,
        rank: None,
        program: "app".into(),
        script: None,
    };
    let file = ClaimedFile::claim(&FilePattern::parse(&path).unwrap(), &process, None);
    let sink = Sink::new(Some(file.unwrap()));
    let place = Place {
        pid: 7,
        index: (0, 1),
        began: HostTime(0),
        clock_rate: 0.0,
        uses_wall_clock: false,
        window: Window::default(),
    };
    (
        folder,
        path,
        Timeline::new(
            sink,
            &Header {
                has_arguments: true,
                process,
                sample,
                kernels: None,
                budget_ppm: 0,
            },
            place,
        ),
    )
}

fn perfetto(path: &Path, arguments: &[&str]) -> Value {
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/perfetto/read_timeline.py"
    );
    let output = Command::new("python3")
        .arg(script)
        .arg(path)
        .args(arguments)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Launches whose commands each last `duration_ns` and start 1001 ns apart.
fn launch(
    timeline: &mut Timeline,
    (number, queue): (u32, &str),
    order: impl Iterator<Item = i64>,
    duration_ns: i64,
) {
    let (task, saxpy) = (
        records::function(0, "clEnqueueTask"),
        records::name(0, "saxpy", CommandKind::Kernel),
    );
    let queue = records::queue(number, queue, "GPU", None);
    timeline.consume(0, &Record::Thread(7, "main"));
    for id in order {
        let (began, command) = (
            EPOCH + id * 1001,
            records::command(id as u64, &saxpy, &queue),
        );
        timeline.consume(
            0,
            &Record::Call(&Call {
                command: Some(command),
                ..records::call(&task, began, 500)
            }),
        );
        // The timeline adds a nanosecond.
        timeline.consume(
            1,
            &Record::Timed(&records::timed(command, began, 299, duration_ns)),
        );
    }
    timeline.flush();
}

#[test]
fn overlapping_commands_in_any_order_all_show_with_their_arrows() {
    let (_folder, path, mut timeline) = open(1);
    launch(
        &mut timeline,
        (1, "queue 1"),
        (0..500).map(|number| number * 137 % 500),
        3500,
    );
    launch(&mut timeline, (2, "queue 2"), 500..510, 0);
    Timeline::close(&mut timeline.finish());

    let expected = json!({
        "host": {"clEnqueueTask": 510}, "device": {"saxpy": 510}, "flows": {"clEnqueueTask -> saxpy": 510},
        "tracks": {"main": 510, "queue 1": 500, "queue 2": 10},
        "zones": {}, "nested": 0, "processes": ["app (pid 7 on node)"], "problems": {},
    });
    assert_eq!(perfetto(&path, &[]), expected);
    assert!(
        serde_json::from_slice::<Value>(&std::fs::read(path).unwrap())
            .unwrap()
            .is_array()
    );
}

#[test]
fn back_to_back_commands_keep_one_row_and_their_nanoseconds_even_in_reverse() {
    let (_folder, path, mut timeline) = open(1);
    launch(&mut timeline, (1, "queue"), (0..2000).rev(), 1001);
    let exact = format!("sum((ts - {EPOCH}) % 1001 = 300 and dur = 1001 and depth = 0)");
    let sql = format!(
        "select json_array(count(distinct track_id), {exact}) from slice where category = 'device'"
    );
    assert_eq!(perfetto(&path, &["--sql", &sql]), json!([1, 2000]));
}

#[test]
fn a_file_that_was_never_closed_or_was_cut_in_a_record_is_readable() {
    let (_folder, path, mut timeline) = open(1);
    launch(&mut timeline, (1, "queue"), 0..100, 900);
    assert_eq!(
        perfetto(&path, &[])["flows"],
        json!({"clEnqueueTask -> saxpy": 100})
    );

    let whole = std::fs::read(&path).unwrap();
    std::fs::write(&path, &whole[..whole.len() - 30]).unwrap();
    assert_eq!(
        perfetto(&path, &[])["flows"],
        json!({"clEnqueueTask -> saxpy": 99})
    );
}

#[test]
fn names_and_details_stay_text() {
    let (_folder, path, mut timeline) = open(1);
    let name = "a\"}],\\\n\u{1b}[31mé";
    timeline.consume(0, &Record::Thread(7, name));
    timeline.consume(
        0,
        &Record::Call(&Call {
            note: name,
            status: -30,
            ..records::call(&records::function(0, name), 1, 1)
        }),
    );
    timeline.flush();
    let sql = "select json_array(name, extract_arg(arg_set_id, 'args.detail'), extract_arg(arg_set_id, 'args.error')) from slice";
    assert_eq!(
        perfetto(&path, &["--sql", sql]),
        json!([name, name, "CL_INVALID_VALUE"])
    );
}

#[test]
fn a_sampled_timeline_says_so_in_its_process_name() {
    let (_folder, path, mut timeline) = open(100);
    launch(&mut timeline, (1, "queue"), 0..1, 900);
    assert_eq!(
        perfetto(&path, &[])["processes"],
        json!(["app (pid 7 on node), sampled: one command in 100"])
    );
}
