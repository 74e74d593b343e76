//! What the host did in its own code while no device had a command.

use std::cmp::Reverse;

use itertools::{Itertools, chain};
use record::{Frame, Innermost};
use serde::{Deserialize, Serialize};

use super::{Limited, Location, added_up, sum, total};
use crate::limits;
use crate::units::duration;

/// What has less than one part in this many of the time is minor, and less than this time is too few samples to tell.
const NAMED_FROM: (u64, u64) = (5, 15_000_000);

/// One of the two times.
type Part = fn(&OwnTime) -> u64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OwnTime {
    /// Threads that run at once share the time.
    pub running_ns: u64,
    /// Of the thread that had last called OpenCL.
    pub blocked_ns: u64,
}

impl OwnTime {
    pub fn merge(&mut self, other: &Self) {
        self.running_ns = sum([self.running_ns, other.running_ns]);
        self.blocked_ns = sum([self.blocked_ns, other.blocked_ns]);
    }

    pub fn total_ns(self) -> u64 {
        sum([self.running_ns, self.blocked_ns])
    }
}

/// The samples whose innermost frame is at one line. The C library's frames and the like count for their caller.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OwnCode {
    pub function: String,
    /// Without debug information the module, and no line.
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(flatten)]
    pub time: OwnTime,
    /// These two are as they were for most of the time: what it had called of the C library, and the user's own
    /// frame if this is a library's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<Frame>,
    /// It was inferred from the stack's contents, and may have returned already.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub guess: bool,
}

impl OwnCode {
    const OTHERS: &str = "(other functions)";
    const UNKNOWN: &str = "(unknown)";

    pub(crate) fn new(found: Option<Innermost<'_>>, guess: bool, time: OwnTime) -> Self {
        let at = Location::new("", found.map(|its| its.frame));
        Self {
            function: at.function.unwrap_or(Self::UNKNOWN.into()),
            file: at.file,
            line: at.line,
            time,
            within: found.and_then(|its| Some(without_offset(&its.within?.function).into())),
            site: found.and_then(|its| its.site.cloned()),
            guess,
        }
    }

    /// One for each line, the largest first.
    pub(crate) fn added_up(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let callers = |its: &Self| (its.key(), its.within.clone(), its.site.clone());
        let by_callers = Self::largest_first(added_up(all, callers, Self::merge));
        let mut all = Self::largest_first(added_up(by_callers, Self::key, Self::merge));
        Self::limit(&mut all, limits::OWN_CODE);
        all
    }

    fn key(&self) -> (String, Option<String>, Option<u32>) {
        (self.function.clone(), self.file.clone(), self.line)
    }

    fn largest_first(mut all: Vec<Self>) -> Vec<Self> {
        all.sort_by_key(|its| (its.function == Self::OTHERS, Reverse(its.time.total_ns())));
        all
    }

    /// One for each function, at its largest line. `lines` are the largest first.
    pub fn by_function(lines: &[Self]) -> Vec<Self> {
        let function = |its: &Self| (its.function.clone(), its.file.clone());
        Self::largest_first(added_up(lines.to_vec(), function, Self::merge))
    }

    /// For a row of a table.
    pub fn label(&self) -> String {
        self.place() + if self.guess { " (a guess)" } else { "" }
    }

    /// `parse (main.c:12), in memcpy`, or `fft (libfft.so), from solve (main.c:30)`.
    fn place(&self) -> String {
        let short = |function: &str, file: &str, line: u32| {
            let frame = Frame {
                function: function.into(),
                file: file.rsplit(['/', '\\']).next().unwrap_or_default().into(),
                line,
            };
            frame.to_string()
        };
        let Some(file) = &self.file else {
            return self.function.clone();
        };
        let parts = chain!(
            [short(&self.function, file, self.line.unwrap_or(0))],
            self.within.iter().map(|name| format!("in {name}")),
            (self.site.iter())
                .map(|its| format!("from {}", short(&its.function, &its.file, its.line))),
        );
        { parts }.join(", ")
    }

