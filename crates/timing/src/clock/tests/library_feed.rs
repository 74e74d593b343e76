//! The library's clock is fed by bursts of probes, on the background thread's ticks.

use super::world::{BEGIN, Call, Calls, Command, HOUR, MINUTE, TICK, World, is_idle};
use super::{PROMISE, excess_length, worlds, worst};
use crate::clock::{Clock, Located, Stamps};
use record::time::{MICROSECOND, MILLISECOND, SECOND, Span};

const PERIOD: i64 = 100 * MILLISECOND;

struct Library {
    world: World,
    clock: Clock,
    now: i64,
    last_probed: i64,
    waiting: Vec<Command>,
    shown: Vec<(Command, Span)>,
    refused: Vec<Command>,
    /// What is added to the stamps of the next probes.
    strays: Vec<i64>,
}

impl Library {
    fn new(world: World) -> Self {
        let mut library = Self {
            world,
            clock: Clock::new(TICK as u64),
            now: BEGIN,
            last_probed: BEGIN,
            waiting: Vec::new(),
            shown: Vec::new(),
            refused: Vec::new(),
            strays: Vec::new(),
        };
        library.probe();
        library
    }

    fn probe(&mut self) {
        self.last_probed = self.now;
        let mut at = self.now;
        for call in [Call::FirstProbe].into_iter().chain([Call::Probe; 4]) {
            let mut sample = self.world.enqueue(at, call);
            sample.stamp = sample.stamp + self.strays.pop().unwrap_or(0);
            self.clock.observe(sample);
            at = sample.latest.0 + 100;
        }
    }

    fn collect(&mut self, command: Command) {
        match self.clock.locate(command.stamps) {
            Located::Sure(span) => self.shown.push((command, span)),
            _ if !self.clock.has_sample_after(command.stamps.not_after) => {
                self.waiting.push(command);
            }
            Located::Extrapolated(span) => self.shown.push((command, span)),
            Located::OutsideWindow => self.refused.push(command),
        }
    }

    /// One command in each period in which the program `is_active`.
    fn run_until(&mut self, end: i64, is_active: impl Fn(i64) -> bool) {
        while self.now < end {
            for command in std::mem::take(&mut self.waiting) {
                self.collect(command);
            }
            let mut interval = SECOND;
            if is_active(self.now) {
                let at = self.now + self.world.pick(MILLISECOND..70 * MILLISECOND);
                let command = self.world.run_any(at);
                self.collect(command);
                interval = 2 * PERIOD;
            }
            self.now += PERIOD;
            if !self.waiting.is_empty() || self.now - self.last_probed >= interval {
                self.probe();
            }
        }
    }

    fn work_for(&mut self, time: i64) {
        self.run_until(self.now + time, |_| true);
    }

    fn shown_from(&self, from: i64) -> impl Iterator<Item = &(Command, Span)> {
        self.shown.iter().filter(move |shown| shown.0.start >= from)
    }

