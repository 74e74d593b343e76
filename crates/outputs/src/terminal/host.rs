//! What the program did: its zones, its calls and where it made them.

use analysis::Summary;
use analysis::cells::{self, Cell};
use analysis::summary::{Blocks, BuildEntry, HostEntry, Location, Memory, OwnCode, Site, total};
use analysis::units::{bytes, duration};
use itertools::chain;

use super::commands::{SPREAD, spread};
use super::table::{Rows, Table, is_telling, paragraph};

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
    let tells = |entry: &HostEntry| is_telling(entry.time.total_ns(), summary.overview.wall_ns);
    table.of_telling(&summary.host, tells, |entry| entry.name.clone(), cells)
}

pub fn builds(summary: &Summary, rows: Rows) -> String {
    let (wall_ns, time) = (
        summary.overview.wall_ns,
        duration(summary.overview.building_ns),
    );
    let table = Table::new(&format!("Builds: {time}"), "kernels", &cells::BUILDS, rows);
    let name = |build: &BuildEntry| match build.location.short_site() {
        Some(site) => format!("{site}: {}", build.title()),
        None => build.title(),
    };
    let tells = |build: &BuildEntry| {
        is_telling(
            build.total_ns.saturating_add(build.first_launches_ns),
            wall_ns,
        )
    };
    table.of_telling(&summary.builds, tells, name, |builds| {
        cells::builds(builds, wall_ns)
    })
}

fn place(location: &Location) -> String {
    match location.short_site() {
        Some(site) => format!("{site}: {}", location.name),
        None => location.name.clone(),
    }
}

pub fn sites(sites: &[Site], wall_ns: u64, rows: Rows) -> String {
    let table = Table::new("Lines of the program", "site and call", &cells::SITES, rows);
    let tells = |site: &Site| is_telling(site.costs.total_ns(), wall_ns);
    table.of_telling(sites, tells, |site| place(&site.location), cells::sites)
}

/// A row for each function, at its largest line, unless all rows are wanted.
pub fn own_code(lines: &[OwnCode], rows: Rows) -> String {
    let entries = match rows {
        Rows::Top => OwnCode::by_function(lines),
        Rows::All => lines.into(),
    };
    let title = "The host's own code while the device was idle, by samples";
    let table = Table::new(title, "function", &cells::OWN_CODE, rows);
    table.of(&entries, OwnCode::label, cells::own_code)
}

/// `what` begins the title.
pub fn memory(what: &str, memory: &Memory, rows: Rows) -> String {
    let title = format!("{what} at its peak: {}", bytes(memory.peak_bytes));
    let cells = |blocks: &[_]| cells::blocks(blocks, memory.peak_bytes);
    let table = Table::new(&title, "made by", &cells::BLOCKS, rows);
    let tells =
        |blocks: &Blocks| is_telling(blocks.bytes.saturating_mul(blocks.count), memory.peak_bytes);
    table.of_telling(
        &memory.blocks,
        tells,
        |blocks| place(&blocks.location),
        cells,
    )
}

/// Errors and objects that matter are problems, so their counts come only with all rows. An older summary has no problems.
pub fn counts(summary: &Summary, rows: Rows) -> String {
    let tables = cells::counts(summary).map(|(title, names, counts)| {
        let mut table = Table::new(title, names, &["count"], Rows::All);
        for (name, count) in counts {
            table.row(&name, [Cell::count(count)]);
        }
        table.text()
    });
    match (rows, &summary.verdict, tables) {
        (Rows::Top, Some(_), [.., untimed]) => untimed,
        (.., all) => all.concat(),
    }
}
