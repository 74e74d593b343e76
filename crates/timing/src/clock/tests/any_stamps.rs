//! No stamps, however wrong, cause a panic or a span outside its window.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::clock::{Clock, Located, Sample, Stamps};
use record::time::{DeviceTime, HostTime, MILLISECOND, SECOND};

/// Stamps cluster, so that wrong ones can agree with each other and make a step.
fn stamp() -> impl Strategy<Value = (i64, i64)> {
    let base = prop_oneof![
        4 => Just(1_800_000_000 * SECOND),
        2 => Just(1),
        2 => Just(1 << 62),
        1 => 1..1_i64 << 62,
    ];
    (base, prop_oneof![0..1_000_i64, 0..MILLISECOND])
}

fn time() -> impl Strategy<Value = i64> {
    prop_oneof![Just(0), 0..50_000_i64, 0..SECOND, 0..100_000 * SECOND]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_stamps_are_refused_or_located_in_their_window(
        tick in prop_oneof![Just(0), Just(1000), any::<u64>()],
        commands in prop::collection::vec(([time(), time(), time()], [stamp(), stamp(), stamp()]), 1..60),
    ) {
        let (mut clock, mut now) = (Clock::new(tick), HostTime(0));
        for ([pause, call, wait], stamps) in commands {
            now = now + pause;
            let [queued, start, end] = stamps
                .map(|(base, noise)| DeviceTime((base + now.0 + noise).min((1 << 62) - 1)));
            let stamps = Stamps { start, end, not_before: now, not_after: now + call + wait };
            clock.observe(Sample { stamp: queued, earliest: now, latest: now + call });
            clock.observe_end(end, stamps.not_after);
            if let Located::Sure(span) | Located::Extrapolated(span) = clock.locate(stamps) {
                prop_assert!(span.start < span.end && span.end <= stamps.not_after);
            }
            let short = Stamps { start: queued + wait / 2, end: queued + wait / 2 + call, ..stamps };
            if let Some(quick) = clock.shortcut().locate(short) {
                prop_assert_eq!(clock.locate(short), Located::Sure(quick));
            }
            if clock.shortcut().extrapolate(short).is_some() && !clock.shortcut().is_sure_of(short) {
                prop_assert_ne!(clock.locate(short), Located::OutsideWindow);
            }
            if let Some(span) = clock.locate_after_call(stamps, Some(queued)) {
                prop_assert!(stamps.not_before <= span.start && span.start < span.end);
            }
        }
    }
}
