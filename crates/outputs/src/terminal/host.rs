//! What the program did: its zones, its calls and where it made them.

use analysis::Summary;
use analysis::cells::{self, Cell};
use analysis::summary::{HostEntry, Location, Memory, Site, total};
use analysis::units::bytes;
use itertools::chain;

use super::commands::{SPREAD, spread};
use super::table::{Rows, Table, paragraph};

const SLOW_ZONES_SHOWN: usize = 3;

pub fn zones(summary: &Summary, rows: Rows) -> String {
    let table = Table::new("Zones", "name", &cells::ZONES, rows);
    table.of(&summary.zones, |zone| zone.name.clone(), cells::zones) + &slow_zones(summary, rows)
}

fn slow_zones(summary: &Summary, rows: Rows) -> String {
    let mut all = summary.slow_zones();
    if all.is_empty() {
        return String::new();
    }
    let rest = match rows {
        Rows::Top => all.split_off(all.len().min(SLOW_ZONES_SHOWN)).len(),
        Rows::All => 0,
    };
    let mut text = String::from(
        "\nSlow zones, each with the command that shows it alone (DIR is the folder of --record)\n",
    );
    for zone in all {
        text += &paragraph(&format!("{}: {}", zone.name, zone.text), 2, 2);
        // It stays on one line, to be copied.
        text += &format!("    {}\n", zone.command);
    }
    if rest > 0 {
        text += &format!("  {rest} more (see --all)\n");
    }
    text
}

pub fn calls(summary: &Summary, rows: Rows) -> String {
    let headings = match rows {
        Rows::Top => [&cells::CALLS[..], &["bytes"]].concat(),
        Rows::All => [cells::CALLS, SPREAD].concat(),
    };
    let cells = |calls: &[HostEntry]| {
        let all = total(calls, HostEntry::merge);
        let further = match rows {
            Rows::Top => vec![Cell::bytes(all.bytes)],
            Rows::All => spread(&all.time).into(),
        };
        chain!(cells::calls(&all, summary.overview.wall_ns), further)
    };
    let table = Table::new("Host calls", "name", &headings, rows);
    table.of(&summary.host, |entry| entry.name.clone(), cells)
}

fn place(location: &Location) -> String {
    match location.short_site() {
        Some(site) => format!("{site}: {}", location.name),
        None => location.name.clone(),
    }
}

pub fn sites(sites: &[Site], rows: Rows) -> String {
    let table = Table::new("Lines of the program", "site and call", &cells::SITES, rows);
    table.of(sites, |site| place(&site.location), cells::sites)
}

pub fn memory(memory: &Memory, rows: Rows) -> String {
    let title = format!("Device memory at its peak: {}", bytes(memory.peak_bytes));
    let cells = |blocks: &[_]| cells::blocks(blocks, memory.peak_bytes);
    let table = Table::new(&title, "made by", &cells::BLOCKS, rows);
    table.of(&memory.blocks, |blocks| place(&blocks.location), cells)
}

pub fn problems(summary: &Summary) -> String {
    let tables = cells::problems(summary).map(|(title, names, counts)| {
        let mut table = Table::new(title, names, &["count"], Rows::All);
        for (name, count) in counts {
            table.row(&name, [Cell::count(count)]);
        }
        table.text()
    });
    tables.concat()
}
