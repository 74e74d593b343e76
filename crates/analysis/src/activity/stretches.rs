//! Sets of moments.

/// Its start and its end, in nanoseconds from the start of the scope.
pub type Stretch = (u64, u64);

/// Stretches that ascend and are apart.
#[derive(Clone, Debug, Default)]
pub struct Stretches(Vec<Stretch>);

impl Stretches {
    /// The parts of `stretches` that lie before `horizon`.
    pub fn until(horizon: u64, stretches: impl Iterator<Item = Stretch>) -> Self {
        let clipped = stretches.map(|(start, end)| (start, end.min(horizon)));
        Self::joining(clipped.filter(|(start, end)| start < end).collect())
    }

    fn joining(mut all: Vec<Stretch>) -> Self {
        // This sort is quick on runs that are in order already.
        all.sort();
        all.dedup_by(|next, last| {
            let touches = next.0 <= last.1;
            if touches {
                last.1 = last.1.max(next.1);
            }
            touches
        });
        Self(all)
    }

    pub fn add(&mut self, other: &Self) {
        if !other.0.is_empty() {
            self.0.extend(&other.0);
            *self = Self::joining(std::mem::take(&mut self.0));
        }
    }

    pub fn last(&self) -> Option<Stretch> {
        self.0.last().copied()
    }

    /// How much of that stretch they cover.
    pub fn within(&self, (from, to): Stretch) -> u64 {
        let first = self.0.partition_point(|&(_, end)| end <= from);
        let inside = self.0[first..].iter().take_while(|&&(start, _)| start < to);
        inside
            .map(|&(start, end)| end.min(to).saturating_sub(start.max(from)))
            .sum()
    }
}
