//! Records go into a file and come back, whatever has happened to the file.

#[path = "../../record/tests/support/mod.rs"]
mod records;

use std::cell::RefCell;
use std::fs;
use std::io::Cursor;
use std::path::Path;

use proptest::prelude::*;
use record::time::HostTime;
use record::{
    ArgumentKind, Built, CacheMiss, Call, Code, Command, CommandKind, CommandName, Consumer,
    Counted, Detail, DeviceIdentity, EventCost, Fault, Frame, Function, Header, Kernel, Module,
    Nesting, Object, ObjectKind, Parameter, Poll, Process, ProfileMark, ProfileStep, Program,
    ProgramText, RawStack, Record, Region, Resources, Sample, Selection, Setup, Stack, Timed,
    Tracing, Unreturned, Usage, WorkSize, Zone,
};
use tracy_opencl_recording::channel::{CAPACITY, Fate, Greeting, Sender, ThreadSender};
use tracy_opencl_recording::{Ending, Origin, ReadError, Recording, folder};

/// Users keep files like these. Never change them.
const STORED_2: &[u8] = include_bytes!("data/recording-v2.tclrec");
const STORED: &[u8] = include_bytes!("data/recording-v1.tclrec");

struct Listing<'a>(&'a RefCell<Vec<String>>);

impl Consumer for Listing<'_> {
    fn consume(&mut self, record: &Record<'_>) {
        self.0.borrow_mut().push(format!("{record:?}"));
    }
}

fn origin(run: &str, rank: Option<u32>, job: &str) -> Origin {
    let process = Process {
        hostname: "node/1".into(),
        pid: 42,
        rank,
        program: "python3".into(),
        script: Some("solver.py".into()),
    };
    let header = Header {
        has_arguments: false,
        process,
        sample: 1,
        budget_ppm: 0,
        kernels: None,
    };
    Origin {
        header,
        began_ns: 1000,
        run: run.into(),
        job: job.into(),
        ..Origin::default()
    }
}

