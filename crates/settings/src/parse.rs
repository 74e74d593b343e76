//! The values of flags and variables. Each error is the cause, for a message.

use std::net::IpAddr;
use std::num::{NonZeroU16, NonZeroU32};
use std::time::Duration;

/// `1.5s`, `200ms`, `50us`, `2m`, `1h` or bare seconds, up to a century so that adding it to a clock cannot overflow.
pub fn duration(text: &str) -> Result<Duration, String> {
    const UNITS: [(&str, f64); 7] = [
        ("ns", 1e-9),
        ("us", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("min", 60.0),
        ("m", 60.0),
        ("h", 3600.0),
    ];
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
    let text = text.trim();
    let with_unit = |(unit, seconds)| Some((text.strip_suffix(unit)?, seconds));
    let (number, unit) = UNITS.into_iter().find_map(with_unit).unwrap_or((text, 1.0));
    let seconds = number.trim().parse().ok().map(|number: f64| number * unit);
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.map(|time| time.min(CENTURY))
        .ok_or_else(|| "expected a duration such as 30, 1.5s, 200ms or 2m".into())
}

/// As [`duration`].
pub fn nanoseconds(text: &str) -> Result<u64, String> {
    duration(text).map(|time| time.as_nanos() as u64)
}

/// As [`nanoseconds`], but not zero.
pub fn length(text: &str) -> Result<u64, String> {
    match nanoseconds(text)? {
        0 => Err("expected a duration above zero, such as 30s or 5m".into()),
        ns => Ok(ns),
    }
}

/// `10%` or `10`, as a fraction.
pub fn percent(text: &str) -> Result<f64, String> {
    match text.trim().trim_end_matches('%').trim().parse::<f64>() {
        Ok(number) if number.is_finite() && number >= 0.0 => Ok(number / 100.0),
        _ => Err("expected a percentage such as 10% or 2.5%".into()),
    }
}

/// A percentage, in millionths.
pub fn budget(text: &str) -> Result<NonZeroU32, String> {
    let fraction = percent(text).ok().filter(|its| (1e-4..=10.0).contains(its));
    let ppm = fraction.and_then(|fraction| NonZeroU32::new((fraction * 1e6).round() as u32));
    ppm.ok_or_else(|| "expected a percentage from 0.01% to 1000%, such as 2%".into())
}

/// A TCP port other than 0.
pub fn port(text: &str) -> Result<u16, String> {
    text.parse()
        .map(NonZeroU16::get)
        .map_err(|_| "expected a port from 1 to 65535".into())
}

/// An IP address.
pub fn address(text: &str) -> Result<IpAddr, String> {
    text.parse()
        .map_err(|_| "expected an IP address such as 127.0.0.1".into())
}

pub fn count(text: &str) -> Result<NonZeroU32, String> {
    text.parse()
        .map_err(|_| format!("expected a whole number from 1 to {}", u32::MAX))
}

pub(crate) fn switch(text: &str) -> Result<bool, String> {
    match text {
        "0" => Ok(false),
        "1" => Ok(true),
        _ => Err("expected 0 or 1".into()),
    }
}
