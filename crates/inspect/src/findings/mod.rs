//! What would slow the kernel on a GPU. Each kind is a file that gives its suspects.

mod accumulator;
mod atomics;
mod banks;
mod coalescing;
mod divergence;
mod precision;

use inspected::{Finding, Kind};
use itertools::Itertools;

use crate::clang::Place;
use crate::measured::Measured;

/// A kind is told if it wastes this share of the kernel's cycles, and a line if it has this share of the kind's worst.
const LEAST_SHARE: f64 = 0.1;
const MAX_LINES: usize = 5;

struct Suspect {
    place: Place,
    /// That a fix could save.
    cycles: f64,
    evidence: String,
    fix: &'static str,
}

/// The largest first.
pub fn findings(measured: &Measured<'_>) -> Vec<Finding> {
    let all_cycles = measured.cycles();
    let kinds = [
        (Kind::Uncoalesced, coalescing::suspects(measured)),
        (Kind::BankConflict, banks::suspects(measured)),
        (Kind::Divergence, divergence::suspects(measured)),
        (Kind::DoublePrecision, precision::suspects(measured)),
        (Kind::ContendedAtomics, atomics::suspects(measured)),
        (Kind::GlobalAccumulator, accumulator::suspects(measured)),
    ];
    let told = kinds.into_iter().flat_map(|(kind, suspects)| {
        let lines = worst_lines(suspects, all_cycles);
        lines.into_iter().map(move |its| (kind, its))
    });
    let finding = |(kind, suspect): (Kind, Suspect)| Finding {
        kind,
        location: measured.source.location(suspect.place),
        evidence: suspect.evidence,
        fix: suspect.fix,
        overrun: None,
    };
    told.sorted_by(|one, other| other.1.cycles.total_cmp(&one.1.cycles))
        .map(finding)
        .collect()
}

/// One for each line, with the words of its worst suspect.
fn worst_lines(mut suspects: Vec<Suspect>, all_cycles: f64) -> Vec<Suspect> {
    suspects.sort_by(|one, other| {
        one.place
            .cmp(&other.place)
            .then(other.cycles.total_cmp(&one.cycles))
    });
    suspects.dedup_by(|lesser, worst| {
        let is_same = lesser.place == worst.place;
        worst.cycles += if is_same { lesser.cycles } else { 0.0 };
        is_same
    });
    suspects.sort_by(|one, other| other.cycles.total_cmp(&one.cycles));
    let worst = suspects.first().map_or(0.0, |its| its.cycles);
    let matters = suspects.iter().map(|its| its.cycles).sum::<f64>() > all_cycles * LEAST_SHARE;
    suspects.retain(|its| matters && its.cycles >= worst * LEAST_SHARE);
    suspects.truncate(MAX_LINES);
    suspects
}

/// `32`, or `4.5`.
fn mean(sum: u64, count: u64) -> String {
    format!("{:.1}", sum as f64 / count.max(1) as f64).replace(".0", "")
}
