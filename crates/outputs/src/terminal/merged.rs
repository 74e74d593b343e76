//! Several processes, with how each figure is spread over them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use analysis::cells::{self, Cell};
use analysis::summary::{DeviceEntry, Overview, add_count, loss_caveat, sum, total};
use analysis::{Merged, Summary};
use itertools::{Itertools, chain};

use super::table::{Rows, Table, paragraphs};
use super::{breakdown, commands, ending, host};

const BY_RANK: [&str; 4] = ["ranks", "least", "most", "most in"];
const BY_DEVICE: [&str; 4] = ["devices", "least", "most", "most on"];
const INCOMPLETE_NAMED: usize = 10;

pub fn merged(merged: &Merged, rows: Rows) -> String {
    let all = merged.totals();
    let labels = all.processes.iter().map(|its| its.label()).collect_vec();
    let label = |&index: &usize| labels[index].clone();
    let mut devices = BTreeMap::<_, DeviceEntry>::new();
    let (mut by_rank, mut by_device) = (Vec::new(), Vec::new());
    for command in &all.device {
        let its = &merged.commands[&(command.name.clone(), command.kind)];
        let mut spread = BTreeMap::new();
        for (host, entry) in &its.by_device {
            let place = format!("{host}: {}", entry.place());
            devices.entry(place.clone()).or_default().add_totals(entry);
            if entry.has_time() {
                add_count(&mut spread, place, entry.total_ns);
            }
        }
        let (name, estimated) = (command.shown(), command.estimated);
        by_rank.push((name, spread_cells(&its.by_process, estimated, label)));
        by_device.push((name, spread_cells(&spread, estimated, String::clone)));
    }
    let calls = all.host.iter().map(|entry| {
        let (_, spread) = &merged.calls[&entry.name];
        (&*entry.name, spread_cells(spread, entry.estimated, label))
    });

    let mut text = heading(merged, &all, &labels, devices.len());
    text += &breakdown::overview(&all);
    text += &overview_table(merged, all.kernels.is_none(), &labels);
    text += &host::zones(&all, rows);
    text += &commands::commands(all.device.iter().collect(), "on all devices", rows);
    text += &spreads("Commands by rank", BY_RANK, by_rank, rows);
    text += &spreads("Commands by device", BY_DEVICE, by_device, rows);
    text += &device_table(devices, rows);
    text += &host::calls(&all, rows);
    text += &spreads("Calls by rank", BY_RANK, calls.collect(), rows);
    text + &ending(&all, rows)
}

fn heading(merged: &Merged, all: &Summary, labels: &[String], devices: usize) -> String {
    let (processes, incomplete) = (labels.len(), merged.incomplete.len());
    let hosts = all.processes.iter().unique_by(|its| &its.hostname).count();
    let mut text = format!("Processes: {processes}, hosts: {hosts}, devices: {devices}\n");
    if incomplete > 0 {
        let named = merged.incomplete.iter().map(|&index| labels[index].clone());
        let more = (incomplete > INCOMPLETE_NAMED).then(|| format!("{incomplete} in all"));
        let names = chain!(named.take(INCOMPLETE_NAMED), more).join(", ");
        let cause = match all.lost_records {
            0 => "ended abruptly",
            _ => "lost records or ended abruptly",
        };
        text += &paragraphs([format!(
            "These summaries are incomplete, since their processes {cause}: {names}"
        )]);
    }
    text += &paragraphs(chain!(all.running_caveat(), all.dropped_caveat()));
    text += &paragraphs(loss_caveat(all.lost_records));
    text += &paragraphs(all.unreturned_caveats());
    text += &paragraphs(all.untraced_caveat());
    text += &paragraphs(&merged.selection_caveats);
    text + &paragraphs(all.missed_caveat())
}

fn overview_table(merged: &Merged, times_transfers: bool, labels: &[String]) -> String {
    let headings = ["mean", "least", "most", "most in"];
    let mut table = Table::new("For each rank", "what", &headings, Rows::All);
    let figures = |overview: &Overview| cells::overview(overview, times_transfers);
    for (row, (name, ..)) in figures(&Overview::default()).into_iter().enumerate() {
        let (mut spread, mut estimated) = (BTreeMap::new(), false);
        for (index, (_, overview)) in merged.processes.iter().enumerate() {
            let (_, ns, is_estimate) = figures(overview)[row];
            spread.extend(ns.map(|ns| (index, ns)));
            estimated |= is_estimate;
        }
        let mean = Cell::time(sum(spread.values().copied()).checked_div(spread.len() as u64));
        let [_, least, most, holder] = spread_cells(&spread, estimated, |&at| labels[at].clone());
        table.row(name, [mean.marked(estimated), least, most, holder]);
    }
    table.text()
}

fn device_table(devices: BTreeMap<String, DeviceEntry>, rows: Rows) -> String {
    let mut devices = Vec::from_iter(devices);
    devices.sort_by_key(|(_, all)| Reverse(all.busy_ns()));
    let cells = |devices: &[(String, DeviceEntry)]| {
        let all = total(devices.iter().map(|(_, its)| its), DeviceEntry::add_totals);
        let busy = Cell::time(all.has_time().then_some(all.busy_ns())).marked(all.estimated);
        [busy, Cell::count(all.count), Cell::bytes(all.bytes)]
    };
    let table = Table::new("Devices", "name", &["busy", "commands", "bytes"], rows);
    table.of(&devices, |(name, _)| name.clone(), cells)
}

fn spreads(title: &str, headings: [&str; 4], all: Vec<(&str, [Cell; 4])>, rows: Rows) -> String {
    let mut table = Table::new(title, "name", &headings, rows);
    let (top, rest) = rows.split(&all);
    for (name, cells) in top {
        table.row(name, cells.clone());
    }
    table.rest(rest, []);
    table.text()
}

/// The cells under [`BY_RANK`] or [`BY_DEVICE`], from the nanoseconds of each.
fn spread_cells<K>(
    spread: &BTreeMap<K, u64>,
    estimated: bool,
    label: impl Fn(&K) -> String,
) -> [Cell; 4] {
    // Of equal ones, the first is named.
    let Some((holder, &most)) = spread.iter().rev().max_by_key(|&(_, ns)| ns) else {
        return std::array::from_fn(|_| Cell::dash());
    };
    let least = spread.values().copied().fold(most, u64::min);
    let [least, most] = [least, most].map(|ns| Cell::time(ns).marked(estimated));
    let holders = Cell::count(spread.len() as u64);
    [holders, least, most, Cell::new(label(holder), 0.0)]
}
