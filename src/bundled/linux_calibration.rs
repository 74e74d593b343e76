//! The clock that the bundled client measures its timer against.
//!
//! Tracy reads `std::chrono::system_clock` and then its timer, twice, 200 ms apart. NTP, or a page
//! fault between two of those reads, would put its rate off by up to hundreds of ppm for the whole
//! trace, and its C API does not tell by how much. This stand-in runs at the host clock's rate.

use std::time::SystemTime;

use once_cell::sync::Lazy;

use crate::os;
use crate::time::MICROSECOND;

/// Two readings this close show that the way to the clock is warm.
const QUICK: i64 = MICROSECOND;
const TRIES: usize = 32;

/// Nanoseconds since 1970.
#[unsafe(export_name = "__wrap__ZNSt6chrono3_V212system_clock3nowEv")]
extern "C" fn system_clock_now() -> i64 {
    static EPOCH: Lazy<i64> = Lazy::new(|| {
        let date = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        date.as_nanos() as i64 - os::now().0
    });
    let epoch = *EPOCH;
    let mut now = os::now();
    for _ in 0..TRIES {
        let before = std::mem::replace(&mut now, os::now());
        if now - before <= QUICK {
            break;
        }
    }
    epoch + now.0
}
