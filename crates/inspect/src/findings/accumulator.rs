//! A loop reads and writes one value in global memory again and again.

use super::{Suspect, mean};
use crate::measured::Measured;
use crate::plan::Means;

/// Of one value by one work-item, on average.
const LEAST_WRITES: u64 = 8;

pub(super) fn suspects(measured: &Measured<'_>) -> Vec<Suspect> {
    let suspect = |index: usize| {
        let (site, sample) = (&measured.plan.sites[index], &measured.sample.sites[index]);
        let values = sample.executions.saturating_sub(sample.rewrites).max(1);
        // With `restrict`, the compiler keeps it in a register.
        let is_restrict = site
            .objects
            .iter()
            .all(|&its| measured.plan.objects[its].is_restrict);
        (site.means == Means::Plain && !is_restrict && sample.rewrites >= (LEAST_WRITES - 1) * values).then(|| Suspect {
            place: site.place,
            cycles: measured.cycles_of_site(index),
            evidence: format!(
                "A work-item reads and writes the same element of {} at least {} times in a row. A compiler cannot keep it in a register \
                 while another pointer might lead to it.",
                measured.names(index),
                mean(sample.executions / values, 1),
            ),
            fix: "Keep the value in a private variable, and store it once after the loop.",
        })
    };
    (0..measured.plan.sites.len()).filter_map(suspect).collect()
}
