//! What a summary leaves out on purpose.

use record::time::Window;

use crate::units::duration;

/// The fields are those of [`Summary`](super::Summary).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Selection {
    pub sample: u32,
    pub kernels: Option<String>,
    pub budget_ppm: u32,
    pub window: Option<Window>,
    pub zone: Option<String>,
}

impl Selection {
    /// A sentence for each thing that is left out.
    pub fn caveats(&self) -> Vec<String> {
        let Self {
            sample,
            kernels,
            budget_ppm,
            window,
            zone,
        } = self;
        let sample = (*sample > 1).then(|| {
            format!(
                "Sampled: one command in {sample} was timed. Counts are exact; ~ marks an estimate."
            )
        });
        let budget = (*budget_ppm > 0).then(|| {
            let percent = f64::from(*budget_ppm) / 1e4;
            format!("Commands were timed as far as a budget of {percent}% allowed. Counts are exact; ~ marks an estimate, and ± its 95% interval.")
        });
        let kernels = kernels.as_ref().map(|kernels| {
            format!(
                "Only kernels that match {kernels} were timed; device times leave out the rest."
            )
        });
        let window = window.map(|window| {
            let length = window
                .for_ns
                .map_or("to the end".into(), |ns| format!("for {}", duration(ns)));
            format!(
                "Only calls made after {} count, {length}, with their commands.",
                duration(window.after_ns)
            )
        });
        let zone = zone
            .as_ref()
            .map(|zone| format!("Only calls made in zone {zone:?} count, with their commands."));
        [sample, budget, kernels, window, zone]
            .into_iter()
            .flatten()
            .collect()
    }
}
