//! The commands in flight, the bytes moved, and the devices' own counters.

use std::collections::BTreeMap;

use outputs::timeline::{Counter, Counters};
use record::time::HostTime;
use record::{Metric, Record};

use crate::out::Out;
use crate::run::MAX_TIME;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Plot {
    Counter(Counter),
    /// With the device's id.
    Metric(u32, Metric),
}

#[derive(Default)]
pub struct Plots {
    counters: Counters,
    numbers: Numbers,
}

/// The viewer's, for the plots that it has been told of.
#[derive(Default)]
struct Numbers(BTreeMap<Plot, u64>);

impl Plots {
    /// A record that is not shown still counts.
    pub fn consume(&mut self, out: &mut Out<'_>, record: &Record<'_>, is_shown: bool) {
        if let Record::Sample(sample) = record
            && is_shown
        {
            for (metric, value) in sample.known() {
                let (plot, name) = (Plot::Metric(sample.device.id, metric), || {
                    metric.plot_name(sample.device)
                });
                self.numbers
                    .add_point(out, plot, name, (sample.began, value.into()));
            }
        }
        self.counters.add_commands(record, is_shown);
        self.settle(out, false);
    }

    pub fn settle(&mut self, out: &mut Out<'_>, is_end: bool) {
        self.counters.settle(is_end, |counter, time, value| {
            let (plot, name) = (Plot::Counter(counter), || counter.name().into());
            self.numbers
                .add_point(out, plot, name, (time, value as i64));
        });
    }
}

impl Numbers {
    fn add_point(
        &mut self,
        out: &mut Out<'_>,
        plot: Plot,
        name: impl FnOnce() -> String,
        (time, value): (HostTime, i64),
    ) {
        let number = *self.0.entry(plot).or_insert_with(|| {
            let name = out.stage.labelled(&name());
            out.stage
                .items
                .add_plot(&name, plot == Plot::Counter(Counter::BytesMoved))
        });
        if let time @ ..=MAX_TIME = out.clock.at(time) {
            out.stage.items.plot(number, time, value);
        }
    }
}
