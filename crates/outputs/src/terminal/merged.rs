//! Several processes, with how each figure is spread over them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use analysis::summary::{DeviceEntry, Overview, Selection, UnreturnedEntry, loss_caveat};
use analysis::units::{bytes, duration};
use analysis::{Merged, ProcessIndex, Spread};

use super::answers::{self, overview_figures};
use super::cells::{marked, more, or_dash};
use super::table::{Rows, Table, paragraph};
use super::{commands, host};

const BY_RANK: [&str; 5] = ["name", "ranks", "least", "most", "most in"];
const BY_DEVICE: [&str; 5] = ["name", "devices", "least", "most", "most on"];
const INCOMPLETE_NAMED: usize = 10;

pub fn merged(merged: &Merged, rows: Rows) -> String {
    let (mut devices, mut entries) = (BTreeMap::<_, DeviceEntry>::new(), Vec::new());
    for commands in merged.commands.values() {
        let (mut all, mut by_device) = (
            commands
                .by_device
                .first()
                .map(|(_, first)| first.emptied())
                .unwrap_or_default(),
            Spread::default(),
        );
        for (host, entry) in &commands.by_device {
            let place = format!("{host}: {}", entry.place());
            devices.entry(place.clone()).or_default().add_totals(entry);
            all.merge(entry);
            if entry.has_time() {
                by_device.add(place, entry.total_ns);
            }
        }
        let cells = [
            spread_cells(&commands.by_process, all.estimated, |&index| {
                label(merged, index)
            }),
            spread_cells(&by_device, all.estimated, String::clone),
        ];
        entries.push((all, cells));
    }
    entries.sort_by_key(|(all, _)| Reverse(all.total_ns));
    let mut zones = Vec::from_iter(merged.zones.values());
    zones.sort_by_key(|zone| Reverse(zone.device_ns));
    let mut calls = Vec::from_iter(merged.calls.values());
    calls.sort_by_key(|(all, _)| Reverse(all.time.total_ns()));
    let spreads = |title, headings: &[&str], all: Vec<(&str, [String; 4])>| {
        let (mut table, (top, rest)) = (Table::new(title, headings, rows), rows.split(&all));
        top.iter()
            .for_each(|(name, cells)| table.row(name, cells.clone()));
        if !rest.is_empty() {
            table.row(&more(rest.len()), []);
        }
        table.to_string()
    };
    let of_commands = |index: usize| {
        entries
            .iter()
            .map(|(all, cells)| (all.shown(), cells[index].clone()))
            .collect()
    };
    let of_calls = calls.iter().map(|(all, spread)| {
        (
            &*all.name,
            spread_cells(spread, all.estimated, |&index| label(merged, index)),
        )
    });
    let overview = merged.overview();
    [
        heading(merged, devices.len()),
        overview_table(merged).to_string(),
        overview
            .overhead(merged.budget_ppm())
            .map(|text| paragraph(&text, 0, 2))
            .unwrap_or_default(),
        answers::breakdown(
            &Vec::from_iter(&merged.breakdown),
            "on all devices, added up",
        ),
        host::zones(&zones, rows),
        commands::commands(
            &Vec::from_iter(entries.iter().map(|(all, _)| all)),
            "on all devices",
            rows,
        ),
        spreads("Commands by rank", &BY_RANK, of_commands(0)),
        spreads("Commands by device", &BY_DEVICE, of_commands(1)),
        device_table(devices, rows).to_string(),
        host::calls(
            &Vec::from_iter(calls.iter().map(|(all, _)| all)),
            overview.wall_ns,
            rows,
        ),
        spreads("Calls by rank", &BY_RANK, of_calls.collect()),
        host::sites(&merged.sites, rows),
        host::memory(&merged.memory, rows),
        answers::metrics(&merged.metrics, rows),
        host::problems(&merged.errors(), &merged.unreleased, &merged.untimed),
        if merged.breakdown.is_empty() {
            String::new()
        } else {
            answers::findings(&merged.findings(), overview.untraced_ns(), rows)
        },
    ]
    .concat()
}

fn heading(merged: &Merged, devices: usize) -> String {
    let (processes, hosts, incomplete) = (
        merged.processes.len(),
        merged.hosts().len(),
        merged.incomplete.len(),
    );
    let mut lines = vec![format!(
        "Processes: {processes}, hosts: {hosts}, devices: {devices}"
    )];
    if incomplete > 0 {
        let named = merged
            .incomplete
            .iter()
            .take(INCOMPLETE_NAMED)
            .map(|&index| label(merged, index));
        let all = (incomplete > INCOMPLETE_NAMED).then(|| format!("{incomplete} in all"));
        let names = named.chain(all).collect::<Vec<_>>().join(", ");
        let cause = match merged.lost_records {
            0 => "ended abruptly",
            _ => "lost records or ended abruptly",
        };
        lines.push(format!(
            "These summaries are incomplete, since their processes {cause}: {names}"
        ));
    }
    lines.extend(loss_caveat(merged.lost_records));
    lines.extend(UnreturnedEntry::caveats(&merged.unreturned));
    lines.extend(
        merged
            .selections
            .iter()
            .flat_map(Selection::caveats)
            .collect::<BTreeSet<_>>(),
    );
    let entries = merged.commands.values().flat_map(|its| &its.by_device);
    lines.extend(DeviceEntry::missed_caveat(entries.map(|(_, entry)| entry)));
    lines.iter().map(|line| paragraph(line, 0, 2)).collect()
}

fn label(merged: &Merged, index: ProcessIndex) -> String {
    merged.processes[index].0.label()
}

fn overview_table(merged: &Merged) -> Table {
    let mut table = Table::new(
        "For each rank",
        &["what", "mean", "least", "most", "most in"],
        Rows::All,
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
        table.row(name, [mean, least, most, holder]);
    }
    table
}

fn device_table(devices: BTreeMap<String, DeviceEntry>, rows: Rows) -> Table {
    let mut table = Table::new("Devices", &["name", "busy", "commands", "bytes"], rows);
    let mut devices = Vec::from_iter(devices);
    devices.sort_by_key(|(_, all)| Reverse(all.busy_ns()));
    let ((top, rest), mut others) = (rows.split(&devices), DeviceEntry::default());
    rest.iter().for_each(|(_, all)| others.add_totals(all));
    let others = (!rest.is_empty()).then(|| (more(rest.len()), others));
    for (device, all) in top.iter().chain(&others) {
        let busy = marked(
            or_dash(all.has_time().then_some(all.busy_ns())),
            all.estimated,
        );
        table.row(device, [busy, all.count.to_string(), bytes(all.bytes)]);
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
