//! One stretch of a running process, with the commands that were enqueued in it.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use record::time::{HostTime, Window};
use record::{Consumer, Fault, Header, Record, Selection};

use crate::process::{Analysis, ThreadAnalysis};
use crate::summary::{Summary, add_counts};
use crate::tally::Tally;

#[derive(Debug)]
pub struct Excerpt {
    analysis: Arc<Analysis>,
    began: HostTime,
    ended: OnceLock<HostTime>,
    /// When the last of its commands ended, which may be later.
    last_end: AtomicI64,
    unfinished: AtomicI64,
}

impl Excerpt {
    pub fn begin(whole: &Analysis, began: HostTime) -> Self {
        Self {
            analysis: Arc::new(whole.branch(began)),
            began,
            ended: OnceLock::new(),
            last_end: began.0.into(),
            unfinished: 0.into(),
        }
    }

    /// Only the first call counts.
    pub fn end(&self, ended: HostTime) {
        self.ended.get_or_init(|| ended);
    }

    /// How many of its commands have not been timed yet.
    pub fn unfinished(&self) -> u64 {
        self.unfinished.load(Relaxed).max(0) as u64
    }

    /// `tally` has all its threads' parts. The process's first call was at `first_call`.
    pub fn summary(&self, mut tally: Tally, header: &Header, first_call: HostTime) -> Summary {
        let ended = self.ended.get().copied().unwrap_or(self.began);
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

    pub fn move_into(mut self, total: &mut Tally) {
        self.analysis.move_into(total, true);
    }
}

impl Consumer for ThreadExcerpt {
    fn consume(&mut self, record: &Record<'_>) {
        let (
            Excerpt {
                began,
                ended,
                last_end,
                unfinished,
                ..
            },
            called,
        ) = (&*self.excerpt, record.called());
        if ended
            .get()
            .is_some_and(|&ended| called.is_none_or(|called| called >= ended))
        {
            return;
        }
        if called.is_some_and(|called| called < *began) {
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
