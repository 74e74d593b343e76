//! Runs that are more than the server holds, or than is held back.

use record::Record;
use record::time::{SECOND, Window};
use tracy_opencl_testkit::Options;

use crate::support::{Playback, play};

#[test]
fn rows_beyond_the_contexts_share_one_and_keep_their_names_and_times() {
    // Each rank starts long before the last one's end, which the server would take for a counter's wrap.
    let (trace, notices) = Playback {
        ranks: 300,
        ..Playback::default()
    }
    .play(|script| {
        script.launch("blur", 1, 0, [1000, 5 * SECOND]);
    });
    assert_eq!((trace.rows.len(), trace.count("blur")), (256, 300));
    assert!(
        trace
            .all_zones()
            .all(|zone| (zone.start, zone.end) == (1000, 5 * SECOND))
    );
    assert_eq!(trace.rows[254].name, "rank 254: Queue 1");
    let last = trace.row("Further OpenCL queues").zones.last().unwrap();
    assert_eq!(trace.thread(last.thread).name, "rank 299: Queue 1");
    assert_eq!(trace.plots.len(), 300);
    assert!(
        matches!(&notices[..], [only] if only.contains("256 GPU contexts")),
        "{notices:?}"
    );
    assert!(trace.app_info.concat().contains(&notices[0]));
}

#[test]
fn names_beyond_the_source_locations_share_one() {
    let (trace, notices) = Playback::default().play(|script| {
        for step in 0..33_000 {
            let time = step * 1000;
            script.launch(&format!("k{step}"), 1, time, [time + 200, time + 300]);
        }
    });
    assert_eq!((trace.total_count(), trace.count("k31000")), (33_000, 1));
    assert_eq!(trace.count("OpenCL zone (too many names)"), 1001);
    assert!(
        matches!(&notices[..], [only] if only.contains("too many names")),
        "{notices:?}"
    );
}

#[test]
fn a_zone_with_more_than_is_held_back_gets_a_row_of_its_own() {
    const FRAMES: i64 = 60_000;
    let trace = play(|script| {
        script.zone("all", 0, |script| {
            for time in (0..FRAMES).map(|frame| frame * 1000) {
                script.zone("frame", time, |script| {
                    script.launch("blur", 1, time, [time + 200, time + 300]);
                    time + 500
                });
            }
            FRAMES * 1000
        })
    });
    assert_eq!(
        trace.tree(),
        "Queue 1: frame(blur)*60000\nQueue 1 (overlap 1): all"
    );
    assert_eq!(
        (trace.zone("all").start, trace.zone("all").end),
        (200, FRAMES * 1000 - 700)
    );
    let threads = Vec::from_iter(
        trace
            .threads
            .iter()
            .map(|its| format!("{}: {}", its.name, its.tree())),
    );
    assert_eq!(
        threads,
        ["main: frame(clEnqueueTask)*60000", "main (overlap 1): all"]
    );
}

#[test]
fn a_run_of_days_is_cut_off_with_a_word_and_any_part_of_it_can_be_shown() {
    const LATE: i64 = 3 * 86_400 * SECOND;
    let part = |after_ns| {
        let window = Window {
            after_ns,
            for_ns: None,
        };
        Playback {
            window,
            ..Playback::default()
        }
        .play(|script| {
            script.launch("early", 1, 0, [200, 300]);
            script.launch("late", 1, LATE, [LATE + 200, LATE + 300]);
        })
    };
    let (trace, notices) = part(0);
    assert_eq!(trace.tree(), "Queue 1: early");
    assert!(
        notices[0].contains("2 later zones are left out"),
        "{notices:?}"
    );
    let (trace, notices) = part(1000);
    assert_eq!(trace.zone("late").start, 200);
    assert!(
        notices[0].contains("count from 259200.000000 s"),
        "{notices:?}"
    );
}

/// With no server, which would take 64 KiB for each.
#[test]
fn threads_beyond_the_servers_numbers_are_counted() {
    let options = Options::new().standalone().counting();
    let (trace, notices) = Playback {
        options,
        ..Playback::default()
    }
    .play(|script| {
        for thread in 0..65_010 {
            script.emit(Record::Thread(thread + 10, "worker"));
            script.call("clFinish", i64::from(thread) * 1000, 10);
        }
    });
    assert_eq!(trace.cpu_totals["clFinish"].count, 65_000);
    assert!(notices[0].contains("10 zones are left out"), "{notices:?}");
}
