//! The host clock.
//!
//! It is `CLOCK_MONOTONIC_RAW`, which NTP never bends. For a Tracy client that counts TSC ticks, it is
//! scaled once to the rate of that client's clock.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use record::time::HostTime;

use crate::unix::clock::read;

/// Tracy's rate over the raw clock's, minus one, in units of 2^-32.
static RATE: AtomicI64 = AtomicI64::new(0);

#[inline]
pub fn now() -> HostTime {
    let raw = read(libc::CLOCK_MONOTONIC_RAW);
    HostTime(raw + ((i128::from(raw) * i128::from(RATE.load(Relaxed))) >> 32) as i64)
}

/// How much faster than the clock that all processes share [`now`] runs, as a fraction.
pub fn clock_rate() -> f64 {
    RATE.load(Relaxed) as f64 / (1_u64 << 32) as f64
}

/// Makes [`now`] the clock of a process whose [`clock_rate`] is that.
pub fn set_clock_rate(rate: f64) {
    RATE.store((rate * (1_u64 << 32) as f64).round() as i64, Relaxed);
}

/// The same for two processes exactly if they share a clock. Empty if that is not known.
pub fn clock_id() -> String {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id");
    let namespace = std::fs::read_link("/proc/self/ns/time").unwrap_or_default();
    boot.map(|boot| format!("{} {}", boot.trim(), namespace.display()))
        .unwrap_or_default()
}

/// Measures the rate while `start_client` runs, and for 10 ms at least. Call it before any time is read.
///
/// Where Tracy counts TSC ticks, it calibrates them as it starts, against a clock that NTP does bend.
pub fn matching_tracy_rate<T>(start_client: impl FnOnce() -> T) -> T {
    if !tracy_uses_tsc() {
        return start_client();
    }
    let (first, began) = (Reading::take(), Instant::now());
    let client = start_client();
    std::thread::sleep(Duration::from_millis(10).saturating_sub(began.elapsed()));
    let last = Reading::take();
    let base = last.raw - first.raw;
    let bend = last.bent - first.bent - base;
    // A rate made of the readings' own noise would set the clock apart from Tracy's.
    if ((first.doubt + last.doubt) / 2..base / 10).contains(&bend.abs()) {
        let rate = (i128::from(bend) << 32) / i128::from(base);
        RATE.store(rate as i64, Relaxed);
    }
    client
}

#[cfg(target_arch = "x86_64")]
fn tracy_uses_tsc() -> bool {
    const INVARIANT_TSC: u32 = 1 << 8;
    #[allow(unused_unsafe, reason = "older compilers declare it unsafe")]
    // SAFETY: every x86-64 processor has CPUID.
    let power_management = unsafe { std::arch::x86_64::__cpuid(0x8000_0007) };
    power_management.edx & INVARIANT_TSC != 0
}

#[cfg(not(target_arch = "x86_64"))]
fn tracy_uses_tsc() -> bool {
    false
}

/// Both clocks at one instant, give or take `doubt`.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Reading {
    doubt: i64,
    raw: i64,
    bent: i64,
}

impl Reading {
    /// The least disturbed of several.
    fn take() -> Self {
        let readings = (0..32).map(|_| {
            let before = read(libc::CLOCK_MONOTONIC_RAW);
            let bent = read(libc::CLOCK_MONOTONIC);
            let doubt = (read(libc::CLOCK_MONOTONIC_RAW) - before) / 2;
            let raw = before + doubt;
            Self { doubt, raw, bent }
        });
        readings.min().unwrap_or_default()
    }
}
