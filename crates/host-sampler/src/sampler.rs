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
use crate::threads::{Glimpse, Guess, Thread, Threads};

/// After this many looks, a thread that is still in the kernel or without a processor is not waited for any longer.
const MAX_WAITING: usize = 32;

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
            done: Vec::new(),
            refusal: None,
            has_told_of_guesses: false,
        })
    }

    /// Returns the samples that are complete, which may be of earlier looks.
    pub fn look(&mut self, callers: impl FnOnce() -> Vec<Caller>) -> Vec<Sample> {
        self.stacks.refresh();
        let mut threads = std::mem::take(&mut self.threads);
        let (callers, ended) = (callers(), os::now());
        let began = std::mem::replace(&mut self.last_look, ended);

        let mut states = self.states(&mut threads, &callers);
        // Another may have taken the place of one that has ended, which leaves their number the same.
        if !threads.ended.is_empty() {
            states = self.states(&mut threads, &callers);
        }
        let living = callers
            .iter()
            .filter(|its| threads.all.contains_key(&its.thread));
        let awaited = living.max_by_key(|caller| caller.last_call);
        let awaited = awaited.map_or(self.stacks.memory.process.id, |caller| caller.thread);
        let is_running = |state: &&State| **state == State::Running;
        let running = states.values().filter(is_running).count() as u32;

        for (&id, thread) in threads.all.iter_mut().filter(|its| !its.1.is_ignored) {
            let sample = ThreadSample {
                thread: id,
                began,
                ended,
                ..ThreadSample::default()
            };
            self.take_snapshot(thread);
            let state = states.get(&id).copied();
            match state {
                Some(State::Running) => {
                    self.sample_running(thread, ThreadSample { running, ..sample })
                }
                Some(State::Blocked(at)) => {
                    self.sample_blocked(thread, at, (id == awaited).then_some(sample))
                }
                None => {}
            }
            if state != Some(State::Running) || thread.waiting.len() >= MAX_WAITING {
                self.complete_by_guesses(thread, &[]);
            }
        }
        threads.ended.drain(..).for_each(|thread| self.end(thread));
        self.threads = threads;
        std::mem::take(&mut self.done)
    }

    /// For when the program has ended.
    pub fn finish(mut self) -> Vec<Sample> {
        let all = std::mem::take(&mut self.threads.all);
        all.into_values().for_each(|thread| self.end(thread));
        self.done
    }

    /// Of the program's threads that are outside OpenCL.
    fn states(&self, threads: &mut Threads, callers: &[Caller]) -> BTreeMap<u32, State> {
        threads.refresh(&self.stacks.memory.process);
        let (mut states, mut ended) = (BTreeMap::new(), Vec::new());
        for (&id, thread) in threads.all.iter_mut().filter(|its| !its.1.is_ignored) {
            let caller = callers.iter().find(|caller| caller.thread == id);
            thread.is_programs |= caller.is_some();
            if !caller.is_some_and(|caller| caller.is_in_call) {
                match thread.handle.state() {
                    Some(state) => _ = states.insert(id, state),
                    None => ended.push(id),
                }
            }
        }
        ended.into_iter().for_each(|id| threads.forget(id));
        states
    }

    fn end(&mut self, mut thread: Thread) {
        self.take_snapshot(&mut thread);
        self.complete_by_guesses(&mut thread, &[]);
    }

    /// A snapshot tells where the waiting samples were, unless the thread has left the kernel or entered OpenCL since.
    fn take_snapshot(&mut self, thread: &mut Thread) {
        let snapshots = thread.snapshots.as_mut().and_then(Option::as_mut);
        let Some(snapshot) = snapshots.and_then(Snapshots::take) else {
            return;
        };
        match self.stacks.of_snapshot(thread, &snapshot) {
            Some(native) if !snapshot.is_late => {
                for Glimpse { about, python, .. } in std::mem::take(&mut thread.waiting) {
                    self.add(thread, about, &native, python);
                }
            }
            later => {
                for Glimpse { guessed, .. } in
                    thread.waiting.iter_mut().filter(|_| snapshot.is_late)
                {
                    guessed.likely = std::mem::take(&mut guessed.in_kernel);
                }
                self.complete_by_guesses(thread, &later.unwrap_or_default());
            }
        }
    }

    /// Where the thread was `later` is the last resort.
    fn complete_by_guesses(&mut self, thread: &mut Thread, later: &[u64]) {
        for Glimpse {
            about,
            python,
            guessed,
        } in std::mem::take(&mut thread.waiting)
        {
            let is_guess = python.is_empty();
            let native = if is_guess && guessed.likely.is_empty() {
                later
            } else {
                &guessed.likely
            };
            // With no stack at all, a thread that has never called OpenCL may be a driver's.
            if thread.is_programs || !is_guess || !native.is_empty() {
                self.add(thread, ThreadSample { is_guess, ..about }, native, python);
            }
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
        self.glimpse(thread, sample);
    }

    fn glimpse(&mut self, thread: &mut Thread, about: ThreadSample) {
        let python = self.stacks.python_frames(thread);
        let guessed = match python.is_empty() {
            true => self.stacks.guessed(thread),
            false => Guess::default(),
        };
        thread.waiting.push(Glimpse {
            about,
            python,
            guessed,
        });
    }

    fn sample_without_registers(&mut self, thread: &mut Thread, sample: ThreadSample) {
        self.glimpse(thread, sample);
        let is_guess = thread.waiting.iter().any(|its| its.python.is_empty());
        self.complete_by_guesses(thread, &[]);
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

    /// Without a `sample`, its stack may still be needed to tell whose the thread is.
    fn sample_blocked(
        &mut self,
        thread: &mut Thread,
        at: Option<observe::Registers>,
        sample: Option<ThreadSample>,
    ) {
        let is_needed = std::mem::take(&mut thread.is_new) || !thread.waiting.is_empty();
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
            let Some(native) = self.stacks.of_blocked(thread, registers) else {
                return;
            };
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
