use tracy_opencl_analysis::Summary;

use crate::run::*;

fn blocks(summary: &Summary) -> Vec<(Option<u32>, u64, u64)> {
    let blocks = summary.memory.blocks.iter();
    blocks
        .map(|its| (its.location.line, its.count, its.bytes))
        .collect()
}

#[test]
fn the_peak_lists_the_blocks_that_were_there_then() {
    let mut run = Run::new();
    let early = run.line(1).buffer(5 * MB);
    run.release(early).line(2).buffer(MB);
    let pair = [(); 2].map(|_| run.line(3).buffer(4 * MB));
    run.release(pair[0]).release(pair[1]).line(3).buffer(4 * MB);
    let summary = run.exit();
    assert_eq!(summary.memory.peak_bytes, 9 * MB);
    assert_eq!(blocks(&summary), [(Some(3), 2, 4 * MB), (Some(2), 1, MB)]);
    assert_eq!(
        summary.memory.over_time.values.iter().max(),
        Some(&(9 * MB))
    );
    assert_eq!(summary.unreleased["cl_mem"], 2);
}

#[test]
fn a_handle_that_is_given_out_before_its_release_is_recorded_counts_once() {
    let mut run = Run::new();
    let buffer = run.buffer(MB);
    run.stream = 1;
    run.emit(record::Record::Made(buffer));
    run.call("clCreateBuffer", US).stream = 0;
    run.release(buffer).buffer(2 * MB);
    assert_eq!(run.exit().memory.peak_bytes, 3 * MB);
}
