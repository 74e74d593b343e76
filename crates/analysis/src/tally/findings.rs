//! Weighs the evidence. A false finding is worse than none.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::{Itertools, chain};

use super::transfers::Prices;
use super::{Conclusions, Tally};
use crate::evidence::{Evidence, Place};
use crate::summary::Mistake::{self, *};
use crate::summary::{Finding, IdleTimes, Location, OwnCode, Summary, sum};

/// How often it must happen, and how many percent of the run a fix must save beyond the usual one.
fn thresholds(mistake: Mistake) -> (u64, u64) {
    match mistake {
        _ if mistake.is_wait() => (50, 0),
        KernelChurn => (16, 0),
        AllocationChurn | SmallPieces => (8, 0),
        SimilarBuilds | ProbableRoundTrip | RoundTripToOtherBuffer => (3, 0),
        // Any program runs some code of its own, and builds its kernels once.
        StarvedDevice | SleepingHost => (3, 5),
        ColdCache | CacheOff | DevicesTakeTurns => (1, 10),
        TransfersTakeTurns => (4, 10),
        _ => (1, 0),
    }
}

/// The evidence at one site, or at several that one change cures.
struct Case {
    mistake: Mistake,
    location: Location,
    /// The most expensive, with its cost.
    place: (u64, Place),
    also: Vec<Location>,
    evidence: Evidence,
}

impl Tally {
    pub(super) fn findings(&self, all: &Conclusions<'_>, summary: &Summary) -> Vec<Finding> {
        let (stacks, wall_ns) = (&all.catalog.stacks, summary.overview.untraced_ns());
        let mut cases = joined(self.cases(all));
        self.cap(&mut cases, all, summary);
        let convincing = cases.into_iter().filter(
            |Case {
                 mistake, evidence, ..
             }| {
                let (least_cases, least_percent) = thresholds(*mistake);
                evidence.cases >= least_cases && evidence.cost_ns >= wall_ns / 100 * least_percent
            },
        );
        let findings = convincing.map(
            |Case {
                 mistake,
                 location,
                 place: (_, place),
                 also,
                 evidence,
             }| {
                let is_guess = evidence.guessed_ns > evidence.cost_ns / 2;
                Finding {
                    cause: if is_guess && mistake == StarvedDevice {
                        SleepingHost
                    } else {
                        mistake
                    },
                    count: evidence.count,
                    cost_ns: evidence.cost_ns,
                    is_guess,
                    location,
                    path: stacks.path(place.stack),
                    also,
                    bytes: evidence.bytes,
                    detail: all
                        .questions
                        .ledger
                        .details
                        .get(&(mistake, place))
                        .cloned()
                        .unwrap_or_default(),
                    ..Finding::default()
                }
            },
        );
        // The records that show an overlap may be among the lost ones.
        let groups = (!all.model.is_blind).then(|| self.misfitting_groups(all, summary));
        let mut findings =
            Finding::added_up(chain!(findings, groups.into_iter().flatten()), wall_ns);
        for finding in &mut findings {
            self.name_own_code(finding, all, summary);
        }
        // Threads can waste more time together than the run has.
        let mut left_ns = wall_ns;
        findings.retain_mut(|its| {
            its.cost_ns = its.cost_ns.min(left_ns);
            left_ns -= its.cost_ns;
            its.cost_ns > wall_ns / 100
        });
        findings
    }

    /// Adds what the samples tell of a starved device's gaps.
    fn name_own_code(&self, finding: &mut Finding, all: &Conclusions<'_>, summary: &Summary) {
        if !matches!(finding.cause, StarvedDevice | SleepingHost) {
            return;
        }
        let is_its = |place| {
            let location = self.locate(place, &all.catalog.stacks);
            location == finding.location || finding.also.contains(&location)
        };
        let lines =
            (all.activity.sampled).lines_before(is_its, finding.cost_ns, &all.catalog.sampled);
        if let Some(sentences) = OwnCode::sentences(&lines) {
            let overlap = OwnCode::overlap(finding.cost_ns, summary.overview.device_busy_ns);
            finding.detail = match finding.cause {
                StarvedDevice => format!("{sentences} {overlap}"),
                _ => sentences,
            };
            finding.put_into_words();
        }
    }

