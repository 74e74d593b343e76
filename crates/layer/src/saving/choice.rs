//! Which launches are saved: the first of each variant of a kernel, or those that `--launch` names.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use saved::Skipped;
use settings::Launches;

use crate::programs::Name;

/// If a variant's first launch cannot be saved, its next few are tried.
const MAX_ATTEMPTS: u32 = 4;
/// Some programs build a kernel anew for every launch.
pub const MAX_VARIANTS: usize = 64;

pub struct Choice {
    asked: Option<Launches>,
    kernels: FxHashMap<String, Kernel>,
}

#[derive(Default)]
struct Kernel {
    launches: u64,
    /// By program, how often saving has failed, and whether it is under way or done.
    variants: FxHashMap<u64, (u32, bool)>,
}

pub struct Chosen {
    pub name: Arc<Name>,
    /// Among the launches of that name, from 1.
    pub number: u64,
    /// It is the first that [`MAX_VARIANTS`] leaves out.
    pub is_one_too_many: bool,
}

impl Chosen {
    pub fn program_id(&self) -> String {
        format!("{:016x}", program_of(&self.name))
    }

    pub fn skipped(&self, reason: &str) -> Skipped {
        Skipped {
            kernel: self.name.name.text.clone(),
            program_id: self.program_id(),
            launch: self.number,
            pid: std::process::id(),
            reason: reason.into(),
        }
    }
}

fn program_of(name: &Name) -> u64 {
    name.name.program.as_ref().map_or(0, |program| program.id)
}

impl Choice {
    pub fn new(asked: Option<Launches>) -> Self {
        let kernels = FxHashMap::default();
        Self { asked, kernels }
    }

    /// Counts a launch that is about to be made.
    pub fn count(&mut self, name: &Arc<Name>) -> Option<Chosen> {
        let (text, program) = (&name.name.text, program_of(name));
        let kernel = self.kernels.entry(text.clone()).or_default();
        kernel.launches += 1;
        let is_new = !kernel.variants.contains_key(&program);
        let is_wanted = match &self.asked {
            Some(asked) => asked.contains(text, kernel.launches),
            None if is_new && kernel.variants.len() > MAX_VARIANTS => false,
            None => {
                let (failures, is_taken) = kernel.variants.entry(program).or_default();
                *failures < MAX_ATTEMPTS && !std::mem::replace(is_taken, true)
            }
        };
        is_wanted.then(|| Chosen {
            name: name.clone(),
            number: kernel.launches,
            is_one_too_many: is_new && kernel.variants.len() > MAX_VARIANTS,
        })
    }

    /// The driver has refused the launch.
    pub fn take_back(&mut self, name: &Name, chosen: Option<&Chosen>) {
        if let Some(kernel) = self.kernels.get_mut(&name.name.text) {
            kernel.launches = kernel.launches.saturating_sub(1);
            let variant = chosen.and_then(|_| kernel.variants.get_mut(&program_of(name)));
            variant.into_iter().for_each(|its| its.1 = false);
        }
    }

    /// Lets the variant's next launch be chosen. Returns whether this was its first failure.
    pub fn try_again(&mut self, chosen: &Chosen) -> bool {
        let kernel = self.kernels.get_mut(&chosen.name.name.text);
        let variant = kernel.and_then(|its| its.variants.get_mut(&program_of(&chosen.name)));
        variant.is_none_or(|(failures, is_taken)| {
            (*failures, *is_taken) = (*failures + 1, chosen.is_one_too_many);
            *failures == 1
        })
    }
}
