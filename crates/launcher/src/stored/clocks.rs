//! Puts the processes of a run on one clock.

use record::time::HostTime;
use recording::Origin;

/// The run's first call, on each process's own clock, and whether the wall clock was needed for that.
pub fn run_began(origins: &[&Origin]) -> (Vec<HostTime>, bool) {
    let shared = |origin: &Origin| {
        origin.began()
            - (origin.began_ns as f64 * origin.clock_rate / (1.0 + origin.clock_rate)) as i64
    };
    // All processes of a clock go by the first one's reading of the wall clock.
    let reference = |origin: &Origin| {
        let has_same_clock = |other: &&Origin| {
            std::ptr::eq(*other, origin)
                || (other.clock == origin.clock && !origin.clock.is_empty())
        };
        origins.iter().position(has_same_clock).unwrap_or(0)
    };
    let on_wall_clock = |&origin: &&Origin| {
        let first = origins[reference(origin)];
        HostTime(first.began_unix_ns) + (shared(origin) - shared(first))
    };
    let starts: Vec<_> = origins.iter().map(on_wall_clock).collect();
    let first = starts.iter().min().copied().unwrap_or_default();
    let own = |(origin, start): (&&Origin, HostTime)| {
        origin.began() - (start - first) - ((start - first) as f64 * origin.clock_rate) as i64
    };
    let uses_wall_clock = origins.iter().any(|origin| reference(origin) > 0);
    let began = origins.iter().zip(starts).map(own).collect();
    (began, uses_wall_clock)
}
