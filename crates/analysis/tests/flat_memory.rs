//! A test program of its own, since it measures the process.

#![cfg(target_os = "linux")]

#[allow(dead_code)]
#[path = "analysis/run.rs"]
mod run;

use run::*;

fn peak_kilobytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find(|line| line.starts_with("VmHWM"))
        .unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[test]
fn ever_new_programs_names_and_buffer_sizes_take_no_further_memory() {
    let mut run = Run::new();
    let mut step = |run: &mut Run, _| {
        run.program += 1;
        let (name, buffer) = (
            format!("name {}", run.program),
            run.buffer(MB + run.program),
        );
        run.build(run.program, US).describe(&name, "code");
        run.zone(&name, |run| _ = run.launch(&name, US).finish())
            .release(buffer);
    };
    run.repeat(100_000, &mut step);
    let before = peak_kilobytes();
    run.repeat(150_000, &mut step);
    let growth = peak_kilobytes() - before;
    assert!(growth < 8_000, "{growth} kB");
}
