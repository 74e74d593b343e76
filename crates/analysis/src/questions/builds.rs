//! The table of builds, and `repeated-build`, `similar-builds` and `cold-cache`. A build counts for the first that fits.

use std::collections::BTreeMap;
use std::sync::Arc;

use record::overlap::Busy;
use record::text::truncated;
use record::time::HostTime;
use record::{Built, CacheMiss, Call, Detail, ObjectKind, ProgramText, Record, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use super::similar::Text;
use crate::evidence::{Evidence, Ledger, Place};
use crate::model::Effects;
use crate::summary::{Mistake, sum};
use crate::{limits, of_stream};

const MAX_OPTIONS: usize = 1000;
const MAX_SHAPES: usize = 1024;

#[derive(Debug, Default)]
pub struct Builds {
    /// In the order of their calls.
    pub all: Vec<Build>,
    /// The time in which any thread was building.
    pub total_ns: u64,
    busy: Busy<1024>,
    /// By hash. An excerpt shares them with the whole, until there is a further one.
    done: Arc<FxHashSet<u64>>,
    /// By site and shape, the id and the numbers of the first program.
    shapes: BTreeMap<(Place, u64), (u64, String)>,
    /// By handle: a program's last build, and the time that it has taken since it was made.
    programs: FxHashMap<u64, (Option<usize>, u64)>,
    /// By stream, the id, the hash and the source of what its next call has built.
    announced: Vec<Option<(u64, u64, String)>>,
    first_miss: Option<Place>,
}

#[derive(Debug)]
pub struct Build {
    /// Zero if it failed, and in an older recording.
    pub program: u64,
    pub options: String,
    pub place: Place,
    pub is_compiled: bool,
    /// With what the driver has put off until the program's kernels or binaries were asked for.
    pub ns: u64,
    /// The finding that it counts for.
    pub charged: Option<(Mistake, Place)>,
    began: HostTime,
}

impl Builds {
    pub fn carried_over(&self) -> Self {
        Self {
            done: self.done.clone(),
            ..Self::default()
        }
    }

    /// The id of the program that the stream's next call has built.
    pub fn program_of(&self, stream: usize) -> Option<u64> {
        Some(self.announced.get(stream)?.as_ref()?.0)
    }

    pub fn add(&mut self, stream: usize, record: &Record<'_>, ledger: &mut Ledger) {
        match *record {
            Record::ProgramText(its) => {
                *of_stream(&mut self.announced, stream) =
                    Some((its.id, its.hash, its.source.into()))
            }
            Record::Built(build) if !ledger.is_closed => self.end(build, ledger),
            Record::CacheMiss(miss) => self.miss(miss, ledger),
            _ => {}
        }
    }

    pub fn add_call(
        &mut self,
        stream: usize,
        call: &Call<'_>,
        effects: &Effects,
        ledger: &mut Ledger,
    ) {
        let role = call.function.role;
        if !matches!(role, Role::Builds | Role::MayBuild) {
            return;
        }
        let ns = if ledger.is_closed {
            0
        } else {
            call.duration_ns()
        };
        self.add_time(call.began, call.began + ns as i64);
        let handle = call.argument("program").or(call.made).unwrap_or(0);
        let (last, unbuilt_ns) = self.programs.remove(&handle).unwrap_or_default();
        let state = match last {
            _ if role == Role::Builds => {
                (self.build(stream, call, sum([unbuilt_ns, ns]), ledger), 0)
            }
            Some(index) => {
                self.lengthen(index, ns, ledger);
                (last, 0)
            }
            None => (None, sum([unbuilt_ns, ns])),
        };
        if !effects
            .released
            .iter()
            .any(|its| its.kind == ObjectKind::Program)
            && self.programs.len() < limits::BUILDS
        {
            self.programs.insert(handle, state);
        }
    }

    pub fn add_time(&mut self, began: HostTime, ended: HostTime) {
        if began < ended {
            let new_ns = ended
                .since(began)
                .saturating_sub(self.busy.add_if_remembered(began.0, ended.0));
            self.total_ns = sum([self.total_ns, new_ns]);
        }
    }

    /// Returns its index, if it is kept.
    fn build(
        &mut self,
        stream: usize,
        call: &Call<'_>,
        ns: u64,
        ledger: &mut Ledger,
    ) -> Option<usize> {
        let (place, announced) = (
            Place::of(call),
            of_stream(&mut self.announced, stream).take(),
        );
        let program = announced.as_ref().map(|(id, hash, source)| ProgramText {
            id: *id,
            hash: *hash,
            source,
        });
        let (hash, repeat) = match call.detail {
            Detail::Builds(hash) => (Some(hash), Mistake::RepeatedBuild),
            Detail::BuildsWithIncludes(hash) => (Some(hash), Mistake::RepeatedBuildWithIncludes),
            _ => (None, Mistake::Unknown),
        };
        let mistake = match hash {
            Some(hash) if !self.is_new(hash) => Some(repeat),
            Some(_) => program
                .as_ref()
                .and_then(|its| self.resembles(its, call, ledger)),
            None => None,
        };
        mistake.inspect(|&mistake| ledger.add(mistake, place, Evidence::one(ns, 0)));
        (!ledger.is_closed && self.all.len() < limits::BUILDS).then(|| {
            self.all.push(Build {
                program: program.map_or(0, |its| its.id),
                options: truncated(call.text.trim(), MAX_OPTIONS).into(),
                place,
                is_compiled: hash.is_some() || call.status != 0,
                ns,
                charged: mistake.map(|mistake| (mistake, place)),
                began: call.began,
            });
            self.all.len() - 1
        })
    }

    fn is_new(&mut self, hash: u64) -> bool {
        if self.done.len() >= limits::BUILDS {
            self.done = Arc::default();
        }
        !self.done.contains(&hash) && Arc::make_mut(&mut self.done).insert(hash)
    }

    fn resembles(
        &mut self,
        program: &ProgramText<'_>,
        call: &Call<'_>,
        ledger: &mut Ledger,
    ) -> Option<Mistake> {
        let (place, text) = (Place::of(call), Text::new(program, call.text));
        if self.shapes.len() >= MAX_SHAPES {
            self.shapes.clear();
        }
        let (first, numbers) = self
            .shapes
            .entry((place, text.shape))
            .or_insert_with(|| (program.id, text.numbers()));
        // The same program may be built for another device, or differ in what its text does not show.
        let difference = (*first != program.id)
            .then(|| text.difference(numbers))
            .filter(|its| !its.is_empty())?;
        ledger.explain(Mistake::SimilarBuilds, place, || difference);
        Some(Mistake::SimilarBuilds)
    }

    fn lengthen(&mut self, index: usize, ns: u64, ledger: &mut Ledger) {
        let build = &mut self.all[index];
        build.ns = sum([build.ns, ns]);
        build
            .charged
            .inspect(|&(mistake, place)| ledger.add(mistake, place, Evidence::more(ns)));
    }

    fn end(&mut self, build: &Built<'_>, ledger: &mut Ledger) {
        self.add_time(build.began, build.ended);
        if let Some(index) = self.all.iter().rposition(|its| its.began == build.began) {
            self.lengthen(index, build.ended.since(build.returned), ledger);
        }
    }

    /// All misses are one finding, since one change cures them.
    fn miss(&mut self, miss: &CacheMiss<'_>, ledger: &mut Ledger) {
        let mistake = if miss.is_off {
            Mistake::CacheOff
        } else {
            Mistake::ColdCache
        };
        if let Some(build) = self
            .all
            .iter_mut()
            .rfind(|its| its.began == miss.began && its.charged.is_none())
        {
            let place = *self.first_miss.get_or_insert(build.place);
            build.charged = Some((mistake, place));
            ledger.add(mistake, place, Evidence::one(build.ns, 0));
            ledger.explain(mistake, place, || miss.cache.into());
        }
    }
}
