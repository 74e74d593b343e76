//! Neighbouring work-items access different words in one bank of local memory.

use super::{Suspect, mean};
use crate::clang::Space;
use crate::measured::Measured;
use crate::plan::Means;

pub(super) fn suspects(measured: &Measured<'_>) -> Vec<Suspect> {
    let suspect = |index: usize| {
        let (site, sample) = (&measured.plan.sites[index], &measured.sample.sites[index]);
        let (pieces, requests) = (sample.pieces, sample.requests);
        // In a padded tile one pair may still meet, and no padding would part them all.
        let crowding = sample.words as f64 / sample.banks.max(1) as f64 * requests as f64
            / pieces.fewest.max(1) as f64;
        let is_conflict = pieces.ratio() >= 1.9 && crowding >= 1.9;
        (is_conflict && site.space == Space::Local && site.means != Means::Atomic).then(|| Suspect {
            place: site.place,
            cycles: measured.cycles_of_site(index) * (1.0 - 1.0 / pieces.ratio()),
            evidence: format!(
                "When {} neighbouring work-items {} {}, they use only {} of the 32 banks of local memory. That takes {} passes, where {} would do.",
                mean(sample.executions, requests),
                site.access.name(),
                measured.names(index),
                mean(sample.banks, requests),
                mean(pieces.taken, requests),
                mean(pieces.fewest, requests),
            ),
            fix: "Make the distance between neighbours an odd number of words: pad each row by one element, or swap the indexes.",
        })
    };
    (0..measured.plan.sites.len()).filter_map(suspect).collect()
}
