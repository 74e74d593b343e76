//! An in-order queue with no gaps, on a device whose clock runs fast or slow.

use super::bench::{Bench, CALM, ORIGIN};
use crate::entry::Work;
use record::time::{DeviceTime, HostTime, MICROSECOND, MILLISECOND, SECOND};
use timing::clock::{Clock, Located, Sample, Stamps};

/// Runs commands of one `length`, and returns the worst errors in time and in length.
fn worst_errors(ppm: i64, length: i64, anchors: Option<(i64, i64)>) -> (i64, i64) {
    let stamp = |host: i64| DeviceTime(1_800_000_000 * SECOND + host + host * ppm / 1_000_000);
    let (mut bench, mut clock, mut probed) = (Bench::new(), Clock::new(1), 0);
    bench.row.anchors = anchors;
    let starts = (0..(20 * SECOND / length).clamp(50, 20_000)).map(|index| ORIGIN + index * length);
    for start in starts.clone() {
        while probed <= start + length {
            let (earliest, latest) = (HostTime(probed - 300), HostTime(probed + 300));
            clock.observe(Sample {
                stamp: stamp(probed),
                earliest,
                latest,
            });
            probed += 200 * MILLISECOND;
        }
        let stamps = Stamps {
            start: stamp(start),
            end: stamp(start + length),
            not_before: HostTime(ORIGIN),
            not_after: HostTime(start + length + MILLISECOND),
        };
        let Located::Sure(span) = clock.locate(stamps) else {
            panic!("{stamps:?} is unsure");
        };
        let command = bench.leaf("kernel");
        bench.settle(command, Work::Timed(span));
        bench.placer.rate_error = clock.line().unwrap().rate().abs();
        bench.pass(CALM);
    }
    assert!(
        bench.overlap_rows.is_empty(),
        "{length} ns at {ppm} ppm detaches"
    );
    let errors = starts.zip(&bench.row.zones).map(|(start, zone)| {
        let on_device = stamp(start + length) - stamp(start);
        let time = (zone.start - start)
            .abs()
            .max((zone.end - start - length).abs());
        (time, (zone.end - zone.start - on_device).abs())
    });
    errors.fold((0, 0), |worst, error| {
        (worst.0.max(error.0), worst.1.max(error.1))
    })
}

const LENGTHS: [i64; 4] = [15 * MICROSECOND, MILLISECOND, 30 * MILLISECOND, 3 * SECOND];

#[test]
fn it_neither_drifts_away_nor_detaches() {
    for ppm in [100, 0, -100] {
        for length in LENGTHS {
            let (in_time, in_length) = worst_errors(ppm, length, None);
            let rate_error = length * ppm.abs() / 1_000_000;
            println!("{length} ns at {ppm} ppm: {in_time} ns, length {in_length} ns");
            assert!(in_time <= 3 * MICROSECOND, "{length} ns at {ppm} ppm");
            assert!(
                in_length <= 2 + rate_error + rate_error / 100,
                "{length} ns at {ppm} ppm"
            );
        }
    }
}

#[test]
fn the_room_that_anchors_take_does_not_add_up() {
    for ppm in [100, 0, -100] {
        for length in LENGTHS {
            let (in_time, _) = worst_errors(ppm, length, Some((250 * MILLISECOND, 2_900)));
            println!("{length} ns at {ppm} ppm: {in_time} ns");
            assert!(in_time <= 5 * MICROSECOND, "{length} ns at {ppm} ppm");
        }
    }
}
