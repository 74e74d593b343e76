//! Breaches of the rules, kept until the names of their zones are known.

use std::{collections::BTreeMap, sync::Arc};

use super::names::LocationId;
use crate::{Location, Rule, Violation};

const KEPT_PER_RULE: usize = 10;

#[derive(Default)]
pub struct Findings(BTreeMap<Rule, Vec<(Option<LocationId>, String)>>);

impl Findings {
    pub fn add(&mut self, rule: Rule, zone: Option<LocationId>, detail: String) {
        let kept = self.0.entry(rule).or_default();
        if kept.len() < KEPT_PER_RULE {
            kept.push((zone, detail));
        }
    }

    pub fn violations(&self, locations: &[Arc<Location>]) -> Vec<Violation> {
        let of_rule = self.0.iter().flat_map(|(&rule, kept)| {
            kept.iter().map(move |(zone, detail)| Violation {
                rule,
                zone: zone.map(|id| locations[id].name.clone()),
                detail: detail.clone(),
            })
        });
        of_rule.collect()
    }
}
