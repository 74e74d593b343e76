//! What is left to do when the process ends: the last commands' times, a word to the reader, and the viewer's rest.
//!
//! `exit` may come from a signal handler, inside `malloc`, the driver or our own code. So its thread
//! leaves the work to ours, and waits for none of it without a limit.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use live::bundled;
use live::view::View;
use os::locks::{guarded, lock, patiently};
use os::{background, say, termination};
use recording::channel::Fate;
use timing::Pass;

use super::{Life, forked_python, running};
use crate::{reader, threads};

/// For the steps that wait for nothing but locks.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long an ending process waits for its viewer to have everything, with and without `--wait`.
const PATIENT_UPLOAD: Duration = Duration::from_secs(600);
const UPLOAD: Duration = Duration::from_secs(8);
/// A viewer never says that it is done while a CPU zone is open, so this much silence must do.
const QUIET: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Ending {
    released: OnceLock<bool>,
    has_left_client: AtomicBool,
    has_thread: AtomicBool,
    is_wanted: AtomicBool,
    progress: Mutex<Progress>,
    changed: Condvar,
}

#[derive(Default)]
struct Progress {
    /// Until when the present step may take.
    deadline: Option<Instant>,
    is_finished: bool,
}

os::on_unload!(stop_at_exit);

/// Times what has finished, and lets go of every event.
pub fn release_driver() {
    end_with(|life| _ = life.release_driver());
}

/// The drivers' destructors may come next. Those of the program's plugins may still release objects.
extern "C" fn stop_at_exit() {
    if running().is_some() {
        // On Windows a program can end without its own exit handlers.
        leave_own_client();
        release_driver();
        os::after_destructors(finish_at_exit);
    }
}

extern "C" fn finish_at_exit() {
    guarded(threads::end_current);
    end_with(Life::wait_until_finished);
}

extern "C" fn leave_own_client() {
    end_with(Life::leave_own_client);
}

/// A signal must not stop this thread halfway, since the one that answers it waits for the same step.
fn end_with(step: fn(&'static Life)) {
    if let Some(life) = running() {
        let depth = termination::enter_call();
        guarded(|| step(life));
        if lock(&life.ending.progress).is_finished {
            termination::die_if_signalled();
        }
        termination::leave_call(depth);
    }
}

impl Life {
    /// Starts the thread that finishes, at `exit` or at a signal. It never calls the driver.
    pub(super) fn prepare_for_end(&'static self) {
        let started = background::spawn(move || {
            let sleep_until =
                |is_time: &dyn Fn() -> bool| termination::ARRIVED.listen(is_time, |_| None);
            sleep_until(&|| termination::has_come() || self.ending.is_wanted.load(SeqCst));
            guarded(|| self.finish());
            sleep_until(&termination::has_come);
            termination::die_if_signalled();
        });
        if started.is_ok() {
            self.ending.has_thread.store(true, SeqCst);
            termination::catch();
        }
        forked_python::finish_before_exit(|| finish_at_exit());
        if self.layer.view.is_some_and(|view| view.is_joined) {
            // The client has been constructed, so this runs before its destructor.
            match self.layer.programs_at_exit {
                Some(at_exit) => _ = at_exit(leave_own_client),
                None => os::on_exit(leave_own_client),
            }
        }
    }

    /// Returns whether every command has had its record.
    fn release_driver(&self) -> bool {
        *self.ending.released.get_or_init(|| {
            self.layer.queues.stop();
            self.collector.run(&self.layer, Pass::Last)
        })
    }

    fn wait_until_finished(&'static self) {
        let (ending, sender) = (&self.ending, &self.layer.sender);
        self.release_driver();
        if !ending.has_thread.load(SeqCst) {
            return self.finish();
        }
        ending.is_wanted.store(true, SeqCst);
        termination::ARRIVED.notify_now();
        let (mut progress, first_deadline) = (lock(&ending.progress), Instant::now() + PATIENCE);
        while !progress.is_finished
            && let Some(left) =
                (progress.deadline.unwrap_or(first_deadline)).checked_duration_since(Instant::now())
        {
            let waited = ending.changed.wait_timeout(progress, left);
            progress = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        if !progress.is_finished {
            sender.end(os::now(), Fate::Abrupt);
            sender.wait_until_done(PATIENCE);
        }
    }

    fn finish(&self) {
        let layer = &self.layer;
        let fate = match self.release_driver() {
            false => Fate::Abrupt,
            true if termination::has_come() => Fate::Signalled,
            true => Fate::Exited,
        };
        layer.threads.end_all_zones();
        layer.sender.end(os::now(), fate);
        if let Some(view) = layer.view {
            view.tell_what_was_left_out();
            (view.has_viewer() && !view.is_joined).then(|| self.upload(view));
        }
        let limit = self.allow(reader::time_to_finish(&layer.settings, &layer.sender));
        if !layer.sender.wait_until_done(limit)
            && layer.sender.has_lost_reader()
            && layer.settings.run.is_none()
        {
            let process = &layer.header.process;
            say!("{process} has no summary, since its reader was killed");
        }
        lock(&self.ending.progress).is_finished = true;
        self.ending.changed.notify_all();
    }

    /// The next step may take this long.
    fn allow(&self, limit: Duration) -> Duration {
        lock(&self.ending.progress).deadline = Some(Instant::now() + limit + PATIENCE);
        limit
    }

    fn upload(&self, view: &View) {
        view.close();
        let is_patient = self.layer.settings.wait.is_some() && !termination::has_come();
        let limit = self.allow(if is_patient { PATIENT_UPLOAD } else { UPLOAD });
        let is_done = match self.layer.threads.any_is_inside_zone() {
            true => bundled::finish_when_quiet(QUIET, limit),
            false => bundled::finish(limit),
        };
        if !is_done {
            say!("the viewer had not taken everything after {limit:?}, so its trace ends early");
        }
    }

    fn leave_own_client(&'static self) {
        let (threads, Some(view)) = (self.layer.threads, self.layer.view) else {
            return;
        };
        if !view.is_joined || self.ending.has_left_client.swap(true, SeqCst) {
            return;
        }
        threads.end_all_zones();
        self.collector.run(&self.layer, Pass::Thorough);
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
}
