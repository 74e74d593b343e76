//! What every record is made of: a kind, a length, numbers and texts.
//!
//! A number is stored only if it differs from that of the stream's last record of the same kind,
//! and then as the difference. So a steady loop takes a few bytes a call.

use record::text::truncated;
use record::time::HostTime;

/// Longer texts are cut.
const MAX_TEXT: usize = 1 << 18;
/// A record has at most so many numbers, since a mask has a bit for each.
pub const MAX_NUMBERS: usize = 64;
/// Most records' numbers take no more.
const USUAL_BYTES: usize = 32;

/// What is stored as some numbers and some texts.
pub trait Field<'a>: Sized {
    fn put(&self, to: &mut Writer<'_>);
    /// `None` if what is there makes no sense.
    fn get(from: &mut Reader<'a>) -> Option<Self>;
}

/// The memory that a [`Writer`] works in.
#[derive(Debug)]
pub struct Scratch {
    /// Its length is a power of two, and more than the longest numbers take.
    differences: [u8; 16 * MAX_NUMBERS],
    texts: Vec<u8>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            differences: [0; 16 * MAX_NUMBERS],
            texts: Vec::new(),
        }
    }
}

/// The numbers of the last record of a kind.
#[derive(Clone, Debug)]
pub struct Last([u64; MAX_NUMBERS]);

impl Default for Last {
    fn default() -> Self {
        Self([0; MAX_NUMBERS])
    }
}

pub struct Writer<'a> {
    scratch: &'a mut Scratch,
    last: &'a mut Last,
    count: usize,
    mask: u64,
    differences_end: usize,
    /// Empty texts at the end are left out.
    texts_end: usize,
}

impl Writer<'_> {
    #[inline(always)]
    pub fn number(&mut self, number: u64) {
        if let Some(last) = self.last.0.get_mut(self.count)
            && *last != number
        {
            let difference = number.wrapping_sub(std::mem::replace(last, number)) as i64;
            self.mask |= 1 << self.count;
            let zigzag = difference << 1 ^ difference >> 63;
            let (to, end) = (&mut self.scratch.differences, &mut self.differences_end);
            for_each_byte(zigzag as u64, |byte| {
                to[*end % to.len()] = byte;
                *end += 1;
            });
        }
        self.count += 1;
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        put(&mut self.scratch.texts, bytes.len() as u64);
        if !bytes.is_empty() {
            self.scratch.texts.extend_from_slice(bytes);
            self.texts_end = self.scratch.texts.len();
        }
    }
}

/// Appends a record to `out`, and makes its numbers the `last`.
#[inline(always)]
pub fn put_record(
    out: &mut Vec<u8>,
    scratch: &mut Scratch,
    kind: u64,
    last: &mut Last,
    content: impl FnOnce(&mut Writer<'_>),
) {
    scratch.texts.clear();
    let mut writer = Writer {
        scratch,
        last,
        count: 0,
        mask: 0,
        differences_end: 0,
        texts_end: 0,
    };
    content(&mut writer);
    let (mask, texts_end) = (writer.mask, writer.texts_end);
    let differences = ..writer.differences_end;
    let mask_length = (mask | 1).ilog2() as usize / 7 + 1;
    let length = mask_length + differences.end + texts_end;
    put(out, kind);
    put(out, length as u64);
    put(out, mask);
    // Copying a fixed length needs no call.
    let end = out.len() + differences.end;
    match differences.end {
        ..=USUAL_BYTES => out.extend_from_slice(&scratch.differences[..USUAL_BYTES]),
        _ => out.extend_from_slice(&scratch.differences[differences]),
    }
    out.truncate(end);
    if texts_end > 0 {
        out.extend_from_slice(&scratch.texts[..texts_end]);
    }
}

#[inline(always)]
fn put(bytes: &mut Vec<u8>, number: u64) {
    for_each_byte(number, |byte| bytes.push(byte));
}

/// As LEB128.
#[inline(always)]
fn for_each_byte(mut number: u64, mut put: impl FnMut(u8)) {
    while number >= 0x80 {
        put(number as u8 | 0x80);
        number >>= 7;
    }
    put(number as u8);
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
}

/// What is left of one record.
pub struct Reader<'a> {
    pub numbers: &'a [u64],
    pub texts: Bytes<'a>,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        self.numbers.split_off_first().copied()
    }

    /// Empty after the last one.
    #[inline(always)]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        match self.texts.0 {
            [] => Some(&[]),
            _ => self.texts.part(),
        }
    }
}