    /// The most expensive first.
    fn cases(&self, all: &Conclusions<'_>) -> Vec<Case> {
        let (mut prices, mut first_launches) = (Prices::new(self), self.first_launches(all));
        let charges = chain!(&all.activity.ledger.charges, &all.questions.ledger.charges);
        let priced = charges.map(|(&charge, &evidence)| {
            let mistake = match charge.mistake {
                WaitAfterEach if all.activity.needed_waits.contains(&charge.place) => {
                    WaitOfUnknownUse
                }
                mistake => mistake,
            };
            (mistake, charge.place, prices.priced(charge, evidence))
        });
        // A driver that compiles at a kernel's first launch does so for each new program.
        let deferred = all.questions.builds.all.iter().filter_map(|build| {
            let (mistake, place) = build
                .charged
                .filter(|its| matches!(its.0, SimilarBuilds | ColdCache | CacheOff))?;
            Some((
                mistake,
                place,
                Evidence::more(first_launches.remove(&build.program)?),
            ))
        });
        let mut by_site = BTreeMap::new();
        for (mistake, place, evidence) in
            chain!(priced, deferred).filter(|its| !all.model.is_blind || its.0.survives_loss())
        {
            let location = self.locate(place, &all.catalog.stacks);
            let case = by_site
                .entry((mistake, location.clone()))
                .or_insert_with(|| Case {
                    mistake,
                    location,
                    place: (0, place),
                    also: Vec::new(),
                    evidence: Evidence::default(),
                });
            case.place = case.place.max((evidence.cost_ns, place));
            case.evidence.merge(evidence);
        }
        by_site
            .into_values()
            .sorted_by_key(|its| Reverse(its.evidence.cost_ns))
            .collect()
    }

    /// No time is counted twice, and none that the breakdown does not have.
    fn cap(&self, cases: &mut [Case], all: &Conclusions<'_>, summary: &Summary) {
        let total = |is_wanted: &dyn Fn(&Case) -> bool| {
            sum(cases
                .iter()
                .filter(|its| is_wanted(its))
                .map(|its| its.evidence.cost_ns))
        };
        let preparing_ns = sum(cases
            .iter()
            .filter(|its| its.mistake == KernelChurn)
            .map(|its| its.evidence.guessed_ns));
        let own_code_ns = summary
            .breakdown
            .iter()
            .map(|its| its.own_code_ns)
            .min()
            .unwrap_or(0);
        let launching_ns = summary
            .breakdown
            .iter()
            .map(|its| sum([its.queued_ns, its.other_calls_ns]))
            .max();
        let untouched_ns = summary
            .overview
            .transfer_ns
            .saturating_sub(total(&|its| its.mistake.is_about_transfers()));
        let by_place = |mistake| {
            BTreeMap::from_iter(
                cases
                    .iter()
                    .filter(|its| its.mistake == mistake)
                    .map(|its| (its.location.clone(), its.evidence.cost_ns)),
            )
        };
        let (unused, pieces) = (by_place(UnusedBuffer), by_place(SmallPieces));
        let less = |ns: u64, others: &BTreeMap<Location, u64>, at| {
            ns.saturating_sub(others.get(at).copied().unwrap_or(0))
        };
        for Case {
            mistake,
            location,
            evidence,
            ..
        } in cases
        {
            let ns = evidence.cost_ns;
            evidence.cost_ns = match *mistake {
                StarvedDevice => ns
                    .saturating_sub(sum([all.activity.corrected_ns, preparing_ns]))
                    .min(own_code_ns),
                AllocationChurn => less(ns, &unused, location),
                TransfersTakeTurns => ns.min(untouched_ns),
                // The breakdown has allowed for the events that make each round trip longer.
                wait if wait.is_wait() && self.overhead.events_ns > 0 => {
                    less(ns, &pieces, location).min(launching_ns.unwrap_or(0))
                }
                wait if wait.is_wait() => less(ns, &pieces, location),
                _ => ns,
            };
        }
    }

    pub(super) fn idle_times(&self, all: &Conclusions<'_>) -> IdleTimes {
        let gaps = all
            .activity
            .ledger
            .charges
            .iter()
            .filter(|(charge, _)| charge.mistake == StarvedDevice);
        let longest = gaps.max_by_key(|(_, evidence)| evidence.cost_ns);
        IdleTimes {
            before_first_ns: all.activity.gaps.before_first_ns,
            after_last_ns: all.activity.gaps.since_last_ns,
            between: longest
                .map(|(charge, its)| (self.locate(charge.place, &all.catalog.stacks), its.cost_ns)),
        }
    }
}

/// Joins the cases of one mistake at one line, or equally often in one function, since that is one loop.
fn joined(cases: Vec<Case>) -> Vec<Case> {
    let mut by_function = BTreeMap::<_, Vec<Case>>::new();
    for case in cases {
        let Location {
            file,
            function,
            name,
            ..
        } = case.location.clone();
        let name = file.is_none().then_some(name);
        let known = by_function
            .entry((case.mistake, file, function, name))
            .or_default();
        let count = case.evidence.count;
        let is_one_loop = |its: &&mut Case| {
            let each = its.evidence.count / (1 + its.also.len() as u64);
            its.location.line == case.location.line
                || (count > 1 && each.abs_diff(count) <= 1 + count / 10)
        };
        match known.iter_mut().find(is_one_loop) {
            Some(first) => {
                first
                    .also
                    .extend((first.location.line != case.location.line).then_some(case.location));
                first.evidence.merge(case.evidence);
            }
            None => known.push(case),
        }
    }
    by_function.into_values().flatten().collect()
}
