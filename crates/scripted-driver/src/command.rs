//! A command's life. Its whole run is fixed as soon as nothing of unknown length stands before it;
//! from then on its state is a comparison with the host clock.

use crate::script::{self, Script};
use crate::{ClResult, clock, lock, settings};
use opencl_sys::*;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};

/// When a command runs on the host clock, and how it ends.
#[derive(Clone, Copy)]
pub struct Run {
    pub start: u64,
    pub end: u64,
    pub status: cl_int,
}

/// Whether a command shares the failure of one that it waits for.
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    WaitList,
    QueueOrder,
}

struct Waiting {
    /// Predecessors with no run yet, and calls of `unblock` still to come.
    blockers: usize,
    earliest: u64,
    doomed: bool,
    followers: Vec<(Arc<Command>, Link)>,
}

pub struct Command {
    pub queued: u64,
    pub script: Script,
    duration_ns: u64,
    /// The four stamps that its slot held before it, with `recycled_times`.
    recycled: Option<[u64; 4]>,
    /// Set only while `waiting` is locked.
    run: OnceLock<Run>,
    waiting: Mutex<Waiting>,
    run_is_known: Condvar,
}

static LAST_RELEASED: Mutex<[u64; 4]> = Mutex::new([0; 4]);
static HELD: Mutex<Vec<(u32, Arc<Command>)>> = Mutex::new(Vec::new());

/// Lets go of the commands whose script says `hold=number`, and counts them.
pub fn release_held(number: u32) -> usize {
    let released: Vec<_> = lock(&HELD)
        .extract_if(.., |(held, _)| *held == number)
        .collect();
    let now = clock::host_now();
    released
        .iter()
        .for_each(|(_, command)| command.unblock(now));
    released.len()
}

impl Command {
    /// The command starts out blocked once, so that its links can be made first.
    pub fn new(queued: u64, script: Script) -> Arc<Self> {
        let blockers = 1 + usize::from(script.hold.is_some());
        let command = Arc::new(Self {
            queued,
            script,
            duration_ns: script
                .duration_ns
                .unwrap_or(settings::DURATION_NS.load(Relaxed)),
            recycled: settings::RECYCLED_TIMES
                .is_on()
                .then(|| *lock(&LAST_RELEASED)),
            run: OnceLock::new(),
            waiting: Mutex::new(Waiting {
                blockers,
                earliest: queued,
                doomed: false,
                followers: Vec::new(),
            }),
            run_is_known: Condvar::new(),
        });
        if let Some(number) = script.hold {
            lock(&HELD).push((number, command.clone()));
        }
        command
    }

    pub fn follow(self: &Arc<Self>, predecessor: &Self, link: Link) {
        lock(&self.waiting).blockers += 1;
        let mut waiting = lock(&predecessor.waiting);
        match predecessor.run() {
            None => waiting.followers.push((self.clone(), link)),
            Some(run) => _ = self.remove_blocker(run.end, link == Link::WaitList && run.status < 0),
        }
    }

    pub fn unblock(&self, at: u64) {
        if let Some(run) = self.remove_blocker(at, false) {
            self.settle(run);
        }
    }

    /// Fixes this run and those that follow from it. False if it was fixed already.
    pub fn settle(&self, run: Run) -> bool {
        // A list instead of recursion: a held command may have a million behind it.
        let mut ready = Vec::new();
        let is_first = self.publish(run, &mut ready);
        while let Some((command, run)) = ready.pop() {
            command.publish(run, &mut ready);
        }
        is_first
    }

    fn publish(&self, run: Run, ready: &mut Vec<(Arc<Self>, Run)>) -> bool {
        let mut waiting = lock(&self.waiting);
        let is_first = self.run.set(run).is_ok();
        let followers = std::mem::take(&mut waiting.followers);
        drop(waiting);
        self.run_is_known.notify_all();
        ready.extend(followers.into_iter().filter_map(|(follower, link)| {
            let next =
                follower.remove_blocker(run.end, link == Link::WaitList && run.status < 0)?;
            Some((follower, next))
        }));
        is_first
    }

