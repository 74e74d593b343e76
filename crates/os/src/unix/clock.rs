//! The system's clocks.

#[inline]
#[allow(
    clippy::useless_conversion,
    reason = "the fields are narrower on 32-bit targets"
)]
pub fn read(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(clock, &mut time) };
    i64::from(time.tv_sec) * 1_000_000_000 + i64::from(time.tv_nsec)
}
