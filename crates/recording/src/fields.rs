//! What every record is made of: a kind, a length, numbers and texts.
//!
//! A number is stored only if it differs from that of the stream's last record of the same kind,
//! and then as the difference. So a steady loop takes a few bytes a call.

use record::text::truncated;

/// Longer texts are cut, so that any record fits in a chunk.
const MAX_TEXT: usize = 1 << 18;

pub type Numbers = [u64; 64];
pub const ZEROS: Numbers = [0; 64];

/// A kind from [`kind::CALL`] up is a call of the function whose id is that much lower.
pub mod kind {
    pub const END: u64 = 0;
    pub const THREAD: u64 = 1;
    pub const FUNCTION: u64 = 2;
    pub const NAME: u64 = 3;
    pub const QUEUE: u64 = 4;
    pub const FORGET_QUEUES: u64 = 5;
    pub const QUEUE_CLOSED: u64 = 6;
    pub const TIMED: u64 = 7;
    pub const MADE: u64 = 8;
    pub const RELEASED: u64 = 9;
    pub const BUILT: u64 = 10;
    pub const NESTING: u64 = 11;
    pub const ZONE: u64 = 12;
    pub const TRACING: u64 = 13;
    pub const STACK: u64 = 14;
    pub const KERNEL: u64 = 15;
    pub const SAMPLE: u64 = 16;
    pub const COST: u64 = 17;
    pub const CALL: u64 = 32;
}

/// A call's numbers before its arguments.
pub const CALL_NUMBERS: usize = 20;
pub const TIMED_NUMBERS: usize = 22;
/// A frame's function and file are cut to this, so that any stack fits in a chunk.
pub const MAX_FRAME_TEXT: usize = 4096;
pub const MAX_ARGUMENTS: usize = 32;

/// The bits of the flags of a call, a timed command or a zone.
pub mod flag {
    pub const FIRST: u64 = 1;
    pub const LEFT_OUT: u64 = 1 << 1;
    pub const COMMAND: u64 = 1 << 2;
    pub const BLOCKING: u64 = 1 << 3;
    pub const MADE: u64 = 1 << 4;
    pub const POLL: u64 = 1 << 5;
    pub const LAST_POLL: u64 = 1 << 6;
    pub const WAITED: u64 = 1 << 7;
    pub const BUILDING: u64 = 1 << 8;
    pub const AGAIN: u64 = 1 << 9;
    pub const INTERLEAVED: u64 = 1 << 10;
    /// Five bits from here hold a command's magnitude.
    pub const MAGNITUDE_SHIFT: u32 = 11;
}

/// Zero stands for none.
pub fn from_option(number: Option<u64>) -> u64 {
    number.map_or(0, |number| number.wrapping_add(1))
}

pub fn to_option(number: u64) -> Option<u64> {
    number.checked_sub(1)
}

#[inline(always)]
pub fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// Appends a record to `bytes`, and makes its `numbers` the `last`.
#[inline]
pub fn put_record(
    bytes: &mut Vec<u8>,
    kind: u64,
    numbers: &[u64],
    last: &mut [u64],
    texts: &[&str],
) {
    put(bytes, kind);
    let length_at = bytes.len();
    bytes.push(0);
    let pairs = numbers.iter().zip(&*last).enumerate();
    let mut changed = pairs.fold(0, |mask, (bit, (new, old))| {
        mask | u64::from(new != old) << bit
    });
    put(bytes, changed);
    while changed != 0 {
        let index = changed.trailing_zeros() as usize;
        let difference =
            numbers[index].wrapping_sub(std::mem::replace(&mut last[index], numbers[index])) as i64;
        put(bytes, (difference << 1 ^ difference >> 63) as u64);
        changed &= changed - 1;
    }
    for text in texts.iter().map(|text| truncated(text, MAX_TEXT)) {
        put(bytes, text.len() as u64);
        bytes.extend_from_slice(text.as_bytes());
    }
    match bytes.len() - length_at - 1 {
        short @ ..0x80 => bytes[length_at] = short as u8,
        long => {
            let mut length = Vec::new();
            put(&mut length, long as u64);
            bytes.splice(length_at..=length_at, length);
        }
    }
}

/// Bytes that are being read. `None` means that they end too soon, or make no sense.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    #[inline(always)]
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    #[inline(always)]
    fn part(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.number()?).ok()?;
        self.0.split_off(..length)
    }

    /// The next record's kind and content.
    #[inline(always)]
    pub fn record(&mut self) -> Option<(u64, Self)> {
        Some((self.number()?, Self(self.part()?)))
    }

    /// Turns the `last` numbers into this record's. Those beyond them are skipped.
    #[inline(always)]
    pub fn numbers(&mut self, last: &mut [u64]) -> Option<()> {
        let mut changed = self.number()?;
        while changed != 0 {
            let stored = self.number()?;
            if let Some(number) = last.get_mut(changed.trailing_zeros() as usize) {
                *number = number.wrapping_add(stored >> 1 ^ (stored & 1).wrapping_neg());
            }
            changed &= changed - 1;
        }
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Empty after the last one.
    #[inline]
    pub fn text(&mut self) -> Option<&'a str> {
        if self.0.is_empty() {
            Some("")
        } else {
            str::from_utf8(self.part()?).ok()
        }
    }
}
