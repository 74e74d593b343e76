//! `tracy_opencl.profile()`: two marks among the records, and a question to the reader.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::sync::Mutex;
use std::time::Duration;

use os::locks::lock;
use record::ProfileStep::{self, Ask, Begin, Discard, End, Take};
use record::{ProfileMark, Record};
use recording::channel::{Answer, Answers};

use crate::boundary::guarded;
use crate::layer::Layer;
use crate::library::serve;
use crate::life;
use crate::threads::Thread;

/// Python answers no interrupt meanwhile.
const WAIT: Duration = Duration::from_millis(50);

/// What [`tracy_opencl_layer_ask_profile`] returns, if not how many commands are unfinished.
const READY: i64 = 0;
const NO_ANSWER_YET: i64 = -1;
const NOT_TRACED: i64 = -2;
const NO_READER: i64 = -3;
const LOST: i64 = -4;

static PROFILES: Mutex<Option<Profiles>> = Mutex::new(None);

struct Profiles {
    /// A forked child that starts again has another.
    layer: &'static Layer,
    answers: Answers,
    /// By id.
    asked: BTreeMap<u64, State>,
}

enum State {
    Asked,
    Unfinished(u64),
    /// As JSON and as text.
    Ready([CString; 2]),
    Lost,
}

/// False if the mark was dropped.
fn mark(thread: &Thread, id: u64, step: ProfileStep) -> bool {
    let at = os::now();
    thread.emit(&Record::Profile(ProfileMark { id, at, step }));
    !thread.state().stream.has_gap()
}

fn with_profiles<T>(layer: &'static Layer, work: impl FnOnce(&mut Profiles) -> T) -> T {
    let mut profiles = lock(&PROFILES);
    profiles.take_if(|its| !std::ptr::eq(its.layer, layer));
    work(profiles.get_or_insert_with(|| Profiles {
        layer,
        answers: layer.sender.answers(),
        asked: BTreeMap::new(),
    }))
}

/// Zero where nothing is traced.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_begin_profile() -> u64 {
    guarded(life::start_now);
    serve(|layer, thread, _| {
        let id = layer.threads.new_id(thread);
        mark(thread, id, Begin);
        for thread in layer.threads.all() {
            thread.sampling.time_next_of_each();
        }
        id
    })
}

#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_end_profile(id: u64) {
    serve(|layer, thread, _| {
        mark(thread, id, End);
        layer.release_finished();
    })
}

/// It waits a little for the answer, and may be called until that is [`READY`]. With `is_last`, unfinished commands are given up.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_ask_profile(id: u64, is_last: bool) -> i64 {
    let step = if is_last { Take } else { Ask };
    let asked = serve(|layer, thread, _| {
        layer.release_finished();
        // What other threads have collected must come before the question.
        layer.threads.wait_for_records();
        with_profiles(layer, |profiles| Some(profiles.ask(thread, id, step)))
    });
    asked.unwrap_or(NOT_TRACED)
}

/// The summary of a profile that is [`READY`], until it is discarded.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_profile_summary(id: u64, as_text: bool) -> *const c_char {
    let text = |profiles: &mut Profiles| match profiles.asked.get(&id)? {
        State::Ready(texts) => Some(texts[usize::from(as_text)].as_ptr()),
        _ => None,
    };
    serve(|layer, _, _| with_profiles(layer, text)).unwrap_or(std::ptr::null())
}

#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_discard_profile(id: u64) {
    serve(|layer, thread, _| {
        with_profiles(layer, |profiles| profiles.asked.remove(&id));
        mark(thread, id, Discard);
    })
}

impl Profiles {
    fn ask(&mut self, thread: &Thread, id: u64, step: ProfileStep) -> i64 {
        let sender = &self.layer.sender;
        if sender.id().is_none() || sender.has_lost_reader() {
            return NO_READER;
        }
        if !self.asked.contains_key(&id) && mark(thread, id, step) {
            self.asked.insert(id, State::Asked);
            sender.wake_reader();
        }
        if matches!(self.asked.get(&id), None | Some(State::Asked)) {
            for answer in self.answers.take(WAIT) {
                self.asked
                    .entry(answer.profile)
                    .and_modify(|state| *state = answer.into());
            }
        }
        match self.asked.get(&id) {
            None | Some(State::Asked) => NO_ANSWER_YET,
            Some(State::Ready(_)) => READY,
            Some(State::Lost) => LOST,
            Some(&State::Unfinished(count)) => {
                self.asked.remove(&id);
                count as i64
            }
        }
    }
}

impl From<Answer> for State {
    fn from(answer: Answer) -> Self {
        match (answer.summary, answer.unfinished) {
            (Some((json, text)), _) => {
                Self::Ready([json, text].map(|text| CString::new(text).unwrap_or_default()))
            }
            (None, 0) => Self::Lost,
            (None, count) => Self::Unfinished(count),
        }
    }
}
