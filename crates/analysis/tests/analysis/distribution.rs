use proptest::prelude::*;
use tracy_opencl_analysis::Distribution;

fn of(values: &[u64]) -> Distribution {
    let mut times = Distribution::default();
    values.iter().for_each(|&ns| times.record(ns));
    times
}

fn durations() -> impl Strategy<Value = Vec<u64>> {
    prop::collection::vec(
        (any::<u64>(), 0..64_u32).prop_map(|(bits, shift)| bits >> shift),
        1..200,
    )
}

proptest! {
    #[test]
    fn extremes_are_exact_and_percentiles_within_a_64th(mut values in durations(), percent in 1..=100_u8) {
        let times = of(&values);
        values.sort_unstable();
        let exact = values[(values.len() * usize::from(percent)).div_ceil(100) - 1];
        prop_assert!(times.percentile_ns(percent).unwrap().abs_diff(exact) <= exact / 64);
        prop_assert_eq!((times.min_ns(), times.max_ns()), (values.first().copied(), values.last().copied()));
        prop_assert_eq!(times.total_ns(), values.iter().fold(0, |sum: u64, &ns| sum.saturating_add(ns)));
    }

    #[test]
    fn merging_stored_parts_equals_recording_the_whole(first in durations(), second in durations()) {
        let mut merged = Distribution::default();
        for part in [&first[..], &[], &second] {
            merged.merge(&serde_json::from_str(&serde_json::to_string(&of(part)).unwrap()).unwrap());
        }
        prop_assert_eq!(merged, of(&[first, second].concat()));
    }
}

#[test]
fn an_empty_distribution_has_no_statistics() {
    let empty = Distribution::default();
    assert_eq!(
        [
            empty.min_ns(),
            empty.max_ns(),
            empty.mean_ns(),
            empty.percentile_ns(50)
        ],
        [None; 4]
    );
}
