//! When our own thread asks the driver about commands.

use std::time::Duration;

use live::view::View;
use timing::{LINGER, Pass, TICK};

use crate::layer::Layer;

pub struct Collector {
    layer: &'static Layer,
    /// A summary alone needs a busy program's times no sooner than its next checkpoint does.
    is_urgent: bool,
    /// The last that was taken while the program was busy.
    busy_pause: Duration,
}

impl Collector {
    pub fn new(layer: &'static Layer) -> Self {
        Self {
            layer,
            is_urgent: layer.outputs.view.is_some() || layer.outputs.stores_calls(),
            busy_pause: TICK,
        }
    }

    /// The program has been `quiet` for that long. Returns the pause until the next visit, or `None` to sleep.
    pub fn visit(&mut self, quiet: Duration, between_checkpoints: Duration) -> Option<Duration> {
        let (view, eager) = (self.layer.outputs.view.as_ref(), self.busy_pause > TICK);
        let has_commands = self.layer.queues.collect(Pass::Background { eager });
        view.map(View::update);
        if quiet.is_zero() {
            if !self.is_urgent {
                self.busy_pause = between_checkpoints.max(TICK);
            }
            return Some(self.busy_pause);
        }
        let is_shedding = view.is_some_and(|view| view.tracy.is_shedding());
        (has_commands || is_shedding || quiet + TICK < self.busy_pause + LINGER).then_some(TICK)
    }
}
