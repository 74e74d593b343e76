//! The questions that are put to the model, each in a file of its own. Their answers are evidence for findings and problems.

mod builds;
mod bus;
mod churn;
mod contents;
mod failures;
mod kernel_churn;
mod leaks;
mod peak;
mod races;
mod round_trips;
mod similar;
mod turns;

use record::{Call, Record};

use crate::evidence::Ledger;
use crate::model::{Effects, Model};
pub use builds::Builds;
use bus::Bus;
use churn::Churn;
use contents::Contents;
pub use failures::{Failure, Failures};
use kernel_churn::KernelChurn;
pub use leaks::{Leak, Leaks};
pub use peak::Peak;
pub use races::{Race, Races};
use round_trips::RoundTrips;
use turns::Turns;

#[derive(Debug, Default)]
pub struct Questions {
    pub ledger: Ledger,
    /// Of the devices' memory, and of the host's that memory objects borrow.
    pub peak: Peak,
    pub host_peak: Peak,
    /// The last call lay outside the scope.
    was_outside: bool,
    pub builds: Builds,
    bus: Bus,
    churn: Churn,
    contents: Contents,
    kernel_churn: KernelChurn,
    round_trips: RoundTrips,
    turns: Turns,
    pub failures: Failures,
    pub leaks: Leaks,
    pub races: Races,
}

impl Questions {
    /// For a scope that begins now.
    pub fn carried_over(&self) -> Self {
        Self {
            peak: self.peak.carried_over(),
            host_peak: self.host_peak.carried_over(),
            builds: self.builds.carried_over(),
            bus: self.bus.clone(),
            churn: self.churn.carried_over(),
            contents: self.contents.carried_over(),
            ..Self::default()
        }
    }

    /// Takes every record but a call.
    pub fn add(&mut self, stream: usize, record: &Record<'_>, counts: bool) {
        self.ledger.is_closed = !counts;
        self.builds.add(stream, record, &mut self.ledger);
        match *record {
            Record::Timed(command) => {
                self.churn.add_time(command, &mut self.ledger);
                self.turns.add_time(command, &mut self.ledger);
                counts.then(|| self.failures.add_time(command));
            }
            Record::Gap => self.round_trips = RoundTrips::default(),
            Record::Device(_) => self.turns.add_device(),
            _ => {}
        }
    }

    /// `returned_ns` is `None` outside the scope.
    pub fn add_call(
        &mut self,
        stream: usize,
        call: &Call<'_>,
        effects: &Effects,
        model: &Model,
        returned_ns: Option<u64>,
    ) {
        self.follow_peaks(effects, returned_ns);
        let ledger = &mut self.ledger;
        ledger.is_closed = returned_ns.is_none();
        self.leaks.add(
            call,
            effects,
            model,
            self.builds.program_of(stream),
            !ledger.is_closed,
        );
        self.builds.add_call(stream, call, effects, ledger);
        if call.status != 0 {
            returned_ns.inspect(|_| self.failures.add_call(call, model));
            return;
        }
        self.bus.add(call, effects, model, ledger);
        self.churn.add(call, effects, ledger);
        self.kernel_churn.add(stream, call, effects, ledger);
        self.turns.add(call, effects.step.as_ref(), model);
        let is_repeated = self.contents.add(call, effects, model, ledger);
        self.round_trips
            .add(call, effects.step.as_ref(), is_repeated, ledger);
        if let Some(step) = effects.step.as_ref().filter(|_| !ledger.is_closed) {
            self.races.add(step);
        }
    }

    fn follow_peaks(&mut self, effects: &Effects, returned_ns: Option<u64>) {
        let has_entered = std::mem::replace(&mut self.was_outside, returned_ns.is_none());
        for (is_borrowed, peak) in [(false, &mut self.peak), (true, &mut self.host_peak)] {
            returned_ns
                .filter(|_| has_entered)
                .inspect(|&ns| peak.note(ns));
            let changes = effects.freed.iter().map(|block| (block, -1));
            let changes = changes.chain(effects.allocated.iter().map(|block| (block, 1)));
            for (block, change) in
                changes.filter(|(its, _)| its.is_borrowed == is_borrowed && its.bytes > 0)
            {
                peak.change(block.made, block.bytes, change);
                returned_ns.inspect(|&ns| peak.note(ns));
            }
        }
    }

    /// Unless it `has_exited`, the program might yet have used any buffer.
    pub fn finish(&mut self, model: &Model, has_exited: bool) {
        self.ledger.is_closed = false;
        // A scope with no call has the memory of the time before.
        for peak in [&mut self.peak, &mut self.host_peak] {
            (model.has_gap && self.was_outside && peak.highest == 0).then(|| peak.note(0));
        }
        if has_exited {
            model
                .blocks()
                .for_each(|block| self.contents.end(block, 0, model, &mut self.ledger));
        }
    }
}
