//! Runs the programs of `benches/` side by side, and compares their costs.

#![forbid(unsafe_code)]

mod calls;
mod costs;
mod launches;
mod runner;
mod settings;
mod spread;
mod targets;
mod variant;
mod whole;
mod workload;

use anyhow::{Result, ensure};
use clap::Parser;

use runner::Runner;
use settings::Settings;
use targets::Targets;

fn main() -> Result<()> {
    let runner = Runner::new(Settings::parse())?;
    println!("{runner}");
    let mut targets = Targets::new(&runner.device);
    launches::measure(&runner, &mut targets);
    calls::measure(&runner, &mut targets);
    whole::measure(&runner, &mut targets);
    print!("{targets}");
    let (runs, failures) = runner.tally();
    ensure!(runs > 0, "the filters leave nothing to run");
    ensure!(failures == 0, "{failures} of {runs} runs failed");
    println!("\n{runs} runs, and no zone was lost.");
    Ok(())
}