/// Every kind of record, with every field in use. Its `n`th round lies after the one before.
fn round(consumer: &mut impl Consumer, n: i64) {
    let parameters = ArgumentKind::ALL.map(|kind| Parameter(format!("{kind:?}").into(), kind));
    let function = Function {
        parameters: parameters.to_vec().into(),
        ..records::function(200, "clEverything")
    };
    let name = CommandName {
        demangled: Some("saxpy(float*)".into()),
        program: Some(
            Program {
                id: u64::MAX - 1,
                options: "-DN=4".into(),
                ..Program::default()
            }
            .into(),
        ),
        ..records::name(7, "säxpy \"\n", CommandKind::Kernel)
    };
    let mut queue = records::queue(2, "Queue 2", "Café GPU", Some(0));
    (queue.device.compute_units, queue.device.bus_bytes_per_ns) = (132, 1);
    let (at, id) = (2000 + n * 1000, 1024 + n as u64);
    let work = WorkSize {
        global: [640, 480, 2],
        local: [16, 8, 1],
    };
    let command = Command {
        selection: Selection::First,
        is_blocking: true,
        bytes: u64::MAX,
        work,
        ..records::command(id, &name, &queue)
    };
    let object = Object {
        kind: ObjectKind::Usm,
        handle: 0x7fff_0000_0000 - id,
        bytes: 4096,
    };
    let arguments = [1, -1_i64 as u64, 0x7000, 1, 0x7100, 0x102b, 4, 2, 33, 2, id];
    let call = Call {
        arguments: &arguments,
        ..records::call(&function, at, 100)
    };
    let later = |by| Call {
        began: call.began + by,
        returned: call.returned + by,
        ..call
    };
    consumer.consume(&Record::Thread(9, "worker"));
    consumer.consume(&Record::Made(object));
    consumer.consume(&Record::Call(&Call {
        made: Some(0),
        text: "-DX",
        command: Some(command),
        stack: 3,
        detail: Detail::all(id << 40)[n as usize % 6],
        ..call
    }));
    consumer.consume(&Record::Call(&Call {
        status: -11,
        depth: 2,
        note: &"log ".repeat(40),
        ..later(100)
    }));
    for (poll, by) in [(Poll::MoreMayFollow, 200), (Poll::Last, 300)] {
        consumer.consume(&Record::Call(&Call {
            poll: Some(poll),
            ..later(by)
        }));
    }
    consumer.consume(&Record::Timed(&Timed {
        stack: 3,
        ..records::timed(command, at, 400, 50)
    }));
    let frame = |function: &str, line| Frame {
        function: function.into(),
        file: "src/löser.c".into(),
        line,
    };
    consumer.consume(&Record::Stack(&Stack {
        id: 3,
        frames: vec![frame("launch", 0), frame("main", 12)],
        site: 1,
        code: "launch();".into(),
        has_names: n % 2 == 0,
    }));
    let resources = Resources {
        local_bytes: Some(0),
        private_bytes: None,
        registers: Some(32),
        spill_bytes: Some(16),
    };
    consumer.consume(&Record::Kernel(&Kernel {
        width: 0,
        name: &name,
        queue: &queue,
        source: "kernel void\nsaxpy() {}",
        source_line: 40,
        resources,
    }));
    consumer.consume(&Record::Timed(&Timed {
        timing: Err(Fault::Failed(-5)),
        ..records::timed(command, at, 0, 0)
    }));
    let nested = |id, name: &str, outer| Nesting {
        id,
        name: name.into(),
        outer,
    };
    let nesting = &nested(5, "pöst", Some(nested(3, "frame", None).into()));
    let (zones, began, ended) = (Some(nesting), HostTime(at + 500), HostTime(at + 700));
    consumer.consume(&Record::Call(&Call {
        zones,
        bytes: 64,
        is_building: true,
        ..later(500)
    }));
    consumer.consume(&Record::Built(&Built {
        function: &records::function(200, "clEverything"),
        began,
        returned: began + 100,
        ended,
        stack: 3,
        zones,
    }));
    consumer.consume(&Record::Tracing(&Tracing {
        began,
        ended,
        zones,
    }));
    let values = std::array::from_fn(|metric| (metric != 2).then_some(metric as u32 * 100));
    consumer.consume(&Record::Sample(&Sample {
        device: &queue.device,
        began,
        ended,
        values,
    }));
    consumer.consume(&Record::TimedAgain(&Timed {
        zones,
        ..records::timed(command, at, 400, 50)
    }));
    consumer.consume(&Record::Zone(&Zone {
        id: 0,
        nesting,
        began,
        ended,
        shared_ns: n as u64 % 3,
        is_interleaved: n % 4 == 0,
    }));
    consumer.consume(&Record::Released(object));
    consumer.consume(&Record::QueueClosed(&queue));
}

fn expected(rounds: i64) -> Vec<String> {
    let all = RefCell::default();
    (0..rounds).for_each(|n| round(&mut Listing(&all), n));
    all.into_inner()
}

/// Two threads take turns, and the reader takes a round now and then.
fn record(rounds: i64, ends: bool, write: fn(&mut ThreadSender, i64)) -> Vec<u8> {
    let (place, origin) = (tempfile::tempdir().unwrap(), origin("a", None, ""));
    let mut file = folder::begin(place.path(), &origin, true).unwrap();
    let (sender, mut receiver) = Sender::private(&Greeting::default(), CAPACITY).unwrap();
    let mut threads = [(); 2].map(|()| sender.thread().0);
    for n in 0..rounds {
        write(&mut threads[n as usize % 2], n);
        if n % 500 == 7 {
            file.append(&receiver.next_round(false));
        }
    }
    if ends {
        sender.end(HostTime(1_000_000_000), Fate::Exited);
    }
    file.append(&receiver.next_round(false));
    fs::read(place.path().join("node_1-42.tclrec")).unwrap()
}

