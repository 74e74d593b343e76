use record::{EventCost, Record, Setup};
use tracy_opencl_analysis::summary::Mistake;

use crate::run::*;

#[test]
fn an_excerpt_has_the_calls_of_its_block_and_lasts_until_their_commands_end() {
    let mut run = Run::new();
    run.launch("before", MS).finish();
    let began = run.now;
    run.begin_profile().launch("inside", 5 * MS).end_profile();
    assert_eq!(run.launch("after", MS).excerpts[0].unfinished(), 1);
    assert_eq!(run.finish().excerpts[0].unfinished(), 0);

    let summary = run.take_profile();
    assert_eq!(
        (summary.device.len(), command(&summary, "inside").total_ns),
        (1, 5 * MS)
    );
    assert_eq!(
        (summary.host.len(), summary.overview.wall_ns),
        (1, 5 * MS + ENQUEUE)
    );
    let window = summary.window.unwrap();
    assert_eq!((window.after_ns, window.for_ns), (began, Some(ENQUEUE)));
    assert!(summary.complete && summary.untimed.is_empty());
    assert_eq!(run.exit().device.len(), 3);
}

#[test]
fn another_threads_call_counts_by_when_it_began() {
    let mut run = Run::new();
    run.compute(MS).begin_profile().compute(MS).end_profile();
    for (stream, began, name) in [(1, MS / 2, "clFlush"), (2, MS + 1, "clFinish")] {
        (run.stream, run.now) = (stream, began);
        run.call(name, 5 * MS);
    }
    assert_eq!(
        Vec::from_iter(run.take_profile().host.iter().map(|its| &its.name)),
        ["clFinish"]
    );
}

#[test]
fn an_excerpt_knows_stacks_sources_costs_memory_and_builds_from_before() {
    let mut run = Run::new();
    run.setup = Some(Setup::default());
    run.emit(Record::EventCost(0, &EventCost::flat(US)));
    run.line(5).describe("step", "code").build(1, MS).buffer(MB);
    run.begin_profile()
        .build(1, MS)
        .launch("step", MS)
        .finish()
        .end_profile();
    let summary = run.take_profile();
    assert_eq!(summary.sites[0].location.line, Some(5));
    assert_eq!(
        summary.device[0].variants[0].source.as_deref(),
        Some("code")
    );
    assert_eq!(
        (summary.overview.added_ns, summary.memory.peak_bytes),
        (US, MB)
    );
    assert_eq!(causes(&summary), [Mistake::RepeatedBuild]);
}

#[test]
fn a_buffer_that_outlives_the_block_is_neither_unused_nor_unreleased() {
    let mut run = Run::new();
    let earlier = run.buffer(MB);
    run.begin_profile().release(earlier).buffer(MB);
    let summary = run.end_profile().take_profile();
    assert!(summary.findings.is_empty() && summary.unreleased.is_empty());
}

#[test]
fn an_earlier_command_counts_in_the_breakdown_only() {
    let mut run = Run::new();
    run.launch("earlier", 2 * MS)
        .begin_profile()
        .compute(5 * MS)
        .collect();
    let summary = run.end_profile().take_profile();
    assert!(summary.device.is_empty());
    let parts = &summary.breakdown[0];
    assert_eq!((parts.kernels_ns, parts.own_code_ns), (2 * MS, 3 * MS));
}

#[test]
fn a_short_command_does_not_lead_the_time_of_an_earlier_one() {
    let mut run = Run::new();
    run.launch("earlier", 50 * MS).begin_profile();
    run.launch("short", US).finish();
    let text = run.end_profile().take_profile().verdict.unwrap().text;
    assert!(
        text.starts_with("Kernels took") && !text.contains("led by"),
        "{text}"
    );
}

#[test]
fn an_earlier_command_that_outlasts_the_block_is_not_known() {
    let mut run = Run::new();
    run.launch("earlier", 50 * MS)
        .begin_profile()
        .compute(5 * MS)
        .end_profile();
    assert_eq!(run.excerpts[0].unfinished(), 0);
    let summary = run.take_profile();
    assert_eq!(summary.breakdown[0].unknown_ns, 5 * MS);
    assert!(summary.untimed.is_empty());
}

#[test]
fn the_blocks_own_commands_without_times_are_unfinished() {
    let summary = Run::new()
        .begin_profile()
        .launch("step", MS)
        .end_profile()
        .take_profile();
    assert_eq!(summary.untimed["unfinished at the end"], 1);
}

#[test]
fn counted_launches_count_until_the_end_and_excerpts_nest() {
    let (mut run, step) = (Run::sampled(10, 1), |run: &mut Run, _| {
        _ = run.launch("step", US)
    });
    run.repeat(50, step).begin_profile().repeat(30, step);
    let inner = run
        .begin_profile()
        .repeat(20, step)
        .end_profile()
        .repeat(5, step)
        .finish()
        .take_profile();
    let outer = run.end_profile().repeat(50, step).finish().take_profile();
    assert_eq!([inner, outer].map(|its| its.device[0].count), [20, 55]);
}

#[test]
fn records_lost_before_its_commands_ended_make_an_excerpt_incomplete() {
    let mut run = Run::new();
    run.begin_profile()
        .launch("step", MS)
        .end_profile()
        .emit(Record::Lost(1));
    assert!(!run.take_profile().complete);
    assert!(run.begin_profile().end_profile().take_profile().complete);
}
