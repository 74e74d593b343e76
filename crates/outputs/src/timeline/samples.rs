//! Samples of the host's threads, on a row for each. Those in a row that are alike make one slice.

use std::collections::BTreeMap;

use itertools::Itertools;
use record::{SampledStacks, ThreadSample};

use super::event::Slice;
use super::slices::{FRAMES_SHOWN, Place, Slices};

/// Their rows count down from here, where no queue has its number.
const FIRST_ROW: u32 = u32::MAX - 1;
/// With more threads than that, some have ended.
const MAX_OPEN: usize = 1024;

#[derive(Debug, Default)]
pub struct Samples {
    pub stacks: SampledStacks,
    /// By thread, those that the next may join.
    open: BTreeMap<u32, ThreadSample>,
}

impl Samples {
    pub fn add(&mut self, sample: ThreadSample, place: &Place, slices: &mut Slices) {
        let kind = |its: &ThreadSample| (its.frame, its.running > 0, its.is_guess);
        if let Some(open) = self.open.get_mut(&sample.thread)
            && (open.ended, kind(open)) == (sample.began, kind(&sample))
        {
            open.ended = sample.ended;
        } else if let Some(earlier) = self.open.insert(sample.thread, sample) {
            self.write(earlier, place, slices);
        } else if self.open.len() > MAX_OPEN {
            self.write_open(place, slices);
        }
    }

    pub fn write_open(&mut self, place: &Place, slices: &mut Slices) {
        for sample in std::mem::take(&mut self.open).into_values() {
            self.write(sample, place, slices);
        }
    }

    fn write(&self, sample: ThreadSample, place: &Place, slices: &mut Slices) {
        let innermost = self.stacks.innermost(sample.frame);
        let function = innermost.map_or("(unknown)", |its| &its.frame.function);
        let name = match (sample.running, sample.is_guess) {
            (0, _) => format!("{function} (blocked)"),
            (_, true) => format!("{function} (a guess)"),
            _ => function.into(),
        };
        let stack = self
            .stacks
            .frames(sample.frame)
            .take(FRAMES_SHOWN)
            .join("\n");
        let slice = Slice {
            detail: Some(&stack),
            ..place.slice(&name, sample.began, sample.ended)
        };
        let row = format!("Own code of thread {}", sample.thread);
        slices.add_on_row(
            "sample",
            (FIRST_ROW.wrapping_sub(sample.thread), &row),
            &slice,
        );
    }
}
