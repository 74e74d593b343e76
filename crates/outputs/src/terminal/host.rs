//! What the program did: its zones, its calls and where it made them.

use std::collections::BTreeMap;

use analysis::summary::{ErrorEntry, HostEntry, Location, Memory, Site, ZoneEntry, sum};
use analysis::units::{bytes, duration, share};

use super::cells::{SPREAD, bytes_or_dash, marked, more, or_dash, spread};
use super::table::{Rows, Table};

/// The table of `items`, of which `cells` gives the sums.
fn summed<T, C: IntoIterator<Item = String>>(
    mut table: Table,
    items: &[T],
    rows: Rows,
    name: impl Fn(&T) -> String,
    cells: impl Fn(&[T]) -> C,
) -> String {
    let (top, rest) = rows.split(items);
    top.iter()
        .for_each(|item| table.row(&name(item), cells(std::slice::from_ref(item))));
    if !rest.is_empty() {
        table.row(&more(rest.len()), cells(rest));
    }
    table.to_string()
}

fn total<T>(items: &[T], figure: impl Fn(&T) -> u64) -> u64 {
    sum(items.iter().map(figure))
}

pub fn zones(zones: &[&ZoneEntry], rows: Rows) -> String {
    let table = Table::new(
        "Zones",
        &["name", "device", "commands", "host", "count"],
        rows,
    );
    summed(
        table,
        zones,
        rows,
        |zone| zone.name.clone(),
        |zones| {
            let (device_ns, commands) = (
                total(zones, |zone| zone.device_ns),
                total(zones, |zone| zone.commands),
            );
            [
                marked(
                    or_dash((device_ns > 0 || commands == 0).then_some(device_ns)),
                    zones.iter().any(|zone| zone.estimated),
                ),
                commands.to_string(),
                duration(total(zones, |zone| zone.host_ns)),
                total(zones, |zone| zone.count).to_string(),
            ]
        },
    )
}

/// Shares are of the wall time.
pub fn calls(calls: &[&HostEntry], wall_ns: u64, rows: Rows) -> String {
    let further = if rows == Rows::All {
        &SPREAD[..]
    } else {
        &["bytes"]
    };
    let table = Table::new(
        "Host calls",
        &[&["name", "total", "share", "count", "mean"], further].concat(),
        rows,
    );
    summed(
        table,
        calls,
        rows,
        |entry| entry.name.clone(),
        |calls| {
            let mut all = HostEntry::default();
            calls.iter().for_each(|entry| all.merge(entry));
            let times = [
                duration(all.time.total_ns()),
                share(all.time.total_ns(), wall_ns),
            ]
            .map(|figure| marked(figure, all.estimated));
            let further = if rows == Rows::All {
                spread(&all.time).into()
            } else {
                vec![bytes_or_dash(all.bytes)]
            };
            [
                times.into(),
                vec![all.time.count().to_string(), or_dash(all.time.mean_ns())],
                further,
            ]
            .concat()
        },
    )
}

fn place(location: &Location) -> String {
    location.short_site().map_or(location.name.clone(), |site| {
        format!("{site}: {}", location.name)
    })
}

pub fn sites(sites: &[Site], rows: Rows) -> String {
    let table = Table::new(
        "Lines of the program",
        &["site and call", "device", "host", "count"],
        rows,
    );
    summed(
        table,
        sites,
        rows,
        |site| place(&site.location),
        |sites| {
            let device_ns = Some(total(sites, |site| site.costs.device_ns)).filter(|&ns| ns > 0);
            [
                or_dash(device_ns),
                duration(total(sites, |site| site.costs.host_ns)),
                total(sites, |site| site.costs.count).to_string(),
            ]
        },
    )
}

pub fn memory(memory: &Memory, rows: Rows) -> String {
    let title = format!("Device memory at its peak: {}", bytes(memory.peak_bytes));
    let table = Table::new(
        &title,
        &["made by", "total", "share", "blocks", "each"],
        rows,
    );
    summed(
        table,
        &memory.blocks,
        rows,
        |blocks| place(&blocks.location),
        |all| {
            let (size, count) = (
                total(all, |blocks| blocks.bytes.saturating_mul(blocks.count)),
                total(all, |blocks| blocks.count),
            );
            [
                bytes(size),
                share(size, memory.peak_bytes),
                count.to_string(),
                bytes(size / count.max(1)),
            ]
        },
    )
}

/// Errors, objects never released, and commands that could not be timed.
pub fn problems(
    errors: &[ErrorEntry],
    unreleased: &BTreeMap<String, u64>,
    untimed: &BTreeMap<String, u64>,
) -> String {
    let errors = errors.iter().map(|entry| {
        (
            format!("{} from {}", entry.error, entry.function),
            entry.count,
        )
    });
    let counts = |title, heading, counts: Vec<(String, u64)>| {
        let mut table = Table::new(title, &[heading, "count"], Rows::All);
        counts
            .iter()
            .for_each(|(name, count)| table.row(name, [count.to_string()]));
        table.to_string()
    };
    [
        counts("Errors", "error", errors.collect()),
        counts(
            "Objects never released",
            "kind",
            unreleased.clone().into_iter().collect(),
        ),
        counts(
            "Commands that could not be timed",
            "cause",
            untimed.clone().into_iter().collect(),
        ),
    ]
    .concat()
}
