//! The layer's clock has no probes: each command is a sample, once it has finished.

use super::world::{BEGIN, Call, Calls, Command, HOUR, MINUTE, TICK, World, is_idle};
use super::{PROMISE, excess_length, worlds, worst};
use crate::clock::Clock;
use record::time::{MICROSECOND, MILLISECOND, SECOND, Span};

struct Layer {
    world: World,
    clock: Clock,
    now: i64,
}

impl Layer {
    fn new(world: World) -> Self {
        let clock = Clock::new(TICK as u64);
        let now = BEGIN;
        Self { world, clock, now }
    }

    /// An H200's kernel calls are all slow, so nothing tells where in them the stamp is read. Its
    /// zones are early by what is left.
    fn limit(&self) -> i64 {
        match self.world.calls {
            Calls::H200 => 8 * MICROSECOND,
            Calls::Scattered | Calls::StampFirst => PROMISE,
        }
    }

    /// Whatever the fit knows, a command lies between its call and the moment it was seen finished.
    fn collect(&mut self, command: Command) -> (Command, Span) {
        let Command { sample, stamps, .. } = command;
        self.now = self.now.max(stamps.not_after.0);
        self.clock.observe(sample);
        self.clock.observe_end(stamps.end, stamps.not_after);
        let span = self.clock.locate_after_call(stamps, Some(sample.stamp));
        let span = span.unwrap_or_else(|| panic!("{command:?} was refused"));
        assert!(span.start >= stamps.not_before, "{command:?} {span:?}");
        assert!(
            span.end <= stamps.not_after + Span::SLACK,
            "{command:?} {span:?}"
        );
        (command, span)
    }

    fn run(&mut self, call: Call, length: i64) -> (Command, Span) {
        let command = self.world.run(self.now, call, length);
        self.collect(command)
    }

    /// About 20 commands a second.
    fn work_for(&mut self, time: i64) -> Vec<(Command, Span)> {
        let (end, mut shown) = (self.now + time, Vec::new());
        while self.now < end {
            self.now += self.world.pick(0..100 * MILLISECOND);
            let command = self.world.run_any(self.now);
            shown.push(self.collect(command));
        }
        shown
    }
}

#[test]
fn an_hour_stays_within_five_microseconds_but_for_the_first_calls_after_a_pause() {
    for (name, world) in worlds() {
        let mut layer = Layer::new(world);
        let (mut first, mut later) = (Vec::new(), Vec::new());
        while layer.now < BEGIN + HOUR {
            first.extend(layer.work_for(5 * SECOND));
            while !is_idle(layer.now) {
                later.extend(layer.work_for(SECOND));
            }
            layer.now += 3 * MINUTE;
        }
        let excess = |shown: &(Command, Span)| excess_length(&layer.world, &shown.0, shown.1);
        let excess = [&first, &later].map(|shown| shown.iter().map(excess).max().unwrap());
        let (first, later) = (worst(&first), worst(&later));
        println!("{name}: {first} ns, {later} ns after 5 s, lengths {excess:?} ns");
        assert!(
            first <= 50 * MICROSECOND && later <= layer.limit() && excess[1] <= 2,
            "{name}"
        );
    }
}

#[test]
fn one_quick_call_restores_the_fit_after_idle_minutes() {
    for (name, world) in worlds() {
        let mut layer = Layer::new(world);
        for idle in [0, 10 * SECOND, MINUTE, 5 * MINUTE, HOUR] {
            layer.now += idle;
            let (command, span) = layer.run(Call::Kernel, 5_000);
            let call = command.sample.latest - command.sample.earliest;
            assert!(command.error_of(span) <= call + 2 * TICK, "{name}");
            let shown =
                [Call::Quick, Call::Kernel, Call::Kernel].map(|call| layer.run(call, 5_000));
            assert!(
                worst(&shown) <= PROMISE,
                "{name}: {} ns after {idle}",
                worst(&shown)
            );
            layer.work_for(5 * SECOND);
        }
    }
}

#[test]
fn a_long_command_beside_short_ones_keeps_its_place() {
    for (name, world) in worlds() {
        let mut layer = Layer::new(world);
        layer.work_for(5 * SECOND);
        for length in [3 * SECOND, 20 * MINUTE] {
            let long = layer.world.run(layer.now, Call::Kernel, length);
            layer.work_for(length - 200 * MILLISECOND);
            let error = worst([&layer.collect(long)]);
            println!("{name}: {error} ns");
            assert!(error <= layer.limit(), "{name}");
        }
    }
}

#[test]
fn a_long_command_on_its_own_starts_within_its_call() {
    for length in [3 * SECOND, HOUR] {
        for warm_up in [0, 20 * SECOND] {
            for (name, world) in worlds() {
                let mut layer = Layer::new(world);
                layer.work_for(warm_up);
                let (command, span) = layer.run(Call::Kernel, length);
                println!(
                    "{name}, {length} after {warm_up}: {} ns",
                    command.error_of(span)
                );
                assert!(
                    (span.start.0 - command.start).abs() <= 50 * MICROSECOND,
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn steps_are_followed_within_a_few_commands() {
    let sizes = [50 * MICROSECOND, MILLISECOND, SECOND, 5 * HOUR];
    for step in sizes.into_iter().flat_map(|size| [size, -size]) {
        for (name, world) in worlds() {
            let mut layer = Layer::new(world);
            layer.work_for(20 * SECOND);
            layer.world.steps.push((layer.now, step));
            let first = worst(&layer.work_for(2 * SECOND));
            let later = worst(&layer.work_for(10 * SECOND));
            println!("{name}, step {step}: {first} ns, {later} ns after 2 s");
            assert!(
                first <= 60 * MICROSECOND && later <= layer.limit(),
                "{name}, step {step}"
            );
        }
    }
}

#[test]
fn a_stray_queued_stamp_is_not_followed() {
    let mut layer = Layer::new(World::new(3, 100.0, Calls::Scattered));
    layer.work_for(10 * SECOND);
    for size in [100 * MICROSECOND, SECOND, 1_700_000_000 * SECOND] {
        for by in [size, -size] {
            let mut command = layer.world.run_any(layer.now);
            command.sample.stamp = command.sample.stamp + by;
            assert!(worst([&layer.collect(command)]) <= PROMISE, "off by {by}");
            assert!(worst(&layer.work_for(SECOND)) <= PROMISE, "off by {by}");
        }
    }
}
