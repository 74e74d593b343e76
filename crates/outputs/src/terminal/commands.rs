//! What a device ran.

use std::cmp::Reverse;

use analysis::summary::{DeviceEntry, Row, sum};
use analysis::units::{counted, duration, share};
use record::CommandKind;

use super::cells::{SPREAD, bytes_or_dash, marked, more, or_dash, spread};
use super::table::{Rows, Table, paragraph, shortened};

const DESCRIBED: usize = 3;

/// `place` ends each title. Shares are of all these commands' time.
pub fn commands(entries: &[&DeviceEntry], place: &str, rows: Rows) -> String {
    let mut all: Vec<_> = entries.iter().flat_map(|entry| entry.rows()).collect();
    all.sort_by_key(|row| Reverse(row.total_ns));
    let whole_ns = sum(all.iter().filter_map(|row| row.total_ns));
    let in_detail = (rows == Rows::All).then(|| details(&all, place));
    let (kernels, others): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|row| row.entry.kind == CommandKind::Kernel);
    let table =
        |what: &str, its: &[Row<'_>], further: [&str; 3], cells: fn(&Row<'_>) -> [String; 3]| {
            let has_errors = its.iter().any(|row| row.error().is_some());
            let errors = &["error"][..usize::from(has_errors)];
            let headings = [&["name", "total", "share", "count"], &further[..], errors].concat();
            let mut table = Table::new(&format!("{what} {place}"), &headings, rows);
            let totals = |its: &[Row<'_>]| {
                let total_ns = its
                    .iter()
                    .filter_map(|row| row.total_ns)
                    .reduce(u64::saturating_add);
                let times = [
                    or_dash(total_ns),
                    total_ns.map_or("-".into(), |ns| share(ns, whole_ns)),
                ];
                let times =
                    times.map(|figure| marked(figure, its.iter().any(|row| row.entry.estimated)));
                times
                    .into_iter()
                    .chain([sum(its.iter().map(|row| row.count)).to_string()])
            };
            let (top, rest) = rows.split(its);
            top.iter().for_each(|row| {
                table.row(
                    &row.name,
                    totals(std::slice::from_ref(row))
                        .chain(cells(row))
                        .chain(has_errors.then(|| row.error().unwrap_or("-".into()))),
                )
            });
            if !rest.is_empty() {
                table.row(&more(rest.len()), totals(rest));
            }
            table.to_string()
        };
    [
        table("Kernels", &kernels, ["first", "then mean", "p99"], |row| {
            let [first, mean, p99] = row.launch_lengths();
            let sampled =
                |ns: Option<u64>| marked(or_dash(ns), row.entry.estimated && ns.is_some());
            [or_dash(first), sampled(mean), sampled(p99)]
        }),
        described(&kernels, rows),
        table(
            "Transfers and other commands",
            &others,
            ["mean", "bytes", "bandwidth"],
            transfer_cells,
        ),
        in_detail.unwrap_or_default(),
    ]
    .concat()
}

fn transfer_cells(Row { entry, .. }: &Row<'_>) -> [String; 3] {
    [
        marked(or_dash(entry.mean_ns()), entry.estimated),
        bytes_or_dash(entry.bytes),
        marked(entry.bandwidth(), entry.estimated),
    ]
}

fn described(kernels: &[Row<'_>], rows: Rows) -> String {
    let limit = if rows == Rows::All {
        usize::MAX
    } else {
        DESCRIBED
    };
    let lines = kernels.iter().take(limit).filter_map(|row| {
        let variant = row.variant?;
        let shapes = variant
            .shapes
            .iter()
            .take(limit)
            .map(|shape| match variant.shapes.len() {
                1 => shape.describe(),
                _ => format!(
                    "{} ({}, {})",
                    shape.describe(),
                    counted(shape.count, "launch"),
                    duration(shape.total_ns)
                ),
            });
        let shapes = shapes
            .chain((variant.shapes.len() > limit).then(|| "and more".into()))
            .collect::<Vec<_>>();
        let options = Some(&variant.options)
            .filter(|options| !options.is_empty())
            .map(|options| format!("built with {}", shortened(options, limit.max(160))));
        let has_sizes = variant.shapes.iter().any(|shape| !shape.global.is_empty());
        let facts = has_sizes
            .then(|| format!("size {}", shapes.join(", ")))
            .into_iter()
            .chain(variant.facts())
            .chain(options)
            .reduce(|all, fact| format!("{all}; {fact}"))?;
        let name = shortened(&row.name, limit.max(60));
        Some(paragraph(&format!("{name}: {facts}"), 2, 2))
    });
    let text: String = lines.collect();
    if text.is_empty() {
        text
    } else {
        format!("\n{text}")
    }
}

fn details(all: &[Row<'_>], place: &str) -> String {
    let headings = [&["name", "timed"], &SPREAD[..], &["wait p50", "wait p99"]].concat();
    let mut table = Table::new(
        &format!("Lengths of commands, and their waits in the queue, {place}"),
        &headings,
        Rows::All,
    );
    for row in all {
        let waits = [50, 99].map(|percent| or_dash(row.entry.wait.percentile_ns(percent)));
        table.row(
            &row.name,
            [row.time.count().to_string()]
                .into_iter()
                .chain(spread(row.time))
                .chain(waits),
        );
    }
    table.to_string()
}
