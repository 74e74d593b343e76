//! The host clock, and the device clock as a function of it. Changes act on the future only, so a
//! stamp reads the same however late it is asked for.

use crate::lock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

/// A stretch of constant rate.
#[derive(Clone, Copy)]
struct Rate {
    from_host: u64,
    drift_before: f64,
    ppm: f64,
}

impl Rate {
    fn drift_at(&self, host: u64) -> f64 {
        self.drift_before + host.wrapping_sub(self.from_host) as i64 as f64 * self.ppm * 1e-6
    }
}

struct Origin {
    offset: i64,
    tick: u64,
    rate: Rate,
}

struct Changes {
    /// In ascending order of `from_host`.
    rates: Vec<Rate>,
    steps: Vec<(u64, i64)>,
}

impl Changes {
    fn drift_at(&self, host: u64) -> f64 {
        let begun = self.rates.partition_point(|rate| rate.from_host <= host);
        self.rates[..begun]
            .last()
            .unwrap_or(&origin().rate)
            .drift_at(host)
    }
}

static ORIGIN: OnceLock<Origin> = OnceLock::new();
static CHANGES: Mutex<Changes> = Mutex::new(Changes {
    rates: Vec::new(),
    steps: Vec::new(),
});
/// Spares a clock that never changed the lock.
static HAS_CHANGED: AtomicBool = AtomicBool::new(false);

fn origin() -> &'static Origin {
    ORIGIN
        .get()
        .expect("the clock starts before the platform is handed out")
}

pub fn start(offset: i64, tick: u64, ppm: f64) {
    let rate = Rate {
        from_host: host_now(),
        drift_before: 0.0,
        ppm,
    };
    ORIGIN.get_or_init(|| Origin { offset, tick, rate });
}

pub fn set_rate(ppm: f64) {
    let mut changes = lock(&CHANGES);
    HAS_CHANGED.store(true, Ordering::SeqCst);
    let from_host = host_now();
    let drift_before = changes.drift_at(from_host);
    changes.rates.push(Rate {
        from_host,
        drift_before,
        ppm,
    });
}

pub fn step(at_host: u64, by: i64) {
    let mut changes = lock(&CHANGES);
    HAS_CHANGED.store(true, Ordering::SeqCst);
    changes.steps.push((at_host.max(host_now()), by));
}

pub fn device_time(host: u64) -> u64 {
    let origin = origin();
    let error = if HAS_CHANGED.load(Ordering::SeqCst) {
        let changes = lock(&CHANGES);
        let taken = changes.steps.iter().filter(|(at, _)| *at <= host);
        taken.fold(changes.drift_at(host) as i64, |sum, (_, by)| {
            sum.saturating_add(*by)
        })
    } else {
        origin.rate.drift_at(host) as i64
    };
    let time = host.saturating_add_signed(origin.offset.saturating_add(error));
    if origin.tick > 1 {
        time - time % origin.tick
    } else {
        time
    }
}

pub fn host_now() -> u64 {
    let mut now = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `now` is a writable timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Spins through the last stretch, which a sleep would overshoot.
pub fn wait_until(host: u64) {
    const SPIN_NS: u64 = 100_000;
    loop {
        match host.saturating_sub(host_now()) {
            0 => return,
            1..=SPIN_NS => std::hint::spin_loop(),
            left => std::thread::sleep(Duration::from_nanos(left - SPIN_NS)),
        }
    }
}

pub fn tick() -> u64 {
    origin().tick
}
