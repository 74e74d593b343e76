//! Sets of moments.

/// Its start and its end, in nanoseconds from the start of the scope.
pub type Stretch = (u64, u64);

/// Stretches that ascend and are apart.
#[derive(Clone, Debug, Default)]
pub struct Stretches {
    all: Vec<Stretch>,
    /// For each, the total length up to its end.
    lengths: Vec<u64>,
}

impl Stretches {
    /// The parts of `stretches` that lie before `horizon`.
    pub fn until(horizon: u64, stretches: impl IntoIterator<Item = Stretch>) -> Self {
        let mut all = Self::default();
        all.extend(horizon, stretches);
        all
    }

    pub fn extend(&mut self, horizon: u64, more: impl IntoIterator<Item = Stretch>) {
        let clipped = more.into_iter().map(|(from, to)| (from, to.min(horizon)));
        self.all.extend(clipped.filter(|(start, end)| start < end));
        // This sort is quick on runs that are in order already.
        self.all.sort();
        self.all.dedup_by(|next, last| {
            let touches = next.0 <= last.1;
            if touches {
                last.1 = last.1.max(next.1);
            }
            touches
        });
        let lengths = self.all.iter().scan(0, |total, (start, end)| {
            *total += end - start;
            Some(*total)
        });
        self.lengths = lengths.collect();
    }

    pub fn last(&self) -> Option<Stretch> {
        self.all.last().copied()
    }

    /// How much of that stretch they cover.
    pub fn within(&self, (from, to): Stretch) -> u64 {
        self.before(to).saturating_sub(self.before(from))
    }

    fn before(&self, moment: u64) -> u64 {
        let begun = self.all.partition_point(|&(start, _)| start < moment);
        let until = |last: usize| self.lengths[last] - self.all[last].1.saturating_sub(moment);
        begun.checked_sub(1).map_or(0, until)
    }
}