    /// What running `own_ns` of it beside the device's work could save.
    pub(crate) fn overlap(own_ns: u64, device_busy_ns: u64) -> String {
        let most = duration(own_ns.min(device_busy_ns));
        format!("Overlapping that with the device's work could save at most {most}.")
    }

    /// Says where most of the time of these `lines` was run, and where it was blocked, unless they are too few to tell.
    pub(crate) fn sentences(lines: &[Self]) -> Option<String> {
        let all = total(lines.iter().map(|its| &its.time), OwnTime::merge);
        let least_ns = (all.running_ns.max(all.blocked_ns) / NAMED_FROM.0).max(NAMED_FROM.1);
        let largest = |part: Part| {
            let known = lines.iter().filter(|its| its.file.is_some());
            let sorted =
                Vec::from_iter(known.sorted_by_key(|its| Reverse(part(&its.time))).cloned());
            let first = Self::by_function(&sorted)
                .into_iter()
                .max_by_key(|its| part(&its.time));
            first.filter(|_| part(&all) >= least_ns)
        };
        let words = |first: Self, part: Part| {
            let (its_ns, all_ns) = (part(&first.time), part(&all));
            let (time, place) = (duration(its_ns), first.place());
            let probably = if first.guess { "probably " } else { "" };
            match its_ns >= all_ns / NAMED_FROM.0 {
                true => format!("for {time} {probably}in {place}"),
                false => format!(
                    "for {} in many functions, {probably}led by {place} with {time}",
                    duration(all_ns)
                ),
            }
        };
        let (ran, waited): (Part, Part) = (|its| its.running_ns, |its| its.blocked_ns);
        let (running, blocked) = (largest(ran), largest(waited));
        // On a busy machine, a thread that wakes waits for a processor where it has slept.
        let is_waking = |its: &Self| {
            its.time.running_ns < its.time.blocked_ns
                && blocked.as_ref().map(Self::place) == Some(its.place())
        };
        let running = running.filter(|its| !is_waking(its));
        let running = running.map(|its| format!("The host ran {}.", words(its, ran)));
        let blocked = blocked.map(|its| match running {
            Some(_) => format!(
                "The thread that calls OpenCL was blocked {}.",
                words(its, waited)
            ),
            None => format!("The host was blocked {}.", words(its, waited)),
        });
        Some(chain!(running, blocked).join(" ")).filter(|text| !text.is_empty())
    }
}

/// Of a function with no symbol, the module is all that a reader needs.
fn without_offset(function: &str) -> &str {
    function.split("+0x").next().unwrap_or(function)
}

impl Limited for OwnCode {
    fn others() -> Self {
        Self {
            function: Self::OTHERS.into(),
            ..Self::default()
        }
    }

    fn merge(&mut self, other: &Self) {
        if other.time.total_ns() > self.time.total_ns() {
            self.guess = other.guess;
        }
        self.time.merge(&other.time);
    }
}

/// The samples of one stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OwnStack {
    /// Innermost first. There are none for the unknown stacks, and those beyond the limit.
    pub frames: Vec<Frame>,
    #[serde(flatten)]
    pub time: OwnTime,
}

impl OwnStack {
    /// One for each stack, the largest first. Beyond the limit, the smallest count for their callers.
    pub(crate) fn added_up(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut all = Vec::from_iter(all);
        loop {
            all = added_up(all, |its| its.frames.clone(), Self::merge);
            all.sort_by_key(|its| (its.frames.is_empty(), Reverse(its.time.total_ns())));
            if all.len() <= limits::STACKS {
                return all;
            }
            let small = &mut all[limits::STACKS / 2..];
            let deepest = small.iter().map(|its| its.frames.len()).max().unwrap_or(0);
            for Self { frames, .. } in small {
                frames.drain(..frames.len().saturating_sub(deepest * 3 / 4));
            }
        }
    }
}

impl Limited for OwnStack {
    fn others() -> Self {
        Self::default()
    }

    fn merge(&mut self, other: &Self) {
        self.time.merge(&other.time);
    }
}
