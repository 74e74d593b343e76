//! The host clock: the performance counter, against which Tracy calibrates its own, unless it is built with MinGW.

use std::sync::LazyLock;

use record::time::{HostTime, SECOND};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};

static TICKS_PER_SECOND: LazyLock<i64> = LazyLock::new(|| read(QueryPerformanceFrequency).max(1));

#[inline]
pub fn now() -> HostTime {
    let (ticks, rate) = (read(QueryPerformanceCounter), *TICKS_PER_SECOND);
    HostTime(ticks / rate * SECOND + ticks % rate * SECOND / rate)
}

pub fn matching_tracy_rate<T>(start_client: impl FnOnce() -> T) -> T {
    start_client()
}

#[inline]
fn read(query: unsafe extern "system" fn(*mut i64) -> i32) -> i64 {
    let mut value = 0;
    // SAFETY: both queries only fill the value.
    unsafe { query(&mut value) };
    value
}
