//! Many atomics go to few addresses of global memory, where they take turns.

use analysis::units::amount;

use super::Suspect;
use crate::clang::Space;
use crate::measured::Measured;
use crate::plan::Means;

/// For each address, in the whole launch.
const LEAST_OPERATIONS: u64 = 64;

pub(super) fn suspects(measured: &Measured<'_>) -> Vec<Suspect> {
    let suspect = |index: usize| {
        let (site, sample) = (&measured.plan.sites[index], &measured.sample.sites[index]);
        (site.means == Means::Atomic && site.space == Space::Global && sample.addresses > 0)
            .then_some(())?;
        let operations = measured.executions(index);
        let written = site
            .objects
            .iter()
            .map(|&its| measured.map.written(&measured.plan.objects[its].positions));
        let bytes = measured.records.bytes(measured.plan, index) / operations.max(1);
        // Neither the sample nor all that is written to the buffer can show more of them than there are.
        let on_each = (operations * bytes / written.sum::<u64>().max(1))
            .max(sample.executions / sample.addresses);
        // A group that has only one for each address has done what it can.
        let in_group = sample.executions as f64 / sample.addresses_of_groups as f64;
        (on_each >= LEAST_OPERATIONS && in_group >= 1.25).then(|| Suspect {
            place: site.place,
            cycles: measured.cycles_of_site(index) * (1.0 - 1.0 / in_group),
            evidence: format!(
                "{} atomic operations go to {}, and {} or more of them share each address on average. Those take turns.",
                amount(operations),
                measured.names(index),
                amount(on_each),
            ),
            fix: "Combine the values in each work-item first and then in local memory, so that a group needs one atomic for each address.",
        })
    };
    (0..measured.plan.sites.len()).filter_map(suspect).collect()
}
