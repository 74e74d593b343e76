//! `repeated-build`.

use record::time::HostTime;
use record::{Built, Call, Detail};

use super::shared_map::SharedMap;
use crate::evidence::{Evidence, Ledger, Place};
use crate::limits;
use crate::summary::Mistake;

const MAX_UNDER_WAY: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Builds {
    /// By hash, and how many those are.
    done: (SharedMap<u64, ()>, usize),
    /// Repeated ones whose callback has not come, by when their call began.
    under_way: Vec<(HostTime, Mistake, Place)>,
}

impl Builds {
    pub fn add(&mut self, hash: u64, call: &Call<'_>, ledger: &mut Ledger) {
        if self.done.1 >= limits::BUILDS {
            self.done = Default::default();
        }
        if self.done.0.part(&hash).insert(hash, ()).is_none() {
            self.done.1 += 1;
        } else {
            let mistake = match call.detail {
                Detail::BuildsWithIncludes(_) => Mistake::RepeatedBuildWithIncludes,
                _ => Mistake::RepeatedBuild,
            };
            ledger.add(
                mistake,
                Place::of(call),
                Evidence::one(call.duration_ns(), 0),
            );
            if call.is_building && self.under_way.len() < MAX_UNDER_WAY {
                self.under_way.push((call.began, mistake, Place::of(call)));
            }
        }
    }

    pub fn end(&mut self, build: &Built<'_>, ledger: &mut Ledger) {
        if let Some(index) = self
            .under_way
            .iter()
            .position(|&(began, ..)| began == build.began)
        {
            let rest = Evidence {
                cost_ns: build.ended.since(build.returned),
                ..Evidence::default()
            };
            let (_, mistake, place) = self.under_way.swap_remove(index);
            ledger.add(mistake, place, rest);
        }
    }
}
