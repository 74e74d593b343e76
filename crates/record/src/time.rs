//! Instants on the two clocks. Differences are plain nanoseconds.

use std::ops::{Add, Sub};

pub const MICROSECOND: i64 = 1_000;
pub const MILLISECOND: i64 = 1_000_000;
pub const SECOND: i64 = 1_000_000_000;

macro_rules! instant {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(pub i64);

        impl Add<i64> for $name {
            type Output = Self;
            #[inline]
            fn add(self, nanoseconds: i64) -> Self {
                Self(self.0.saturating_add(nanoseconds))
            }
        }

        impl Sub<i64> for $name {
            type Output = Self;
            #[inline]
            fn sub(self, nanoseconds: i64) -> Self {
                Self(self.0.saturating_sub(nanoseconds))
            }
        }

        impl Sub for $name {
            type Output = i64;
            #[inline]
            fn sub(self, earlier: Self) -> i64 {
                self.0.saturating_sub(earlier.0)
            }
        }
    };
}

instant! {
    /// Nanoseconds on the host's steady clock, which runs at the rate of Tracy's.
    HostTime
}

instant! {
    /// Nanoseconds on one device's profiling clock.
    DeviceTime
}

impl HostTime {
    /// Zero if it is not later.
    #[inline]
    pub fn since(self, earlier: Self) -> u64 {
        (self - earlier).max(0) as u64
    }
}

impl DeviceTime {
    /// `None` for a stamp that is unset, or so large that arithmetic on it could overflow.
    #[inline]
    pub fn from_stamp(stamp: u64) -> Option<Self> {
        (1..1 << 62).contains(&stamp).then_some(Self(stamp as i64))
    }
}

/// When something ran on the device, in host time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: HostTime,
    pub end: HostTime,
    /// Host minus device time as it was applied to `start`. Offsets tell real overlap from a clock
    /// correction.
    pub offset: i64,
    /// The same for `end`.
    pub end_offset: i64,
}

impl Span {
    /// How far a span may sit from the clock fit so that its length stays exact.
    pub const SLACK: i64 = 2 * MICROSECOND;
    /// Offsets that differ by up to this are corrections of one clock fit, so the device's own order holds.
    const CORRECTION_LIMIT: i64 = 100 * MICROSECOND;

    #[inline]
    pub fn length(self) -> i64 {
        self.end - self.start
    }

    #[inline]
    pub fn shifted(self, by: i64) -> Self {
        Self {
            start: self.start + by,
            end: self.end + by,
            offset: self.offset.saturating_add(by),
            end_offset: self.end_offset.saturating_add(by),
        }
    }

    #[inline]
    pub fn shortened(self, by: i64) -> Self {
        Self {
            end: self.end - by,
            end_offset: self.end_offset.saturating_sub(by),
            ..self
        }
    }

    /// With the later of the two ends.
    #[inline]
    pub fn extended_over(self, other: Self) -> Self {
        let last = if other.end > self.end { other } else { self };
        Self {
            end: last.end,
            end_offset: last.end_offset,
            ..self
        }
    }

    /// Moves to `offset` if that is close, so that distances between spans stay the device's own.
    #[inline]
    pub fn aligned_to(self, offset: i64) -> Self {
        match offset.saturating_sub(self.offset) {
            by if by.saturating_abs() <= Self::SLACK => self.shifted(by),
            _ => self,
        }
    }

    #[inline]
    pub fn starts_before(self, other: Self) -> bool {
        match other.offset.saturating_sub(self.offset) {
            by if by.saturating_abs() <= Self::CORRECTION_LIMIT => self.start + by < other.start,
            _ => self.start < other.start,
        }
    }

    /// From the earlier start to the later end.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        let other = other.aligned_to(self.offset);
        if other.starts_before(self) {
            other.extended_over(self)
        } else {
            self.extended_over(other)
        }
    }
}

/// A stretch of a run, counted from its first OpenCL call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Window {
    pub after_ns: u64,
    /// Without it, to the end.
    pub for_ns: Option<u64>,
}

impl Window {
    #[inline]
    pub fn contains(self, elapsed_ns: u64) -> bool {
        let inside = elapsed_ns.checked_sub(self.after_ns);
        inside.is_some_and(|inside| self.for_ns.is_none_or(|length| inside < length))
    }

    /// How much of it lies before that moment.
    pub fn length_until(self, elapsed_ns: u64) -> u64 {
        let since_start = elapsed_ns.saturating_sub(self.after_ns);
        since_start.min(self.for_ns.unwrap_or(u64::MAX))
    }
}
