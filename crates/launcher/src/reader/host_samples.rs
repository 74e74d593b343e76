//! `--stacks`: samples of the program's threads, as records.

use std::collections::HashMap;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;

use host_sampler::{Caller, Pace, Place, Sample, Sampler};
use os::observe::Process;
use record::{Frame, Record, SampledFrame, SampledStacks, ThreadSample};
use recording::channel::{Greeting, Receiver};
use settings::Settings;

use super::symbols::Symbols;

/// They are taken on a thread of their own, so that a reader that is busy misses none.
pub struct HostSamples {
    samples: mpsc::Receiver<Sample>,
    /// Closing the sender ends the thread.
    thread: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
    /// The id of each frame, by that of its caller.
    ids: HashMap<(u32, Frame), u32>,
}

/// Unless every command is timed, nobody knows when a device was idle.
fn is_wanted(settings: &Settings, greeting: &Greeting) -> bool {
    settings.stacks && greeting.origin.header.selection().is_none()
}

/// Under Yama only an ancestor may read a process, or one that it has named. It can name only one, and
/// MPI libraries need it to name all, so it is asked only where that is needed.
pub fn ask_for_access(settings: &Settings, receiver: &Receiver) {
    let pid = receiver.greeting.origin.header.process.pid;
    if is_wanted(settings, &receiver.greeting) && Process::open(pid).is_err() {
        receiver.ask_for_access();
    }
}

impl HostSamples {
    pub fn start(settings: &Settings, receiver: &Receiver) -> Option<Self> {
        is_wanted(settings, &receiver.greeting).then_some(())?;
        let Greeting { origin, python, .. } = receiver.greeting.clone();
        let ((send, samples), (stop, stopped)) = (mpsc::channel(), mpsc::channel());
        let (fate, calls) = (receiver.watcher(), receiver.call_watcher());
        let sample = move || {
            let process = &origin.header.process;
            let mut sampler = match Sampler::new(process.pid, python, origin.began()) {
                Ok(sampler) => sampler,
                Err(_) if fate().is_some() => return,
                Err(cause) => return os::say!("the own code of {process} is not sampled: {cause}"),
            };
            let caller = |(thread, last_call, is_in_call)| Caller {
                thread,
                last_call,
                is_in_call,
            };
            let send = |samples: Vec<_>| samples.into_iter().for_each(|its| _ = send.send(its));
            let mut pace = Pace::of_this_thread();
            while stopped.recv_timeout(pace.next_pause()) == Err(RecvTimeoutError::Timeout)
                && fate().is_none()
            {
                send(sampler.look(|| calls().into_iter().map(caller).collect()));
            }
            send(sampler.finish());
        };
        Some(Self {
            samples,
            thread: Some((stop, os::background::spawn(sample).ok()?)),
            ids: HashMap::new(),
        })
    }

    pub fn stop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            let _ = thread.join();
        }
    }

    pub fn add_to(&mut self, receiver: &mut Receiver, symbols: &mut Symbols) {
        for Sample { about, stack } in self.samples.try_iter() {
            let native = stack.native.iter().flat_map(|place| named(place, symbols));
            let mut native = Vec::from_iter(native);
            if about.is_guess {
                // The thread may be anywhere in its innermost function, and not just in what was inlined there.
                let innermost = stack
                    .native
                    .first()
                    .map_or(1, |place| named(place, symbols).len());
                native.drain(..innermost - 1);
            }
            let python = stack.python.into_iter().map(|frame| (frame, None));
            let (frames, mut outer) = (Vec::from_iter(native.into_iter().chain(python)), 0);
            for (frame, module) in frames.into_iter().rev() {
                let key = (outer, frame);
                outer = match self.ids.get(&key) {
                    Some(&id) => id,
                    // It then counts for the innermost of its callers that is known.
                    None if self.ids.len() >= SampledStacks::MAX_FRAMES => break,
                    None => {
                        let (id, frame) = (self.ids.len() as u32 + 1, key.1.clone());
                        let module = module.map(Path::to_string_lossy).unwrap_or_default().into();
                        receiver.add(&Record::SampledFrame(&SampledFrame {
                            id,
                            outer,
                            frame,
                            module,
                        }));
                        self.ids.insert(key, id);
                        id
                    }
                };
            }
            let frame = outer;
            receiver.add(&Record::ThreadSample(ThreadSample { frame, ..about }));
        }
    }
}

/// A function with no symbol is called after its start, so that its samples stay together.
fn named<'a>(place: &'a Place, symbols: &mut Symbols) -> Vec<(Frame, Option<&'a Path>)> {
    let found = symbols.frames_at(&place.module, place.address);
    let frames = found.unwrap_or_else(|| vec![place.module.bare_frame(place.function)]);
    let module = Some(place.module.path.as_path());
    frames.into_iter().map(|frame| (frame, module)).collect()
}
