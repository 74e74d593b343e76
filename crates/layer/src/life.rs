//! Starts the layer, keeps its outputs current while the program runs, and finishes them when it ends.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

use live::bundled;
use live::view::View;
use os::background::{self, Listener, WORK};
use os::locks::{guarded, patiently};
use os::{say, termination};
use record::{Function, Record};
use recording::ThreadRecorder;
use timing::Pass;

use crate::collector::Collector;
use crate::layer::{Layer, Surroundings};
use crate::{forked_python, threads};

/// Checkpoints come half of the process's age apart, within these limits.
const CHECKPOINT_EVERY: (Duration, Duration) = (Duration::from_millis(10), Duration::from_secs(1));
/// While the program is busy, working out the breakdown for them takes at most one part in so many of the time.
const CONCLUDING_SHARE: u32 = 5000;
/// The driver may be stuck, or its lock be held by the thread that called `exit`.
const EXIT_PATIENCE: Duration = Duration::from_secs(30);
/// How long an ending process waits for its viewer to have everything, with and without `--wait`.
const PATIENT_UPLOAD: Duration = Duration::from_secs(600);
const UPLOAD: Duration = Duration::from_secs(8);
/// A viewer never says that it is done while a CPU zone is open, so this much silence must do.
const QUIET: Duration = Duration::from_secs(2);

/// OpenCL's functions take no argument to find it by.
static LIFE: AtomicPtr<OnceLock<Life>> = AtomicPtr::new(null_mut());

struct Life {
    layer: Layer,
    collector: OnceLock<Listener>,
    released: Once,
    finished: Once,
    /// The forked child that has said that it is not traced.
    told: AtomicU32,
}

os::on_unload!(stop_at_exit);

/// `None` where a call of `function` just passes through, as in a forked child.
#[inline]
pub fn layer(function: &Function) -> Option<&'static Layer> {
    let life = current().unwrap_or_else(start);
    if os::is_forked() {
        life.tell_of_fork(function);
        return None;
    }
    Some(&life.layer)
}

/// For what may come before the first OpenCL call. `None` in a forked child that is not traced.
pub fn start_now() -> Option<&'static Layer> {
    current().unwrap_or_else(start);
    running_layer()
}

#[inline]
fn current() -> Option<&'static Life> {
    // SAFETY: the pointer is null or from `start`, and is never freed.
    unsafe { LIFE.load(Acquire).as_ref() }?.get()
}

/// A child whose parent has only asked about platforms and devices starts again, at its first call.
extern "C" fn start_again_if_unused() {
    if current().is_none_or(|life| !life.layer.has_objects.load(Relaxed)) {
        LIFE.store(null_mut(), Relaxed);
        threads::forget_current();
    }
}

/// False in a forked child that will not start again.
pub fn may_trace() -> bool {
    !os::is_forked() || current().is_none()
}

fn running() -> Option<&'static Life> {
    current().filter(|_| !os::is_forked())
}

#[inline]
pub fn running_layer() -> Option<&'static Layer> {
    running().map(|life| &life.layer)
}

#[cold]
fn start() -> &'static Life {
    // These take the dynamic linker's lock, whose holder may be waiting for the layer to start.
    os::watch_for_fork();
    let surroundings = Surroundings::find();
    let mut is_first = false;
    let new = Box::into_raw(Box::default());
    let place = LIFE
        .compare_exchange(null_mut(), new, AcqRel, Acquire)
        .map_or_else(|place| place, |_| new);
    // SAFETY: both are from a box, and only one that no other thread has seen is freed.
    let place: &OnceLock<Life> = unsafe {
        (place != new).then(|| drop(Box::from_raw(new)));
        &*place
    };
    let life = place.get_or_init(|| {
        is_first = true;
        os::forget_fork();
        os::on_fork_in_child(start_again_if_unused);
        termination::prepare();
        Life {
            layer: Layer::start(surroundings),
            collector: OnceLock::new(),
            released: Once::new(),
            finished: Once::new(),
            told: 0.into(),
        }
    });
    if is_first {
        life.watch();
        forked_python::finish_before_exit(|| finish_at_exit());
        if life
            .layer
            .outputs
            .view
            .as_ref()
            .is_some_and(|view| view.is_joined)
        {
            // The client has been constructed, so this runs before its destructor.
            os::on_exit(leave_own_client);
        }
    }
    life
}

/// Times what has finished, and lets go of every event.
pub fn release_driver() {
    end_with(Life::release_driver);
}

extern "C" fn leave_own_client() {
    end_with(Life::leave_own_client);
}

/// The drivers' destructors may come next. Those of the program's plugins may still release objects.
extern "C" fn stop_at_exit() {
    if running().is_some() {
        release_driver();
        os::after_destructors(finish_at_exit);
    }
}

extern "C" fn finish_at_exit() {
    guarded(threads::end_current);
    end_with(Life::finish);
}

