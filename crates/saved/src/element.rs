//! The types of number that values and memory are made of.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// `Hex` stands for bytes whose type is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
    Hex,
}

use Element::*;

const ALL: [(Element, &str, usize); 12] = [
    (Char, "char", 1),
    (Uchar, "uchar", 1),
    (Short, "short", 2),
    (Ushort, "ushort", 2),
    (Int, "int", 4),
    (Uint, "uint", 4),
    (Long, "long", 8),
    (Ulong, "ulong", 8),
    (Half, "half", 2),
    (Float, "float", 4),
    (Double, "double", 8),
    (Hex, "hex", 1),
];

/// `$then` with `$number` as the element's Rust type. Rust has no `half`.
macro_rules! with_type {
    ($element:expr, $number:ident => $then:expr, $otherwise:expr) => {
        with_type!($element, $number, $then, $otherwise,
            Char i8 Uchar u8 Short i16 Ushort u16 Int i32 Uint u32 Long i64 Ulong u64 Float f32 Double f64)
    };
    ($element:expr, $number:ident, $then:expr, $otherwise:expr, $($name:ident $type:ident)*) => {
        match $element {
            $($name => { type $number = $type; $then })*
            Half | Hex => $otherwise,
        }
    };
}

impl Element {
    pub fn size(self) -> usize {
        ALL[self as usize].2
    }

    pub fn is_floating_point(self) -> bool {
        matches!(self, Half | Float | Double)
    }

    /// That of an OpenCL C type such as `float4*` or `unsigned int`.
    pub fn of_type(name: &str) -> Option<Self> {
        let name = name.trim_end_matches(['*', ' ']);
        let name = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        match name {
            "unsigned" => Some(Uint),
            _ => (name.replace("unsigned ", "u").parse().ok()).filter(|&its| its != Hex),
        }
    }

    /// The first element of `bytes`, as text.
    pub fn show(self, bytes: &[u8]) -> Option<String> {
        with_type!(self, N => Some(format!("{:?}", N::from_le_bytes(*bytes.first_chunk()?))), match self {
            Half => Some(format!("{:?}", self.number(bytes)? as f32)),
            _ => Some(format!("0x{:02x}", bytes.first()?)),
        })
    }

    /// The first element of `bytes`, as nearly as a `double` holds it.
    #[allow(clippy::unnecessary_cast, reason = "one of the types is f64")]
    pub fn number(self, bytes: &[u8]) -> Option<f64> {
        with_type!(self, N => Some(N::from_le_bytes(*bytes.first_chunk()?) as f64), match self {
            Half => Some(from_half(u16::from_le_bytes(*bytes.first_chunk()?))),
            _ => bytes.first().copied().map(f64::from),
        })
    }

    /// The bytes of numbers that are separated by spaces, or of pairs of hex digits.
    pub fn parse(self, text: &str) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        for word in text.split_whitespace() {
            let parsed = with_type!(self, N => word.parse::<N>().ok().map(|its| its.to_le_bytes().into()), match self {
                Half => return Err("give a half as hex".into()),
                _ => from_hex(word),
            });
            let parsed: Vec<u8> =
                parsed.ok_or_else(|| format!("{word:?} is not a valid {self}"))?;
            bytes.extend(parsed);
        }
        Ok(bytes)
    }

    /// `bytes` as numbers of this type if [`parse`](Self::parse) gives them back exactly, or else as hex.
    pub fn spell(self, bytes: &[u8]) -> (Self, String) {
        let words: Option<Vec<_>> = bytes.chunks(self.size()).map(|it| self.show(it)).collect();
        let text = words.unwrap_or_default().join(" ");
        if self != Hex && self.parse(&text).is_ok_and(|parsed| parsed == bytes) {
            return (self, text);
        }
        let word = |word: &[u8]| word.iter().map(|byte| format!("{byte:02x}")).collect();
        let words: Vec<String> = bytes.chunks(4).map(word).collect();
        (Hex, words.join(" "))
    }
}

fn from_hex(word: &str) -> Option<Vec<u8>> {
    let digit = |digit: Option<&u8>| char::from(*digit?).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair.first())? << 4 | digit(pair.get(1))?) as u8);
    word.as_bytes().chunks(2).map(byte).collect()
}

fn from_half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let size = match exponent {
        0 => fraction * 2_f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2_f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { size } else { -size }
}

impl fmt::Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(ALL[*self as usize].1)
    }
}

impl FromStr for Element {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = ALL.iter().find(|its| its.1 == text).map(|its| its.0);
        found.ok_or_else(|| format!("expected one of {}", ALL.map(|its| its.1).join(", ")))
    }
}
