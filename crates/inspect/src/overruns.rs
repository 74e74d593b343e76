//! The accesses that left their buffer or local array.

use analysis::units::counted;
use inspected::{Finding, Kind, Overrun};
use itertools::{Itertools, izip};
use saved::Launch;

use crate::layout::Fault;
use crate::measured::Measured;

/// One for each line, object and kind of access.
pub fn problems(measured: &Measured<'_>, launch: &Launch) -> Vec<Finding> {
    let faults = measured
        .plan
        .sites
        .iter()
        .zip(&measured.records.faults)
        .filter(|its| its.1.count > 0);
    let faults = faults.map(|(site, fault)| ((site.place, fault.object, site.access), *fault));
    let faults = faults.into_grouping_map().reduce(|one, _, other| Fault {
        count: one.count + other.count,
        bytes_past: one.bytes_past.max(other.bytes_past),
        bytes_before: one.bytes_before.max(other.bytes_before),
        item: one.item.min(other.item),
        ..one
    });
    let problem = |((place, object, access), fault): ((_, usize, crate::plan::Access), Fault)| {
        let overrun = Overrun {
            access: access.name(),
            count: fault.count,
            argument: measured.plan.objects.get(object)?.name.clone(),
            work_item: global_id(fault.item, launch),
            bytes_past: fault.bytes_past,
            bytes_before: fault.bytes_before,
        };
        Some(Finding {
            kind: Kind::OutOfBounds,
            location: measured.source.location(place),
            evidence: evidence(&overrun),
            fix: "Test the index before the access, or make the memory larger. A global size that was rounded up needs a test such as `if (i < n)`.",
            overrun: Some(overrun),
        })
    };
    faults
        .into_iter()
        .sorted_by_key(|its| its.0)
        .filter_map(problem)
        .collect()
}

fn global_id(mut item: u64, launch: &Launch) -> Vec<u64> {
    let offsets = launch.offset.iter().copied().chain([0; 3]);
    let id = |(size, offset): (&u64, u64)| {
        let rest = item / size;
        std::mem::replace(&mut item, rest) % size + offset
    };
    izip!(&launch.global, offsets).map(id).collect()
}

fn evidence(overrun: &Overrun) -> String {
    let reach = |&(bytes, side): &(u64, &str)| match bytes {
        0 => None,
        // The device counts no further.
        0xffff_ffff => Some(format!("4 GB or more {side}")),
        _ => Some(format!("up to {} {side}", counted(bytes, "byte"))),
    };
    let sides = [
        (overrun.bytes_past, "past its end"),
        (overrun.bytes_before, "before its start"),
    ];
    let item = match &*overrun.work_item {
        [only] => only.to_string(),
        several => format!("({})", several.iter().join(", ")),
    };
    format!(
        "{} went outside `{}`, {}. The first work-item to do so was {item}.",
        counted(overrun.count, overrun.access),
        overrun.argument,
        sides.iter().filter_map(reach).join(" and "),
    )
}
