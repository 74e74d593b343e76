//! The `key=value,key` lists that settings and scripts are written in.

use std::str::FromStr;

/// What follows a key's `=`, if anything.
#[derive(Clone, Copy)]
pub struct Value<'a>(pub Option<&'a str>);

pub type Parsed<T = ()> = Result<T, &'static str>;

/// Applies each item in turn. The error names the first bad one.
pub fn for_each(text: &str, mut apply: impl FnMut(&str, Value) -> Parsed) -> Result<(), String> {
    text.split(',')
        .filter(|item| !item.is_empty())
        .try_for_each(|item| {
            let (key, value) = item
                .split_once('=')
                .map_or((item, None), |(k, v)| (k, Some(v)));
            apply(key.trim(), Value(value)).map_err(|cause| format!("{item:?}: {cause}"))
        })
}

impl<'a> Value<'a> {
    pub fn text(self) -> Parsed<&'a str> {
        self.0.ok_or("needs a value")
    }

    pub fn switch(self) -> Parsed<bool> {
        match self.0 {
            None | Some("1") => Ok(true),
            Some("0") => Ok(false),
            Some(_) => Err("a switch is 0 or 1"),
        }
    }

    pub fn number_in<T: FromStr + PartialOrd>(
        self,
        range: impl std::ops::RangeBounds<T>,
    ) -> Parsed<T> {
        let number = self
            .text()?
            .parse()
            .map_err(|_| "not a number of the right kind")?;
        range
            .contains(&number)
            .then_some(number)
            .ok_or("out of range")
    }

    pub fn error_code(self) -> Parsed<i32> {
        self.number_in(..0)
    }

    /// Whole numbers are exact at any size; others go through `f64`.
    pub fn nanoseconds<T: TryFrom<i128>>(self) -> Parsed<T> {
        const UNITS: [(&str, i128); 5] = [
            ("ns", 1),
            ("us", 1_000),
            ("ms", 1_000_000),
            ("s", 1_000_000_000),
            ("h", 3_600_000_000_000),
        ];
        let text = self.text()?;
        let (digits, unit) = UNITS
            .iter()
            .find_map(|&(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))
            .unwrap_or((text, 1));
        let time = match (digits.parse::<i128>(), digits.parse::<f64>()) {
            (Ok(whole), _) => whole.saturating_mul(unit),
            (_, Ok(real)) if real.is_finite() => (real * unit as f64).round() as i128,
            _ => return Err("not a time"),
        };
        T::try_from(time).map_err(|_| "out of range")
    }

    /// A time that may be added to the host clock without overflow.
    pub fn length(self) -> Parsed<u64> {
        let time = self.nanoseconds()?;
        (time < 1 << 60).then_some(time).ok_or("out of range")
    }
}
