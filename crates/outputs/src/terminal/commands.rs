//! What a device ran.

use std::cmp::Reverse;

use analysis::Distribution;
use analysis::cells::{self, Cell};
use analysis::summary::{DeviceEntry, Row, Shape, sum};
use analysis::units::{counted, duration};
use itertools::{Itertools, chain};
use record::CommandKind;

use super::table::{Rows, Table, paragraph, shortened};

/// So many kernels get a description, with so many sizes, and so many of their variants a row.
const DESCRIBED: usize = 3;
/// The headings of [`spread`].
pub const SPREAD: [&str; 4] = ["min", "p50", "p99", "max"];

pub fn spread(time: &Distribution) -> [Cell; 4] {
    let [p50, p99] = [50, 99].map(|percent| time.percentile_ns(percent));
    [time.min_ns(), p50, p99, time.max_ns()].map(Cell::time)
}

/// `place` ends each title. Shares are of all these commands' time.
pub fn commands(entries: Vec<&DeviceEntry>, place: &str, rows: Rows) -> String {
    let mut all: Vec<_> = entries.into_iter().map(DeviceEntry::row).collect();
    all.sort_by_key(|row| Reverse(row.total_ns));
    let whole_ns = sum(all.iter().filter_map(|row| row.total_ns));
    let (described, details) = match rows {
        Rows::Top => (DESCRIBED, String::new()),
        Rows::All => (usize::MAX, details(&all, place)),
    };
    let table = |what: &str, its: &[Row<'_>], headings: [&str; 6]| {
        let has_errors = its.iter().any(|row| row.error().is_some());
        let headings = chain!(headings, has_errors.then_some("error")).collect_vec();
        let mut table = Table::new(&format!("{what} {place}"), "name", &headings, rows);
        let (top, rest) = rows.split(its);
        let mut add = |name: &str, row: &Row<'_>| {
            let error = has_errors.then(|| Cell::new(row.error().unwrap_or("-".into()), 0.0));
            table.row(name, cells::command(row, whole_ns).chain(error));
        };
        for row in top {
            add(&row.name, row);
            let variants = row
                .entry
                .rows()
                .into_iter()
                .filter(|_| row.entry.variants.len() > 1);
            variants
                .take(described)
                .for_each(|variant| add(&format!("  {}", variant.name), &variant));
        }
        table.rest(rest, cells::command_totals(rest, whole_ns));
        table.text()
    };
    let is_kernel = |row: &Row<'_>| row.entry.kind == CommandKind::Kernel;
    let (kernels, others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_kernel);
    let mut text = table("Kernels", &kernels, cells::KERNELS);
    let first = kernels
        .iter()
        .flat_map(|row| row.entry.rows())
        .take(described);
    let descriptions = String::from_iter(first.filter_map(|row| describe(&row, described)));
    if !descriptions.is_empty() {
        text.extend(["\n", &descriptions]);
    }
    let title = "Transfers and other commands";
    text + &table(title, &others, cells::OTHER_COMMANDS) + &details
}

/// With at most `limit` sizes. A low limit shortens its texts too.
fn describe(row: &Row<'_>, limit: usize) -> Option<String> {
    let variant = row.variant?;
    let with_totals = |shape: &Shape| {
        let (launches, time) = (counted(shape.count, "launch"), duration(shape.total_ns));
        format!("{} ({launches}, {time})", shape.describe())
    };
    let sizes = match &variant.shapes[..] {
        all if all.iter().all(|shape| shape.global.is_empty()) => None,
        [only] => Some(only.describe()),
        all => {
            let more = (all.len() > limit).then(|| "and more".into());
            Some(chain!(all.iter().take(limit).map(with_totals), more).join(", "))
        }
    };
    let options = shortened(&variant.options, limit.max(160));
    let options = (!options.is_empty()).then(|| format!("built with {options}"));
    let sizes = sizes.map(|its| format!("size {its}"));
    let facts = chain!(sizes, variant.facts(), options).join("; ");
    let name = shortened(&row.name, limit.max(60));
    (!facts.is_empty()).then(|| paragraph(&format!("{name}: {facts}"), 2, 2))
}

fn details(all: &[Row<'_>], place: &str) -> String {
    let title = format!("Lengths of commands, and their waits in the queue, {place}");
    let headings = chain!(["timed"], SPREAD, ["wait p50", "wait p99"]).collect_vec();
    let mut table = Table::new(&title, "name", &headings, Rows::All);
    for row in all.iter().flat_map(|row| row.entry.rows()) {
        let timed = Cell::count(row.time.count());
        let waits = [50, 99].map(|percent| Cell::time(row.entry.wait.percentile_ns(percent)));
        table.row(&row.name, chain!([timed], spread(row.time), waits));
    }
    table.text()
}
