//! A breakdown's parts over time.

use std::collections::BTreeMap;

use super::{Breakdown, Series, sum};
use crate::scaled;

const FIRST_IDLE: usize = 3;
const TRACING: usize = 8;
const UNKNOWN: usize = 9;

impl Breakdown {
    /// The series of the part that has this index in [`Breakdown::parts`].
    pub fn part_over_time(&self, index: usize) -> Option<&Series> {
        let series = match index {
            0 => &self.kernels_over_time,
            1 => &self.transfers_over_time,
            _ => self.others_over_time.get(*Self::FIELDS.get(index)?)?,
        };
        (!series.is_empty()).then_some(series)
    }

    pub(crate) fn forget_series(&mut self) {
        self.kernels_over_time = Series::default();
        self.transfers_over_time = Series::default();
        self.others_over_time.clear();
    }

    /// Takes the series from `steps`, each of which has the parts of one step. Call it when the totals
    /// are final: what they moved out of an idle part is taken evenly from all its steps.
    pub(crate) fn set_series(&mut self, step_ns: u64, steps: &[Breakdown], is_idle_known: bool) {
        let mut steps = Vec::from_iter(steps.iter().map(Self::parts));
        let mut left_ns = self.wall_ns;
        for step in &mut steps {
            step[Self::OWN_CODE] = step_ns.min(left_ns).saturating_sub(sum(*step));
            left_ns = left_ns.saturating_sub(step_ns);
        }
        let receiver = if is_idle_known { TRACING } else { UNKNOWN };
        for (index, total_ns) in self.parts().into_iter().enumerate().skip(FIRST_IDLE) {
            let seen_ns = sum(steps.iter().map(|step| step[index]));
            if index != receiver && seen_ns > total_ns {
                for step in &mut steps {
                    let kept_ns = scaled(step[index], total_ns, seen_ns);
                    step[receiver] += step[index] - kept_ns;
                    step[index] = kept_ns;
                }
            }
        }
        let series = |index: usize| Series {
            step_ns,
            values: steps.iter().map(|step| step[index]).collect(),
        };
        (self.kernels_over_time, self.transfers_over_time) = (series(0), series(1));
        let others = self.used_parts().filter(|&(index, ..)| index > 1);
        let named = others.map(|(index, ..)| (Self::FIELDS[index].into(), series(index)));
        self.others_over_time = BTreeMap::from_iter(named);
    }
}