/// As [`round`], with what version 2 has added.
fn round_of_version_2(consumer: &mut impl Consumer, n: i64) {
    round(consumer, n);
    let (function, name) = (
        records::function(3, "clEnqueueTask"),
        records::name(n as u32 + 10, "k", CommandKind::Kernel),
    );
    let queue = records::queue(1, "Queue 1", "GPU", None);
    let setup = Some(Setup {
        has_own_event: n % 2 == 0,
        has_own_profiling: n % 3 == 0,
    });
    let command = Command {
        setup,
        selection: Selection::LeftOut,
        ..records::command(0, &name, &queue)
    };
    for (example, command) in [(2 * n as u64, Some(command)), (2 * n as u64 + 1, None)] {
        let counted = Counted {
            example,
            function: &function,
            duration_ns: 70,
            command,
        };
        (0..3).for_each(|_| consumer.consume(&Record::Counted(&counted)));
    }
    let module = Module {
        id: 1,
        path: "/opt/äpp".into(),
        build_id: vec![0, 0xff, 7],
    };
    let python = vec![Frame {
        function: "solve".into(),
        file: "a.py".into(),
        line: 3,
    }];
    let identity = DeviceIdentity {
        device: queue.device.clone(),
        platform: "P".into(),
        name: "GPU".into(),
        driver_version: "1.2".into(),
        uuid: vec![0xff; 16],
        wants_event_cost: true,
    };
    let cost = EventCost {
        event_ns: 1,
        timed_ns: 2,
        profiled_transfer_ns: 3,
        profiled_kernel_ns: 4,
    };
    let (began, step) = (Some(HostTime(5)), ProfileStep::ALL[n as usize % 5]);
    for record in [
        Record::RawStack(&RawStack {
            id: 4,
            native: vec![(module.into(), u64::MAX)],
            python,
        }),
        Record::Device(&identity),
        Record::EventCost(1, &cost),
        Record::Lost(9),
        Record::Waits(&[0x7f00_0000_1000, u64::MAX]),
        Record::Region(Region {
            start: 4096,
            bytes: 8,
        }),
        Record::OutOfOrder(77),
        Record::ProgramText(&ProgramText {
            id: 5,
            hash: u64::MAX,
            source: "kernel void k() {}",
        }),
        Record::CacheMiss(&CacheMiss {
            began: HostTime(5),
            is_off: n % 2 == 0,
            cache: "/var/cache",
        }),
        Record::Code(&Code {
            file: "a.py",
            line: 3,
            text: "go()",
            is_wrapper: n % 2 == 0,
        }),
        Record::Usage(Usage {
            at: HostTime(2900 + n * 1000),
            running_ns: 7 * n as u64,
            sleeps: 2,
        }),
        Record::Unreturned(&Unreturned {
            thread: 9,
            function: "clFinish",
            began,
            stack: 4,
        }),
        Record::Profile(ProfileMark {
            id: 8,
            at: HostTime(2900 + n * 1000),
            step,
        }),
    ] {
        consumer.consume(&record);
    }
}

fn expected_of_version_2(rounds: i64) -> Vec<String> {
    let all = RefCell::default();
    (0..rounds).for_each(|n| round_of_version_2(&mut Listing(&all), n));
    all.into_inner()
}

fn read(bytes: &[u8]) -> Result<(Vec<String>, Ending), ReadError> {
    let all = RefCell::default();
    let ending =
        Recording::open(Cursor::new(bytes))?.replay(|_, record| Listing(&all).consume(record))?;
    Ok((all.into_inner(), ending))
}

fn calls(listing: &[String]) -> Vec<&String> {
    listing
        .iter()
        .filter(|line| line.starts_with("Call"))
        .collect()
}

fn sorted(mut listing: Vec<String>) -> Vec<String> {
    listing.sort();
    listing
}

#[test]
fn every_record_comes_back_and_the_threads_calls_are_in_order() {
    let ((found, ending), expected) = (
        read(&record(9000, true, round_of_version_2)).unwrap(),
        expected_of_version_2(9000),
    );
    assert_eq!(calls(&found), calls(&expected));
    assert_eq!(sorted(found), sorted(expected));
    assert_eq!(
        ending,
        Ending {
            time: HostTime(1_000_000_000),
            is_whole: true,
            has_end: true,
            is_cut_short: false
        }
    );
}