/// A signal must not stop this thread halfway, since the one that answers it waits for the same step.
fn end_with(step: fn(&'static Life)) {
    if let Some(life) = running() {
        let depth = termination::enter_call();
        guarded(|| step(life));
        if life.finished.is_completed() {
            termination::die_if_signalled();
        }
        termination::leave_call(depth);
    }
}

impl Life {
    /// One thread asks the driver, and may get stuck there. The other never does.
    fn watch(&'static self) {
        let layer = &self.layer;
        let began = Instant::now();
        let interval = move || (began.elapsed() / 2).clamp(CHECKPOINT_EVERY.0, CHECKPOINT_EVERY.1);
        let mut collector = Collector::new(layer);
        self.collector.get_or_init(|| {
            Listener::start(&WORK, move |quiet| collector.visit(quiet, interval()))
        });
        layer.checkpoint(true);
        let started = background::spawn(move || {
            let mut concludes_from = began;
            termination::BELL.listen(termination::has_come, |quiet| {
                let now = Instant::now();
                let concludes = now >= concludes_from || !quiet.is_zero();
                guarded(|| layer.checkpoint(concludes));
                if concludes {
                    concludes_from = now + now.elapsed() * CONCLUDING_SHARE;
                }
                quiet.is_zero().then(interval)
            });
            guarded(|| self.finish());
            termination::die_if_signalled();
        });
        match started {
            Ok(_) => termination::catch(),
            Err(error) => say(format_args!(
                "files are written only at exit, since no thread could be started: {error}"
            )),
        }
    }

    fn release_driver(&'static self) {
        let Layer {
            queues,
            devices,
            threads,
            ..
        } = &self.layer;
        self.released.call_once_force(|_| {
            queues.stop();
            self.collector.get().map(Listener::stop);
            self.layer.metrics.stop();
            let unsettled = devices.unsettled_tariffs();
            let has_work = !queues.open().is_empty() || !unsettled.is_empty();
            let work = move || {
                queues.collect(Pass::Last);
                for tariff in unsettled {
                    threads.current().emit(&Record::Cost(&tariff.settle_last()));
                }
            };
            // `exit` destroys its thread's thread-local data before any handler runs, and a driver that
            // keeps some, as Oclgrind does, would corrupt the heap if that thread called it.
            if has_work && !background::run_for(EXIT_PATIENCE, work) {
                say("the last commands are not timed, since no thread could start at exit");
            }
        });
    }

    fn leave_own_client(&'static self) {
        let Layer {
            outputs,
            threads,
            queues,
            ..
        } = &self.layer;
        let Some(view) = &outputs.view else { return };
        threads.end_all_zones();
        background::run_for(EXIT_PATIENCE, || _ = queues.collect(Pass::Thorough));
        threads.leave_calls();
        view.close();
        let has_ended_all = patiently(|| (!threads.any_is_inside_zone()).then_some(())).is_some();
        if !has_ended_all && view.tracy.client.may_have_viewer() {
            say(
                "a thread is still inside an OpenCL call, so Tracy's client may wait at exit until its viewer disconnects",
            );
        }
        view.let_go();
        threads.wait_for_records();
    }

    fn finish(&'static self) {
        let Layer {
            outputs,
            threads,
            settings,
            ..
        } = &self.layer;
        self.finished.call_once_force(|_| {
            self.release_driver();
            threads.end_all_zones();
            let ended = os::now();
            let wall_ns = ended.since(self.layer.began);
            self.layer.stacks.as_ref().inspect(|stacks| stacks.finish());
            threads.flush_timeline(true);
            if let Some(timeline) = &outputs.timeline {
                timeline.finish();
                timeline.close();
            }
            if wall_ns < settings.window.after_ns {
                let (process, after) = (
                    &self.layer.header.process,
                    Duration::from_nanos(settings.window.after_ns),
                );
                say(format_args!(
                    "{process} ended within {after:?}, before its log and timeline were to start"
                ));
            }
            self.layer.reporter.finish(wall_ns, |total| {
                let is_whole = threads.gather(total, true);
                if is_whole {
                    outputs.analysis.conclude(total, Some(ended));
                }
                outputs
                    .recorder
                    .as_ref()
                    .filter(|_| is_whole)
                    .inspect(|recorder| ThreadRecorder::end(recorder, ended));
                is_whole
            });
            outputs
                .view
                .as_ref()
                .inspect(|view| view.tell_what_was_left_out());
            outputs
                .view
                .as_ref()
                .filter(|view| view.has_viewer() && !view.is_joined)
                .inspect(|view| self.upload(view));
        });
    }

    fn upload(&self, view: &View) {
        view.close();
        let is_patient = self.layer.settings.wait.is_some() && !termination::has_come();
        let limit = if is_patient { PATIENT_UPLOAD } else { UPLOAD };
        let is_done = if self.layer.threads.any_is_inside_zone() {
            bundled::finish_when_quiet(QUIET, limit)
        } else {
            bundled::finish(limit)
        };
        if !is_done {
            say(format_args!(
                "the viewer had not taken everything after {limit:?}, so its trace ends early"
            ));
        }
    }

    /// A forked child has none of our threads. Say so once, if it does work that we would have traced.
    #[cold]
    fn tell_of_fork(&self, function: &Function) {
        let pid = std::process::id();
        if function.name.starts_with("clEnqueue") && self.told.swap(pid, Relaxed) != pid {
            say(format_args!(
                "process {pid} is not traced: it was forked after its parent had made a context"
            ));
        }
    }
}
