//! One run of the rewritten kernel: its exact counts, and its sample scaled up to the whole launch.

use inspected::{Counts, Distinct};

use crate::clang::{Expanded, Place, Space};
use crate::layout::{Map, Records};
use crate::plan::{Means, Plan, Site, Size, Work};
use crate::warps::Sample;

/// A rough model of a GPU's compute unit, in cycles for a whole warp. A sector or a pass takes one.
/// It only decides which lines and findings come first, and which are too small to tell.
const INSTRUCTION: f64 = 0.25;
pub const DOUBLE: f64 = 8.0;
const IMAGE: f64 = 4.0;
/// For each work-item, since atomics on one address take turns.
const ATOMIC: f64 = 2.0;

pub struct Measured<'a> {
    pub source: &'a Expanded,
    pub plan: &'a Plan,
    pub records: Records,
    pub map: Map,
    pub sample: Sample,
    /// How many work-items a warp has.
    pub width: usize,
}

impl Records {
    /// Those that a site has asked for.
    pub fn bytes(&self, plan: &Plan, site: usize) -> u64 {
        match plan.sites[site].size {
            Size::Bytes(bytes) => bytes * self.executions[plan.sites[site].block],
            Size::Measured(counter) => self.measured_bytes[counter],
        }
    }
}

impl Measured<'_> {
    /// How often work-items have executed a site.
    pub fn executions(&self, site: usize) -> u64 {
        self.records.executions[self.plan.sites[site].block]
    }

    pub fn counts_of_work(&self, block: usize, work: &Work) -> Counts {
        let executions = self.records.executions[block];
        let [half_flops, single_flops, double_flops] = work.flops.map(|flops| flops * executions);
        Counts {
            flops: half_flops + single_flops + double_flops,
            half_flops,
            single_flops,
            double_flops,
            maths_functions: work.maths_functions * executions,
            ..Counts::default()
        }
    }

    pub fn counts_of_site(&self, index: usize) -> Counts {
        let (site, bytes) = (
            &self.plan.sites[index],
            self.records.bytes(self.plan, index),
        );
        let of = |space, is_so| {
            if site.space == space && is_so {
                bytes
            } else {
                0
            }
        };
        Counts {
            global_read_bytes: of(Space::Global, site.access.reads()),
            global_written_bytes: of(Space::Global, site.access.writes()),
            local_read_bytes: of(Space::Local, site.access.reads()),
            local_written_bytes: of(Space::Local, site.access.writes()),
            constant_read_bytes: of(Space::Constant, true),
            atomics: self.executions(index) * u64::from(site.means == Means::Atomic),
            ..Counts::default()
        }
    }

    /// The first line with an access to memory whose bounds are not known.
    pub fn unchecked(&self) -> Option<Place> {
        let sites = self.plan.sites.iter().zip(&self.records.faults);
        sites
            .filter(|its| its.1.is_unfollowed)
            .map(|its| its.0.place)
            .min()
    }

    /// An image counts with the pixels that were asked for, up to all of them.
    pub fn distinct(&self) -> Distinct {
        let [read_bytes, written_bytes, footprint_bytes] = self.map.distinct();
        let has_gaps = |(index, site): (usize, &Site)| {
            site.has_gaps && site.space != Space::Local && self.executions(index) > 0
        };
        let is_estimate =
            self.unchecked().is_some() || self.plan.sites.iter().enumerate().any(has_gaps);
        let mut distinct = Distinct {
            read_bytes,
            written_bytes,
            footprint_bytes,
            is_estimate,
        };
        for (object, image) in self
            .plan
            .objects
            .iter()
            .enumerate()
            .filter(|its| its.1.pixel_bytes.is_some())
        {
            let mut asked = Counts::default();
            let sites = (0..self.plan.sites.len())
                .filter(|&site| self.plan.sites[site].objects == [object]);
            sites.for_each(|site| asked += self.counts_of_site(site));
            distinct.read_bytes += asked.global_read_bytes.min(image.positions.end);
            distinct.written_bytes += asked.global_written_bytes.min(image.positions.end);
            distinct.footprint_bytes += asked.global_bytes().min(image.positions.end);
            distinct.is_estimate |= asked.global_bytes() > 0;
        }
        distinct
    }

    /// How often a warp goes through a block. Where the sample does not tell, warps are taken to be full.
    pub fn passes(&self, block: usize) -> f64 {
        let (sample, executions) = (
            self.sample.blocks[block],
            self.records.executions[block] as f64,
        );
        match sample.executions {
            0 => executions / self.width as f64,
            sampled => executions * sample.passes as f64 / sampled as f64,
        }
    }

    /// A sum over the sampled requests of a site, for the whole launch.
    pub fn scaled(&self, site: usize, sum: u64) -> f64 {
        sum as f64 * self.executions(site) as f64 / self.sample.sites[site].executions.max(1) as f64
    }

    pub fn cycles_of_work(&self, block: usize, work: &Work) -> f64 {
        self.passes(block) * work.instructions as f64 * INSTRUCTION
    }

    pub fn cycles_of_site(&self, index: usize) -> f64 {
        let (site, sample) = (&self.plan.sites[index], &self.sample.sites[index]);
        let directions = site.access.directions();
        match (site.means, site.space) {
            (_, Space::Constant) => 0.0,
            (Means::Image, _) => self.passes(site.block) * IMAGE,
            (Means::Atomic, Space::Global) => self.executions(index) as f64 * ATOMIC,
            _ if sample.requests > 0 => self.scaled(index, sample.pieces.taken) * directions,
            (_, Space::Global) => self.records.bytes(self.plan, index) as f64 / 32.0 * directions,
            _ => self.records.bytes(self.plan, index) as f64 / 128.0 * directions,
        }
    }

    pub fn cycles_of_block(&self, block: usize) -> f64 {
        self.plan.blocks[block]
            .lines
            .values()
            .map(|work| self.cycles_of_work(block, work))
            .sum()
    }

    pub fn cycles(&self) -> f64 {
        let blocks = (0..self.plan.blocks.len()).map(|block| self.cycles_of_block(block));
        blocks
            .chain((0..self.plan.sites.len()).map(|site| self.cycles_of_site(site)))
            .sum()
    }

    /// `` `x` ``, or `` `x` or `y` ``.
    pub fn names(&self, site: usize) -> String {
        match &*self.plan.sites[site].objects {
            objects @ ([_] | [_, _]) => Vec::from_iter(
                objects
                    .iter()
                    .map(|&its| format!("`{}`", self.plan.objects[its].name)),
            )
            .join(" or "),
            _ => "memory".into(),
        }
    }
}
