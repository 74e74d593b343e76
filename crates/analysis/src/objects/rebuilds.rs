//! `repeated-build`.

use std::sync::Arc;

use record::time::HostTime;
use record::{Built, Call, Detail};
use rustc_hash::FxHashSet;

use crate::evidence::{Evidence, Ledger, Place};
use crate::limits;
use crate::summary::Mistake;

const MAX_UNDER_WAY: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Builds {
    /// By hash. An excerpt shares them with the whole, until there is a further one.
    done: Arc<FxHashSet<u64>>,
    /// Repeated ones whose callback has not come, by when their call began.
    under_way: Vec<(HostTime, Mistake, Place)>,
}

impl Builds {
    pub fn add(&mut self, hash: u64, call: &Call<'_>, ledger: &mut Ledger) {
        if !self.done.contains(&hash) {
            if self.done.len() >= limits::BUILDS {
                self.done = Arc::default();
            }
            Arc::make_mut(&mut self.done).insert(hash);
            return;
        }
        let mistake = match call.detail {
            Detail::BuildsWithIncludes(_) => Mistake::RepeatedBuildWithIncludes,
            _ => Mistake::RepeatedBuild,
        };
        let place = Place::of(call);
        ledger.add(mistake, place, Evidence::one(call.duration_ns(), 0));
        if call.is_building && self.under_way.len() < MAX_UNDER_WAY {
            self.under_way.push((call.began, mistake, place));
        }
    }

    pub fn end(&mut self, build: &Built<'_>, ledger: &mut Ledger) {
        if let Some(index) = self.under_way.iter().position(|its| its.0 == build.began) {
            let rest = Evidence {
                cost_ns: build.ended.since(build.returned),
                ..Evidence::default()
            };
            let (_, mistake, place) = self.under_way.swap_remove(index);
            ledger.add(mistake, place, rest);
        }
    }
}
