//! Finds the kernels that matter in a run, and a launch of each that carries its time.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use record::time::HostTime;
use record::{CommandKind, Timed};

/// Kernels with less of all kernels' time are left alone.
const LEAST_SHARE: f64 = 0.01;
const MAX_TARGETS: usize = 12;
/// A global size with this share of a kernel's time is tuned apart, where a kernel has several such.
const SHARE_OF_OWN_SIZE: f64 = 0.2;

/// What a work-group size is chosen for.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kernel {
    pub name: String,
    pub program: String,
    pub device: String,
    /// The program's own size. Empty where the driver chooses.
    pub local: Vec<u64>,
}

/// Launches of one kernel that are tuned together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub kernel: Kernel,
    /// The name as people read it.
    pub shown: String,
    /// The launch to save: its number among those of its name in its process, from 1.
    pub number: u64,
    pub global: Vec<u64>,
    /// Whether it is only for launches of that global size.
    pub is_one_size: bool,
    /// The time of each global size.
    pub sizes: Vec<(Vec<u64>, u64)>,
    /// Of the time of all kernels.
    pub share: f64,
}

impl Target {
    /// Whether they differ only in their sizes.
    pub fn is_variant_of(&self, other: &Self) -> bool {
        let (one, other) = (&self.kernel, &other.kernel);
        (&one.name, &one.program, &one.device) == (&other.name, &other.program, &other.device)
    }

    /// The share of its time that is in launches which could use `local`.
    pub fn coverage(&self, local: &[u64]) -> f64 {
        let ns = |(_, ns): &(_, u64)| *ns as f64;
        let fits = |(global, _): &&(Vec<u64>, _)| {
            tuned::divides(local, global) && (!self.is_one_size || *global == self.global)
        };
        let all: f64 = self.sizes.iter().map(ns).sum();
        self.sizes.iter().filter(fits).map(ns).sum::<f64>() / all.max(1.0)
    }
}

#[derive(Clone, Copy)]
struct Launch {
    kernel: usize,
    global: [u64; 3],
    enqueued: HostTime,
    number: u64,
    ns: u64,
}

#[derive(Default)]
pub struct Survey {
    /// With the name as people read it.
    kernels: Vec<(Kernel, String)>,
    indexes: HashMap<Kernel, usize>,
    launches: Vec<Launch>,
    /// How many of them are of processes that have ended.
    numbered: usize,
}

impl Survey {
    pub fn add(&mut self, command: &Timed<'_>) {
        let (name, work) = (command.name, command.work);
        if name.kind != CommandKind::Kernel || work.global[0] == 0 {
            return;
        }
        let kernel = Kernel {
            name: name.text.clone(),
            program: tuned::hash_text(name.program.as_ref().map_or(0, |its| its.id)),
            device: tuned::device_name(&command.queue.device.label).into(),
            local: used(work.local),
        };
        let kernel = *self.indexes.entry(kernel).or_insert_with_key(|kernel| {
            self.kernels.push((kernel.clone(), name.shown().into()));
            self.kernels.len() - 1
        });
        self.launches.push(Launch {
            kernel,
            global: work.global,
            enqueued: command.enqueued,
            number: 0,
            ns: command.timing.map_or(0, |timing| timing.duration_ns),
        });
    }

    /// Call it after the commands of each process.
    pub fn end_process(&mut self) {
        let mut counts = HashMap::new();
        let launches = &mut self.launches[self.numbered..];
        launches.sort_by_key(|launch| launch.enqueued);
        for launch in launches {
            let count = counts
                .entry(&self.kernels[launch.kernel].0.name)
                .or_insert(0);
            *count += 1;
            launch.number = *count;
        }
        self.numbered = self.launches.len();
    }

