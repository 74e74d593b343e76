//! Runs the rewritten kernel, and reads what it has left.

use std::fs;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use replay::{ExtraBuffer, Failure, Outcome, Session, Trial};
use saved::{Element, Source};

use crate::clang::{Expanded, Space};
use crate::layout::{Layout, Map, Sampling};
use crate::measured::Measured;
use crate::plan::Plan;
use crate::warps::Sample;

/// How many work-items are traced, and at most so many of one group.
const SAMPLED_ITEMS: usize = 2048;
const ITEMS_OF_A_GROUP: usize = 256;
const MAX_GROUPS: usize = 64;
const TRACE_LENGTH: usize = 2048;
/// A second run has room for this many events, for the first two warps of one group.
const LONG_TRACES: usize = 8 << 20;
/// It is made if the first has missed a site with this share of all accesses.
const MISSED_SHARE: f64 = 0.05;

pub struct Counting<'a, 's> {
    pub session: &'s mut Session,
    pub source: &'a Expanded,
    pub plan: &'a Plan,
    /// The rewritten source, without the runtime.
    pub text: &'a str,
    /// It has the options, the local size, the check and the limit.
    pub trial: Trial,
    /// How many work-items a group has, unless the driver chooses.
    pub group: Option<usize>,
    pub scratch: &'a Path,
}

impl<'a> Counting<'a, '_> {
    pub fn run(mut self) -> Result<(Measured<'a>, Outcome)> {
        if let Some(check) = &mut self.trial.check {
            check.element = written_floats(self.plan);
        }
        let items = self
            .group
            .map_or(ITEMS_OF_A_GROUP, |group| group.min(ITEMS_OF_A_GROUP));
        let sampling = Sampling {
            groups: (SAMPLED_ITEMS / items).min(MAX_GROUPS),
            items,
            length: TRACE_LENGTH,
            only_group: None,
            row: (self.group.is_none() && !self.session.device().is_gpu).then_some(items),
        };
        let (mut measured, outcome) = match self.run_with(sampling) {
            // PoCL 3.1 miscompiles some barriers under a condition once our calls are around them.
            Err(error) if matches!(error.downcast_ref(), Some(Failure::Crashed(_))) => {
                self.trial
                    .options
                    .get_or_insert_default()
                    .push_str(" -cl-opt-disable");
                self.run_with(sampling).map_err(|_| error)?
            }
            first => first?,
        };
        if let Some(site) = missed_site(&measured) {
            let items = items.min(2 * measured.width);
            let only_group = Some(measured.records.groups[self.plan.sites[site].block]);
            let sampling = Sampling {
                groups: 1,
                items,
                length: LONG_TRACES / items,
                only_group,
                ..sampling
            };
            measured
                .sample
                .complete_with(&self.run_with(sampling)?.0.sample);
        }
        Ok((measured, outcome))
    }

    fn run_with(&mut self, sampling: Sampling) -> Result<(Measured<'a>, Outcome)> {
        let (plan, layout) = (
            self.plan,
            Layout {
                plan: self.plan,
                sampling,
            },
        );
        let files = ["records", "map", "traces"].map(|name| self.scratch.join(name));
        let extra = layout.bytes().into_iter().zip(files.clone());
        let outcome = self.session.run(&Trial {
            source: Some(Source {
                text: layout.runtime() + self.text,
                ..Source::default()
            }),
            extra: extra
                .map(|(bytes, file)| ExtraBuffer {
                    bytes,
                    file: Some(file),
                })
                .collect(),
            repeats: 0,
            ..self.trial.clone()
        })?;
        let [records, map, traces] = files.map(fs::read);
        let records = layout.records(&records?);
        let size = |site: usize| {
            records.bytes(plan, site) / records.executions[plan.sites[site].block].max(1)
        };
        let width = match self.session.device().is_gpu {
            true => outcome.group_multiple.clamp(8, 64) as usize,
            false => 32,
        };
        let sample = Sample::new(
            plan,
            &layout.traces(&traces?),
            &(0..plan.sites.len()).map(size).collect_vec(),
            width,
        );
        let measured = Measured {
            source: self.source,
            plan,
            records,
            map: Map::new(map?),
            sample,
            width,
        };
        Ok((measured, outcome))
    }
}

/// The type of all that is written, if that is one floating-point type. Some libraries declare every buffer as `uchar`.
fn written_floats(plan: &Plan) -> Option<Element> {
    let written = plan
        .sites
        .iter()
        .filter(|its| its.space == Space::Global && its.access.writes());
    written
        .map(|its| its.element)
        .all_equal_value()
        .ok()?
        .filter(|its| its.is_floating_point())
}

/// The busiest site that matters and that no trace has reached.
fn missed_site(measured: &Measured<'_>) -> Option<usize> {
    let sites =
        (0..measured.plan.sites.len()).filter(|&site| measured.plan.sites[site].is_traced());
    let all: u64 = sites.clone().map(|site| measured.executions(site)).sum();
    let missed = sites.filter(|&site| measured.sample.sites[site].requests == 0);
    let busiest = missed.max_by_key(|&site| measured.executions(site))?;
    (measured.executions(busiest) as f64 > all as f64 * MISSED_SHARE).then_some(busiest)
}
