use tracy_opencl_analysis::{Merged, Summary};

use crate::run::*;

#[test]
fn commands_and_calls_add_up_by_name() {
    let mut run = Run::new();
    let buffer = run.build(1, 5 * MS).buffer(1_000_000);
    run.upload(buffer, 1)
        .launch("blur", MS)
        .launch("blur", 3 * MS);
    let summary = run.finish().exit();

    let blur = command(&summary, "blur");
    assert_eq!((blur.count, blur.timed, blur.total_ns), (2, 2, 4 * MS));
    assert_eq!((blur.estimated, blur.error_ns), (false, 0));
    assert_eq!(blur.variants[0].first.device_ns, MS);
    assert_eq!(blur.variants[0].steady_mean_ns, Some(3 * MS));
    assert_eq!(
        command(&summary, "clEnqueueWriteBuffer").bandwidth(),
        "10.0 GB/s"
    );
    assert_eq!(calls(&summary, "clEnqueueNDRangeKernel").time.count(), 2);
    let overview = summary.overview;
    assert_eq!(
        (overview.device_busy_ns, overview.transfer_ns),
        (4100 * US, 100 * US)
    );
    assert_eq!(overview.building_ns, 5 * MS);
    assert_eq!(
        overview.host_waiting_ns,
        calls(&summary, "clFinish").time.total_ns()
    );
    assert!(summary.complete && summary.caveats().is_empty() && summary.untimed.is_empty());
    assert_eq!(stored(&summary), summary);
}

#[test]
fn a_kernel_is_known_by_its_name_and_program_whatever_its_id() {
    let mut run = Run::new();
    for (program, source) in [(1, "one"), (2, "two"), (1, "one")] {
        run.program = program;
        run.describe("blur", source).launch("blur", MS);
    }
    let summary = run.finish().exit();
    let variants = command(&summary, "blur").variants.iter();
    let variants = Vec::from_iter(variants.map(|its| (its.count, its.source.as_deref())));
    assert_eq!(variants, [(2, Some("one")), (1, Some("two"))]);
}

#[test]
fn failed_calls_and_commands_are_counted_and_add_no_time() {
    let mut run = Run::new();
    run.call_with("clCreateKernel", US, &[], None, |call| call.status = -46);
    let summary = run.launch("blur", MS).fail_last_command().exit();
    assert_eq!(summary.errors[0].error, "CL_INVALID_KERNEL_NAME");
    assert_eq!(
        Vec::from_iter(summary.untimed.clone()),
        [("the command failed".into(), 1)]
    );
    assert_eq!(
        (summary.device[0].count, summary.device[0].total_ns),
        (1, 0)
    );
}

#[test]
fn stacks_with_one_site_share_its_row() {
    let mut run = Run::new();
    for id in [1, 2] {
        run.called_from(id, vec![frame("step", 7), frame("main", id)])
            .launch("blur", MS);
    }
    let summary = run.line(9).finish().exit();
    let site = summary
        .sites
        .iter()
        .find(|its| its.location.name == "blur")
        .unwrap();
    assert_eq!(site.location.site().unwrap(), "main.c:7 in step");
    assert_eq!((site.costs.count, site.costs.device_ns), (2, 2 * MS));
    assert_eq!((summary.sites.len(), summary.stacks.len()), (2, 3));
}

#[test]
fn records_outside_the_scope_count_for_nothing() {
    let mut run = Run::new();
    run.counts_from = MS;
    run.launch("early", 100 * US).finish().compute(MS);
    let summary = run.launch("late", MS).finish().exit();
    assert_eq!(
        Vec::from_iter(summary.device.iter().map(|its| &its.name)),
        ["late"]
    );
    assert_eq!(calls(&summary, "clFinish").time.count(), 1);
}

#[test]
fn merged_summaries_add_up_by_variant_and_keep_one_source() {
    let mut merged = Merged::default();
    for (queue, program) in [(1, 1), (1, 2), (1, 1), (100, 1)] {
        let mut run = Run::new();
        run.program = program;
        run.on_queue(queue)
            .describe("blur", "code")
            .launch("blur", MS);
        merged.add(run.finish().exit());
    }
    let summary = merged.into_summary();
    let variants = summary.device.iter().flat_map(|its| &its.variants);
    let variants = Vec::from_iter(variants.map(|its| (its.count, its.source.is_some())));
    assert_eq!(variants, [(2, true), (1, true), (1, false)]);
}

#[test]
fn a_stored_summary_of_version_1_opens() {
    let json = include_str!("../../../outputs/tests/data/summary-v1.json");
    let summary = Summary::from_json(json).unwrap();
    assert_eq!(command(&summary, "saxpy").count, 21);
    assert!(summary.complete && summary.lost_records == 0 && summary.unreturned.is_empty());
}