#[test]
fn version_1_is_read_as_it_was_stored() {
    let (found, ending) = read(STORED).unwrap();
    assert_eq!(sorted(found), sorted(expected(12)));
    assert!(ending.is_whole);
    assert_eq!(
        Recording::open(Cursor::new(STORED)).unwrap().origin,
        origin("a", None, "")
    );
}

#[test]
fn version_2_is_read_as_it_was_stored() {
    let (found, ending) = read(STORED_2).unwrap();
    assert_eq!(sorted(found), sorted(expected_of_version_2(12)));
    assert!(ending.is_whole);
}

#[test]
fn version_2_is_written_as_it_was_stored() {
    // Marks hold the time of writing.
    let without_marks = |file: &[u8]| {
        let number = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap());
        let (mut at, mut chunks) = (32 + number(12) as usize, Vec::new());
        while at < file.len() {
            let chunk = &file[at..][..number(at + 4) as usize];
            chunks.extend((number(at) != u32::MAX).then(|| chunk.to_vec()));
            at += chunk.len();
        }
        chunks
    };
    assert_eq!(
        without_marks(&record(12, true, round_of_version_2)),
        without_marks(STORED_2)
    );
}

#[test]
fn a_changed_or_missing_byte_of_version_2_never_gives_other_records() {
    let all = expected_of_version_2(12);
    for at in (0..STORED_2.len()).step_by(17) {
        let mut bytes = STORED_2.to_vec();
        bytes[at] ^= 1 << (at % 8);
        assert!(read(&bytes).is_err(), "{at}");
        if let Ok((found, ending)) = read(&STORED_2[..at]) {
            assert!(
                ending.is_cut_short && found.iter().all(|record| all.contains(record)),
                "{at}"
            );
        }
    }
}

#[test]
fn a_recording_without_its_end_is_all_there_but_not_whole() {
    let (found, ending) = read(&record(5, false, round)).unwrap();
    assert_eq!(sorted(found), sorted(expected(5)));
    assert_eq!(
        ending,
        Ending {
            time: HostTime(6700),
            is_whole: false,
            has_end: false,
            is_cut_short: false
        }
    );
}

#[test]
fn a_file_cut_anywhere_gives_what_it_holds_and_says_so() {
    let (all, mut most) = (expected(12), 0);
    for length in 0..STORED.len() {
        match read(&STORED[..length]) {
            Ok((found, ending)) => {
                assert!(ending.is_cut_short && !ending.is_whole, "{length}");
                assert!(
                    found.len() >= most && found.iter().all(|record| all.contains(record)),
                    "{length}"
                );
                most = found.len();
            }
            Err(error) => assert!(
                matches!(error, ReadError::CutShort) && most == 0,
                "{length}: {error}"
            ),
        }
    }
    assert_eq!(most, all.len());
}

