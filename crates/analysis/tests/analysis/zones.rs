use tracy_opencl_analysis::{Merged, Summary};

use crate::run::*;

fn figures(summary: &Summary) -> Vec<(&str, u64, u64, u64)> {
    let zones = summary.zones.iter();
    zones
        .map(|its| (&*its.name, its.count, its.commands, its.device_ns))
        .collect()
}

#[test]
fn a_zone_has_the_commands_of_the_zones_inside_it() {
    let mut run = Run::new();
    run.zone("frame", |run| {
        run.launch("clear", MS);
        run.repeat(2, |run, _| {
            _ = run.zone("draw", |run| _ = run.launch("blur", 2 * MS))
        });
    });
    let summary = run.launch("outside", MS).finish().exit();
    assert_eq!(
        figures(&summary),
        [("frame", 1, 3, 5 * MS), ("draw", 2, 2, 4 * MS)]
    );
    assert_eq!(summary.zones[0].host_ns, 3 * ENQUEUE);
}

#[test]
fn a_command_counts_once_in_a_zone_that_lies_in_itself() {
    let mut run = Run::new();
    run.zone("solve", |run| {
        _ = run.zone("solve", |run| _ = run.launch("step", MS))
    });
    assert_eq!(figures(&run.finish().exit()), [("solve", 2, 1, MS)]);
}

#[test]
fn a_sampled_zone_has_an_estimate_for_what_was_left_out() {
    let mut run = Run::sampled(10, 1);
    run.zone("solve", |run| {
        _ = run.repeat(100, |run, _| _ = run.launch("step", MS))
    });
    let summary = run.finish().exit();
    assert_eq!(figures(&summary), [("solve", 1, 100, 100 * MS)]);
    assert!(summary.zones[0].estimated);
}

/// So many frames of one launch and one wait. `more` adds to each, by its number.
fn frames(count: u64, more: impl Fn(&mut Run, u64)) -> Summary {
    let mut run = Run::new();
    run.repeat(count, |run, index| {
        run.compute(US).zone("frame", |run| {
            more(run, index + 1);
            run.zone("draw", |run| _ = run.launch("blur", MS)).finish();
        });
    });
    run.exit()
}

fn remarks(summary: &Summary) -> Vec<String> {
    let all = summary.slow_zones().into_iter();
    all.map(|its| format!("{}: {}", its.name, its.text))
        .collect()
}

const FRAME: u64 = ENQUEUE + MS + ROUND_TRIP;

#[test]
fn the_slowest_zone_has_its_place_and_the_flags_that_show_it() {
    let summary = stored(&frames(1000, |run, number| {
        run.repeat(if number == 38 { 99 } else { 0 }, |run, _| {
            _ = run.launch("blur", MS)
        });
    }));
    let (frame, longest) = (&summary.zones[0], FRAME + 99 * MS);
    let slowest = frame.slowest.as_ref().unwrap();
    assert_eq!(
        (slowest.number, slowest.at_ns, slowest.host_ns),
        (38, 37 * FRAME + 38 * US, longest)
    );
    assert_eq!(
        (frame.time.count(), frame.time.min_ns(), frame.time.max_ns()),
        (1000, Some(FRAME), Some(longest))
    );
    assert_eq!(
        remarks(&summary),
        [
            "frame: Number 38 of 1000 took 100 ms, where the median is 1.01 ms. It had 100 launches (usually 1), \
          and spent 99.9 ms waiting for the device (usually 1.01 ms)."
        ]
    );
    assert_eq!(
        summary.slow_zones()[0].command,
        "tracy-opencl report DIR/-0.tclrec --zone frame --after 0.037445000s --for 0.100011000s"
    );
}

#[test]
fn a_slow_zone_tells_what_it_did_that_a_usual_one_does_not() {
    type Cause = fn(&mut Run);
    let causes: [(Cause, &str); 3] = [
        (
            |run| _ = run.build(1, 50 * MS),
            "It had 1 build (usually none), and spent 50.0 ms building programs (usually none).",
        ),
        (
            |run| {
                let buffer = run.buffer(100 * MB);
                run.upload(buffer, 1);
            },
            "It had 1 allocation (usually none), 1 transfer (usually none), 105 MB of transfers (usually none), and spent 11.5 ms waiting",
        ),
        (
            |run| _ = run.compute(20 * MS),
            "It had about the usual commands, and spent 20.0 ms in the program's own code (usually none).",
        ),
    ];
    for (cause, words) in causes {
        let remarks = remarks(&frames(10, |run, number| {
            (number == 7).then(|| cause(run));
        }));
        assert!(
            remarks.len() == 1 && remarks[0].contains(words),
            "{remarks:?}"
        );
    }
    assert!(frames(10, |_, _| ()).slow_zones().is_empty());
}

#[test]
fn a_first_zone_that_warms_up_does_not_hide_a_later_slow_one() {
    let summary = frames(20, |run, number| match number {
        1 => _ = run.build(1, 500 * MS),
        12 => _ = run.compute(30 * MS),
        _ => {}
    });
    let remarks = remarks(&summary);
    assert!(remarks[0].starts_with("frame: Number 1 of 20 took 501 ms"));
    assert!(remarks[1].starts_with("frame: Number 12 of 20 took 31.0 ms"));
}

#[test]
fn a_zone_has_the_work_of_its_own_thread_and_of_its_namesakes_inside_it() {
    let mut run = Run::new();
    run.zone("solve", |run| {
        run.launch("step", MS);
        run.zone("solve", |run| _ = run.launch("step", MS));
        run.stream = 1;
        run.build(1, MS);
        run.stream = 0;
    });
    let summary = run.finish().exit();
    let work = summary.zones[0].slowest.as_ref().unwrap().work.unwrap();
    assert_eq!((work.launches, work.builds, work.own_code_ns), (2, 0, MS));
}

#[test]
fn a_merged_summary_has_the_slowest_zone_of_any_rank() {
    let mut merged = Merged::default();
    for (rank, ms) in [(0, 10), (1, 40), (2, 20)] {
        let mut summary = frames(10, |run, number| {
            run.compute(if number == 5 + u64::from(rank) {
                ms * MS
            } else {
                0
            });
        });
        summary.process.rank = Some(rank);
        summary.count_from_run(u64::from(rank) * MS);
        merged.add(stored(&summary));
    }
    let all = stored(&merged.into_summary());
    assert_eq!(all.zones[0].time.count(), 30);
    assert!(remarks(&all)[0].starts_with("frame: Number 6 of rank 1 took 41.0 ms"));
    assert_eq!(
        all.slow_zones()[0].command,
        "tracy-opencl report DIR --zone frame --after 0.006061000s --for 0.041011000s"
    );
}
