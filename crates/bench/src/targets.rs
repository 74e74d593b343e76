//! The project's targets, beside what was measured.

use std::fmt;

use crate::costs::Costs;
use crate::spread::Estimate;
use crate::variant::{BUDGET_PERCENT, Variant};
use crate::workload::Workload;

/// What is measured, the most that it may be, and that figure's unit.
#[derive(Clone, Copy, PartialEq)]
pub struct Target(&'static str, f64, &'static str);

const OF_HEADER: &str = "× Tracy's header";
const OF_TIMELINE: &str = "× the *timeline tracer";
const OF_TIMING: &str = "× the *timing tracer";
const OVER_UNTRACED: &str = "% over untraced";

const NVIDIA_ZONE: Target = Target("A zone on NVIDIA", 0.75, OF_HEADER);
const NVIDIA_ZONE_CPU: Target = Target("The same, processor time", 1.0, OF_HEADER);
const ZONE: Target = Target(
    "A zone elsewhere, with 1 ms kernels or with threads",
    1.0,
    OF_HEADER,
);
const LIVE: Target = Target("Live", 0.5, OF_TIMELINE);
const LIVE_CPU: Target = Target(
    "Live, processor time with 1 ms kernels",
    1.0,
    "× the *timeline tracer and an idle client",
);
const LONE_SUMMARY: Target = Target("Summary, 1 per wait", 0.75, OF_TIMING);
const SUMMARY: Target = Target("Summary, more per wait", 1.0, OF_TIMING);
const SUMMARY_CPU: Target = Target("Summary, processor time with 1 ms kernels", 1.0, OF_TIMING);
const LONG_KERNELS: Target = Target("Launcher, 1 ms kernels", 1.0, OVER_UNTRACED);
const RECORD: Target = Target("--record", 0.25, OF_TIMELINE);
const STACKS: Target = Target("--stacks", 1000.0, " ns more than the summary");
pub const PYTHON_STACKS: Target = Target("--stacks in Python", 3000.0, " ns more than the summary");
const SAMPLE: Target = Target("--sample 100", 2.0, OVER_UNTRACED);
const SAMPLE_LIVE: Target = Target("--sample 100 with a viewer", 5.0, OVER_UNTRACED);
pub const SAMPLE_ERROR: Target = Target("Its estimated totals", 5.0, "% off");
pub const BUDGET: Target = Target("--overhead", BUDGET_PERCENT, OVER_UNTRACED);
pub const BUDGET_ERROR: Target = Target("Its worst estimated total", 2.0, "% off");
const IDLE_ZONE: Target = Target("An idle zone", 5.0, " ns");
const COLLECT: Target = Target("Collect with 30,000 pending", 2.0, "× that with 100");

/// The variants that one is compared with, on the same workload.
pub struct Others<'a> {
    pub peer: Option<&'a Costs>,
    pub summary: Option<&'a Costs>,
    pub idle_client: Option<&'a Costs>,
}

pub struct Targets {
    is_nvidia: bool,
    measured: Vec<(Target, Vec<String>)>,
    short_collects: Vec<(Variant, Estimate)>,
}

impl Targets {
    pub fn new(device: &str) -> Self {
        Self {
            is_nvidia: device.contains("NVIDIA"),
            measured: Vec::new(),
            short_collects: Vec::new(),
        }
    }

    pub fn add_launches(
        &mut self,
        workload: &Workload,
        variant: &Variant,
        costs: &Costs,
        others: Others<'_>,
    ) {
        let label = format!("{} {}", workload.name, variant.name());
        let (is_plain, is_long) = (
            (workload.kernels, workload.threads) == ("tiny", 1),
            workload.kernels == "1ms",
        );
        let (wall, cpu) = match variant {
            Variant::Cpp | Variant::Rust if is_plain && self.is_nvidia => {
                (Some(NVIDIA_ZONE), Some(NVIDIA_ZONE_CPU))
            }
            Variant::Cpp | Variant::Rust => (Some(ZONE), None),
            Variant::Live => (is_plain.then_some(LIVE), None),
            Variant::Summary if is_plain && workload.per_wait == 1 => (Some(LONE_SUMMARY), None),
            Variant::Summary => (is_plain.then_some(SUMMARY), is_long.then_some(SUMMARY_CPU)),
            Variant::Record => (is_plain.then_some(RECORD), None),
            _ => (None, None),
        };
        if let Some(peer) = others.peer {
            wall.inspect(|&target| {
                self.add_ratio(target, &label, costs.added_wall, peer.added_wall)
            });
            cpu.inspect(|&target| self.add_ratio(target, &label, costs.added_cpu, peer.added_cpu));
            if let (Variant::Live, Some(client)) = (variant, others.idle_client) {
                let both = Estimate {
                    value: peer.added_cpu.value + client.background,
                    ..peer.added_cpu
                };
                self.add_ratio(LIVE_CPU, &label, costs.added_cpu, both);
            }
        }
        match (variant, others.summary) {
            (Variant::Live | Variant::Summary, _) if is_long => {
                self.add_figure(LONG_KERNELS, &label, costs.percent_over_untraced)
            }
            (Variant::Sample, _) if is_plain => {
                self.add_figure(SAMPLE, &label, costs.percent_over_untraced)
            }
            (Variant::SampleLive, _) if is_plain => {
                self.add_figure(SAMPLE_LIVE, &label, costs.percent_over_untraced)
            }
            (Variant::Stacks, Some(without)) if is_plain => {
                self.add_figure(STACKS, &label, costs.added_wall.less(without.added_wall))
            }
            _ => {}
        }
    }

    pub fn add_call(&mut self, workload: &str, variant: &Variant, time: Estimate) {
        match workload {
            _ if *variant == Variant::Tracy => {}
            "collect-100" => self.short_collects.push((variant.clone(), time)),
            "collect-30000" => {
                if let Some(&(_, short)) = self.short_collects.iter().find(|(it, _)| it == variant)
                {
                    self.add_ratio(COLLECT, variant.name(), time, short);
                }
            }
            _ => self.add_figure(IDLE_ZONE, &format!("{workload} {}", variant.name()), time),
        }
    }

    pub fn add_figure(&mut self, target: Target, label: &str, figure: Estimate) {
        let is_met = figure.is_at_most(target.1, Estimate::exact(1.0));
        self.add(target, &format!("{label} {figure:.1}"), is_met);
    }

    fn add_ratio(&mut self, target: Target, label: &str, ours: Estimate, theirs: Estimate) {
        let text = format!("{label} {:.2}", ours.value / theirs.value);
        self.add(target, &text, ours.is_at_most(target.1, theirs));
    }

    fn add(&mut self, target: Target, text: &str, is_met: Option<bool>) {
        let verdict = is_met.map_or("open", |is_met| if is_met { "met" } else { "MISSED" });
        let text = format!("{text} {verdict}");
        match self.measured.iter_mut().find(|(known, _)| *known == target) {
            Some((_, texts)) => texts.push(text),
            None => self.measured.push((target, vec![text])),
        }
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "\nTargets, in wall time unless they say otherwise. Open means within the spread."
        )?;
        for (Target(what, limit, unit), figures) in &self.measured {
            writeln!(f, " {what}, at most {limit}{unit}: {}", figures.join("; "))?;
        }
        Ok(())
    }
}