    /// The command's run, if that was its last blocker.
    fn remove_blocker(&self, at: u64, failed: bool) -> Option<Run> {
        let mut waiting = lock(&self.waiting);
        waiting.blockers -= 1;
        waiting.earliest = waiting.earliest.max(at);
        waiting.doomed |= failed;
        let earliest = waiting.earliest;
        let start = earliest.saturating_add(self.script.delay_ns);
        (waiting.blockers == 0).then_some(if waiting.doomed {
            Run {
                start: earliest,
                end: earliest,
                status: CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            }
        } else {
            let status = self.script.failure.unwrap_or(CL_COMPLETE);
            Run {
                start,
                end: start.saturating_add(self.duration_ns),
                status,
            }
        })
    }

    pub fn run(&self) -> Option<Run> {
        self.run.get().copied()
    }

    pub fn has_ended(&self) -> bool {
        self.run().is_some_and(|run| run.end <= clock::host_now())
    }

    pub fn wait(&self) -> ClResult {
        let mut waiting = lock(&self.waiting);
        let run = loop {
            match self.run() {
                Some(run) => break run,
                None => {
                    waiting = self
                        .run_is_known
                        .wait(waiting)
                        .unwrap_or_else(PoisonError::into_inner)
                }
            }
        };
        drop(waiting);
        clock::wait_until(run.end);
        crate::require(
            self.status() == CL_COMPLETE,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        )
    }

    pub fn status(&self) -> cl_int {
        let Some(run) = self.run() else {
            return CL_QUEUED;
        };
        match clock::host_now() {
            now if now < run.start => CL_SUBMITTED,
            now if now < run.end => CL_RUNNING,
            _ if settings::FAILED_LOOKS_COMPLETE.is_on() => CL_COMPLETE,
            _ => run.status,
        }
    }

    /// Leaves its times for the next command to be found with.
    pub fn recycle(&self) {
        if let Some(run) = self.run()
            && self.recycled.is_some()
            && self.status() == CL_COMPLETE
        {
            let [start, end] = [run.start, run.end].map(clock::device_time);
            *lock(&LAST_RELEASED) = [0, 0, start, end];
        }
    }

    /// One of the four profiling stamps, as the script and the quirks have it.
    pub fn stamp(&self, stamp: usize) -> ClResult<u64> {
        self.script.profiling_error.map_or(Ok(()), Err)?;
        if let Some(stamps) = self.recycled
            && matches!(self.status(), CL_QUEUED | ..CL_COMPLETE)
        {
            return Ok(stamps[stamp]);
        }
        let Some(run) = self.run().filter(|_| self.has_ended()) else {
            return self.unfinished_stamp(stamp);
        };
        if run.status < 0 {
            let looks_complete = settings::FAILED_LOOKS_COMPLETE.is_on();
            if settings::FAILED_TIMES_ZERO.is_on() || (looks_complete && stamp == script::START) {
                return Ok(0);
            }
            crate::require(looks_complete, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        }
        let queued = match settings::QUEUED_WHEN_READY.is_on() {
            true => lock(&self.waiting).earliest,
            false => self.queued,
        };
        let truth = [queued, queued, run.start, run.end].map(clock::device_time);
        Ok(self.script.reported(stamp, truth))
    }

    fn unfinished_stamp(&self, stamp: usize) -> ClResult<u64> {
        if settings::UNFINISHED_TIMES_STALE.is_on() {
            Ok(clock::device_time(
                self.queued - 1_000_000 + 1_000 * stamp as u64,
            ))
        } else {
            crate::require(
                settings::UNFINISHED_TIMES_ZERO.is_on(),
                CL_PROFILING_INFO_NOT_AVAILABLE,
            )
            .map(|()| 0)
        }
    }
}

impl Drop for Command {
    /// Unlinks in a loop: the chain behind an abandoned user event would overflow the stack.
    fn drop(&mut self) {
        let mut followers = std::mem::take(&mut lock(&self.waiting).followers);
        while let Some((follower, _)) = followers.pop() {
            if let Some(follower) = Arc::into_inner(follower) {
                followers.append(&mut lock(&follower.waiting).followers);
            }
        }
    }
}
