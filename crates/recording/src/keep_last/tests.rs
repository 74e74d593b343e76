//! A random program on a clock of its own, whose recording is read after every round.

#![allow(clippy::unwrap_used)]

#[path = "../../../record/tests/support/mod.rs"]
mod records;

use std::collections::{BTreeMap, BTreeSet};

use record::*;

use super::*;
use crate::{Recorder, Recording, folder};

const ROUND: i64 = 100_000;
const KEPT: i64 = 10 * ROUND;
const THREADS: usize = 3;

/// What a reader knows after some records.
#[derive(Debug, Default, PartialEq)]
struct Known {
    /// By handle, with the stack of the call that made each.
    objects: BTreeMap<u64, u32>,
    /// By id, calls less times.
    commands: BTreeMap<u64, i32>,
    definitions: BTreeSet<String>,
    /// Each with when it was called, and its thread.
    listing: Vec<(HostTime, String)>,
}

fn known(path: &Path) -> (Origin, Known) {
    let mut recording = Recording::open(File::open(path).unwrap()).unwrap();
    let (mut known, mut threads, mut made) = (Known::default(), BTreeMap::new(), BTreeMap::new());
    let take = |stream, record: &Record<'_>| {
        match *record {
            Record::Thread(id, _) => _ = threads.insert(stream, id),
            Record::Made(object) => _ = made.insert(stream, object.handle),
            Record::Released(object) => assert!(known.objects.remove(&object.handle).is_some()),
            Record::Call(call) => {
                (known.objects).extend(made.remove(&stream).map(|handle| (handle, call.stack)));
                let timed = call
                    .command
                    .filter(|its| its.selection != Selection::LeftOut);
                timed.inspect(|its| *known.commands.entry(its.id).or_default() += 1);
            }
            Record::Timed(command) => *known.commands.entry(command.id).or_default() -= 1,
            Record::Gap => {}
            _ => _ = known.definitions.insert(format!("{record:?}")),
        }
        let line = |called| (called, format!("{:?} {record:?}", threads.get(&stream)));
        known.listing.extend(record.called().map(line));
    };
    recording.replay(take).unwrap();
    known.commands.retain(|_, open| *open != 0);
    known.listing.sort();
    (recording.origin, known)
}

struct Program {
    random: fastrand::Rng,
    streams: [Encoder; THREADS],
    now: i64,
    last_id: u64,
    /// Each with the thread that will release it, and with when it was enqueued.
    objects: Vec<(usize, Object)>,
    in_flight: Vec<(u64, i64)>,
}

impl Program {
    fn new(seed: u64) -> Self {
        let mut streams = <[Encoder; THREADS]>::default();
        for (id, stream) in (1..).zip(&mut streams) {
            stream.encode(&Record::Thread(id, "worker"));
            stream.encode(&Record::Stack(&Stack {
                id,
                has_names: true,
                ..Stack::default()
            }));
        }
        streams[0].encode(&Record::Kernel(&Kernel {
            name: &records::name(1, "blur", CommandKind::Kernel),
            queue: &records::queue(1, "Queue 1", "GPU", None),
            source: "kernel void blur() {}",
            source_line: 1,
            width: 32,
            resources: Resources::default(),
        }));
        Self {
            random: fastrand::Rng::with_seed(seed),
            streams,
            now: 0,
            last_id: 0,
            objects: Vec::new(),
            in_flight: Vec::new(),
        }
    }

    fn step(&mut self) {
        let (thread, now) = (self.random.usize(..THREADS), self.now);
        (self.last_id, self.now) = (self.last_id + 1, now + ROUND / 10);
        let (function, id) = (records::function(1, "clAnything"), self.last_id);
        let name = records::name(1, "blur", CommandKind::Kernel);
        let queue = records::queue(1, "Queue 1", "GPU", None);
        let command = |id| records::command(id, &name, &queue);
        // The last call of a round often returns in the next.
        let mut call = Call {
            stack: self.random.u32(1..=3),
            ..records::call(&function, now, self.random.i64(100..ROUND / 8))
        };
        self.now = self.now.max(call.returned.0);
        let stream = &mut self.streams[thread];
        match self.random.u8(..5) {
            0 if self.objects.len() < 20 => {
                let object = Object {
                    kind: ObjectKind::Memory,
                    handle: id,
                    bytes: 64,
                };
                stream.encode(&Record::Made(object));
                self.objects.push((thread, object));
            }
            1 => {
                if let Some(index) = self.objects.iter().rposition(|its| its.0 == thread) {
                    stream.encode(&Record::Released(self.objects.remove(index).1));
                }
            }
            2 if self.in_flight.len() < 20 => {
                call.command = Some(command(id));
                self.in_flight.push((id, now));
            }
            3 => {
                if let Some((id, enqueued)) = self.in_flight.pop() {
                    let timed = records::timed(command(id), enqueued, 1, now - enqueued - 1);
                    stream.encode(&Record::Timed(&timed));
                }
            }
            // A blocking command's times come before its call.
            _ => {
                call.command = Some(command(id));
                stream.encode(&Record::Timed(&records::timed(command(id), now, 1, 10)));
            }
        }
        stream.encode(&Record::Call(&call));
    }

