//! The audit: named counts, read during the run or written at its end.

use crate::counters::{Counter, Kind};
use crate::entry::Entry;
use crate::lock;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

#[derive(Default)]
#[repr(align(128))]
pub struct QueueCounts {
    pub commands: AtomicU64,
    pub flushes: AtomicU64,
    pub waits: AtomicU64,
}

static QUEUES: Mutex<Vec<&'static QueueCounts>> = Mutex::new(Vec::new());

impl QueueCounts {
    /// The counts outlive their queue, for the line at exit.
    pub fn register() -> &'static Self {
        let counts = Box::leak(Box::default());
        lock(&QUEUES).push(counts);
        counts
    }

    pub fn named(&self) -> [(&'static str, u64); 3] {
        [
            ("commands", &self.commands),
            ("flushes", &self.flushes),
            ("waits", &self.waits),
        ]
        .map(|(name, count)| (name, count.load(Relaxed)))
    }
}

pub fn fault(what: std::fmt::Arguments) {
    Counter::Faults.add_one();
    eprintln!("scripted-driver fault: {what}");
}

fn live(kind: Kind) -> u64 {
    let abandoned = Counter::Abandoned(kind).total();
    (Counter::Created(kind).total() + Counter::Revived(kind).total()).saturating_sub(abandoned)
}

pub fn counts() -> Vec<(String, u64)> {
    let calls = Entry::ALL
        .iter()
        .map(|&entry| (entry, Counter::Calls(entry).total()));
    let mut counts = vec![
        ("faults".into(), Counter::Faults.total()),
        ("live".into(), Kind::ALL.map(live).iter().sum()),
        ("calls".into(), calls.clone().map(|(_, count)| count).sum()),
    ];
    for kind in Kind::ALL {
        counts.extend([
            (format!("live.{kind}"), live(kind)),
            (format!("created.{kind}"), Counter::Created(kind).total()),
            (format!("retains.{kind}"), Counter::Retains(kind).total()),
            (format!("releases.{kind}"), Counter::Releases(kind).total()),
        ]);
    }
    counts.extend(calls.map(|(entry, count)| (format!("calls.{entry:?}"), count)));
    for (number, queue) in lock(&QUEUES).iter().enumerate() {
        counts.extend(
            queue
                .named()
                .map(|(name, count)| (format!("queue{number}.{name}"), count)),
        );
    }
    counts
}

struct Report {
    process: u32,
    file: Option<PathBuf>,
}

static REPORT: OnceLock<Report> = OnceLock::new();

pub fn report_at_exit(file: Option<PathBuf>) {
    REPORT.get_or_init(|| Report {
        process: std::process::id(),
        file,
    });
}

// Destructors run after the atexit handlers, which is where a profiler releases what it holds.
#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = write_report;

extern "C" fn write_report() {
    let Some(report) = REPORT
        .get()
        .filter(|report| report.process == std::process::id())
    else {
        return;
    };
    let items: Vec<_> = counts()
        .iter()
        .filter(|(name, count)| *count > 0 || !name.starts_with("calls."))
        .map(|(name, count)| format!("{name}={count}"))
        .collect();
    let line = format!("scripted-driver: {}\n", items.join(" "));
    let Some(path) = &report.file else {
        return eprint!("{line}");
    };
    let file = OpenOptions::new().create(true).append(true).open(path);
    if let Err(cause) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        eprintln!("scripted-driver: cannot write the audit to {path:?}: {cause}");
    }
}
