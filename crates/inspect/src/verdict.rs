//! What the figures of a kernel come to, in words.

use analysis::units::counted;
use inspected::Kernel;
use replay::{Device, Outcome};

use crate::measured::Measured;

/// Why the rewritten kernel's counts cannot be trusted, if they cannot. `original` is the kernel as it was given.
pub fn doubt(rewritten: &Outcome, original: Option<&Outcome>, device: &Device) -> Option<String> {
    if !rewritten.is_checked {
        return Some(
            "no access left its buffer, but the launch has no outputs to check the counts by"
                .into(),
        );
    }
    let difference = rewritten
        .differences
        .iter()
        .find(|its| its.first.is_some())?;
    let cause = match original.is_some_and(Outcome::matches) {
        true => {
            "The original does. The kernel may have a race, or magnify rounding errors beyond --tolerance"
        }
        false if !device.is_original => {
            "Nor does the original on this device, which is not the one that saved them"
        }
        false => {
            "Nor does the original: it has a race, or atomics whose order varies, or it was edited"
        }
    };
    let place = &difference.largest;
    Some(format!(
        "the rewritten kernel does not give the saved outputs, so its counts could be wrong. In {}, {} is {} and was {}. {cause}.",
        difference.argument, place.at, place.found, place.saved
    ))
}

pub fn verdict(kernel: &Kernel) -> String {
    let problems = match kernel.problems.len() {
        0 => None,
        count => Some(format!(
            "The kernel goes out of bounds in {}, so fix that first.",
            counted(count as u64, "place")
        )),
    };
    let next = match (kernel.findings.first(), kernel.limit) {
        _ if problems.is_some() => None,
        (Some(_), Some(limit)) if limit.is_near() => None,
        (Some(first), _) => Some(format!(
            "Start with the {} finding at {}.",
            first.kind.name(),
            first.location
        )),
        (None, Some(limit)) if limit.is_near() => None,
        (None, _) => Some("No line shows a known mistake.".into()),
    };
    let parts = [problems, kernel.limit.map(|its| its.verdict()), next];
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}

/// What else a reader must know.
pub fn notes(
    kernel: &Kernel,
    rewritten: &Outcome,
    device: &Device,
    measured: &Measured<'_>,
) -> Vec<String> {
    let (group, items) = (
        kernel.local.iter().product::<u64>(),
        kernel.global.iter().product::<u64>(),
    );
    let width = measured.width;
    let notes = [
        measured.unchecked().map(|place| {
            let location = measured.source.location(place);
            format!("Some accesses, first at {location}, go to memory that is no argument, so their bounds were not checked.")
        }),
        (!device.is_gpu && !kernel.findings.is_empty()).then(|| {
            format!("The findings concern GPUs, which run {width} work-items in step. On this device a fix may change nothing.")
        }),
        (!kernel.local.is_empty() && group < width as u64 && items > group).then(|| {
            format!("Groups of {group} leave most of a GPU's warp of {width} empty. `tracy-opencl tune` tries other sizes.")
        }),
        (!kernel.problems.is_empty()).then(|| {
            "The accesses outside were not carried out, so the kernel may have gone other ways after them than in the program.".into()
        }),
        (rewritten.matches() && !rewritten.differences.is_empty())
            .then(|| "The rewritten kernel gave the saved outputs within rounding, and not bit for bit.".into()),
    ];
    notes.into_iter().flatten().collect()
}
