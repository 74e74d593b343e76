//! A figure over time, in a fixed amount of memory.

use crate::summary::Series;

const MAX_BINS: usize = 256;

pub trait Bin: Copy + Default {
    /// The bin that stands for this one and the next.
    fn joined(self, next: Self) -> Self;
}

/// Bins of equal width from time zero. When time outgrows them, they are joined in pairs.
#[derive(Clone, Debug, Default)]
pub struct Bins<T> {
    width_bits: u32,
    pub all: Vec<T>,
}

impl<T: Bin> Bins<T> {
    pub fn width_ns(&self) -> u64 {
        1 << self.width_bits
    }

    /// The bin that holds that moment.
    pub fn at(&mut self, ns: u64) -> &mut T {
        while ns >> self.width_bits >= MAX_BINS as u64 {
            let join = |pair: &[T]| pair[0].joined(pair.get(1).copied().unwrap_or_default());
            self.all = self.all.chunks(2).map(join).collect();
            self.width_bits += 1;
        }
        let index = (ns >> self.width_bits) as usize;
        if self.all.len() <= index {
            self.all.resize(index + 1, T::default());
        }
        &mut self.all[index]
    }

    pub fn total(&self) -> T {
        self.all.iter().copied().fold(T::default(), T::joined)
    }

    /// `value` is asked for each bin in turn.
    pub fn series(&self, value: impl FnMut(&T) -> u64) -> Series {
        Series {
            step_ns: self.width_ns(),
            values: self.all.iter().map(value).collect(),
        }
    }
}
