//! Keeps the outputs current while the program runs, and finishes them when it ends.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tracy_opencl::__layer::{self as engine, guarded, with_signals_blocked};
use tracy_opencl_outputs::say;

use crate::allocator::uninterrupted;
use crate::layer::Layer;
use crate::threads::{self, Thread};
use crate::{hiding, objects, polls, signals, tallies};

/// Checkpoints come an eighth of the process's age apart, within these limits.
const TICKS: (Duration, Duration) = (Duration::from_millis(10), Duration::from_millis(250));
/// How long an ending process waits for its viewer to have everything, with and without `--wait`.
const PATIENT_UPLOAD: Duration = Duration::from_secs(600);
const UPLOAD: Duration = Duration::from_secs(8);
/// A viewer never says that it is done while a CPU zone is open, so this much silence must do.
const QUIET: Duration = Duration::from_secs(2);

/// Runs after the program's `atexit` handlers and static destructors, which release objects.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;

extern "C" fn at_exit() {
    if let Some(layer) = Layer::if_started() {
        guarded(|| polls::end_run(layer, Thread::current()));
        guarded(|| finish(layer));
        signals::die_if_signalled();
    }
}

/// Starts the thread that keeps the outputs current.
pub fn watch(layer: &'static Layer) {
    signals::prepare();
    let mut viewer = None;
    greet_new_viewer(layer, &mut viewer);
    checkpoint(layer);
    let run = move || {
        let began = Instant::now();
        while !signals::has_come() {
            signals::wait((began.elapsed() / 8).clamp(TICKS.0, TICKS.1));
            if engine::has_program_ended() {
                return engine::exit_for_program();
            }
            guarded(|| {
                greet_new_viewer(layer, &mut viewer);
                checkpoint(layer);
            });
        }
        guarded(|| finish(layer));
        signals::die_if_signalled();
    };
    match with_signals_blocked(|| {
        std::thread::Builder::new()
            .name("tracy-opencl".into())
            .spawn(run)
    }) {
        Ok(_) => signals::catch(),
        Err(error) => say(format_args!(
            "files are written only at exit, since no thread could be started: {error}"
        )),
    }
}

/// Saves what would otherwise die with the process.
pub fn checkpoint(layer: &Layer) {
    // A signal handler that calls `exit` would wait for ever for the summary's lock.
    uninterrupted(|| {
        if layer.timeline.is_some() {
            threads::for_each(|thread| thread.flush_timeline(layer));
        }
        if layer.reporter.wants_checkpoints() {
            layer.reporter.checkpoint(&tallies::summary(layer));
        }
    });
}

/// Collects what has finished, and lets go of every event.
pub fn release_driver() {
    if let Some(layer) = Layer::if_started() {
        layer.engine.stop();
    }
}

/// The program has released a context, perhaps as its last act before `_exit` or a signal.
pub fn after_context(layer: &Layer) {
    hiding::let_go_of_finished();
    checkpoint(layer);
}

/// A thread that has enqueued `commands` so far has waited. A short-lived worker may now call
/// `_exit`, so each fourfold growth gets a checkpoint: ten in a million commands.
#[inline]
pub fn after_wait(layer: &Layer, commands: u64) {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    if commands >= NEXT.load(Relaxed) {
        NEXT.fetch_max(commands * 4, Relaxed);
        checkpoint(layer);
    }
}

fn greet_new_viewer(layer: &Layer, greeted: &mut Option<engine::Connection>) {
    let viewer = layer.engine.client.connection();
    if let Some(live) = layer
        .live
        .as_ref()
        .filter(|_| viewer.is_some() && viewer != *greeted)
    {
        live.configure_plots();
        objects::tell_of_memory(layer);
    }
    *greeted = viewer;
}

fn finish(layer: &Layer) {
    static ONCE: Once = Once::new();
    ONCE.call_once_force(|_| {
        layer.engine.stop();
        threads::for_each(|thread| {
            polls::write_run(layer, thread);
            thread.flush_timeline(layer);
        });
        layer.timeline.as_ref().inspect(|timeline| timeline.close());
        tell_if_window_never_opened(layer);
        let mut summary = tallies::summary(layer);
        summary.complete = true;
        layer.reporter.finish(&summary);
        if layer.has_viewer() {
            upload(layer);
        }
    });
}

fn tell_if_window_never_opened(layer: &Layer) {
    let after = layer.settings.window.after;
    if Duration::from_nanos(layer.elapsed(engine::now())) < after {
        say(format_args!(
            "{} ended within {after:?}, before its log and timeline were to start",
            layer.process
        ));
    }
}

fn upload(layer: &Layer) {
    layer.live.as_ref().inspect(|live| live.close());
    let limit = if layer.settings.wait.is_some() && !signals::has_come() {
        PATIENT_UPLOAD
    } else {
        UPLOAD
    };
    let is_done = if threads::any_is_inside_zone() {
        engine::finish_when_quiet(QUIET, limit)
    } else {
        engine::finish(limit)
    };
    if !is_done {
        say(format_args!(
            "the viewer had not taken everything after {limit:?}, so its trace ends early"
        ));
    }
}