/// Makes a [`Field`] of each type, given how it becomes a number and how it comes back.
macro_rules! numbers {
    ($($type:ty: |$value:ident| $put:expr, |$number:ident| $get:expr;)*) => {$(
        impl Field<'_> for $type {
            #[inline(always)]
            fn put(&self, to: &mut Writer<'_>) {
                let $value = *self;
                to.number($put);
            }

            #[inline(always)]
            fn get(from: &mut Reader<'_>) -> Option<Self> {
                from.number().map(|$number| $get)
            }
        }
    )*};
}
pub(crate) use numbers;

numbers! {
    u64: |value| value, |number| number;
    i64: |value| value as u64, |number| number as i64;
    u32: |value| value.into(), |number| number as u32;
    usize: |value| value as u64, |number| number as usize;
    i32: |value| value as u64, |number| number as i32;
    bool: |value| value.into(), |number| number != 0;
    HostTime: |time| time.0 as u64, |number| HostTime(number as i64);
    Option<HostTime>: |time| time.unwrap_or_default().0 as u64, |number| (number != 0).then_some(HostTime(number as i64));
    Option<u64>: |value| value.map_or(0, |value| value.wrapping_add(1)), |number| number.checked_sub(1);
    Option<u32>: |value| value.map_or(0, |value| u64::from(value) + 1), |number| number.checked_sub(1).map(|number| number as u32);
}

impl<'a, T: Field<'a> + Copy + Default, const N: usize> Field<'a> for [T; N] {
    #[inline(always)]
    fn put(&self, to: &mut Writer<'_>) {
        self.iter().for_each(|item| item.put(to));
    }

    #[inline(always)]
    fn get(from: &mut Reader<'a>) -> Option<Self> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = T::get(from)?;
        }
        Some(items)
    }
}

/// All further numbers.
impl<'a> Field<'a> for &'a [u64] {
    #[inline(always)]
    fn put(&self, to: &mut Writer<'_>) {
        self.iter().for_each(|&number| to.number(number));
    }

    #[inline(always)]
    fn get(from: &mut Reader<'a>) -> Option<Self> {
        Some(std::mem::take(&mut from.numbers))
    }
}

impl<'a> Field<'a> for &'a str {
    #[inline(always)]
    fn put(&self, to: &mut Writer<'_>) {
        to.bytes(truncated(self, MAX_TEXT).as_bytes());
    }

    #[inline(always)]
    fn get(from: &mut Reader<'a>) -> Option<Self> {
        match from.bytes()? {
            [] => Some(""),
            bytes => str::from_utf8(bytes).ok(),
        }
    }
}

impl Field<'_> for String {
    fn put(&self, to: &mut Writer<'_>) {
        self.as_str().put(to);
    }

    fn get(from: &mut Reader<'_>) -> Option<Self> {
        <&str>::get(from).map(Self::from)
    }
}

/// A text that need not be UTF-8.
impl Field<'_> for Vec<u8> {
    fn put(&self, to: &mut Writer<'_>) {
        to.bytes(self);
    }

    fn get(from: &mut Reader<'_>) -> Option<Self> {
        from.bytes().map(Self::from)
    }
}

/// Any number of numbers, in the place of a text.
impl Field<'_> for Vec<u64> {
    fn put(&self, to: &mut Writer<'_>) {
        let mut bytes = Vec::new();
        self.iter().for_each(|&number| put(&mut bytes, number));
        to.bytes(&bytes);
    }

    fn get(from: &mut Reader<'_>) -> Option<Self> {
        let mut bytes = Bytes(from.bytes()?);
        std::iter::from_fn(|| (!bytes.0.is_empty()).then(|| bytes.number())).collect()
    }
}
