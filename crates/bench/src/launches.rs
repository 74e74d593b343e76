//! The workloads that launch kernels.

use anyhow::{Context, Result};

use crate::costs::{Costs, Round, baselines};
use crate::runner::{Job, Runner, Summary};
use crate::spread::Estimate;
use crate::variant::Variant;
use crate::workload::{WORKLOADS, Workload};

const LEGEND: &str = "
Nanoseconds per launch: median±spread. A + is above the floor of the same process.
cpu: all threads. bg: the part of it in Tracy's threads and ours, with their idling during the other blocks.
direct: outside enqueue calls and waits. over: wall time above untraced. peer: ratios of +wall/+cpu/+direct.
                  wall      cpu       +wall        +cpu    bg    +direct      over %  peer";

pub fn measure(runner: &Runner) {
    let settings = &runner.settings;
    // The scripted driver runs no kernels, so they cannot take time.
    let wanted = |it: &&Workload| {
        settings.wants_workload(it.name) && (it.kernels == "tiny" || !settings.scripted)
    };
    for (index, workload) in WORKLOADS.iter().filter(wanted).enumerate() {
        if index == 0 {
            println!("{LEGEND}");
        }
        let results = runner.interleave(
            workload.name,
            |it| workload.suits(it),
            |it| workload.run(runner, it),
        );
        if !results.is_empty() {
            report(workload, &results);
        }
    }
}

fn report(workload: &Workload, results: &[(Variant, Vec<Measured>)]) {
    let rounds: Vec<Vec<_>> = (results.iter())
        .map(|(_, rounds)| rounds.iter().map(|(round, _)| round).collect())
        .collect();
    let (untraced, floor) = baselines(&rounds.concat());
    println!("{}: untraced {untraced}, floor {floor}", workload.name);
    let variants = results.iter().map(|(variant, _)| variant);
    let all: Vec<_> = variants
        .zip(rounds.iter().map(|it| Costs::of(it)))
        .collect();
    for (variant, costs) in &all {
        let peers = all.iter().filter(|(other, _)| variant.has_peer(other));
        let cheapest = peers
            .map(|(_, costs)| costs)
            .min_by(|a, b| a.added_wall.value.total_cmp(&b.added_wall.value));
        print_row(variant, costs, cheapest);
    }
    let summaries = |wanted| {
        let rounds = results
            .iter()
            .filter(|(variant, _)| *variant == wanted)
            .flat_map(|(_, rounds)| rounds);
        rounds
            .filter_map(|(_, summary)| summary.as_ref())
            .collect::<Vec<_>>()
    };
    if workload.kernels == "mixed" {
        compare_totals(&summaries(Variant::Summary), &summaries(Variant::Sample));
    }
}

fn print_row(variant: &Variant, costs: &Costs, peer: Option<&Costs>) {
    let Costs {
        wall,
        cpu,
        added_wall,
        added_cpu,
        background,
        percent_over_untraced,
        ..
    } = costs;
    // A tracer works inside the calls.
    let direct = if variant.has_zones() || *variant == Variant::Floor {
        costs.added_direct.to_string()
    } else {
        "-".into()
    };
    let ratios = peer.map_or(String::new(), |peer| {
        format!("  {}", costs.ratios(peer, variant))
    });
    println!(
        " {:12} {wall:8.0} {cpu:8.0} {added_wall:11} {added_cpu:11} {background:5.0} {direct:>10} \
         {percent_over_untraced:11.1}{ratios}",
        variant.name()
    );
}

/// The runs differ in length, so their totals are compared per launch.
fn compare_totals(full: &[&Summary], sampled: &[&Summary]) {
    let (Some(first), false) = (full.first(), sampled.is_empty()) else {
        return;
    };
    let error = |kernel: Option<&str>| {
        let per_launch = |summary: &Summary| {
            let entries = summary
                .device
                .iter()
                .filter(|it| kernel.is_none_or(|name| name == it.name));
            entries.map(|it| it.total_ns).sum::<u64>() as f64 / summary.sum(|it| it.count) as f64
        };
        let rounds = full.iter().zip(sampled);
        Estimate::of_each(
            rounds.map(|(full, sampled)| 100.0 * (per_launch(sampled) / per_launch(full) - 1.0)),
        )
    };
    print!(" error of the estimated totals, %: all {:.1}", error(None));
    for entry in &first.device {
        print!(", {} {:.1}", entry.name, error(Some(&entry.name)));
    }
    println!();
}

type Measured = (Round, Option<Summary>);

impl Workload {
    fn run(&self, runner: &Runner, variant: &Variant) -> Result<Measured> {
        let words = vec![
            runner.path(variant.program()),
            "launches".into(),
            self.kernels.into(),
            self.threads.to_string(),
            self.waits_per_block.to_string(),
            self.per_wait.to_string(),
            (self.length() * f64::from(runner.settings.milliseconds) / 1e3).to_string(),
            runner.spins_per_us.to_string(),
            (*variant == Variant::Floor).to_string(),
        ];
        let outcome = runner.run(
            variant,
            &Job {
                words,
                script: "fast",
                uses_server: true,
            },
        )?;
        // Another tracer may print too.
        let line = outcome
            .stdout
            .lines()
            .find(|line| line.starts_with(r#"{"launches""#));
        let round: Round = serde_json::from_str(line.context("the program printed no figures")?)?;
        outcome.check(variant, round.launches)?;
        Ok((round, outcome.summary))
    }
}
