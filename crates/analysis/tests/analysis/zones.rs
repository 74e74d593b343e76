use tracy_opencl_analysis::Summary;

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
