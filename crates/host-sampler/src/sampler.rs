//! One look after another at all threads.
//!
//! A look samples each thread of the program that runs outside OpenCL. Most blocked threads only wait
//! for work, so it samples just one of those: the last to have called OpenCL, which the device waits for.

use std::collections::BTreeMap;

use os::observe::{self, Process, Snapshots, State};
use os::say;
use record::time::HostTime;
use record::{Frame, Interpreter, ThreadSample};

use crate::python::Python;
use crate::stacks::{Stack, Stacks};
use crate::threads::{Thread, Threads};

/// After this many looks, a thread that is still in the kernel or without a processor is not waited for any longer.
const MAX_WAITING: usize = 256;

/// A thread that has called OpenCL.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    pub thread: u32,
    pub last_call: HostTime,
    pub is_in_call: bool,
}

#[derive(Debug)]
pub struct Sample {
    /// Its `frame` is not filled in.
    pub about: ThreadSample,
    pub stack: Stack,
}

pub struct Sampler {
    stacks: Stacks,
    threads: Threads,
    last_look: HostTime,
    /// By thread, the samples that wait for its snapshot, each with its Python frames.
    waiting: BTreeMap<u32, Vec<(ThreadSample, Vec<Frame>)>>,
    done: Vec<Sample>,
    /// Why there are no snapshots, until that has been said.
    refusal: Option<String>,
    has_told_of_guesses: bool,
}

impl Sampler {
    /// The error names the cause and its cure. The first samples stand for the time `since`.
    pub fn new(pid: u32, python: Option<Interpreter>, since: HostTime) -> Result<Self, String> {
        let process =
            Process::open(pid).map_err(|error| observe::explain_closed_process(&error))?;
        let python = python.and_then(|interpreter| {
            let python = Python::new(interpreter);
            if python.is_none() {
                say!("the host's own code shows native frames only: Python's can be sampled in CPython 3.9 to 3.13, with the GIL");
            }
            python
        });
        Ok(Self {
            stacks: Stacks::new(process, python),
            threads: Threads::default(),
            last_look: since,
            waiting: BTreeMap::new(),
            done: Vec::new(),
            refusal: None,
            has_told_of_guesses: false,
        })
    }

    /// Returns the samples that are complete, which may be of earlier looks.
    pub fn look(&mut self, callers: impl FnOnce() -> Vec<Caller>) -> Vec<Sample> {
        self.stacks.refresh();
        self.threads.refresh(&self.stacks.memory.process);
        let mut threads = std::mem::take(&mut self.threads);
        let (callers, ended) = (callers(), os::now());
        let began = std::mem::replace(&mut self.last_look, ended);

        let mut states = BTreeMap::new();
        for (&id, thread) in threads.all.iter_mut().filter(|its| !its.1.is_ignored) {
            let caller = callers.iter().find(|caller| caller.thread == id);
            thread.is_programs |= caller.is_some();
            if !caller.is_some_and(|caller| caller.is_in_call) {
                states.insert(id, thread.handle.state());
            }
        }
        states.retain(|&id, state| {
            state.is_none().then(|| threads.forget(id));
            state.is_some()
        });
        let living = callers
            .iter()
            .filter(|its| threads.all.contains_key(&its.thread));
        let awaited = living.max_by_key(|caller| caller.last_call);
        let awaited = awaited.map_or(self.stacks.memory.process.id, |caller| caller.thread);
        let is_running = |state: &&Option<State>| **state == Some(State::Running);
        let running = states.values().filter(is_running).count() as u32;

        for (&id, thread) in threads.all.iter_mut().filter(|its| !its.1.is_ignored) {
            let sample = ThreadSample {
                thread: id,
                began,
                ended,
                ..ThreadSample::default()
            };
            self.take_snapshot(thread);
            match states.get(&id).copied().flatten() {
                Some(State::Running) => {
                    self.sample_running(thread, ThreadSample { running, ..sample })
                }
                Some(State::Blocked(at)) => {
                    self.sample_blocked(thread, at, (id == awaited).then_some(sample))
                }
                None => {}
            }
        }
        let is_lost = |id: &u32| threads.all.get(id).is_none_or(|thread| thread.is_ignored);
        for id in Vec::from_iter(self.waiting.keys().copied().filter(is_lost)) {
            self.waiting.remove(&id);
        }
        self.threads = threads;
        std::mem::take(&mut self.done)
    }