    /// The most expensive first.
    pub fn targets(mut self) -> Vec<Target> {
        let mut launches = std::mem::take(&mut self.launches);
        let all_ns = total_ns(&launches).max(1) as f64;
        launches.sort_by_key(|its| (its.kernel, its.global.map(|size| size > 0), its.global));
        let is_alike = |one: &Launch, other: &Launch| {
            one.kernel == other.kernel && used(one.global).len() == used(other.global).len()
        };
        let mut targets = Vec::new();
        for launches in launches.chunk_by(is_alike) {
            let least_ns = total_ns(launches) as f64 * SHARE_OF_OWN_SIZE;
            let is_large = |size: &&[Launch]| total_ns(size) as f64 >= least_ns;
            match &by_size(launches).filter(is_large).collect_vec()[..] {
                [] | [_] => targets.push(self.target(launches, false, all_ns)),
                several => targets.extend(several.iter().map(|its| self.target(its, true, all_ns))),
            }
        }
        targets.retain(|target| target.share >= LEAST_SHARE);
        targets.sort_by_key(|target| Reverse((target.share * all_ns) as u64));
        targets.truncate(MAX_TARGETS);
        targets
    }

    fn target(&self, launches: &[Launch], is_one_size: bool, all_ns: f64) -> Target {
        let (kernel, shown) = self.kernels[launches[0].kernel].clone();
        let typical = typical(launches);
        let size = |launches: &[Launch]| (used(launches[0].global), total_ns(launches));
        Target {
            kernel,
            shown,
            number: typical.number,
            global: used(typical.global),
            is_one_size,
            sizes: by_size(launches).map(size).collect(),
            share: total_ns(launches) as f64 / all_ns,
        }
    }
}

/// Half of the time is in shorter launches, and half in longer ones.
///
/// Of those that are about as long it takes the earliest, which a run that is cut short reaches too.
fn typical(launches: &[Launch]) -> Launch {
    let mut left_ns = total_ns(launches) / 2;
    let is_middle = |launch: &&Launch| {
        left_ns = left_ns.saturating_sub(launch.ns);
        left_ns == 0
    };
    let mut by_time = launches.iter().sorted_by_key(|launch| launch.ns);
    let middle = by_time.find(is_middle).unwrap_or(&launches[0]);
    let is_like =
        |its: &&Launch| its.global == middle.global && its.ns.abs_diff(middle.ns) <= middle.ns / 10;
    let alike = launches.iter().filter(is_like);
    *alike.min_by_key(|its| its.number).unwrap_or(middle)
}

fn by_size(sorted: &[Launch]) -> impl Iterator<Item = &[Launch]> {
    sorted.chunk_by(|one, other| one.global == other.global)
}

fn total_ns(launches: &[Launch]) -> u64 {
    analysis::summary::sum(launches.iter().map(|launch| launch.ns))
}

fn used(sizes: [u64; 3]) -> Vec<u64> {
    sizes.into_iter().take_while(|&size| size > 0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each launch is its kernel's name, its global size and its time.
    fn targets(launches: &[(&str, u64, u64)]) -> Vec<Target> {
        let mut survey = Survey::default();
        let names = launches.iter().map(|its| its.0).unique().collect_vec();
        for &name in &names {
            let kernel = Kernel {
                name: name.into(),
                ..Kernel::default()
            };
            survey.kernels.push((kernel, name.into()));
        }
        // They are timed in another order than they were enqueued.
        for (at, &(name, size, ns)) in launches.iter().enumerate().rev() {
            survey.launches.push(Launch {
                kernel: names.iter().position(|&its| its == name).unwrap(),
                global: [size, 0, 0],
                enqueued: HostTime(at as _),
                number: 0,
                ns,
            });
        }
        survey.end_process();
        survey.targets()
    }

    #[test]
    fn the_launch_that_carries_the_time_is_chosen_and_cheap_kernels_are_left() {
        let found = targets(&[
            ("a", 6, 10),
            ("cheap", 64, 1),
            ("a", 64, 20),
            ("b", 64, 5000),
            ("a", 64, 1000),
            ("a", 64, 1010),
        ]);
        let chosen = found.iter().map(|its| (&*its.shown, its.number));
        assert_eq!(chosen.collect_vec(), [("b", 1), ("a", 3)]);
        assert_eq!(found[1].coverage(&[2]), 1.0);
        assert_eq!(found[1].coverage(&[8]), 2030.0 / 2040.0);
    }

    #[test]
    fn sizes_that_share_a_kernels_time_are_tuned_apart() {
        let found = targets(&[("a", 97, 600), ("a", 64, 400), ("a", 2, 1)]);
        let chosen = found.iter().map(|its| (its.global[0], its.is_one_size));
        assert_eq!(chosen.collect_vec(), [(97, true), (64, true)]);
    }
}
