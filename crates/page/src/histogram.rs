//! How lengths are distributed, in a table's cell.

use analysis::Distribution;
use analysis::units::duration;
use maud::{Markup, html};

use crate::table::percent;

const COLUMNS: usize = 24;

/// Lengths go by their logarithm, from the shortest to the longest.
pub fn histogram(time: &Distribution) -> Markup {
    let Some((least, most)) = time.min_ns().zip(time.max_ns()) else {
        return html! {};
    };
    let log = |ns: u64| (ns.clamp(least, most).max(1) as f64).ln();
    let mut columns = [0_u64; COLUMNS];
    for (ns, count) in time.histogram() {
        let place = (log(ns) - log(least)) / (log(most) - log(least)).max(f64::EPSILON);
        let column = &mut columns[((place * COLUMNS as f64) as usize).min(COLUMNS - 1)];
        *column = column.saturating_add(count);
    }
    let highest = columns.iter().copied().max().unwrap_or(0);
    // A single slow launch must show.
    let used = (0..COLUMNS).zip(columns).filter(|&(_, count)| count > 0);
    let bars = used
        .map(|(at, count)| format!("M{at} 100v-{:.0}h.8V100Z", percent(count, highest).max(8.0)));
    let [least, most] = [least, most].map(duration);
    html! {
        .histogram {
            span { (least) }
            svg viewBox={ "0 0 " (COLUMNS) " 100" } preserveAspectRatio="none" role="img" aria-label={ "Histogram of lengths, from " (least) " to " (most) } {
                path.part0 d=(bars.collect::<String>()) {}
            }
            span { (most) }
        }
    }
}
