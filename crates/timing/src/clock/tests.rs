//! Simulations of both ways in which a clock is fed. `--nocapture` shows the worst errors.

mod any_stamps;
mod layer_feed;
mod library_feed;
mod world;

use world::{Calls, Command, World};

use super::{Clock, Located, Stamps};
use record::time::{DeviceTime, MICROSECOND, Span};

const PROMISE: i64 = 5 * MICROSECOND;

impl Clock {
    /// Locates a command whose enqueue call is known to have begun at `stamps.not_before`.
    fn locate_after_call(&self, stamps: Stamps, queued: Option<DeviceTime>) -> Option<Span> {
        match self.locate(stamps) {
            Located::Sure(span) | Located::Extrapolated(span) => {
                Some(span.shifted((stamps.not_before - span.start).max(0)))
            }
            Located::OutsideWindow => Self::locate_alone(stamps, queued.unwrap_or(stamps.start)),
        }
    }
}

/// Every kind of call at every rate. `CLOCK_SEEDS` multiplies them, for a longer search.
fn worlds() -> impl Iterator<Item = (String, World)> {
    let seeds = std::env::var("CLOCK_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    let kinds = [
        (Calls::Scattered, 100.0),
        (Calls::Scattered, -100.0),
        (Calls::StampFirst, 0.0),
        (Calls::H200, -20.0),
    ];
    let all = kinds.into_iter().cycle().zip(0..4 * seeds);
    all.map(|((calls, ppm), seed)| {
        let name = format!("{calls:?} at {ppm} ppm, seed {seed}");
        (name, World::new(seed, ppm, calls))
    })
}

/// How much more a span's length differs from END − START than the rate's error explains.
fn excess_length(world: &World, command: &Command, span: Span) -> i64 {
    let on_device = command.stamps.end - command.stamps.start;
    let drift = world.drift(command.end) - world.drift(command.start);
    (span.length() - on_device).abs() - drift.abs()
}

fn worst<'a>(shown: impl IntoIterator<Item = &'a (Command, Span)>) -> i64 {
    let errors = shown
        .into_iter()
        .map(|(command, span)| command.error_of(*span));
    errors.max().expect("commands were shown")
}
