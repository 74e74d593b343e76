//! The project's targets, beside what was measured.

use std::fmt;

use crate::costs::Costs;
use crate::spread::Estimate;
use crate::variant::Variant;
use crate::workload::Workload;

/// How much more a Collect may take with 300 times the zones pending, and still count as bounded.
const BOUNDED: f64 = 2.0;

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Zone,
    Threads,
    Live,
    Summary,
    LongKernels,
    SampleCost,
    SampleError,
    IdleZone,
    Collect,
}

pub struct Targets {
    is_nvidia: bool,
    measured: Vec<(Target, String)>,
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
        peer: Option<&Costs>,
    ) {
        let label = format!("{} {}", workload.name, variant.name());
        let target = match (workload.kernels, workload.threads, variant) {
            ("tiny", 1, Variant::Cpp | Variant::Rust) => Target::Zone,
            ("tiny", 4.., Variant::Cpp | Variant::Rust) => Target::Threads,
            ("tiny", 1, Variant::Live) => Target::Live,
            ("tiny", 1, Variant::Summary) => Target::Summary,
            ("tiny", 1, Variant::Sample | Variant::SampleLive) => Target::SampleCost,
            ("1ms", _, Variant::Live | Variant::Summary) => Target::LongKernels,
            _ => return,
        };
        if matches!(target, Target::SampleCost | Target::LongKernels) {
            self.add_figure(target, &label, costs.percent_over_untraced);
        } else if let Some(peer) = peer {
            let is_met = costs
                .added_wall
                .is_at_most(self.limit(target), peer.added_wall);
            self.add(
                target,
                &format!("{label} {}", costs.ratios(peer, variant)),
                is_met,
            );
        }
    }

    pub fn add_sampling_error(&mut self, percent: Estimate) {
        let value = percent.value.abs();
        self.add_figure(Target::SampleError, "mixed", Estimate { value, ..percent });
    }

    pub fn add_call(&mut self, workload: &str, variant: &Variant, time: Estimate) {
        match workload {
            _ if *variant == Variant::Tracy => {}
            "collect-100" => self.short_collects.push((variant.clone(), time)),
            "collect-30000" => {
                if let Some(&(_, short)) = self.short_collects.iter().find(|(it, _)| it == variant)
                {
                    let text = format!("{} {:.2}", variant.name(), time.value / short.value);
                    self.add(Target::Collect, &text, time.is_at_most(BOUNDED, short));
                }
            }
            _ => self.add_figure(
                Target::IdleZone,
                &format!("{workload} {}", variant.name()),
                time,
            ),
        }
    }

    fn limit(&self, target: Target) -> f64 {
        match target {
            Target::Zone if self.is_nvidia => 0.75,
            Target::Zone | Target::Threads | Target::Summary | Target::LongKernels => 1.0,
            Target::Live => 0.5,
            Target::SampleCost | Target::SampleError | Target::IdleZone => 5.0,
            Target::Collect => BOUNDED,
        }
    }

    fn add_figure(&mut self, target: Target, label: &str, figure: Estimate) {
        let is_met = figure.is_at_most(self.limit(target), Estimate::exact(1.0));
        self.add(target, &format!("{label} {figure:.1}"), is_met);
    }

    fn add(&mut self, target: Target, text: &str, is_met: Option<bool>) {
        let verdict = is_met.map_or("open", |is_met| if is_met { "met" } else { "MISSED" });
        self.measured.push((target, format!("{text} {verdict}")));
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "\nTargets. Ratios are wall/cpu/direct, verdicts are on wall time, and open means within the spread."
        )?;
        for (target, what, unit) in [
            (Target::Zone, "A zone", "× Tracy's header"),
            (
                Target::Threads,
                "4 and 8 threads (NVIDIA)",
                "× Tracy's header",
            ),
            (Target::Live, "Launcher, live", "× the *timeline tracer"),
            (Target::Summary, "Launcher, summary", "× the *timing tracer"),
            (
                Target::LongKernels,
                "Launcher, 1 ms kernels",
                "% over untraced",
            ),
            (Target::SampleCost, "Sampling (NVIDIA)", "% over untraced"),
            (Target::SampleError, "Estimated totals", "% off"),
            (Target::IdleZone, "An idle zone", " ns"),
            (
                Target::Collect,
                "Collect with 30,000 pending",
                "× that with 100",
            ),
        ] {
            let measured = self.measured.iter().filter(|(it, _)| *it == target);
            let measured: Vec<_> = measured.map(|(_, text)| text.as_str()).collect();
            let figures = if measured.is_empty() {
                "not measured".into()
            } else {
                measured.join("; ")
            };
            writeln!(
                f,
                " {what}, at most {}{unit}: {figures}",
                self.limit(target)
            )?;
        }
        Ok(())
    }
}
