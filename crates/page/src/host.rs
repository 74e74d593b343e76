//! What the program did: its zones, its calls and where it made them.

use analysis::Summary;
use analysis::summary::{Location, Memory, Site, ZoneEntry, sum};
use maud::{Markup, html};

use crate::table::{MAX_ROWS, count, cut, estimate, part, size, table, text, time};

fn site(location: &Location) -> Markup {
    text(&location.site().unwrap_or_else(|| "-".into()))
}

pub fn sites(sites: &[Site]) -> Markup {
    let (top, rest) = cut(sites, |site| {
        sum([site.costs.host_ns, site.costs.device_ns])
    });
    let rows = top.iter().map(|Site { location, costs }| {
        vec![
            site(location),
            text(&location.name),
            time(Some(costs.device_ns).filter(|&ns| ns > 0)),
            time(costs.host_ns),
            count(costs.count),
        ]
    });
    table(
        "Lines",
        &["site", "call", "device", "host", "count"],
        rows,
        rest,
    )
}

pub fn zones(zones: &[ZoneEntry]) -> Markup {
    let (top, rest) = cut(zones, |zone| zone.device_ns);
    let rows = top.iter().map(|zone| {
        let device_ns = (zone.device_ns > 0 || zone.commands == 0).then_some(zone.device_ns);
        vec![
            text(&zone.name),
            estimate(device_ns, zone.estimated),
            count(zone.commands),
            time(zone.host_ns),
            count(zone.count),
        ]
    });
    table(
        "Zones",
        &["name", "device", "commands", "host", "count"],
        rows,
        rest,
    )
}

pub fn calls(summary: &Summary) -> Markup {
    let (top, rest) = cut(&summary.host, |entry| entry.time.total_ns());
    let rows = top.iter().map(|entry| {
        let its = &entry.time;
        let totals = [
            text(&entry.name),
            estimate(Some(its.total_ns()), entry.estimated),
            part(its.total_ns(), summary.overview.wall_ns),
            count(its.count()),
        ];
        [
            totals,
            [
                its.mean_ns(),
                its.percentile_ns(50),
                its.percentile_ns(99),
                its.max_ns(),
            ]
            .map(time),
        ]
        .concat()
    });
    table(
        "Calls",
        &[
            "name", "total", "share", "count", "mean", "p50", "p99", "max",
        ],
        rows,
        rest,
    )
}

pub fn memory(memory: &Memory) -> Markup {
    let rows = memory.blocks.iter().take(MAX_ROWS).map(|blocks| {
        let total = blocks.bytes.saturating_mul(blocks.count);
        vec![
            text(&blocks.location.name),
            site(&blocks.location),
            size(total),
            part(total, memory.peak_bytes),
            count(blocks.count),
            size(blocks.bytes),
        ]
    });
    table(
        "Blocks",
        &["made by", "site", "total", "share", "blocks", "each"],
        rows,
        None,
    )
}

pub fn problems(summary: &Summary) -> Markup {
    let counts = |heading: &str, counts: Vec<(String, u64)>| {
        table(
            heading,
            &[heading, "count"],
            counts
                .iter()
                .map(|(name, its)| vec![text(name), count(*its)]),
            None,
        )
    };
    let errors = summary.errors.iter().map(|entry| {
        (
            format!("{} from {}", entry.error, entry.function),
            entry.count,
        )
    });
    html! {
        (counts("errors", errors.collect()))
        (counts("objects never released", summary.unreleased.clone().into_iter().collect()))
        (counts("commands that could not be timed", summary.untimed.clone().into_iter().collect()))
    }
}
