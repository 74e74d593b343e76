//! Neighbouring work-items access global memory far apart.

use super::{Suspect, mean};
use crate::clang::Space;
use crate::measured::Measured;
use crate::plan::Means;

/// Fewer are hardly more than one line of a GPU's cache.
const LEAST_SECTORS: u64 = 6;

pub(super) fn suspects(measured: &Measured<'_>) -> Vec<Suspect> {
    let suspect = |index: usize| {
        let (site, sample) = (&measured.plan.sites[index], &measured.sample.sites[index]);
        let (pieces, requests) = (sample.pieces, sample.requests);
        let spread = pieces.taken as f64 / sample.pieces_in_a_row.max(1) as f64;
        // As with the three fields of a point, the next accesses take the rest of the same few sectors.
        let is_shared = spread < 4.5 && sample.shared_pieces.ratio() < 1.5;
        let is_spread = spread >= 1.9 && pieces.taken >= LEAST_SECTORS * requests && !is_shared;
        (is_spread && site.space == Space::Global && site.means != Means::Atomic).then(|| Suspect {
            place: site.place,
            cycles: measured.cycles_of_site(index) * (1.0 - 1.0 / pieces.ratio()),
            evidence: format!(
                "When {} neighbouring work-items {} {}, they touch {} sectors of 32 bytes, and their data would fit into {}.",
                mean(sample.executions, requests),
                site.access.name(),
                measured.names(index),
                mean(pieces.taken, requests),
                mean(pieces.fewest, requests),
            ),
            fix: "Let work-items that are neighbours in dimension 0 access neighbouring elements. Swap the dimensions, \
                  let a group share each row, give each field an array of its own, or pass a tile through local memory.",
        })
    };
    (0..measured.plan.sites.len()).filter_map(suspect).collect()
}