    fn round(&mut self, mark: i64) -> Vec<u8> {
        while self.now < mark {
            self.step();
        }
        let mut round = Vec::new();
        for (number, stream) in (1..).zip(&mut self.streams) {
            put_chunks(&mut round, number, &std::mem::take(&mut stream.bytes));
        }
        put_chunks(&mut round, MARK, &mark.to_le_bytes());
        round
    }
}

fn recorder(folder: &Path, keep_last_ns: Option<u64>) -> (Recorder, PathBuf) {
    let file = folder::begin(folder, &Origin::default(), true).unwrap();
    let path = file.path.clone();
    (Recorder::new(file, &Origin::default(), keep_last_ns), path)
}

fn sizes(folder: &Path) -> Vec<u64> {
    let entries = fs::read_dir(folder).unwrap();
    Vec::from_iter(entries.map(|its| its.unwrap().metadata().unwrap().len()))
}

#[test]
fn the_last_stretch_has_all_its_records_and_knows_what_came_before() {
    for seed in 0..40 {
        let place = tempfile::tempdir().unwrap();
        let (mut all, all_path) = recorder(&place.path().join("all"), None);
        let (mut last, last_path) = recorder(&place.path().join("last"), Some(KEPT as u64));
        let (mut program, end) = (Program::new(seed), (5 + seed as i64) * ROUND);
        for mark in (ROUND..=end).step_by(ROUND as usize) {
            let round = program.round(mark);
            all.append(&round);
            last.append(&round);
        }
        last.finish();
        let ((_, mut expected), (origin, mut found)) = (known(&all_path), known(&last_path));
        let kept = end - origin.kept_from().0;
        assert!((KEPT.min(end)..KEPT * 3 / 2).contains(&kept), "{kept}");
        for known in [&mut expected, &mut found] {
            known.listing.retain(|its| its.0 >= origin.kept_from());
        }
        assert_eq!(found, expected, "seed {seed}");
        assert_eq!(sizes(&place.path().join("last")).len(), 1);
    }
}

#[test]
fn a_long_run_takes_no_more_space_than_a_short_one() {
    let place = tempfile::tempdir().unwrap();
    let ((mut last, path), mut program) =
        (recorder(place.path(), Some(KEPT as u64)), Program::new(1));
    let mut totals = Vec::new();
    for round in 1..=1000 {
        last.append(&program.round(round * ROUND));
        totals.push(sizes(place.path()).iter().sum::<u64>());
        assert!(folder::open(&path).unwrap().1);
    }
    let most = |totals: &[u64]| *totals.iter().max().unwrap();
    assert!(most(&totals) < 2 * most(&totals[..50]), "{totals:?}");

    // As when its process is killed, the files stay. The next run removes them all.
    let copy = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(place.path()).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    let left = folder::list(copy.path()).unwrap();
    assert_eq!((left.len(), sizes(copy.path()).len()), (1, 3));
    assert!(!folder::open(&left[0]).unwrap().1 && !known(&left[0]).1.listing.is_empty());
    let next = Origin {
        run: "next".into(),
        ..Origin::default()
    };
    folder::prepare(copy.path(), &next).unwrap();
    assert_eq!(sizes(copy.path()), [0; 0]);
}

#[test]
fn a_folder_that_is_deleted_meanwhile_comes_back() {
    let place = tempfile::tempdir().unwrap();
    let folder = place.path().join("run");
    let ((mut last, path), mut program) = (recorder(&folder, Some(KEPT as u64)), Program::new(2));
    for round in 1..=50 {
        last.append(&program.round(round * ROUND));
        (round == 22).then(|| fs::remove_dir_all(&folder).unwrap());
    }
    assert_eq!(known(&path).0.kept_from().0, 40 * ROUND);
}

#[test]
fn of_too_many_stacks_those_in_use_are_kept() {
    let mut stacks = recent::Recent::default();
    for id in 0..1000 {
        stacks.insert(id, id, 1 << 20);
        assert!(stacks.touch(&0));
    }
    assert!(stacks.touch(&999) && (10..=32).contains(&stacks.iter().count()));
}
