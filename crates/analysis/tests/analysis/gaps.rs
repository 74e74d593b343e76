//! Recordings whose beginning was dropped, and those that are still growing.

use record::Record;
use tracy_opencl_analysis::Summary;
use tracy_opencl_analysis::summary::{Mistake, Trouble};

use crate::run::*;

/// With and without a gap between the two parts. The first is outside the scope.
fn both<T>(before: fn(&mut Run) -> T, after: fn(&mut Run, T)) -> [Summary; 2] {
    [false, true].map(|has_gap| {
        let mut run = Run::new();
        run.counts_from = u64::MAX >> 1;
        let made = before(&mut run);
        run.counts_from = run.now;
        has_gap.then(|| run.emit(Record::Gap));
        after(&mut run, made);
        run.exit()
    })
}

#[test]
fn a_command_from_before_the_gap_may_have_been_waited_for() {
    let [whole, cut] = both(
        |run| {
            let buffer = run.buffer(MB);
            run.upload(buffer, 1);
            buffer
        },
        |run, buffer| _ = run.on_queue(2).download(buffer).finish(),
    );
    assert_eq!(troubles(&whole), [Trouble::RaceOfQueues]);
    assert_eq!(troubles(&cut), []);
}

#[test]
fn a_buffer_may_have_been_changed_or_read_in_the_gap() {
    type Upload = fn(&mut Run, record::Object);
    let uploads: [(Upload, _); 2] = [
        (
            |run, buffer| _ = run.upload(buffer, 1).finish(),
            [Mistake::RepeatedUpload],
        ),
        (
            |run, buffer| _ = run.upload(buffer, 2).finish(),
            [Mistake::OverwrittenUpload],
        ),
    ];
    for (upload, expected) in uploads {
        let [whole, cut] = both(
            |run| {
                let buffer = run.buffer(1000 * MB);
                run.upload(buffer, 1).finish();
                buffer
            },
            upload,
        );
        assert_eq!(causes(&cut), []);
        assert_eq!(causes(&whole), expected);
    }
}

#[test]
fn what_is_repeated_after_the_gap_is_still_found() {
    let [_, cut] = both(
        |run| run.buffer(100 * MB),
        |run, buffer| _ = run.repeat(10, |run, _| _ = run.upload(buffer, 1).finish()),
    );
    assert!(causes(&cut).contains(&Mistake::RepeatedUpload));
}

fn pile_up(run: &mut Run) {
    run.repeat(100, |run, _| {
        let buffer = run.buffer(MB);
        run.download(buffer).finish();
    });
}

#[test]
fn a_pile_is_a_leak_only_when_all_of_the_run_is_known() {
    let [whole, cut] = both(|_| (), |run, ()| pile_up(run));
    assert_eq!(
        (troubles(&whole), troubles(&cut)),
        (vec![Trouble::Leak], vec![])
    );

    let mut run = Run::new();
    pile_up(&mut run);
    run.launch("step", MS);
    let so_far = stored(&run.analysis.summary_so_far(at(run.now), run.now));
    assert_eq!(
        (troubles(&so_far), so_far.in_flight, so_far.untimed.len()),
        (vec![], 1, 0)
    );
    assert_says(&so_far, "still running");
}
