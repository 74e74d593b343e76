//! Timelines as Perfetto's trace processor reads them. `python3` needs `tests/perfetto/requirements.txt`.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use tracy_opencl_outputs::timeline::{Slice, Timeline, Track};
use tracy_opencl_outputs::{FilePattern, Process, Settings};

/// A monotonic clock after a month of uptime.
const EPOCH: u64 = 2_600_000_123_456_789;

fn open(settings: Settings) -> (TempDir, PathBuf, Timeline) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("timeline.json");
    let settings = Settings {
        timeline: Some(FilePattern::parse(&path).unwrap()),
        ..settings
    };
    let process = Process {
        hostname: "node".into(),
        pid: 7,
        rank: None,
        program: "app".into(),
    };
    let timeline = Timeline::open(&settings, &process).unwrap();
    (folder, path, timeline)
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

/// Launches whose commands each last `duration_ns` and start 1001 ns apart, with the commands flushed first.
fn launch(
    timeline: &Timeline,
    track: &mut Track,
    order: impl Iterator<Item = u64>,
    duration_ns: u64,
) {
    let (mut host, mut device) = (Vec::new(), Vec::new());
    for number in order {
        let start_ns = EPOCH + number * 1001;
        let call = Slice {
            name: "clEnqueueTask",
            start_ns,
            duration_ns: 500,
            arrow: Some(number),
            ..Slice::default()
        };
        timeline.host_slice(&mut host, 7, &call);
        timeline.device_slice(
            &mut device,
            track,
            &Slice {
                name: "saxpy",
                start_ns: start_ns + 300,
                duration_ns,
                ..call
            },
        );
    }
    timeline.flush(&mut device);
    timeline.flush(&mut host);
}

#[test]
fn overlapping_commands_in_any_order_all_show_with_their_arrows() {
    let (_folder, path, timeline) = open(Settings::default());
    let mut name = Vec::new();
    timeline.name_thread(&mut name, 7, "main");
    timeline.flush(&mut name);
    launch(
        &timeline,
        &mut Track::new("queue 1"),
        (0..500).map(|number| number * 137 % 500),
        3500,
    );
    launch(&timeline, &mut Track::new("queue 2"), 500..510, 0);
    timeline.close();

    let expected = json!({
        "host": {"clEnqueueTask": 510}, "device": {"saxpy": 510}, "flows": {"clEnqueueTask -> saxpy": 510},
        "tracks": {"main": 510, "queue 1": 500, "queue 2": 10},
        "nested": 0, "processes": ["app (pid 7 on node)"], "problems": {},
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
    let (_folder, path, timeline) = open(Settings::default());
    launch(&timeline, &mut Track::new("queue"), (0..2000).rev(), 1001);
    let exact = format!("sum((ts - {EPOCH}) % 1001 = 300 and dur = 1001 and depth = 0)");
    let sql = format!(
        "select json_array(count(distinct track_id), {exact}) from slice where category = 'device'"
    );
    assert_eq!(perfetto(&path, &["--sql", &sql]), json!([1, 2000]));
}

#[test]
fn a_file_that_was_never_closed_or_was_cut_in_a_record_is_readable() {
    let (_folder, path, timeline) = open(Settings::default());
    launch(&timeline, &mut Track::new("queue"), 0..100, 900);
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
    let (_folder, path, timeline) = open(Settings::default());
    let (name, mut buffer) = ("a\"}],\\\n\u{1b}[31mé", Vec::new());
    let slice = Slice {
        name,
        start_ns: 1,
        duration_ns: 1,
        detail: Some(name),
        error: Some("CL_INVALID_VALUE"),
        arrow: None,
    };
    timeline.host_slice(&mut buffer, 7, &slice);
    timeline.flush(&mut buffer);
    let sql = "select json_array(name, extract_arg(arg_set_id, 'args.detail'), extract_arg(arg_set_id, 'args.error')) from slice";
    assert_eq!(
        perfetto(&path, &["--sql", sql]),
        json!([name, name, "CL_INVALID_VALUE"])
    );
}

#[test]
fn a_sampled_timeline_says_so_in_its_process_name() {
    let (_folder, path, timeline) = open(Settings {
        sample: 100.try_into().unwrap(),
        ..Settings::default()
    });
    launch(&timeline, &mut Track::new("queue"), 0..1, 900);
    assert_eq!(
        perfetto(&path, &[])["processes"],
        json!(["app (pid 7 on node), sampled: one command in 100"])
    );
}
