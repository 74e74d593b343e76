//! Where a fit's line was in the past, for commands that started long ago.

use super::line::Line;
use record::time::{DeviceTime, SECOND};

const SPACING: i64 = 2 * SECOND;
/// Knots this recent follow the line, which has seen samples on both sides of them.
const HINDSIGHT: i64 = 6 * SECOND;
/// Beyond this many the older half is thinned, so the last hour keeps every knot.
const MAX_KNOTS: usize = 4096;

#[derive(Debug, Default)]
pub struct History {
    /// Ascending. Their own rates are not used.
    knots: Vec<Line>,
}

impl History {
    /// Takes in the `line` that held until a sample came at `next`.
    pub fn remember(&mut self, line: Line, next: DeviceTime) {
        let newest_first = self.knots.iter_mut().rev();
        for knot in newest_first.take_while(|knot| line.at - knot.at <= HINDSIGHT) {
            knot.offset = line.offset_at(knot.at);
        }
        let is_before_pause = next - line.at >= SPACING;
        let spacing = if is_before_pause { 1 } else { SPACING };
        let is_due = |last: &Line| line.at - last.at >= spacing;
        if self.knots.last().is_none_or(is_due) {
            self.knots.push(line);
        }
        if self.knots.len() > MAX_KNOTS {
            let mut count = 0;
            self.knots.retain(|_| {
                count += 1;
                count % 2 == 1 || count > MAX_KNOTS / 2
            });
        }
    }

    /// The offset at a `stamp` before `present.at`.
    pub fn offset_at(&self, stamp: DeviceTime, present: Line) -> i64 {
        let next = self.knots.partition_point(|knot| knot.at <= stamp);
        let Line { at, offset, .. } = *self.knots.get(next).unwrap_or(&present);
        let rate = self.knots[..next].last().map_or(present.rate, |before| {
            offset.saturating_sub(before.offset) as f64 / (at - before.at) as f64
        });
        Line { at, offset, rate }.offset_at(stamp)
    }
}
