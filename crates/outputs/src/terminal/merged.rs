//! Several processes, with how each figure is spread over them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use analysis::summary::{DeviceEntry, Overview};
use analysis::{Merged, ProcessIndex, Spread};
use record::text::escape;

use super::figures::{
    CALL_FIGURES, COMMAND_FIGURES, call_figures, caveats, command_figures, marked, or_dash,
    overview_figures, problems, zone_table,
};
use super::table::{Table, bytes, duration};

const BY_RANK: [&str; 4] = ["ranks", "least", "most", "most in"];
const BY_DEVICE: [&str; 4] = ["devices", "least", "most", "most on"];
const INCOMPLETE_NAMED: usize = 10;

pub fn merged(merged: &Merged) -> String {
    let mut devices = BTreeMap::<_, DeviceEntry>::new();
    for (host, entry) in merged
        .commands
        .values()
        .flat_map(|commands| &commands.by_device)
    {
        devices
            .entry(device_label(host, entry))
            .or_default()
            .merge(entry);
    }
    let (processes, hosts) = (merged.processes.len(), merged.hosts().len());
    let mut text = format!(
        "Processes: {processes}, hosts: {hosts}, devices: {}\n",
        devices.len()
    );
    let incomplete = merged.incomplete.len();
    if incomplete > 0 {
        let named = merged
            .incomplete
            .iter()
            .take(INCOMPLETE_NAMED)
            .map(|&index| label(merged, index));
        let all = (incomplete > INCOMPLETE_NAMED).then(|| format!("{incomplete} in all"));
        let names = named.chain(all).collect::<Vec<_>>().join(", ");
        text += &format!(
            "These summaries are incomplete, since their processes ended abruptly: {}\n",
            escape(&names)
        );
    }
    let caveats = merged.selections.iter().cloned().flat_map(caveats);
    let mut zones: Vec<_> = merged.zones.values().collect();
    zones.sort_by_key(|zone| Reverse(zone.device_ns));
    text.extend(caveats.collect::<BTreeSet<_>>());
    for table in [
        overview_table(merged),
        zone_table(zones),
        command_table(merged),
        device_table(devices),
        call_table(merged),
    ] {
        text += &table.to_string();
    }
    text + &problems(&merged.errors(), &merged.unreleased, &merged.untimed)
}

fn label(merged: &Merged, index: ProcessIndex) -> String {
    let (process, _) = &merged.processes[index];
    match process.rank {
        Some(rank) => format!("rank {rank}"),
        None => format!("pid {} on {}", process.pid, process.hostname),
    }
}

fn device_label(host: &str, entry: &DeviceEntry) -> String {
    format!("{host}: {}", entry.place())
}

fn overview_table(merged: &Merged) -> Table {
    let mut table = Table::new(
        "Where the time went, for each rank",
        &["mean", "least", "most", "most in", "what"],
    );
    let times_transfers = merged.selections.iter().all(|its| its.kernels.is_none());
    for (row, (name, ..)) in overview_figures(&Overview::default(), true)
        .into_iter()
        .enumerate()
    {
        let (mut spread, mut estimated) = (Spread::default(), false);
        for (index, (_, overview)) in merged.processes.iter().enumerate() {
            let (_, ns, is_estimate) = overview_figures(overview, times_transfers)[row];
            ns.inspect(|&ns| spread.add(index, ns));
            estimated |= is_estimate;
        }
        let mean = marked(
            or_dash(spread.total().checked_div(spread.holders() as u64)),
            estimated,
        );
        let [_, least, most, holder] =
            spread_cells(&spread, estimated, |&index| label(merged, index));
        table.row([mean, least, most, holder, name.into()]);
    }
    table
}

fn command_table(merged: &Merged) -> Table {
    let headings = [&COMMAND_FIGURES[..], &BY_RANK, &BY_DEVICE, &["command"]].concat();
    let mut table = Table::new("Device commands", &headings);
    let mut rows: Vec<_> = merged.commands.iter().collect();
    rows.sort_by_cached_key(|(_, commands)| Reverse(commands.by_process.total()));
    for ((name, _), commands) in rows {
        let (mut all, mut by_device) = (DeviceEntry::default(), Spread::default());
        for (host, entry) in &commands.by_device {
            all.merge(entry);
            if entry.has_time() {
                by_device.add(device_label(host, entry), entry.total_ns);
            }
        }
        let by_rank = spread_cells(&commands.by_process, all.estimated, |&index| {
            label(merged, index)
        });
        let by_device = spread_cells(&by_device, all.estimated, String::clone);
        table.row(
            command_figures(&all)
                .iter()
                .chain(&by_rank)
                .chain(&by_device)
                .chain([name]),
        );
    }
    table
}

fn device_table(devices: BTreeMap<String, DeviceEntry>) -> Table {
    let mut table = Table::new("Devices", &["busy", "commands", "bytes", "device"]);
    let mut rows: Vec<_> = devices.into_iter().collect();
    rows.sort_by_key(|(_, all)| Reverse(all.busy_ns()));
    for (device, all) in rows {
        let busy = marked(
            or_dash(all.has_time().then_some(all.busy_ns())),
            all.estimated,
        );
        table.row([busy, all.count.to_string(), bytes(all.bytes), device]);
    }
    table
}

fn call_table(merged: &Merged) -> Table {
    let mut table = Table::new(
        "Host calls",
        &[&CALL_FIGURES[..], &BY_RANK, &["function"]].concat(),
    );
    let mut rows: Vec<_> = merged.calls.values().collect();
    rows.sort_by_key(|(all, _)| Reverse(all.time.total_ns()));
    for (all, by_process) in rows {
        let by_rank = spread_cells(by_process, all.estimated, |&index| label(merged, index));
        table.row(call_figures(all).iter().chain(&by_rank).chain([&all.name]));
    }
    table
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
