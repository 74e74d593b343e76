//! Adds up blocks and sites by the lines that they are on.

use std::collections::BTreeMap;

use inspected::{Counts, Line, Requests};

use crate::clang::{Place, Space};
use crate::measured::Measured;

#[derive(Default)]
struct Sums {
    /// In each copy of its function.
    executions: BTreeMap<usize, u64>,
    counts: Counts,
    cycles: f64,
    /// In global and in local memory: requests, the pieces that they took, and the fewest.
    requests: [[f64; 3]; 2],
}

pub fn lines(measured: &Measured<'_>) -> Vec<Line> {
    let mut lines: BTreeMap<Place, Sums> = BTreeMap::new();
    for (index, block) in measured.plan.blocks.iter().enumerate() {
        for (place, work) in &block.lines {
            let sums = lines.entry(*place).or_default();
            let most = sums.executions.entry(block.function).or_default();
            *most = measured.records.executions[index].max(*most);
            sums.counts += measured.counts_of_work(index, work);
            sums.cycles += measured.cycles_of_work(index, work);
        }
    }
    for (index, site) in measured.plan.sites.iter().enumerate() {
        let (sums, sample) = (
            lines.entry(site.place).or_default(),
            measured.sample.sites[index],
        );
        sums.counts += measured.counts_of_site(index);
        sums.cycles += measured.cycles_of_site(index);
        if let Some(space) = [Space::Global, Space::Local]
            .iter()
            .position(|&its| its == site.space)
        {
            let sampled = [sample.requests, sample.pieces.taken, sample.pieces.fewest];
            let directions = site.access.directions();
            for (sum, sampled) in sums.requests[space].iter_mut().zip(sampled) {
                *sum += measured.scaled(index, sampled) * directions;
            }
        }
    }
    let all_cycles = measured.cycles().max(f64::MIN_POSITIVE);
    let line = |(place, sums): (Place, Sums)| {
        let [sectors_per_request, bank_passes_per_request] =
            sums.requests.map(|[requests, taken, fewest]| {
                (taken > 0.0).then(|| Requests {
                    mean: rounded(taken / requests),
                    fewest: rounded(fewest / requests),
                })
            });
        Line {
            location: measured.source.location(place),
            executions: sums.executions.values().sum(),
            counts: sums.counts,
            sectors_per_request,
            bank_passes_per_request,
            weight: rounded(sums.cycles / all_cycles),
        }
    };
    lines.into_iter().map(line).collect()
}

fn rounded(number: f64) -> f64 {
    (number * 1e4).round() / 1e4
}
