//! The host clock.
//!
//! It is `CLOCK_MONOTONIC_RAW`, which NTP never bends, scaled once to the rate of Tracy's clock.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use crate::time::HostTime;

/// Tracy's rate over the raw clock's, minus one, in units of 2^-32.
static RATE: AtomicI64 = AtomicI64::new(0);

#[inline]
pub fn now() -> HostTime {
    let raw = read(libc::CLOCK_MONOTONIC_RAW);
    HostTime(raw + ((i128::from(raw) * i128::from(RATE.load(Relaxed))) >> 32) as i64)
}

/// Takes 10 ms. Call it once, before any time is read.
///
/// Where Tracy counts TSC ticks, it calibrates them against a clock that NTP does bend.
pub fn match_tracy_rate() {
    if !tracy_uses_tsc() {
        return;
    }
    let first = raw_and_bent();
    std::thread::sleep(Duration::from_millis(10));
    let last = raw_and_bent();
    let rate = (last.1 - first.1) as f64 / (last.0 - first.0) as f64 - 1.0;
    // Below a part per million, the reading's own noise would be the larger error.
    if (1e-6..1e-1).contains(&rate.abs()) {
        RATE.store((rate * 2f64.powi(32)) as i64, Relaxed);
    }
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

/// Both clocks at one instant: the least disturbed of several readings.
fn raw_and_bent() -> (i64, i64) {
    let readings = (0..32).map(|_| {
        let before = read(libc::CLOCK_MONOTONIC_RAW);
        let bent = read(libc::CLOCK_MONOTONIC);
        let took = read(libc::CLOCK_MONOTONIC_RAW) - before;
        (took, before + took / 2, bent)
    });
    readings.min().map_or((0, 0), |(_, raw, bent)| (raw, bent))
}

#[inline]
#[allow(
    clippy::useless_conversion,
    reason = "the fields are narrower on 32-bit targets"
)]
fn read(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is writable, and Linux has both clocks.
    unsafe { libc::clock_gettime(clock, &mut time) };
    i64::from(time.tv_sec) * 1_000_000_000 + i64::from(time.tv_nsec)
}
