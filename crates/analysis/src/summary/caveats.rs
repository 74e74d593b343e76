//! What a reader must know before trusting the figures.

use std::cmp::Reverse;

use itertools::{Itertools, chain};
use record::text::truncated;

use super::Summary;
use crate::units::{counted, duration};

const ABRUPT: &str = "This summary is incomplete: the process ended abruptly. Every call that had returned is here, but the last commands may lack their times.";
const ABRIDGED: &str = "This summary was too large to store whole. The cheapest rows lack their details, or are added up.";
const UNRETURNED_DESCRIBED: usize = 5;

impl Summary {
    pub fn caveats(&self) -> Vec<String> {
        let is_abrupt = !self.complete && !self.running;
        let incomplete = loss_caveat(self.lost_records).or(is_abrupt.then(|| ABRUPT.into()));
        let incomplete = chain!(self.running_caveat(), incomplete);
        let abridged = self.abridged.then(|| ABRIDGED.into());
        let (unreturned, selection) = (self.unreturned_caveats(), self.selection_caveats());
        let missed = self.missed_caveat();
        chain!(
            incomplete,
            self.dropped_caveat(),
            unreturned,
            self.untraced_caveat(),
            selection,
            abridged,
            missed
        )
        .collect()
    }

    pub fn running_caveat(&self) -> Option<String> {
        let who = match self.processes.len() {
            0 => "The process is",
            _ => "Processes are",
        };
        let mut text = format!(
            "{who} still running. This summary reaches to the last record so far, and lacks the calls that have not returned yet."
        );
        if self.in_flight > 0 {
            let commands = counted(self.in_flight, "command");
            text += &format!(" The counts include {commands} in flight, with no time yet.");
        }
        self.running.then_some(text)
    }

    /// What `--keep-last` has left out.
    pub fn dropped_caveat(&self) -> Option<String> {
        let dropped = duration(self.dropped_ns);
        let what = match self.processes.len() {
            0 => format!("The first {dropped} of the run were"),
            _ => format!("Up to {dropped} at the beginning of each process were"),
        };
        (self.dropped_ns > 0).then(|| format!(
            "{what} dropped by --keep-last. All figures, the wall time too, are of the part that was kept, but a call or command that reaches into it counts whole. Leaks were not looked for."
        ))
    }

    /// A sentence for each of the longest calls that had not returned.
    pub fn unreturned_caveats(&self) -> Vec<String> {
        let count = self.unreturned.len();
        let calls = self.unreturned.iter();
        let longest = calls.sorted_by_key(|call| Reverse(call.for_ns));
        let described = longest.take(UNRETURNED_DESCRIBED).map(|its| its.describe());
        let more = format!("In all, {count} threads were inside a call at the end.");
        chain!(described, (count > UNRETURNED_DESCRIBED).then_some(more)).collect()
    }

    pub fn untraced_caveat(&self) -> Option<String> {
        let functions = self
            .untraced
            .iter()
            .map(|name| truncated(name, 200))
            .join(", ");
        (!functions.is_empty()).then(|| format!(
            "The program has looked up {functions}, whose commands tracy-opencl cannot trace. From then on, idle time is not known, and most findings were not looked for."
        ))
    }

    /// Says why an error is so large, where missed time is over a tenth of a total.
    pub fn missed_caveat(&self) -> Option<String> {
        let entries = self.device.iter();
        let telling = entries.filter(|its| its.missed_ns > its.total_ns / 10);
        let entry = telling.max_by_key(|its| (its.missed_ns, its.total_ns))?;
        let (missed, name) = (duration(entry.missed_ns), truncated(entry.shown(), 200));
        Some(format!(
            "Waits took {missed} longer than the timed commands explain, so the sample may have missed rare long commands, such as of {name}. The errors include that time. Time every command to find out."
        ))
    }

    /// A sentence for each thing that is left out or changed on purpose.
    pub(crate) fn selection_caveats(&self) -> Vec<String> {
        let mut all = Vec::new();
        if let sample @ 2.. = self.sample {
            all.push(format!(
                "Sampled: one command in {sample} was timed. Counts are exact; ~ marks an estimate."
            ));
        }
        if self.budget_ppm > 0 {
            let percent = f64::from(self.budget_ppm) / 1e4;
            all.push(format!("Commands were timed as far as a budget of {percent}% allowed. Counts are exact; ~ marks an estimate, and ± its 95% interval."));
        }
        if let Some(kernels) = &self.kernels {
            all.push(format!(
                "Only kernels that match {kernels} were timed; device times leave out the rest."
            ));
        }
        if let Some(window) = self.window {
            let after = duration(window.after_ns);
            let length = match window.for_ns {
                Some(ns) => format!("for {}", duration(ns)),
                None => "to the end".into(),
            };
            all.push(format!(
                "Only calls made after {after} count, {length}, with their commands."
            ));
        }
        if let Some(zone) = &self.zone {
            let caveat = format!("Only calls made in zone {zone:?} count, with their commands.");
            all.push(caveat);
        }
        all.extend(self.applied.iter().map(record::Applied::describe).unique());
        all
    }
}

/// What to say of so many lost records.
pub fn loss_caveat(lost_records: u64) -> Option<String> {
    let records = counted(lost_records, "record");
    (lost_records > 0).then(|| format!(
        "This summary is incomplete: it lacks {records}, dropped because the program made them faster than they were read, or in a signal handler. Counts and totals are too low, peak memory may be wrong, idle time is not known, and most findings were not looked for."
    ))
}
