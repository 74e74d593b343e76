//! A code object's table of lines, in its three forms.

#[derive(Clone, Copy)]
pub enum Table {
    /// Pairs of the bytes to the next line's start, and the change of line there.
    Starts,
    /// Pairs of a range's length in bytes, and the change of line before it.
    Ranges,
    /// Entries of varying length. The instructions lie in the code object, at this offset.
    Locations { bytecode: u64 },
}

const NO_LINE: i8 = i8::MIN;

impl Table {
    /// How far the line of a frame's `instruction` is from the first of its `code`.
    pub fn distance(self, table: &[u8], code: u64, instruction: u64) -> i64 {
        let pairs = table.as_chunks().0.iter();
        let pairs = pairs.map(|&[bytes, lines]| (i64::from(bytes), lines as i8));
        // In the older forms it is an index of 32 bits.
        let index = i64::from(instruction as i32);
        match self {
            Self::Starts => {
                let mut start = 0;
                let begun = pairs.take_while(|(bytes, _)| {
                    start += bytes;
                    start <= index
                });
                begun.map(|(_, lines)| i64::from(lines)).sum()
            }
            Self::Ranges => {
                let change = |lines: i8| if lines == NO_LINE { 0 } else { lines.into() };
                up_to(
                    2 * index,
                    pairs.map(|(bytes, lines)| (bytes, change(lines))),
                )
            }
            Self::Locations { bytecode } => {
                // Only an entry's first byte has its top bit set.
                let entries = table.chunk_by(|_, next| next & 0x80 == 0);
                let offset = instruction.wrapping_sub(code).wrapping_sub(bytecode);
                up_to(offset as i64, entries.map(location))
            }
        }
    }
}

/// Adds up the changes of the ranges that begin by `offset`.
fn up_to(offset: i64, ranges: impl Iterator<Item = (i64, i64)>) -> i64 {
    let mut end = 0;
    let begun = ranges.take_while(|(bytes, _)| {
        end += bytes;
        end - bytes <= offset
    });
    begun.map(|(_, change)| change).sum()
}

/// Its length in bytes of code, and its change of line.
fn location(entry: &[u8]) -> (i64, i64) {
    let change = match entry[0] >> 3 & 15 {
        form @ 10..=12 => i64::from(form) - 10,
        13 | 14 => signed_number(&entry[1..]),
        _ => 0,
    };
    (2 * (i64::from(entry[0] & 7) + 1), change)
}

/// Six bits a byte, the lowest first. The seventh says that more follow, and the number's lowest is its sign.
fn signed_number(bytes: &[u8]) -> i64 {
    let mut number = 0;
    for (byte, shift) in bytes.iter().zip([0, 6, 12, 18, 24, 30]) {
        number |= i64::from(byte & 63) << shift;
        if byte & 64 == 0 {
            break;
        }
    }
    match number & 1 {
        0 => number >> 1,
        _ => -(number >> 1),
    }
}
