//! The merged report as text.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use tracy_opencl_outputs::escape;
use tracy_opencl_outputs::summary::render::{
    COMMAND_FIGURES, STATISTICS, command_figures, marked, problems, statistics,
};
use tracy_opencl_outputs::summary::{ErrorEntry, Overview};
use tracy_opencl_outputs::text::{Table, bytes, duration};

use super::merged::{Merged, ProcessIndex};
use super::spread::Spread;

const BY_RANK: [&str; 4] = ["ranks", "least", "most", "most in"];
const BY_DEVICE: [&str; 4] = ["devices", "least", "most", "most on"];
const INCOMPLETE_NAMED: usize = 10;

impl Display for Merged {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let hosts: BTreeSet<_> = self
            .processes
            .iter()
            .map(|(process, _)| &process.hostname)
            .collect();
        writeln!(
            out,
            "Processes: {}, hosts: {}, devices: {}",
            self.processes.len(),
            hosts.len(),
            self.devices.len()
        )?;
        if !self.incomplete.is_empty() {
            let mut names: Vec<_> = self
                .incomplete
                .iter()
                .take(INCOMPLETE_NAMED)
                .map(|index| self.label(index))
                .collect();
            names.extend(
                (self.incomplete.len() > INCOMPLETE_NAMED)
                    .then(|| format!("{} in all", self.incomplete.len())),
            );
            writeln!(
                out,
                "These summaries are incomplete, since their processes ended abruptly: {}",
                escape(&names.join(", "))
            )?;
        }
        self.caveats
            .iter()
            .try_for_each(|caveat| writeln!(out, "{caveat}"))?;
        for table in [
            self.overview_table(),
            self.command_table(),
            self.device_table(),
            self.call_table(),
        ] {
            table.fmt(out)?;
        }
        let errors = self
            .errors
            .iter()
            .map(|((function, error), &count)| ErrorEntry {
                function: function.clone(),
                error: error.clone(),
                count,
            });
        out.write_str(&problems(
            &errors.collect::<Vec<_>>(),
            &self.unreleased,
            &self.untimed,
        ))
    }
}

impl Merged {
    fn label(&self, index: &ProcessIndex) -> String {
        let (process, _) = &self.processes[*index];
        match process.rank {
            Some(rank) => format!("rank {rank}"),
            None => format!("pid {} on {}", process.pid, process.hostname),
        }
    }

    fn overview_table(&self) -> Table {
        let mut table = Table::new(
            "Where the time went, for each rank",
            &["mean", "least", "most", "most in", "what"],
        );
        for (row, (name, ..)) in Overview::default().figures().into_iter().enumerate() {
            let (mut spread, mut estimated) = (Spread::default(), false);
            for (index, (_, overview)) in self.processes.iter().enumerate() {
                let (_, ns, is_estimate) = overview.figures()[row];
                spread.add(index, ns);
                estimated |= is_estimate;
            }
            let mean = marked(
                duration(spread.total() / spread.holders().max(1) as u64),
                estimated,
            );
            let [_, least, most, holder] =
                spread_cells(&spread, estimated, |index| self.label(index));
            table.row([mean, least, most, holder, name.into()]);
        }
        table
    }

    fn command_table(&self) -> Table {
        let mut table = Table::new(
            "Device commands",
            &[&COMMAND_FIGURES[..], &BY_RANK, &BY_DEVICE, &["command"]].concat(),
        );
        let mut rows: Vec<_> = self.commands.iter().collect();
        rows.sort_by_key(|(_, commands)| Reverse(commands.all.total_ns));
        for (name, commands) in rows {
            let by_rank = spread_cells(&commands.by_process, commands.all.estimated, |index| {
                self.label(index)
            });
            let by_device = spread_cells(&commands.by_device, commands.all.estimated, device_label);
            table.row(
                command_figures(&commands.all)
                    .iter()
                    .chain(&by_rank)
                    .chain(&by_device)
                    .chain([name]),
            );
        }
        table
    }

    fn device_table(&self) -> Table {
        let mut table = Table::new("Devices", &["busy", "commands", "bytes", "device"]);
        let mut rows: Vec<_> = self.devices.iter().collect();
        rows.sort_by_key(|(_, all)| Reverse(all.total_ns));
        for (device, all) in rows {
            let busy = if all.has_time() {
                marked(duration(all.total_ns), all.estimated)
            } else {
                "-".into()
            };
            table.row([
                busy,
                all.count.to_string(),
                bytes(all.bytes),
                device_label(device),
            ]);
        }
        table
    }

    fn call_table(&self) -> Table {
        let mut table = Table::new(
            "Host calls",
            &[
                &["total", "count", "errors"][..],
                &STATISTICS,
                &BY_RANK,
                &["function"],
            ]
            .concat(),
        );
        let mut rows: Vec<_> = self.calls.iter().collect();
        rows.sort_by_key(|(_, calls)| Reverse(calls.all.time.total_ns()));
        for (name, calls) in rows {
            let time = &calls.all.time;
            let totals = [
                marked(duration(time.total_ns()), calls.all.estimated),
                time.count().to_string(),
                calls.all.errors.to_string(),
            ];
            let by_rank = spread_cells(&calls.by_process, calls.all.estimated, |index| {
                self.label(index)
            });
            table.row(
                totals
                    .iter()
                    .chain(&statistics(time))
                    .chain(&by_rank)
                    .chain([name]),
            );
        }
        table
    }
}

fn device_label((hostname, device): &(String, String)) -> String {
    format!("{hostname}: {device}")
}

/// The cells under [`BY_RANK`] or [`BY_DEVICE`].
fn spread_cells<K: Ord>(
    spread: &Spread<K>,
    estimated: bool,
    label: impl Fn(&K) -> String,
) -> [String; 4] {
    let Some((holder, most)) = spread.most() else {
        return ["-"; 4].map(String::from);
    };
    let [least, most] = [spread.least(), most].map(|ns| marked(duration(ns), estimated));
    [spread.holders().to_string(), least, most, label(holder)]
}
