use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use record::Process;
use settings::FilePattern;
use tracy_opencl_outputs::{ClaimedFile, Sink};

fn process(rank: Option<u32>) -> Process {
    Process {
        hostname: "node".into(),
        pid: 12,
        rank,
        program: "app".into(),
        script: None,
    }
}

fn claim(folder: &Path, run: Option<&Path>) -> ClaimedFile {
    ClaimedFile::claim(
        &FilePattern::parse("out.json").unwrap().within(folder),
        &Process {
            pid: std::process::id(),
            ..process(None)
        },
        run,
    )
    .unwrap()
}

#[test]
fn placeholders_expand_and_ranks_never_share_a_name() {
    for (pattern, rank, expected) in [
        ("%h-%p-%r-%%p.json", Some(3), "node-12-3-%p.json"),
        ("out-%r.json", None, "out-0.json"),
        ("out.json", Some(0), "out.json"),
        ("out.json", Some(3), "out.rank3.json"),
        ("%%r-%h", Some(3), "%r-node.rank3"),
    ] {
        let pattern = FilePattern::parse(pattern)
            .unwrap()
            .within(Path::new("/100%p"));
        assert_eq!(
            pattern.expand(&process(rank)),
            Path::new("/100%p").join(expected)
        );
    }
}

#[test]
fn a_run_keeps_the_file_of_each_process_and_replaces_an_earlier_runs() {
    let [folder, first, second] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let [first_run, second_run] = [&first, &second].map(|run| run.path());
    claim(folder.path(), Some(first_run))
        .replace(b"one")
        .unwrap();
    claim(folder.path(), Some(first_run))
        .replace(b"two")
        .unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!([read("out.json"), read("out.2.json")], ["one", "two"]);

    claim(folder.path(), Some(second_run));
    assert_eq!(read("out.json"), "");
}

#[test]
fn without_a_run_folder_only_a_file_from_before_the_process_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.json");
    fs::write(&path, "earlier").unwrap();
    File::open(&path)
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    let first = claim(folder.path(), None);
    assert_eq!((&first.path, fs::read(&path).unwrap()), (&path, Vec::new()));
    assert!(
        claim(folder.path(), None).path.ends_with("out.2.json"),
        "it is still open"
    );

    first.replace(b"this run's").unwrap();
    close_a_second_later(first);
    assert!(claim(folder.path(), None).path.ends_with("out.2.json"));
}

/// A process's start is known only to a clock tick, which a test can outrun.
fn close_a_second_later(file: ClaimedFile) {
    File::open(&file.path)
        .unwrap()
        .set_modified(SystemTime::now() + std::time::Duration::from_secs(1))
        .unwrap();
}

#[test]
fn a_full_disk_stops_the_sink() {
    let pattern = FilePattern::parse("/dev/full").unwrap();
    let file = ClaimedFile::claim(&pattern, &process(Some(1)), None).unwrap();
    let mut sink = Sink::new(Some(file));
    sink.buffer.extend(b"line\n");
    assert!(sink.is_open());
    sink.flush();
    assert!(!sink.is_open() && sink.buffer.is_empty());
}
