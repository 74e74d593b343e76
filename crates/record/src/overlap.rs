//! Commands that run at the same time. Tracy and Perfetto both hide those that share a row.

use std::collections::VecDeque;

/// Picks a row, given for each one that has room since when it has been free. The fullest is
/// taken, which keeps the emptier ones for earlier commands. `None` asks for a new row.
pub fn fullest_row<T: Ord>(rows: impl Iterator<Item = (usize, Option<T>)>) -> Option<usize> {
    let with_room = rows.filter_map(|(row, free_since)| Some((free_since?, row)));
    with_room.max().map(|(_, row)| row)
}

/// When something was busy, as stretches that ascend and are apart. They may be added in any order.
///
/// Beyond `REMEMBERED` stretches, a gap is forgotten and counts as busy.
#[derive(Clone, Debug, Default)]
pub struct Busy<const REMEMBERED: usize>(VecDeque<(i64, i64)>);

impl<const REMEMBERED: usize> Busy<REMEMBERED> {
    /// The start of the gap that `start..end` lies in, if it lies in one.
    pub fn free_since(&self, start: i64, end: i64) -> Option<i64> {
        let at = self.first_after(start);
        let before = at.checked_sub(1).map_or(i64::MIN, |last| self.0[last].1);
        let is_free = self.0.get(at).is_none_or(|next| next.0 >= end);
        is_free.then_some(before)
    }

    /// As [`Busy::add`], but what lies among forgotten gaps counts as free.
    #[inline]
    pub fn add_if_remembered(&mut self, start: i64, end: i64) -> u64 {
        let is_full = self.0.len() >= REMEMBERED;
        if self.0.back().is_none_or(|last| last.1 <= start) {
            self.0.push_back((start, end));
            is_full.then(|| self.0.pop_front());
            return 0;
        }
        let is_forgotten = is_full && self.0.front().is_some_and(|first| start < first.1);
        if is_forgotten {
            0
        } else {
            self.add(start, end)
        }
    }

    /// Returns how much of `start..end` was busy already.
    #[inline]
    pub fn add(&mut self, start: i64, end: i64) -> u64 {
        let at = self.first_after(start);
        let (mut whole, mut shared) = ((start, end), 0);
        while let Some(&(from, to)) = self.0.get(at).filter(|next| next.0 < end) {
            shared += to.min(end).abs_diff(from.max(start));
            whole = (whole.0.min(from), whole.1.max(to));
            self.0.remove(at);
        }
        match self.0.len() >= REMEMBERED {
            true => self.add_when_full(at, whole),
            false => self.0.insert(at, whole),
        }
        shared
    }

    /// The next stretch is likely to land near this one, so a gap far from it is forgotten.
    fn add_when_full(&mut self, at: usize, stretch: (i64, i64)) {
        if at >= REMEMBERED / 2 {
            if let (Some(first), Some(second)) = (self.0.pop_front(), self.0.front_mut()) {
                second.0 = first.0;
            }
            self.0.insert(at - 1, stretch);
        } else {
            if let (Some(last), Some(previous)) = (self.0.pop_back(), self.0.back_mut()) {
                previous.1 = last.1;
            }
            self.0.insert(at, stretch);
        }
    }

    #[inline]
    fn first_after(&self, time: i64) -> usize {
        match self.0.back() {
            Some(last) if last.1 > time => self.0.partition_point(|busy| busy.1 <= time),
            _ => self.0.len(),
        }
    }
}
