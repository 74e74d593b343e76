//! All that is known of a device's clock, and the methods of placing a command, from the most exact down.
//! A command's length depends on none of them.

use record::Fault;
use record::time::{DeviceTime, HostTime, MICROSECOND, MILLISECOND, SECOND, Span};

use crate::asking::Times;
use crate::clock::{CauseAndEffect, Clock, Located, Sample, Shortcut, Stamps, Unit};

/// After this many commands that QUEUED stamps have failed to place, each soon after the last, they are no guide.
const MISSES: (u32, i64) = (3, 10 * SECOND);
/// After this long without a quick enqueue call, the next is worth waiting for. The first after a pause is slow.
const PAUSE: i64 = 200 * MILLISECOND;
const QUICK_CALL: i64 = 10 * MICROSECOND;

pub const LONGEST_CALL: u32 = u32::MAX - 1;

/// When a command was enqueued.
#[derive(Clone, Copy, Debug)]
pub enum Enqueued {
    /// By a call that began then, and took this many nanoseconds or more than can be told.
    During(HostTime, u32),
    /// Most likely within as many nanoseconds of then. But the program may hand over an older event.
    Around(HostTime, u32),
    /// Most likely no earlier. The same goes.
    After(HostTime),
    /// By a call that began then. Its QUEUED stamp is taken only once a user event has been set.
    HeldBack(HostTime),
}

impl Enqueued {
    pub fn during(began: HostTime, returned: HostTime) -> Self {
        Self::During(began, u32::try_from(returned - began).unwrap_or(u32::MAX))
    }

    pub fn around(before: HostTime, after: HostTime) -> Self {
        Self::Around(before, u32::try_from(after - before).unwrap_or(u32::MAX))
    }

    /// Whether its enqueue call is known to have returned by then.
    pub fn was_over_by(self, then: HostTime) -> bool {
        matches!(self, Self::During(time, ns @ ..=LONGEST_CALL) if time + i64::from(ns) <= then)
    }

    pub fn time(self) -> HostTime {
        let (Self::During(time, _)
        | Self::Around(time, _)
        | Self::After(time)
        | Self::HeldBack(time)) = self;
        time
    }
}

/// What a command may wait for, to be placed better.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    pub for_probes: bool,
    pub for_commands: bool,
    /// For as long as it takes to learn what the stamps count.
    pub for_unit: bool,
}

#[derive(Debug, Default)]
pub struct DeviceClock {
    unit: Unit,
    /// Fitted to QUEUED stamps.
    fit: Clock,
    causes: CauseAndEffect,
    /// How many there have been, and when the last was.
    misses: (u32, HostTime),
    /// The quickest enqueue call's length, and when one last came close to it.
    quickest: (i64, HostTime),
    /// No command can start earlier.
    trace_began: HostTime,
    /// When a user event that held commands back was last set, and the time before.
    pub openings: [HostTime; 2],
    /// What the user has not been told yet.
    pub warnings: Vec<String>,
}

impl DeviceClock {
    pub fn new(tick: u64, trace_began: HostTime) -> Self {
        Self {
            fit: Clock::new(tick),
            quickest: (i64::MAX, trace_began),
            trace_began,
            ..Self::default()
        }
    }

    /// The first samples may be of events that are older than their zones. Only the upper bounds
    /// of those are true, so one that lies above the next is left out.
    pub fn observe_all(&mut self, samples: &mut Vec<Sample>) {
        if self.fit.line().is_none() {
            let offset = |host: HostTime, sample: &Sample| host - HostTime(sample.stamp.0);
            let is_older = |first: &Sample, next: &Sample| {
                offset(first.earliest, first) > offset(next.latest, next) + QUICK_CALL
            };
            let pairs = samples.windows(2);
            let old = pairs.take_while(|two| is_older(&two[0], &two[1])).count();
            samples.drain(..old);
        }
        samples.drain(..).for_each(|sample| self.observe(sample));
    }

    pub fn observe(&mut self, sample: Sample) {
        let length = sample.latest - sample.earliest;
        self.quickest.0 = self.quickest.0.min(length);
        if length <= QUICK_CALL.max(2 * self.quickest.0) {
            self.quickest.1 = self.quickest.1.max(sample.earliest);
        }
        match self.unit.observe(sample) {
            Some(samples) => self.start_again(samples),
            None => self.fit.observe(Sample {
                stamp: self.unit.in_nanoseconds(sample.stamp),
                ..sample
            }),
        }
    }

    pub fn observe_end(&mut self, end: DeviceTime, seen: HostTime) {
        self.fit.observe_end(self.unit.in_nanoseconds(end), seen);
    }

    #[cold]
    fn start_again(&mut self, samples: Vec<Sample>) {
        if let Unit::Tick(tick, _) = self.unit {
            self.warnings.push(format!("the driver's stamps count ticks of {tick:.2} ns, not nanoseconds, and are converted"));
        }
        self.fit = Clock::new(self.fit.tick() as u64);
        samples.into_iter().for_each(|sample| self.observe(sample));
    }

    fn trusts_queued(&self) -> bool {
        self.misses.0 < MISSES.0
    }

    pub fn shortcut(&self) -> Shortcut {
        match self.unit {
            Unit::Nanosecond if self.trusts_queued() => self.fit.shortcut(),
            _ => Shortcut::default(),
        }
    }