    /// Locates a command only after it has ended, with other work meanwhile, and returns its error.
    fn error_of_long_command(&mut self, length: i64) -> i64 {
        let command = self.world.run(self.now + MILLISECOND, Call::Kernel, length);
        self.run_until(command.stamps.not_after.0, |now| !is_idle(now));
        self.probe();
        match self.clock.locate(command.stamps) {
            Located::Sure(span) => command.error_of(span),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn an_hour_with_idle_minutes_stays_within_five_microseconds() {
    for (name, world) in worlds() {
        let mut library = Library::new(world);
        library.run_until(BEGIN + HOUR, |now| !is_idle(now));
        let (first, later) = (
            worst(&library.shown),
            worst(library.shown_from(BEGIN + 2 * SECOND)),
        );
        let excess = |shown: &(Command, Span)| excess_length(&library.world, &shown.0, shown.1);
        let excess = library.shown.iter().map(excess).max().unwrap();
        println!("{name}: {first} ns, {later} ns after 2 s, lengths {excess} ns");
        assert!(library.refused.is_empty() && library.shown.len() > 25_000);
        assert!(later <= PROMISE && excess <= 2, "{name}");
    }
}

#[test]
fn the_first_zones_are_as_good_as_the_first_probes_allow() {
    for (calls, limit) in [
        (Calls::H200, PROMISE),
        (Calls::StampFirst, PROMISE),
        (Calls::Scattered, 25 * MICROSECOND),
    ] {
        let error = |seed| {
            let mut library = Library::new(World::new(seed, -100.0, calls));
            library.work_for(3 * SECOND);
            worst(&library.shown)
        };
        let mut errors: Vec<_> = (0..100).map(error).collect();
        errors.sort_unstable();
        println!(
            "{calls:?}: median {} ns, worst {} ns",
            errors[50], errors[99]
        );
        assert!(errors[50] <= PROMISE && errors[99] <= limit, "{calls:?}");
    }
}

#[test]
fn commands_of_three_seconds_and_an_hour_are_located_after_they_end() {
    for (name, world) in worlds() {
        let mut library = Library::new(world);
        let errors =
            [3 * SECOND, HOUR, 3 * SECOND].map(|length| library.error_of_long_command(length));
        println!("{name}: {errors:?} ns");
        assert!(errors.iter().all(|&error| error <= PROMISE), "{name}");
    }
}

#[test]
fn steps_of_any_size_are_followed_both_ways() {
    let sizes = [
        50 * MICROSECOND,
        MILLISECOND,
        SECOND,
        5 * HOUR,
        1_700_000_000 * SECOND,
    ];
    for step in sizes.into_iter().flat_map(|size| [size, -size]) {
        for (name, mut world) in worlds() {
            let at = BEGIN + 20 * SECOND + world.pick(0..SECOND);
            world.steps.push((at, step));
            let mut library = Library::new(world);
            library.work_for(40 * SECOND);
            let (soon, later) = (at + 5 * PERIOD, at + 2 * SECOND);
            let errors = [soon, later].map(|from| worst(library.shown_from(from)));
            println!("{name}, step {step}: {errors:?}");
            assert!(
                errors[0] <= 25 * MICROSECOND && errors[1] <= PROMISE,
                "{name}, step {step}"
            );
            let spans_step = |command: &Command| {
                (command.stamps.not_before.0..soon).contains(&at) && command.end >= at - PERIOD
            };
            assert!(
                library.refused.iter().all(spans_step),
                "{name}, step {step}"
            );
        }
    }
}

#[test]
fn a_command_keeps_its_start_through_several_steps() {
    let mut world = World::new(1, 100.0, Calls::H200);
    world.steps = vec![(MINUTE, HOUR), (2 * MINUTE, -3 * HOUR), (3 * MINUTE, HOUR)];
    let mut library = Library::new(world);
    library.work_for(10 * SECOND);
    assert!(library.error_of_long_command(3 * MINUTE) <= PROMISE);
}

#[test]
fn stray_probes_are_not_followed() {
    for (name, world) in worlds() {
        let mut library = Library::new(world);
        library.work_for(5 * SECOND);
        for size in [
            100 * MICROSECOND,
            10 * MILLISECOND,
            HOUR,
            1_700_000_000 * SECOND,
        ] {
            for by in [size, -size] {
                for strays in [
                    vec![by],
                    vec![by, by],
                    vec![by, by, 0, 0, 0],
                    vec![by, 0, by, 0, by],
                ] {
                    library.strays = strays;
                    library.work_for(700 * MILLISECOND);
                }
            }
        }
        assert!(
            library.refused.is_empty() && library.clock.earlier.is_empty(),
            "{name}"
        );
        assert!(
            worst(library.shown_from(BEGIN + 5 * SECOND)) <= PROMISE,
            "{name}"
        );
    }
}

#[test]
fn a_command_with_stray_stamps_is_refused_and_skews_nothing() {
    let mut library = Library::new(World::new(2, -100.0, Calls::H200));
    library.work_for(5 * SECOND);
    for by in [
        MILLISECOND,
        -MILLISECOND,
        HOUR,
        -HOUR,
        1_700_000_000 * SECOND,
    ] {
        let stamps = library
            .world
            .run(library.now + MILLISECOND, Call::Kernel, 5_000)
            .stamps;
        let (start, end) = (stamps.start + by, stamps.end + by);
        library.clock.observe_end(end, stamps.not_after);
        library.work_for(SECOND);
        let located = library.clock.locate(Stamps {
            start,
            end,
            ..stamps
        });
        assert_eq!(located, Located::OutsideWindow, "off by {by}");
    }
    assert!(worst(&library.shown) <= PROMISE);
}
