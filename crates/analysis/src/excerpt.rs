//! One stretch of a running process, with the commands that were enqueued in it.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};

use record::time::{HostTime, Window};
use record::{Consumer, Fault, Header, Record, Selection};

use crate::process::{Analysis, ThreadAnalysis, lock};
use crate::summary::{Summary, add_counts};
use crate::tally::Tally;

#[derive(Debug)]
pub struct Excerpt {
    analysis: Arc<Analysis>,
    began: HostTime,
    /// Calls count from when every thread has its part.
    opened: Boundary,
    ended: Boundary,
    /// When the last of its commands ended, which may be later.
    last_end: AtomicI64,
    unfinished: AtomicI64,
    /// The commands of other threads' calls that were under way at the end. Nobody waits for those.
    late: Mutex<Vec<u64>>,
}

/// A moment on which all threads agree, so that a command's call and its times fall on the same side.
#[derive(Debug, Default)]
struct Boundary {
    is_near: AtomicBool,
    at: OnceLock<HostTime>,
}

impl Boundary {
    fn set(&self, now: fn() -> HostTime) {
        self.is_near.store(true, SeqCst);
        self.at.get_or_init(now);
    }

    /// `None` only if it is later than any time read so far.
    fn get(&self) -> Option<HostTime> {
        self.is_near.load(SeqCst).then(|| *self.at.wait())
    }
}

impl Excerpt {
    pub fn begin(whole: &Analysis, began: HostTime) -> Self {
        Self {
            analysis: Arc::new(whole.branch(began)),
            began,
            opened: Boundary::default(),
            ended: Boundary::default(),
            last_end: began.0.into(),
            unfinished: 0.into(),
            late: Mutex::default(),
        }
    }

    pub fn open(&self, now: fn() -> HostTime) {
        self.opened.set(now);
    }

    /// Only the first call counts.
    pub fn end(&self, now: fn() -> HostTime) {
        self.ended.set(now);
    }

    /// Whether a command that was enqueued then is none of its own, but may run during it.
    pub fn is_after(&self, enqueued: HostTime) -> bool {
        self.opened.get().is_none_or(|opened| enqueued < opened)
    }

    /// See [`Analysis::catch_up`].
    pub fn catch_up(&self) {
        self.analysis.catch_up();
    }

    /// How many of its commands have not been timed yet.
    pub fn unfinished(&self) -> u64 {
        self.unfinished.load(Relaxed).max(0) as u64
    }

    /// Call it once it has ended.
    fn is_late(&self, record: &Record<'_>) -> bool {
        let mut late = lock(&self.late);
        match record {
            Record::Call(call) => call.command.inspect(|its| late.push(its.id)).is_some(),
            Record::Timed(command) => late.contains(&command.id),
            _ => false,
        }
    }

    /// `tally` has all its threads' parts. The process's first call was at `first_call`.
    pub fn summary(&self, mut tally: Tally, header: &Header, first_call: HostTime) -> Summary {
        let ended = self.ended.get().unwrap_or(self.began);
        let over = ended.max(HostTime(self.last_end.load(Relaxed)));
        self.analysis.conclude(&mut tally, Some(over));
        let mut summary = tally.summary(header, over.since(self.began));
        summary.complete = true;
        summary.window = Some(Window {
            after_ns: self.began.since(first_call),
            for_ns: Some(ended.since(self.began)),
        });
        summary.unreleased.clear();
        if let count @ 1.. = self.unfinished() {
            add_counts(
                &mut summary.untimed,
                [(Fault::Unfinished.cause().into(), count)],
            );
        }
        summary
    }
}

#[derive(Debug)]
pub struct ThreadExcerpt {
    pub excerpt: Arc<Excerpt>,
    analysis: ThreadAnalysis<Arc<Analysis>>,
}

impl ThreadExcerpt {
    pub fn new(excerpt: &Arc<Excerpt>) -> Self {
        Self {
            excerpt: excerpt.clone(),
            analysis: ThreadAnalysis::new(excerpt.analysis.clone()),
        }
    }

    pub fn hand_over(&mut self) {
        self.analysis.hand_over();
    }

    pub fn move_into(mut self, total: &mut Tally) {
        self.analysis.move_into(total, true);
    }
}

impl Consumer for ThreadExcerpt {
    fn consume(&mut self, record: &Record<'_>) {
        let (
            Excerpt {
                opened,
                ended,
                last_end,
                unfinished,
                ..
            },
            called,
        ) = (&*self.excerpt, record.called());
        let is_beyond =
            |ended| called.is_none_or(|called| called >= ended) || self.excerpt.is_late(record);
        if ended.get().is_some_and(is_beyond) {
            return;
        }
        if opened
            .get()
            .is_none_or(|opened| called.is_some_and(|called| called < opened))
        {
            return self.analysis.pass_over(record);
        }
        match record {
            Record::Call(call)
                if call
                    .command
                    .is_some_and(|its| its.selection != Selection::LeftOut) =>
            {
                unfinished.fetch_add(1, Relaxed);
            }
            Record::Timed(command) => {
                if let Ok(timing) = command.timing {
                    last_end.fetch_max(timing.span.end.0, Relaxed);
                }
                unfinished.fetch_sub(1, Relaxed);
            }
            _ => {}
        }
        self.analysis.consume(record);
    }
}
