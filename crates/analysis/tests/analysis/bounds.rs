//! Ever new names, programs, sizes and stacks.

use tracy_opencl_analysis::summary::{DeviceEntry, Site, StackEntry};
use tracy_opencl_analysis::{MAX_JSON_BYTES, Merged, Summary};

use crate::run::*;

fn totals(summary: &Summary) -> (u64, u64) {
    let total = |figure: fn(&DeviceEntry) -> u64| summary.device.iter().map(figure).sum();
    (total(|its| its.count), total(|its| its.total_ns))
}

fn reopened(summary: &Summary) -> Summary {
    let json = summary.to_json();
    assert!(json.len() <= MAX_JSON_BYTES, "{}", json.len());
    Summary::from_json(std::str::from_utf8(&json).unwrap()).unwrap()
}

#[test]
fn kernel_names_beyond_the_limit_share_a_row() {
    let mut run = Run::new();
    run.repeat(80_000, |run, index| {
        _ = run.launch(&format!("k{index}"), 2 * US)
    });
    let summary = run.launch("k7", 2 * US).finish().exit();
    assert_eq!(totals(&summary), (80_001, 160_002 * US));
    assert_eq!(
        (summary.device.len(), command(&summary, "k7").count),
        (30_001, 2)
    );
    assert_eq!(command(&summary, "(other kernels)").count, 50_000);
    assert!(summary.to_json().len() < MAX_JSON_BYTES / 2);
}

#[test]
fn programs_beyond_the_limit_share_a_variant_of_their_kernel() {
    let mut run = Run::new();
    run.repeat(25_000, |run, index| {
        run.program = index;
        run.launch("work", US);
    });
    let (summary, mut merged) = (run.finish().exit(), Merged::default());
    merged.add(summary.clone());
    merged.add(summary);
    let summary = merged.into_summary();
    let rows = summary.device[0].rows();
    assert_eq!((totals(&summary), rows.len()), ((50_000, 50 * MS), 20_001));
    assert_eq!(
        (&*rows[0].name, rows[0].count),
        ("work [other programs]", 10_000)
    );
}

#[test]
fn zone_names_beyond_the_limit_share_a_row_and_known_ones_stay_exact() {
    let mut run = Run::new();
    run.zone("main", |run| {
        run.repeat(25_000, |run, index| {
            run.zone(&format!("frame {index}"), |run| {
                _ = run.zone("draw", |run| _ = run.launch("work", US))
            });
        });
    });
    let zones = run.finish().exit().zones;
    let largest = zones[..3]
        .iter()
        .map(|its| (&*its.name, its.count, its.commands));
    let expected = [
        ("draw", 25_000, 25_000),
        ("main", 1, 25_000),
        ("(other zones)", 5002, 5002),
    ];
    assert_eq!(
        (Vec::from_iter(largest), zones.len()),
        (expected.into(), 20_001)
    );
}

#[test]
fn stacks_and_sites_beyond_the_limits_share_a_row() {
    let mut run = Run::new();
    run.repeat(12_000, |run, index| {
        _ = run.line(index as u32 + 1).launch("work", US)
    });
    let summary = run.compute(MS).exit();
    let (sites, stacks) = (&summary.sites, &summary.stacks);
    assert_eq!((sites.len(), stacks.len()), (10_001, 1001));
    assert_eq!(
        (&*sites[10_000].location.name, sites[10_000].costs.count),
        ("(other sites)", 2000)
    );
    assert_eq!(
        (&*stacks[1000].name, stacks[1000].costs.count),
        ("(other stacks)", 11_000)
    );
}

#[test]
fn a_summary_that_is_too_large_loses_the_cheapest_rows_and_no_time() {
    let mut summary = Run::new()
        .describe("work", "code")
        .launch("work", MS)
        .finish()
        .exit();
    let (entry, long) = (summary.device.remove(0), "x".repeat(30_000));
    for index in 0..2500 {
        let name = format!("{long}{index}");
        summary.device.push(DeviceEntry {
            name,
            total_ns: MS + index,
            ..entry.clone()
        });
    }
    let stored = reopened(&summary);
    assert_eq!(totals(&stored), totals(&summary));
    assert_says(&stored, "too large to store whole");
    let [others, first, .., last] = &stored.device[..] else {
        panic!()
    };
    assert_eq!(
        (&*others.name, first.total_ns),
        ("(other kernels)", MS + 2499)
    );
    assert_eq!(
        [first, last].map(|its| its.time.percentile_ns(50)),
        [Some(MS), None]
    );
    assert_eq!(
        [first, last].map(|its| its.variants.iter().any(|its| its.source.is_some())),
        [true, false]
    );
}

#[test]
fn huge_variants_stacks_and_sites_do_not_crowd_out_other_kernels() {
    let mut summary = Run::new()
        .line(1)
        .launch("tuned", MS)
        .launch("cheap", US)
        .finish()
        .exit();
    let (long, tuned) = ("x".repeat(30_000), &mut summary.device[0]);
    let variant = tuned.variants.remove(0);
    for index in 0..2000 {
        let mut variant = variant.clone();
        (variant.id, variant.options) = (index.to_string(), long.clone());
        tuned.variants.push(variant);
    }
    (tuned.count, tuned.total_ns) = (2000, 2000 * MS);
    let (mut site, costs) = (summary.sites[0].clone(), summary.sites[0].costs);
    site.location.function = Some(long.clone());
    summary.sites = vec![site; 300];
    summary.stacks = vec![
        StackEntry {
            frames: vec![frame(&long, 1)],
            name: "tuned".into(),
            costs
        };
        300
    ];

    let stored = reopened(&summary);
    assert_eq!(command(&stored, "cheap").count, 1);
    let variants = &command(&stored, "tuned").variants;
    assert_eq!(variants[0].id, "others");
    assert_eq!(
        variants.iter().map(|its| its.total_ns).sum::<u64>(),
        2000 * MS
    );
    let count = |site: &Site| site.costs.count;
    assert_eq!(stored.sites.iter().map(count).sum::<u64>(), 300);
    assert_eq!(
        stored.stacks.iter().map(|its| its.costs.count).sum::<u64>(),
        300
    );
}
