//! What must be known of all processes before a trace begins.

use std::collections::{BTreeSet, HashMap};

use outputs::timeline::Place;
use record::text::truncated;
use record::time::{HostTime, SECOND};
use record::{Header, Record};

/// The server keeps a time in 48 bits with a sign, which is 39 hours.
pub const MAX_TIME: i64 = (1 << 47) - 1;
const DAY: u64 = 86_400 * SECOND as u64;
/// What Tracy 0.15's server takes for each, with its text and its points in the plots.
const BYTES_OF_CALL: u64 = 50;
const BYTES_OF_COMMAND: u64 = 110;
const MAX_LABEL: usize = 200;

/// The processes of one trace, and the stretch of the run that is shown.
#[derive(Default)]
pub struct Run {
    pub(crate) processes: Vec<(Header, Place)>,
    /// Of the run's first call, since 1970.
    pub(crate) began_unix_ns: i64,
    /// When the first and the last call that are shown began, in the run.
    shown: Option<(u64, u64)>,
    calls: u64,
    commands: u64,
}

/// Puts the times of one process on the trace's axis.
#[derive(Clone, Copy)]
pub struct Clock {
    place: Place,
    zero: u64,
    /// The stretch that is shown.
    pub first: i64,
    pub last: i64,
}

impl Clock {
    /// It may be beyond [`MAX_TIME`].
    #[inline]
    pub fn at(&self, time: HostTime) -> i64 {
        let elapsed = self.place.elapsed(time).saturating_sub(self.zero);
        elapsed.min(1 << 60) as i64
    }

    /// Whether a record that is wanted is shown. A recording may have grown since it was surveyed.
    pub fn shows(&self, record: &Record<'_>) -> bool {
        match record {
            Record::Sample(sample) => {
                is_in_window(&self.place, sample.began) && self.at(sample.began) >= self.first
            }
            Record::Unreturned(call) => call
                .began
                .is_some_and(|began| is_in_window(&self.place, began)),
            _ => record
                .called()
                .is_none_or(|called| self.at(called) <= self.last),
        }
    }
}

fn is_in_window(place: &Place, time: HostTime) -> bool {
    place.window.contains(time.since(place.began))
}

impl Run {
    /// Returns what must be given all of its records that are wanted.
    pub fn add(
        &mut self,
        header: Header,
        place: Place,
        began_unix_ns: i64,
    ) -> impl FnMut(&Record<'_>) {
        if self.processes.is_empty() || began_unix_ns < self.began_unix_ns {
            self.began_unix_ns = began_unix_ns;
        }
        self.processes.push((header, place));
        move |record| {
            match record {
                Record::Call(call) if call.poll.is_some() => {}
                Record::Call(_) | Record::Zone(_) | Record::Unreturned(_) => self.calls += 1,
                Record::Timed(_) | Record::TimedAgain(_) => self.commands += 1,
                _ => return,
            }
            let called = match record {
                Record::Unreturned(call) => call.began.filter(|&began| is_in_window(&place, began)),
                _ => record.called(),
            };
            if let Some(time) = called.map(|called| place.elapsed(called)) {
                let (first, last) = self.shown.unwrap_or((time, time));
                self.shown = Some((first.min(time), last.max(time)));
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.shown.is_none()
    }

    /// About how much memory a viewer needs for it.
    pub fn viewer_bytes(&self) -> u64 {
        self.calls * BYTES_OF_CALL + self.commands * BYTES_OF_COMMAND
    }

    /// Where in the run the trace's times count from. That is its beginning, unless they might not fit the server.
    pub(crate) fn zero(&self) -> u64 {
        let late = self.shown.filter(|&(_, last)| last >= DAY);
        late.map_or(0, |(first, _)| first)
    }

    pub(crate) fn clock(&self, place: Place) -> Clock {
        let (zero, (first, last)) = (self.zero(), self.shown.unwrap_or_default());
        let [first, last] = [first, last].map(|time| (time - zero).min(1 << 60) as i64);
        Clock {
            place,
            zero,
            first,
            last,
        }
    }

    /// What each process's threads, rows, plots and pools begin with. The viewer merges plots of one name.
    pub(crate) fn prefixes(&self) -> Vec<String> {
        let mut seen = HashMap::<String, usize>::new();
        let has_several_hosts = self.hosts().len() > 1;
        let prefix = |(Header { process, .. }, _): &(Header, Place)| {
            let title = truncated(process.title(), MAX_LABEL);
            let label = match process.rank {
                _ if self.processes.len() == 1 => return String::new(),
                Some(_) => process.label(),
                None if has_several_hosts => {
                    format!("{title} ({})", truncated(&process.label(), MAX_LABEL))
                }
                None => format!("{title} (pid {})", process.pid),
            };
            match seen
                .entry(label.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1)
            {
                1 => format!("{label}: "),
                count => format!("{label} #{count}: "),
            }
        };
        self.processes.iter().map(prefix).collect()
    }

    pub(crate) fn hosts(&self) -> BTreeSet<&str> {
        let processes = self.processes.iter();
        processes
            .map(|(header, _)| &*header.process.hostname)
            .collect()
    }
}