    /// For when the program has ended.
    pub fn finish(mut self) -> Vec<Sample> {
        for thread in std::mem::take(&mut self.threads.all).values_mut() {
            self.take_snapshot(thread);
        }
        self.done
    }

    fn take_snapshot(&mut self, thread: &mut Thread) {
        let snapshots = thread.snapshots.as_mut().and_then(Option::as_mut);
        if let Some(snapshot) = snapshots.and_then(Snapshots::take) {
            let native = self.stacks.of_snapshot(thread, &snapshot);
            self.complete(thread, &native);
        }
    }

    /// Gives the thread's waiting samples these frames.
    fn complete(&mut self, thread: &Thread, native: &[u64]) {
        for (about, python) in self.waiting.remove(&thread.handle.id).unwrap_or_default() {
            self.add(thread, about, native, python);
        }
    }

    fn add(&mut self, thread: &Thread, about: ThreadSample, native: &[u64], python: Vec<Frame>) {
        if !thread.is_ignored {
            let stack = self.stacks.combined(native, python);
            self.done.push(Sample { about, stack });
        }
    }

    fn sample_running(&mut self, thread: &mut Thread, sample: ThreadSample) {
        let open = || {
            let note = |error| self.refusal = Some(observe::explain_no_snapshots(&error));
            Snapshots::open(&thread.handle).map_err(note).ok()
        };
        let Some(snapshots) = thread.snapshots.get_or_insert_with(open) else {
            return self.sample_without_registers(thread, sample);
        };
        snapshots.ask();
        let waiting = self.waiting.entry(sample.thread).or_default();
        waiting.push((sample, self.stacks.python_frames(thread)));
        if waiting.len() >= MAX_WAITING {
            self.complete(thread, &[]);
        }
    }

    fn sample_without_registers(&mut self, thread: &mut Thread, sample: ThreadSample) {
        let python = self.stacks.python_frames(thread);
        let is_guess = python.is_empty();
        let native = match is_guess {
            true => self.stacks.guessed(thread),
            false => Vec::new(),
        };
        self.add(thread, ThreadSample { is_guess, ..sample }, &native, python);
        // A thread that has just ended is refused too.
        if let Some(refusal) = self.refusal.take()
            && is_guess
            && !self.has_told_of_guesses
            && thread.handle.state().is_some()
        {
            self.has_told_of_guesses = true;
            say!("the native functions that the host runs are only guessed, since {refusal}");
        }
    }

    /// Without a `sample`, its stack may still be needed: to tell whose a new thread is, and for what it ran just before.
    fn sample_blocked(
        &mut self,
        thread: &mut Thread,
        at: Option<observe::Registers>,
        sample: Option<ThreadSample>,
    ) {
        let is_needed =
            std::mem::take(&mut thread.is_new) || self.waiting.contains_key(&thread.handle.id);
        let Some(registers) = at else {
            return sample
                .into_iter()
                .for_each(|its| self.sample_without_registers(thread, its));
        };
        if !is_needed && sample.is_none() {
            return;
        }
        self.stacks.memory.keep_stack(registers.stack);
        let python = self.stacks.python_frames(thread);
        // If it has gone on meanwhile, its stack was changing as it was read.
        if thread.handle.state() == Some(State::Blocked(at)) {
            let (native, is_in_driver) = self.stacks.of_blocked(thread, registers);
            self.complete(thread, &native);
            if is_in_driver {
                return;
            }
            thread.last_blocked = Some((registers, native, python));
        }
        if let Some(sample) = sample {
            let known = thread.last_blocked.clone().filter(|its| its.0 == registers);
            let (_, native, python) =
                known.unwrap_or((registers, vec![registers.instruction], Vec::new()));
            self.add(thread, sample, &native, python);
        }
    }
}
