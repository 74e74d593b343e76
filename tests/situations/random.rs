//! Seeded random programs keep every promise. `SITUATIONS_SEEDS` is a count, or a range such as `7..8`.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::support::{Driver, Entry, Outcome, Scenario};

const PHASES: u64 = 4;
/// A zone of several commands spans samples of the clock, so each end has the fit's error.
const SPAN_TOLERANCE: i64 = 10_000;
const DRIVERS: [&str; 5] = [
    "",
    "recycled_times,offset=1.8e18,ppm=13,reuse_addresses",
    "marker_queued_zero,ppm=-100",
    "needs_flush,failed_times_zero,offset=1.8e18",
    "unfinished_times_stale,offset=1.8e18,tick=1us,ppm=100",
];

fn seeds() -> Range<u64> {
    let setting = std::env::var("SITUATIONS_SEEDS").unwrap_or("10".into());
    let (first, end) = setting.split_once("..").unwrap_or(("0", &setting));
    let number = |text: &str| {
        text.parse()
            .expect("SITUATIONS_SEEDS is a count or a range")
    };
    number(first)..number(end)
}

fn scenario(seed: u64) -> Scenario<'static> {
    println!("seed {seed}");
    let settings = DRIVERS[seed as usize % DRIVERS.len()];
    Scenario::new("random", "random", Driver::Scripted(settings)).argument(seed)
}

fn phase_of(zone: &str) -> u64 {
    zone.split('.').next().unwrap().parse().unwrap()
}

/// A zone that stays open or blocked for long may show in pieces, and without a late child.
/// Its pieces span its own commands, and no more than its children's too.
fn assert_spanned(run: &Outcome, zones: &[(String, Entry)]) {
    let shown = run.shown_by_name();
    for (name, entry) in zones {
        let pieces = shown.get(name.as_str()).map_or(&[][..], Vec::as_slice);
        let start = pieces.iter().map(|piece| piece.start).min();
        let end = pieces.iter().map(|piece| piece.end).max();
        let length = end.unwrap_or(0) - start.unwrap_or(0);
        let tolerance = SPAN_TOLERANCE + length / 5_000;
        let allowed = entry.own_length - tolerance..=entry.end - entry.start + tolerance;
        assert!(
            allowed.contains(&length),
            "{name}: {pieces:?} for {entry:?}"
        );
        assert!(entry.own_length == 0 || length > 0, "{name} is missing");
    }
}

fn assert_shown_truly(run: &mut Outcome) {
    let simple: BTreeSet<String> = run.printed_lines("simple").map(Into::into).collect();
    let compound = run
        .ledger
        .iter()
        .filter(|(name, _)| !simple.contains(*name));
    let compound: Vec<_> = compound.map(|(name, e)| (name.clone(), e[0])).collect();
    assert_spanned(run, &compound);
    run.ledger.retain(|name, _| simple.contains(name));
    assert!(!compound.is_empty() && !run.ledger.is_empty());
    run.assert_times();
}

#[test]
fn random_programs_show_every_command_and_count_every_fault() {
    for seed in seeds() {
        let mut running = scenario(seed).start();
        let viewer = running.connect();
        (0..PHASES).for_each(|_| running.resume());
        let mut run = running.finish(viewer);
        assert_shown_truly(&mut run);
        let causes = ["no_event", "no_profiling", "failed", "bad_times"];
        for cause in causes {
            assert_eq!(run.statistic(cause) as i64, run.number(cause), "{cause}");
        }
        let told = causes.iter().filter(|cause| run.number(cause) > 0);
        run.assert_told(&vec![&[][..]; told.count()]);
        assert_eq!(run.statistic("shown"), run.trace.total_count());
        assert_eq!(run.statistic("unfinished") + run.statistic("dropped"), 0);
        assert_eq!(run.audit("live"), 0);
    }
}

#[test]
fn random_programs_give_each_of_their_viewers_a_sound_trace() {
    for seed in seeds() {
        let mut running = scenario(seed).on_demand().start();
        let (mut viewer, mut since) = (None::<tracy_opencl_testkit::Viewer>, 0);
        for phase in 0..PHASES {
            running.await_hold();
            // Each phase keeps the viewer, has another, or has none. The last one has one.
            let change = (seed * 7 + 5) / 3_u64.pow(phase as u32) % 3;
            if let Some(leaving) = viewer.take_if(|_| change > 0) {
                let trace = leaving.disconnect().unwrap();
                trace.check_rules().unwrap();
                assert!(trace.totals.keys().all(|name| phase_of(name) >= since));
            }
            if viewer.is_none() && (change < 2 || phase == PHASES - 1) {
                (viewer, since) = (Some(running.connect()), phase);
            }
            running.resume();
        }
        let mut run = running.finish(viewer.unwrap());
        assert!(run.trace.totals.keys().all(|name| phase_of(name) >= since));
        run.ledger.retain(|name, _| phase_of(name) >= since);
        assert_shown_truly(&mut run);
        assert_eq!(run.audit("live"), 0);
    }
}
