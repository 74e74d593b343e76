//! Tells when two programs differ only in their numbers, and in which.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use record::ProgramText;
use record::text::truncated;
use rustc_hash::FxHasher;

const MAX_NUMBERS: usize = 1 << 12;
/// So many differences are shown, each with so many bytes of its line on either side.
const SHOWN: usize = 2;
const CONTEXT: usize = 30;

/// A program's options and source.
pub struct Text {
    text: String,
    numbers: Vec<Range<usize>>,
    /// The same for all programs that differ only in their numbers.
    pub shape: u64,
}

impl Text {
    pub fn new(program: &ProgramText<'_>, options: &str) -> Self {
        // One option to a line, so that a difference is shown without the others.
        let text = format!("{}\n{}", options.replace(" -", "\n-"), program.source);
        let (numbers, mut hasher, mut from) = (numbers_in(&text), FxHasher::default(), 0);
        for number in &numbers {
            text[std::mem::replace(&mut from, number.end)..number.start].hash(&mut hasher);
        }
        (
            &text[from..],
            program.source.is_empty().then_some(program.hash),
        )
            .hash(&mut hasher);
        Self {
            shape: hasher.finish(),
            text,
            numbers,
        }
    }

    /// What must be kept of it, to compare a later one with.
    pub fn numbers(&self) -> String {
        let all = self
            .numbers
            .iter()
            .take(MAX_NUMBERS)
            .map(|range| &self.text[range.clone()]);
        Vec::from_iter(all).join(" ")
    }

    /// Such as `` `-DN=1` became `-DN=2` ``.
    pub fn difference(&self, earlier_numbers: &str) -> String {
        let pairs = self.numbers.iter().zip(earlier_numbers.split(' '));
        let differing = pairs.filter(|(range, earlier)| self.text[(*range).clone()] != **earlier);
        let shown = differing.take(SHOWN).map(|(range, earlier)| {
            let before = self.text[..range.start]
                .rsplit('\n')
                .next()
                .unwrap_or_default()
                .trim_start();
            let start =
                (before.len().saturating_sub(CONTEXT)..).find(|&at| before.is_char_boundary(at));
            let after = truncated(
                self.text[range.end..].lines().next().unwrap_or_default(),
                CONTEXT,
            )
            .trim_end();
            let (before, later) = (&before[start.unwrap_or(0)..], &self.text[range.clone()]);
            format!("`{before}{earlier}{after}` became `{before}{later}{after}`")
        });
        Vec::from_iter(shown).join(", and ")
    }
}

/// Each with its sign, fraction, exponent and suffix. A digit inside a name is none.
fn numbers_in(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut numbers, mut at) = (text.as_bytes(), Vec::new(), 0);
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    while at < bytes.len() {
        let (start, is_number) = (at, bytes[at].is_ascii_digit());
        let goes_on = |at: usize| match bytes[at] {
            b'.' => is_number,
            b'+' | b'-' => is_number && matches!(bytes[at - 1], b'e' | b'E' | b'p' | b'P'),
            byte => is_word(byte),
        };
        at += 1;
        while is_word(bytes[start]) && at < bytes.len() && goes_on(at) {
            at += 1;
        }
        if is_number {
            let has_sign = start > 0
                && bytes[start - 1] == b'-'
                && numbers
                    .last()
                    .is_none_or(|last: &Range<usize>| last.end < start);
            numbers.push(start - usize::from(has_sign)..at);
        }
    }
    numbers
}
