//! The patterns of launches and waits that are measured.

use crate::variant::Variant;

pub struct Workload {
    pub name: &'static str,
    pub kernels: &'static str,
    pub threads: u32,
    pub waits_per_block: u32,
    pub per_wait: u32,
}

pub const WORKLOADS: [Workload; 9] = [
    Workload::new("tiny-1", "tiny", 1, 50, 1),
    Workload::new("tiny-100", "tiny", 1, 3, 100),
    Workload::new("tiny-10000", "tiny", 1, 1, 10_000),
    Workload::new("1ms-1", "1ms", 1, 4, 1),
    Workload::new("1ms-10", "1ms", 1, 1, 10),
    Workload::new("threads-2", "tiny", 2, 3, 100),
    Workload::new("threads-4", "tiny", 4, 3, 100),
    Workload::new("threads-8", "tiny", 8, 3, 100),
    Workload::new("mixed", "mixed", 1, 10, 100),
];

impl Workload {
    const fn new(
        name: &'static str,
        kernels: &'static str,
        threads: u32,
        waits_per_block: u32,
        per_wait: u32,
    ) -> Self {
        Self {
            name,
            kernels,
            threads,
            waits_per_block,
            per_wait,
        }
    }

    /// How many times the usual length it runs. A rare kernel must be sampled, and few launches must
    /// not be charged for a process's start.
    pub fn length(&self) -> f64 {
        match self.kernels {
            "mixed" => 4.0,
            "1ms" => 8.0,
            _ => 1.0,
        }
    }

    pub fn suits(&self, variant: &Variant) -> bool {
        match self.kernels {
            // It would spend the other blocks' share too, so it is measured in whole runs.
            _ if *variant == Variant::Budget => false,
            "mixed" => matches!(variant, Variant::Summary | Variant::Sample),
            "tiny" if self.threads == 1 => *variant != Variant::IdleClient,
            "tiny" => {
                variant.is_traced() && !matches!(variant, Variant::IdleClient | Variant::Stacks)
            }
            // Every process measures both baselines anyway.
            _ => variant.is_traced(),
        }
    }
}
