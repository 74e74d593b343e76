//! Runs a program under Tracy's capture server and prints its device zones.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::PathBuf,
    process::{Command, ExitCode},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use tracy_opencl_testkit::{Options, Total, Tracy, find_server, saved_totals};

/// Runs a program under Tracy's capture server and prints each device zone's count and time.
///
/// Fails if the program fails, breaks one of the server's rules or leaves a zone unfinished.
#[derive(Parser)]
struct Arguments {
    /// Where to save the capture
    #[arg(long, value_name = "FILE.tracy", required_unless_present = "no_server")]
    output: Option<PathBuf>,
    /// The version of the program's Tracy client
    #[arg(long, value_name = "VERSION", default_value_t)]
    tracy: Tracy,
    /// The capture server [default: what scripts/tracy-server.sh prints]
    #[arg(long, value_name = "BINARY")]
    server: Option<PathBuf>,
    /// Read the stream without a server, and save nothing
    #[arg(long, conflicts_with_all = ["server", "output"])]
    no_server: bool,
    /// Keep only totals in memory, for runs of millions of zones
    #[arg(long)]
    counting: bool,
    /// Kill the program after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    time_limit: u64,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Arguments {
    fn options(&self) -> Result<Options> {
        let mut options = Options::new()
            .tracy(self.tracy)
            .time_limit(Duration::from_secs(self.time_limit));
        if self.counting {
            options = options.counting();
        }
        let Some(output) = &self.output else {
            return Ok(options.standalone());
        };
        let server = match &self.server {
            Some(server) => server.clone(),
            None => find_server(self.tracy)?.with_context(|| {
                format!(
                    "Tracy {} has no server here: use --server or --no-server",
                    self.tracy
                )
            })?,
        };
        Ok(options.server(server).output(output))
    }
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("zone-table: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<()> {
    let run = arguments
        .options()?
        .run(Command::new(&arguments.command[0]).args(&arguments.command[1..]))?;
    print!("{}", run.stdout);
    eprint!("{}", run.stderr);
    match &arguments.output {
        Some(capture) if arguments.tracy == Tracy::V0_15 => {
            let totals = saved_totals(capture)
                .inspect_err(|_| print_table("the stream", &run.trace.totals))?;
            print_table(&capture.display().to_string(), &totals);
        }
        _ => print_table("the stream", &run.trace.totals),
    }
    println!("Rows: {:?}", run.trace.row_names());
    ensure!(run.status.success(), "the program failed: {}", run.status);
    run.trace.check_complete()
}

fn print_table(source: &str, totals: &BTreeMap<String, Total>) {
    let mut lines: Vec<_> = totals
        .iter()
        .map(|(name, total)| (printable(name), total))
        .collect();
    lines.sort_by_key(|(_, total)| std::cmp::Reverse(total.nanoseconds));
    let width = lines
        .iter()
        .map(|(name, _)| name.chars().count())
        .fold("zone".len(), usize::max);
    println!("\nDevice zones in {source}:");
    println!(
        "{:width$} {:>10} {:>14} {:>12} {:>8}",
        "zone", "count", "total ms", "mean µs", "markers"
    );
    for (name, total) in lines {
        let nanoseconds = total.nanoseconds as f64;
        let mean = nanoseconds / total.count.max(1) as f64;
        println!(
            "{name:width$} {:>10} {:>14.3} {:>12.3} {:>8}",
            total.count,
            nanoseconds / 1e6,
            mean / 1e3,
            total.markers
        );
    }
}

/// Keeps a name from breaking the table or steering the terminal.
fn printable(name: &str) -> String {
    let escape = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    name.chars().map(escape).collect()
}