    pub fn rate_error(&self) -> f32 {
        let rate = self.fit.settled_rate().filter(|_| self.trusts_queued());
        rate.map_or(0.0, |rate| rate.abs() as f32)
    }

    /// Gives its times in nanoseconds, and its place. `None` if it had better wait.
    /// `last_end` is where the command before it ended, on both clocks.
    pub fn locate(
        &mut self,
        times: Times,
        enqueued: Enqueued,
        last_end: Option<(DeviceTime, HostTime)>,
        seen: HostTime,
        patience: Patience,
    ) -> Option<Result<(Times, Span), Fault>> {
        times.queued.inspect(|&queued| {
            self.unit
                .observe_command(times.end - queued, seen - enqueued.time())
        });
        if matches!(self.unit, Unit::Unknown(..)) {
            if patience.for_probes || patience.for_commands {
                return None;
            }
            if let Some(samples) = self.unit.settle() {
                self.start_again(samples);
            } else if patience.for_unit && self.unit.is_in_doubt() {
                return None;
            }
        }
        let [start, end] = [times.start, times.end].map(|stamp| self.unit.in_nanoseconds(stamp));
        let queued = times.queued.map(|stamp| self.unit.in_nanoseconds(stamp));
        let stamps = Stamps {
            start,
            end,
            not_before: enqueued.time(),
            not_after: seen,
        };
        let mut span = None;
        if self.trusts_queued() {
            let located = self.fit.locate(stamps);
            let waits = match enqueued {
                // A newer sample tells a step of the clock from a wrong stamp.
                Enqueued::After(_) => {
                    patience.for_probes
                        && !matches!(located, Located::Sure(_))
                        && !self.fit.has_sample_after(seen)
                }
                _ => patience.for_commands && stamps.not_before - self.quickest.1 > PAUSE,
            };
            if waits {
                return None;
            }
            span = self.by_queued(located, stamps, queued, enqueued);
        }
        let span = span.or_else(|| self.by_cause_and_effect(stamps, queued, enqueued, last_end));
        let located = span.map(|span| (Times { queued, start, end }, span));
        Some(located.ok_or(Fault::ImpossibleTimes))
    }

    fn by_queued(
        &self,
        located: Located,
        stamps: Stamps,
        queued: Option<DeviceTime>,
        enqueued: Enqueued,
    ) -> Option<Span> {
        let is_own = matches!(enqueued, Enqueued::During(..) | Enqueued::HeldBack(_));
        let after_call = |span: Span| span.shifted((stamps.not_before - span.start).max(0));
        if let Some(span) = located.span() {
            return Some(if is_own { after_call(span) } else { span });
        }
        let locate = |stamps| self.fit.locate(stamps).span();
        let older_than_its_zone = || {
            queued.filter(|&queued| queued <= stamps.start && !is_own)?;
            locate(Stamps {
                not_before: self.trace_began,
                ..stamps
            })
        };
        let starting_early = || {
            let last = locate(Stamps {
                start: stamps.end,
                ..stamps
            })?;
            let span = after_call(Span {
                start: last.start - (stamps.end - stamps.start).max(1),
                end: last.start,
                ..last
            });
            (span.end <= stamps.not_after).then_some(span)
        };
        let after_a_step = || {
            let anchor = queued.filter(|_| !matches!(enqueued, Enqueued::After(_)))?;
            Clock::locate_alone(stamps, anchor)
        };
        older_than_its_zone()
            .or_else(starting_early)
            .or_else(after_a_step)
    }

    #[cold]
    fn by_cause_and_effect(
        &mut self,
        mut stamps: Stamps,
        queued: Option<DeviceTime>,
        enqueued: Enqueued,
        last_end: Option<(DeviceTime, HostTime)>,
    ) -> Option<Span> {
        // A zone's own beginning is known only roughly, and its QUEUED may still be on the probes' clock.
        let by_probes = queued.and_then(|queued| Some(self.fit.line()?.host_time(queued)));
        let is_possible = |time: &HostTime| {
            matches!(enqueued, Enqueued::After(_))
                && (self.trace_began..=stamps.not_after).contains(time)
        };
        let likely = by_probes.filter(is_possible).unwrap_or(stamps.not_before);
        stamps.not_before = stamps.not_before.min(likely);
        // It may have waited in its queue for long, behind commands that the fit has placed.
        let before = last_end.filter(|&(end, _)| end <= stamps.start);
        let earliest = before.map_or(likely, |(_, ended)| ended.max(likely));
        let span = self.causes.locate(stamps, earliest, self.fit.tick())?;
        let (count, last) = self.misses;
        if count == 0 {
            self.warnings.push(format!(
                "the driver's QUEUED stamps do not always tell when a command ran, so such a one is placed between its \
                 enqueue call and the moment when it was seen finished: the first within {:.1} ms. Lengths are exact",
                (self.causes.doubt as f64 / 1e6).max(0.1)
            ));
        }
        if count < MISSES.0 {
            let is_soon = stamps.not_after - last < MISSES.1;
            self.misses = (if is_soon { count + 1 } else { 1 }, stamps.not_after);
        }
        Some(span)
    }
}
