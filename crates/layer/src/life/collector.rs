//! Our thread that asks the driver about the commands which no wait has collected. It may get stuck there.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use live::view::View;
use os::background::{Listener, WORK};
use os::locks::lock;
use record::Record;
use recording::channel::Replies;
use timing::{LINGER, Pass, TICK};

use crate::layer::Layer;

/// The driver may be stuck, or need a lock that the thread which has called `exit` holds.
const PATIENCE: Duration = Duration::from_secs(3);
/// Waking a thread costs as much as tracing fifty launches. So where nobody watches, a busy program is visited less often.
const LONGEST_PAUSE: Duration = Duration::from_millis(700);

#[derive(Default)]
pub struct Collector {
    /// The pass that a thread is waiting for.
    wanted: Mutex<Option<Pass>>,
    done: Condvar,
}

impl Collector {
    pub fn start(&'static self, layer: &'static Layer) {
        let (mut replies, mut has_ended) = (layer.sender.replies(), false);
        let began = Instant::now();
        Listener::start(&WORK, move |quiet| {
            let wanted = *lock(&self.wanted);
            if let Some(pass) = wanted {
                layer.queues.collect(pass);
                has_ended |= pass == Pass::Last;
                lock(&self.wanted).take_if(|wanted| *wanted == pass);
                self.done.notify_all();
            }
            let pause = match layer.view {
                None if quiet.is_zero() => (began.elapsed() / 2).clamp(TICK, LONGEST_PAUSE),
                _ => TICK,
            };
            (!has_ended && visit(layer, &mut replies, quiet)).then_some(pause)
        });
    }

    /// Has the thread make a pass, and waits for as long as that gets on. Returns whether it was made.
    ///
    /// This is for `exit`, which may have come inside `malloc`, so no thread can be started. It has also destroyed
    /// its own thread's thread-local data, and a driver that keeps some, as Oclgrind does, would corrupt the heap.
    pub fn run(&self, layer: &Layer, pass: Pass) -> bool {
        let (mut wanted, mut seen) = (lock(&self.wanted), None);
        *wanted = Some(pass);
        WORK.notify_now();
        let progress = || Some(layer.queues.progress.load(Relaxed));
        while wanted.is_some() && std::mem::replace(&mut seen, progress()) != seen {
            let is_pending = |wanted: &mut Option<Pass>| wanted.is_some();
            let waited = self.done.wait_timeout_while(wanted, PATIENCE, is_pending);
            wanted = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        wanted.is_none()
    }
}

/// The program has been `quiet` for that long. Returns whether there is a reason to come again.
fn visit(layer: &Layer, replies: &mut Replies, quiet: Duration) -> bool {
    let has_commands = layer.queues.collect(Pass::Background { eager: false });
    replies.take(|record| match *record {
        Record::EventCost(device, &cost) => layer.sampling.note_event_cost(device, cost),
        _ => layer.threads.current().show(record),
    });
    layer.view.map(View::update);
    let has_news = |view: &View| view.tracy.is_shedding() || layer.settings.metrics;
    has_commands || layer.view.is_some_and(has_news) || quiet < LINGER
}
