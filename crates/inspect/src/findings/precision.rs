//! A kernel whose data are floats computes in double precision.

use analysis::units::amount;
use itertools::Itertools;
use saved::Element;

use super::Suspect;
use crate::measured::{DOUBLE, Measured};

pub(super) fn suspects(measured: &Measured<'_>) -> Vec<Suspect> {
    let sites = measured.plan.sites.iter().enumerate();
    let used = sites
        .filter(|its| measured.executions(its.0) > 0)
        .map(|its| its.1.element)
        .collect_vec();
    let holds = |element| used.contains(&Some(element));
    // Doubles that the source declares may come from a structure, or be all that the kernel is about.
    let has_only_floats = holds(Element::Float) && !used.contains(&None);
    let blocks = measured
        .plan
        .blocks
        .iter()
        .enumerate()
        .filter(|_| !holds(Element::Double));
    let lines = blocks.flat_map(|(block, its)| {
        its.lines
            .iter()
            .map(move |(place, work)| (*place, (block, work)))
    });
    let suspect = |(place, works): (_, Vec<(usize, &crate::plan::Work)>)| {
        let (mut by_constant, mut count, mut cycles) = (0, 0, 0.0);
        for (block, work) in works {
            let doubles = if has_only_floats {
                work.doubles
            } else {
                work.doubles_by_constant
            };
            by_constant += work.doubles_by_constant;
            count += doubles * measured.records.executions[block];
            cycles += doubles as f64 * measured.passes(block) * DOUBLE;
        }
        (count > 0).then(|| Suspect {
            place,
            cycles,
            evidence: format!(
                "The kernel has no doubles in memory, but this line asks for {} operations in double precision. \
                 Those take 2 times as long as a float's on a GPU for data centres, and up to 64 times on others.",
                amount(count)
            ),
            fix: match by_constant {
                0 => "Declare its variables as `float`, unless the result needs the precision.",
                _ => "A constant such as 0.1 is a double, and makes its whole expression one. Write 0.1f, and M_PI_F for M_PI.",
            },
        })
    };
    lines
        .into_group_map()
        .into_iter()
        .filter_map(suspect)
        .collect()
}
