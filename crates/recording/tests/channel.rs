//! Records on their way from a process's threads to its reader.

#[path = "../../record/tests/support/mod.rs"]
mod records;

use record::time::HostTime;
use record::{Call, Consumer, Counted, Record};
use tracy_opencl_recording::channel::{Fate, Greeting, Receiver, Sender, ThreadSender};
use tracy_opencl_recording::{Origin, Replay};

const SMALL: usize = 128 << 10;

#[derive(Default)]
struct Seen {
    /// The thread and the status of each.
    calls: Vec<(u32, i32)>,
    lost: u64,
    /// The example of each, and how many calls came before it.
    counted: Vec<(u64, usize)>,
    unreturned: Vec<String>,
    threads: [u32; 8],
}

struct Reader(Receiver, Replay, Seen);

impl Reader {
    fn round(&mut self) -> &Seen {
        let Self(receiver, replay, seen) = self;
        let round = receiver.next_round(replay.holds_back());
        let added = replay.add(&round, |stream, record| match *record {
            Record::Thread(id, _) => seen.threads[stream] = id,
            Record::Call(call) => seen.calls.push((seen.threads[stream], call.status)),
            Record::Counted(call) => seen.counted.push((call.example, seen.calls.len())),
            Record::Lost(count) => seen.lost += count,
            Record::Unreturned(call) => seen.unreturned.push(format!("{call:?}")),
            _ => {}
        });
        added.unwrap();
        seen
    }
}

fn channel(capacity: usize) -> (Sender, Reader) {
    let (sender, receiver) = Sender::private(&Greeting::default(), capacity).unwrap();
    (
        sender,
        Reader(receiver, Replay::new(&Origin::default()), Seen::default()),
    )
}

fn thread(sender: &Sender, id: u32) -> ThreadSender {
    let mut stream = sender.thread().0;
    stream.consume(&Record::Thread(id, ""));
    stream
}

fn call(stream: &mut ThreadSender, at: HostTime, status: i32, note: &str) {
    let function = records::function(1, "clFlush");
    stream.consume(&Record::Call(&Call {
        status,
        note,
        ..records::call(&function, at.0, 0)
    }));
}

#[test]
fn a_reader_that_keeps_up_loses_nothing_in_little_memory() {
    let (sender, mut reader) = channel(SMALL);
    let (mut stream, note) = (thread(&sender, 7), "x".repeat(40_000));
    for number in 0..5000 {
        call(
            &mut stream,
            os::now(),
            number,
            &note[..number as usize * 7919 % note.len()],
        );
        reader.round();
    }
    let seen = reader.round();
    assert!(
        seen.lost == 0
            && seen
                .calls
                .iter()
                .copied()
                .eq((0..5000).map(|number| (7, number)))
    );
}

#[test]
fn without_room_records_are_counted_and_the_stream_goes_on_afterwards() {
    let (sender, mut reader) = channel(SMALL);
    let mut stream = thread(&sender, 7);
    (0..100_000).for_each(|number| call(&mut stream, os::now(), number, ""));
    let mut late = thread(&sender, 8);
    let (kept, lost) = (reader.round().calls.len(), reader.round().lost);
    assert_eq!((kept as u64 + lost, lost > 50_000), (100_001, true));
    call(&mut stream, os::now(), -1, "");
    call(&mut late, os::now(), -2, "");
    assert_eq!(reader.round().calls[kept..], [(7, -1), (8, -2)]);
}

#[test]
fn threads_that_share_few_blocks_get_each_record_read_or_counted() {
    let (sender, mut reader) = channel(SMALL);
    let write = |id| {
        let mut stream = thread(&sender, id);
        std::thread::spawn(move || {
            (0..100_000).for_each(|number| call(&mut stream, os::now(), number, ""))
        })
    };
    let writers = [1, 2, 3].map(write);
    while !writers.iter().all(|writer| writer.is_finished()) {
        reader.round();
    }
    let seen = reader.round();
    assert_eq!(seen.calls.len() as u64 + seen.lost, 300_000);
    for id in 1..=3 {
        assert!(
            seen.calls
                .iter()
                .filter(|call| call.0 == id)
                .is_sorted_by(|earlier, later| earlier < later)
        );
    }
}

#[test]
fn a_record_from_after_a_rounds_mark_waits_one_round_for_those_of_other_threads() {
    let (sender, mut reader) = channel(SMALL);
    let (mut first, mut second) = (thread(&sender, 1), thread(&sender, 2));
    call(&mut second, os::now() + 1_000_000_000_000, 0, "");
    assert_eq!(reader.round().calls, []);
    call(&mut first, os::now(), 0, "");
    assert_eq!(reader.round().calls, [(1, 0), (2, 0)]);
}

#[test]
fn the_end_tells_which_call_each_thread_was_in() {
    let (sender, mut reader) = channel(SMALL);
    let _streams = [(5, true), (6, false)].map(|(id, has_returned)| {
        let (mut stream, slot) = sender.thread();
        stream.consume(&Record::Thread(id, ""));
        slot.enter(&records::function(id, "clFinish"), HostTime(30), 4);
        has_returned.then(|| slot.leave());
        stream
    });
    sender.end(os::now(), Fate::Abrupt);
    let expected =
        r#"Unreturned { thread: 6, function: "clFinish", began: Some(HostTime(30)), stack: 4 }"#;
    assert_eq!(reader.round().unreturned, [expected]);
    assert!(!reader.1.end(|_, _| {}).unwrap().is_whole);
}

#[test]
fn counted_calls_come_before_the_next_record_or_at_an_abrupt_end() {
    let (sender, mut reader) = channel(SMALL);
    let ((mut stream, slot), function) = (sender.thread(), records::function(2, "clSetKernelArg"));
    let (mut expected, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
    for calls in 0..50 {
        call(&mut stream, os::now(), 0, "");
        for _ in 0..random.usize(1..200) {
            // Examples 1 and 64 share a slot.
            let example = [1, 2, 3, 64][random.usize(..4)];
            if !slot.count(example) {
                let counted = Counted {
                    example,
                    function: &function,
                    duration_ns: 5,
                    command: None,
                };
                stream.consume(&Record::Counted(&counted));
            }
            expected.push((example, calls + 1));
        }
        reader.round();
    }
    sender.end(os::now(), Fate::Abrupt);
    let mut seen = reader.round().counted.clone();
    seen.sort_unstable();
    expected.sort_unstable();
    assert_eq!(seen, expected);
}

#[test]
fn a_flood_of_replies_arrives_whole() {
    let (sender, mut reader) = channel(4 * SMALL);
    (1..=20_000).for_each(|number| reader.0.reply(&Record::Lost(number)));
    let mut seen = Vec::new();
    let taken = sender.replies().take(|record| match *record {
        Record::Lost(number) => seen.push(number),
        _ => panic!("another record"),
    });
    assert_eq!((taken, seen), (Some(()), Vec::from_iter(1..=20_000)));
}
