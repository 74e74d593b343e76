//! Runs the programs of `benches/` side by side, and compares their costs.

#![forbid(unsafe_code)]

mod calls;
mod costs;
mod launches;
mod runner;
mod settings;
mod spread;
mod variant;
mod whole;
mod workload;

use anyhow::{Result, ensure};
use clap::Parser;

use runner::Runner;
use settings::Settings;

fn main() -> Result<()> {
    let runner = Runner::new(Settings::parse())?;
    println!("{runner}");
    launches::measure(&runner);
    calls::measure(&runner);
    whole::measure(&runner);
    let (runs, failures) = runner.tally();
    ensure!(runs > 0, "the filters leave nothing to run");
    ensure!(failures == 0, "{failures} of {runs} runs failed");
    println!("\n{runs} runs, and no zone was lost.");
    Ok(())
}
