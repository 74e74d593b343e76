//! Calls that should cost next to nothing.

use anyhow::Result;
use serde::Deserialize;

use crate::runner::{Job, Runner};
use crate::spread::Estimate;
use crate::variant::Variant;

const WORKLOADS: [&str; 4] = ["inactive", "no-viewer", "collect-100", "collect-30000"];

#[derive(Deserialize)]
struct Round {
    launches: u64,
    calls: Vec<f64>,
}

pub fn measure(runner: &Runner) {
    let wanted = WORKLOADS
        .into_iter()
        .filter(|name| runner.settings.wants_workload(name));
    for (index, workload) in wanted.enumerate() {
        if index == 0 {
            println!(
                "\nNanoseconds per zone that does nothing, and per Collect with nothing finished"
            );
        }
        // Tracy's header has no on-demand build here.
        let applies =
            |it: &Variant| it.has_zones() && (workload != "no-viewer" || *it != Variant::Tracy);
        let results = runner.interleave(workload, applies, |it| run(runner, workload, it));
        print!(" {workload:14}");
        for (variant, rounds) in results {
            let time = Estimate::of(rounds);
            print!("  {} {time:.1}", variant.name());
        }
        println!();
    }
}

fn run(runner: &Runner, workload: &str, variant: &Variant) -> Result<Vec<f64>> {
    if workload == "no-viewer" {
        let words = [
            runner.path(&format!("{}-on-demand", variant.program())),
            workload.into(),
        ];
        let stdout = runner.run_unwatched(runner.command(&words, ""))?;
        return Ok(serde_json::from_str::<Round>(&stdout)?.calls);
    }
    let mut words = vec![runner.path(variant.program())];
    words.extend(workload.split('-').map(String::from));
    // Not `fast`, in which no command can be pending.
    let outcome = runner.run(
        variant,
        &Job {
            words,
            script: "",
            uses_server: false,
        },
    )?;
    let round: Round = serde_json::from_str(&outcome.stdout)?;
    outcome.check(variant, round.launches)?;
    Ok(round.calls)
}
