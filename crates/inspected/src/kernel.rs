//! All that is known of one launch.

use analysis::units::{amount, bandwidth, bytes, duration};
use itertools::Itertools;
use serde::Serialize;

use crate::counts::{Counts, Distinct};
use crate::finding::Finding;
use crate::limit::{Limit, percent};
use crate::line::Line;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Kernel {
    pub name: String,
    pub device: String,
    pub global: Vec<u64>,
    /// Empty where the driver chooses.
    pub local: Vec<u64>,
    /// Of the time of all kernels, where a program was run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<f64>,
    /// Why it has no counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub counts: Option<Counts>,
    #[serde(flatten)]
    pub distinct: Option<Distinct>,
    /// Of the kernel as its author wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_ns: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Limit>,
    pub verdict: String,
    pub notes: Vec<String>,
    pub problems: Vec<Finding>,
    /// The largest first.
    pub findings: Vec<Finding>,
    /// In the order of the source.
    pub lines: Vec<Line>,
    #[serde(skip)]
    pub files: Vec<SourceFile>,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// As in a [`Location`](crate::Location).
    pub name: Option<String>,
    pub text: String,
}

impl Kernel {
    pub fn not_inspected(self, reason: String) -> Self {
        Self {
            verdict: format!("The kernel was not inspected: {reason}"),
            reason: Some(reason),
            ..self
        }
    }

    /// `1024x1024 in groups of 16x16, on DEVICE`.
    pub fn launch(&self) -> String {
        let groups = match &*self.local {
            [] => "that the driver chooses".into(),
            local => format!("of {}", local.iter().join("x")),
        };
        let share = (self.share).map(|its| format!(", {} of the kernels' time", percent(its)));
        let (global, share) = (self.global.iter().join("x"), share.unwrap_or_default());
        format!("{global} in groups {groups}, on {}{share}", self.device)
    }

    /// The totals that are not zero, each with its name.
    pub fn figures(&self) -> Vec<(&'static str, String)> {
        let mut figures = Vec::from_iter(self.time_ns.map(|ns| ("time", duration(ns))));
        let Some(counts) = self.counts else {
            return figures;
        };
        let traffic = |read, written| format!("{} read, {} written", bytes(read), bytes(written));
        let precisions = [
            (counts.half_flops, "half"),
            (counts.single_flops, "single"),
            (counts.double_flops, "double"),
        ];
        let precisions = precisions.iter().filter(|(flops, _)| *flops > 0);
        let flops =
            precisions.map(|(flops, name)| format!("{} in {name} precision", amount(*flops)));
        let distinct = self.distinct.unwrap_or_default();
        let about = if distinct.is_estimate { "about " } else { "" };
        let totals = [
            (counts.flops, "flops", flops.format(", ").to_string()),
            (
                counts.maths_functions,
                "other maths",
                amount(counts.maths_functions),
            ),
            (
                counts.global_bytes(),
                "global memory",
                traffic(counts.global_read_bytes, counts.global_written_bytes),
            ),
            (
                counts.constant_read_bytes,
                "constant memory",
                format!("{} read", bytes(counts.constant_read_bytes)),
            ),
            (
                distinct.bytes(),
                "distinct bytes",
                format!(
                    "{about}{}",
                    traffic(distinct.read_bytes, distinct.written_bytes)
                ),
            ),
            (
                counts.local_bytes(),
                "local memory",
                traffic(counts.local_read_bytes, counts.local_written_bytes),
            ),
            (counts.atomics, "atomics", amount(counts.atomics)),
        ];
        figures.extend(
            totals
                .into_iter()
                .filter(|its| its.0 > 0)
                .map(|its| (its.1, its.2)),
        );
        if let (Some(limit), Some(ns)) = (self.limit, self.time_ns) {
            let (reached, share) = (
                bandwidth(distinct.bytes(), ns),
                percent(limit.bandwidth_share),
            );
            let peak = bandwidth(limit.bytes_per_second as u64, 1_000_000_000);
            figures.extend(
                (distinct.bytes() > 0)
                    .then(|| ("bandwidth", format!("{reached}, {share} of {peak}"))),
            );
            let (peak, share) = (limit.flops_per_second, percent(limit.arithmetic_share));
            let reached = peak * limit.arithmetic_share;
            let [reached, peak] = [reached, peak].map(analysis::units::flops_per_second);
            figures.extend(
                (limit.arithmetic_share > 0.0)
                    .then(|| ("arithmetic", format!("{reached}, {share} of {peak}"))),
            );
        }
        figures
    }
}