#[test]
fn a_changed_byte_is_refused_unless_it_is_unused() {
    let (whole, mut refused) = (read(STORED).unwrap(), 0);
    for at in 0..STORED.len() {
        let mut bytes = STORED.to_vec();
        bytes[at] ^= 1 << (at % 8);
        match read(&bytes) {
            Ok(found) => assert!(found == whole && STORED[at] == 0, "{at}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 3000, "{refused}");
}

#[test]
fn errors_tell_the_cause() {
    let with = |at: usize, byte| {
        let mut bytes = STORED.to_vec();
        bytes[at] = byte;
        read(&bytes).unwrap_err().to_string()
    };
    assert_eq!(with(0, b'{'), "not a recording");
    assert!(with(8, 3).starts_with("the recording is of version 3, newer"));
    assert_eq!(
        with(40, b'?'),
        "the recording is damaged near byte 32: its checksum is wrong"
    );
}

/// The stored sample's first part, and then one sound chunk with these bytes as its records.
fn with_records(records: &[u8]) -> Vec<u8> {
    let start = 32 + u32::from_le_bytes(STORED[12..16].try_into().unwrap()) as usize;
    let size = (16 + records.len()).next_multiple_of(1024);
    let first = [0, size as u32].map(u32::to_le_bytes).concat();
    let second = [
        records.len() as u32,
        crc32fast::hash(&[&first, records].concat()),
    ]
    .map(u32::to_le_bytes)
    .concat();
    let mut file = [&STORED[..start], &first, &second, records].concat();
    file.resize(start + size, 0);
    let length = (file.len() as u64).to_le_bytes();
    file[24..32].copy_from_slice(
        &[
            &length[..6],
            &crc32fast::hash(&length[..6]).to_le_bytes()[..2],
        ]
        .concat(),
    );
    file
}

fn first_chunk() -> Vec<u8> {
    let start = 32 + u32::from_le_bytes(STORED[12..16].try_into().unwrap()) as usize;
    let used = u32::from_le_bytes(STORED[start + 8..start + 12].try_into().unwrap()) as usize;
    STORED[start + 16..][..used].to_vec()
}

#[test]
fn kinds_numbers_and_texts_of_a_later_release_are_skipped() {
    let unknown_kind = [0xff, 0x7f, 3, 1, 2, 3];
    let thread_with_more = [1, 8, 0b101, 18, 4, 1, b'a', 2, b'b', b'c'];
    let (found, _) = read(&with_records(
        &[&unknown_kind[..], &thread_with_more].concat(),
    ))
    .unwrap();
    assert_eq!(found, [r#"Thread(9, "a")"#]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, failure_persistence: None, ..ProptestConfig::default() })]

    /// The checksums are made to fit, so that the damage reaches the decoder.
    #[test]
    fn no_records_can_make_the_reader_fail_but_by_an_error(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), Just(0xff)], 0..12_usize), 1..6),
    ) {
        let mut records = first_chunk();
        for (at, byte, repeats) in edits {
            let at = at.index(records.len());
            records.splice(at..=at, std::iter::repeat_n(byte, repeats.saturating_sub(2).max(1)));
        }
        match read(&with_records(&records)) {
            Ok((found, ending)) => prop_assert!(found.len() <= records.len() / 2 && !ending.is_cut_short),
            Err(error) => prop_assert!(matches!(error, ReadError::Damaged(..)), "{}", error),
        }
    }

    #[test]
    fn no_length_is_believed(at in 0..STORED.len() / 4, length in prop_oneof![Just(u32::MAX), any::<u32>()]) {
        let mut bytes = STORED.to_vec();
        bytes[at * 4..][..4].copy_from_slice(&length.to_le_bytes());
        if let Ok((found, _)) = read(&bytes) {
            prop_assert_eq!(found.len(), expected(12).len());
        }
    }
}

fn names(place: &Path) -> Vec<String> {
    let entries = fs::read_dir(place).unwrap();
    sorted(
        entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect(),
    )
}

#[test]
fn only_an_earlier_runs_recordings_are_removed() {
    let place = tempfile::tempdir().unwrap();
    let leave = |name: &str, origin: Origin| {
        let recorder = folder::begin(place.path(), &origin, true).unwrap();
        fs::rename(
            place.path().join("node_1-42.tclrec"),
            place.path().join(name),
        )
        .unwrap();
        recorder
    };
    leave("earlier.tclrec", origin("old", None, ""));
    leave("same-rank.tclrec", origin("old", Some(1), "job"));
    leave("other-job.tclrec", origin("old", Some(2), "other"));
    leave("sibling.tclrec", origin("beside", Some(2), "job"));
    leave("same-run.tclrec", origin("new", None, ""));
    leave("saved.copy", origin("old", None, ""));
    let _running = leave("running.tclrec", origin("old", None, ""));
    fs::write(place.path().join("notes.tclrec"), "mine").unwrap();

    folder::prepare(place.path(), &origin("new", Some(1), "job")).unwrap();
    assert_eq!(
        names(place.path()),
        [
            "notes.tclrec",
            "running.tclrec",
            "same-run.tclrec",
            "saved.copy",
            "sibling.tclrec"
        ]
    );
}
