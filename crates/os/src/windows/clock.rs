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

/// [`now`] is never scaled here.
pub fn clock_rate() -> f64 {
    0.0
}

pub fn set_clock_rate(_rate: f64) {}

/// The same for two processes exactly if they share a clock. Empty if that is not known.
pub fn clock_id() -> String {
    #[link(name = "ntdll")]
    unsafe extern "system" {
        fn NtQuerySystemInformation(kind: u32, to: *mut i64, size: u32, written: *mut u32) -> i32;
    }
    const TIME_OF_DAY: u32 = 3;
    let mut times = [0; 6];
    // SAFETY: the buffer has that size.
    let status = unsafe {
        NtQuerySystemInformation(
            TIME_OF_DAY,
            times.as_mut_ptr(),
            size_of_val(&times) as u32,
            &mut 0,
        )
    };
    // Setting the clock moves the time of the boot, and its bias alike.
    let [boot, _, _, _, bias, _] = times;
    match status {
        0 => format!("{} {}", super::hostname(), boot.wrapping_sub(bias)),
        _ => String::new(),
    }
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
