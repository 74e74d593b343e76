//! What `replay` prints.

use analysis::units::duration;
use itertools::Itertools;
use record::text::escape;
use replay::{Device, Difference, Outcome, Place};
use saved::{Element, Folder, Launch};

pub const WHY_UNREPEATABLE: &str = "Unless the folder was edited or the driver has changed, the kernel has a race or atomics whose order varies,
or it reads memory that it was not given, such as a variable at program scope.
";

pub fn sizes(sizes: &[u64]) -> String {
    sizes.iter().join("x")
}

pub fn heading(folder: &Folder, device: &Device) -> String {
    let launch = &folder.launch;
    let groups = match &*launch.local {
        [] => "that the driver chooses".into(),
        local => format!("of {}", sizes(local)),
    };
    let name =
        |its: &saved::Device| escape(&format!("{} ({})", its.name, its.platform)).into_owned();
    let elsewhere = match device.is_original || launch.device.name.is_empty() {
        true => String::new(),
        false => format!("It was saved on {}.\n", name(&launch.device)),
    };
    let (kernel, global, device) = (
        escape(&launch.kernel),
        sizes(&launch.global),
        name(&device.identity),
    );
    format!("{kernel}, {global} in groups {groups}, on {device}\n{elsewhere}")
}

/// Of one side, or of the original and the changed one.
pub fn results(sides: &[(&str, &Outcome)], tolerance: f64, launch: &Launch) -> String {
    let mut lines = Vec::new();
    for (name, outcome) in sides {
        let ([low, median, high], count) = (quartiles(outcome), outcome.times_ns.len() as u64);
        let [low, median, high] = [low, median, high].map(duration);
        let name = if sides.len() > 1 { name } else { "time" };
        let spread = match count {
            1 => "from 1 repeat".into(),
            _ => format!("the median of {count} repeats (the middle half took {low} to {high})"),
        };
        lines.push(format!("{:<9} {median}, {spread}", format!("{name}:")));
    }
    if let [(_, original), (_, changed)] = sides {
        lines.push(change(original, changed));
        if original.is_checked && !original.matches() {
            lines.push("The original does not give the saved outputs either.".into());
        }
    }
    if let Some((_, outcome)) = sides.last().filter(|its| its.1.is_checked) {
        lines.push(match outcome.matches() {
            true if !launch.has_changed_memory() => proves_nothing(launch),
            true if outcome.differences.is_empty() => "The outputs match.".into(),
            true => format!("The outputs match within {tolerance:e}."),
            false => "The outputs differ.".into(),
        });
        lines.extend(outcome.differences.iter().map(difference));
        if outcome
            .differences
            .iter()
            .any(|its| its.element == Element::Hex)
        {
            lines.push("The type of some memory is not known. To compare it as numbers, add a flag such as `--as float`.".into());
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn proves_nothing(launch: &Launch) -> String {
    let other = match launch.origin.launch {
        1 => "a later one with `--launch N`",
        _ => "the first with `--launch 1`",
    };
    format!(
        "The comparison proves nothing: the saved launch changed no memory, so an empty kernel gives its outputs too.\n\
         Save a launch that changes memory, such as {other}."
    )
}

fn quartiles(outcome: &Outcome) -> [u64; 3] {
    let times = Vec::from_iter(outcome.times_ns.iter().copied().sorted());
    [1, 2, 3].map(|quarter| times.get(times.len() * quarter / 4).copied().unwrap_or(0))
}

fn change(original: &Outcome, changed: &Outcome) -> String {
    let (old, new) = (quartiles(original), quartiles(changed));
    let ratio = |slow: u64, fast: u64| slow as f64 / fast.max(1) as f64;
    if original.times_ns.len().min(changed.times_ns.len()) < 5 {
        format!(
            "The change took {:.2} times as long. That is from too few repeats to tell the noise.",
            ratio(new[1], old[1])
        )
    } else if new[2] < old[0] && ratio(old[1], new[1]) >= 1.01 {
        format!("The change is {:.2} times as fast.", ratio(old[1], new[1]))
    } else if new[0] > old[2] && ratio(new[1], old[1]) >= 1.01 {
        format!(
            "The change takes {:.2} times as long.",
            ratio(new[1], old[1])
        )
    } else {
        "The times are the same, within the noise.".into()
    }
}

fn difference(difference: &Difference) -> String {
    let Difference {
        argument,
        count,
        total,
        largest,
        ..
    } = difference;
    let place = |its: &Place| format!("{} is {}, and was {}", its.at, its.found, its.saved);
    let distance = largest
        .distance
        .map(|its| format!(" (off by {})", rounded(its)));
    let largest = format!("{}{}", place(largest), distance.unwrap_or_default());
    let unit = match difference.element {
        Element::Hex => "bytes".into(),
        element => format!("{element} values"),
    };
    match &difference.first {
        Some(first) => format!(
            "  {argument}: {count} of {total} {unit} differ\n    first:   {}\n    largest: {largest}",
            place(first)
        ),
        None => format!("  {argument}: the largest difference is that {largest}"),
    }
}

/// To three digits.
fn rounded(number: f64) -> String {
    let rounded: f64 = format!("{number:.2e}").parse().unwrap_or(number);
    format!("{rounded:?}").trim_end_matches(".0").into()
}
