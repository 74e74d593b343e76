//! Which launches to save, and where.

use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::str::FromStr;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Saving {
    /// `TRACY_OPENCL_SAVE_LAUNCHES`: the folder. Nothing is saved without it.
    pub folder: Option<PathBuf>,
    /// `TRACY_OPENCL_LAUNCH`: which launches, if not the first of each kernel.
    pub launches: Option<Launches>,
    /// `TRACY_OPENCL_SAVE_LIMIT`: how many megabytes a process may save.
    pub limit_mb: Option<NonZeroU32>,
}

impl Saving {
    pub fn limit_bytes(&self) -> u64 {
        u64::from(self.limit_mb.map_or(8000, NonZeroU32::get)) * 1_000_000
    }
}

/// Such as `3` or `blur:17,edges:3`. Launches are counted from 1 for each kernel name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launches(pub Vec<(Option<String>, NonZeroU64)>);

impl Launches {
    pub fn contains(&self, kernel: &str, launch: u64) -> bool {
        self.0.iter().any(|(name, number)| {
            number.get() == launch && name.as_ref().is_none_or(|name| name == kernel)
        })
    }
}

impl FromStr for Launches {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let one = |item: &str| {
            let (name, number) = match item.rsplit_once(':') {
                Some((name, number)) => (Some(name.trim().to_owned()), number),
                None => (None, item),
            };
            Some((name, number.trim().parse().ok()?))
        };
        let all: Option<_> = text.split(',').map(one).collect();
        all.map(Self)
            .ok_or("expected a number from 1, or a list such as blur:17,edges:3".into())
    }
}

impl fmt::Display for Launches {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let one = |(name, number): &(Option<String>, _)| match name {
            Some(name) => format!("{name}:{number}"),
            None => format!("{number}"),
        };
        out.write_str(&Vec::from_iter(self.0.iter().map(one)).join(","))
    }
}
