//! Calls and the program's zones, on their threads.

use record::time::HostTime;
use record::viewer::{describe_call, failed_build, function_source, without_file};
use record::{Call, Function, Nesting, Poll, Polls, Role, Unreturned, Zone};
use rustc_hash::FxHashMap;

use crate::out::Out;
use crate::rows::{Body, Note, Span, TrackId};
use crate::run::MAX_TIME;
use crate::wire::Location;

#[derive(Default)]
pub struct Calls {
    /// By stream.
    threads: Vec<Thread>,
    /// By the function's id.
    locations: FxHashMap<u32, Location>,
}

#[derive(Default)]
struct Thread {
    id: u32,
    name: String,
    /// Its track and its id in the trace, which is zero if the server has no room for it.
    shown: Option<(TrackId, u32)>,
    /// With the id of the zones that they lie in.
    polls: Option<(Polls, Location, u32)>,
}

impl Thread {
    fn shown(&mut self, out: &mut Out<'_>) -> (TrackId, u32) {
        *self.shown.get_or_insert_with(|| {
            let name = match &*self.name {
                "" => format!("thread {}", self.id),
                name => name.into(),
            };
            let id = out.stage.add_thread(self.id, &name);
            (out.rows.add_track(name, id), id.unwrap_or(0))
        })
    }

    fn add(
        &mut self,
        out: &mut Out<'_>,
        times: [HostTime; 2],
        location: Location,
        depth: usize,
        body: Body,
    ) {
        let ((track, _), [start, end]) = (self.shown(out), times.map(|time| out.clock.at(time)));
        let span = Span {
            track,
            start,
            end,
            location,
            depth: depth as u16,
            body,
        };
        out.add(span);
    }

    fn add_call(
        &mut self,
        out: &mut Out<'_>,
        times: [HostTime; 2],
        location: Location,
        depth: u32,
        note: Note,
    ) {
        let depth = Nesting::MAX_DEPTH + 1 + depth.min(255) as usize;
        self.add(out, times, location, depth, Body::Host(note));
    }

    fn end_polls(&mut self, out: &mut Out<'_>) {
        if let Some((polls, location, _)) = self.polls.take() {
            let note = Note {
                text: polls.describe().into(),
                polls: Some(polls.count),
                ..Note::default()
            };
            self.add_call(out, [polls.began, polls.ended], location, u32::MAX, note);
        }
    }
}

impl Calls {
    fn thread(&mut self, stream: usize) -> &mut Thread {
        let count = self.threads.len().max(stream + 1);
        self.threads.resize_with(count, Thread::default);
        &mut self.threads[stream]
    }

    /// The id in the trace of the stream's thread.
    pub fn thread_id(&mut self, out: &mut Out<'_>, stream: usize) -> u32 {
        self.thread(stream).shown(out).1
    }

    /// Returns whether the stream has passed to another thread. It also names its own again after lost records.
    pub fn name_thread(&mut self, out: &mut Out<'_>, stream: usize, id: u32, name: &str) -> bool {
        let thread = self.thread(stream);
        let is_other = (thread.id, &*thread.name) != (id, name);
        if is_other {
            thread.end_polls(out);
            (thread.id, thread.name, thread.shown) = (id, name.into(), None);
        }
        is_other
    }

    pub fn add_call(&mut self, out: &mut Out<'_>, stream: usize, call: &Call<'_>) {
        let locate = || out.stage.locate(function_source(call.function));
        let location = *self
            .locations
            .entry(call.function.id)
            .or_insert_with(locate);
        let (thread, zones) = (self.thread(stream), Nesting::id_of(call.zones));
        if call.poll.is_none() || thread.polls.is_some_and(|run| run.2 != zones) {
            thread.end_polls(out);
        }
        if let Some(poll) = call.poll {
            let run = Polls::extended(thread.polls.map(|run| run.0), call);
            thread.polls = Some((run, location, zones));
            if poll == Poll::Last {
                thread.end_polls(out);
            }
            return;
        }
        let mut text = String::new();
        describe_call(call, &mut text);
        let note = Note {
            text: text.into(),
            stack: call.stack,
            polls: None,
            has_failed: call.status != 0,
        };
        thread.add_call(out, [call.began, call.returned], location, call.depth, note);
        if call.function.role == Role::Builds && call.status != 0 && !call.note.is_empty() {
            let ((_, id), time) = (thread.shown(out), out.clock.at(call.returned));
            let text = out
                .stage
                .labelled(&failed_build(&call.function.name, call.note));
            out.stage.items.warn(id, time.min(MAX_TIME), &text);
        }
    }

    pub fn add_zone(&mut self, out: &mut Out<'_>, stream: usize, zone: &Zone<'_>) {
        let location = out.stage.locate(without_file(&zone.nesting.name));
        let body = match zone.is_interleaved {
            true => Body::Interleaved,
            false => Body::Host(Note::default()),
        };
        let (thread, depth) = (self.thread(stream), zone.nesting.levels().count());
        thread.end_polls(out);
        thread.add(out, [zone.began, zone.ended], location, depth, body);
    }

    pub fn add_unreturned(
        &mut self,
        out: &mut Out<'_>,
        call: &Unreturned<'_>,
        times: [HostTime; 2],
    ) {
        let location = out.stage.locate(function_source(&Function::new(
            0,
            call.function,
            Vec::new(),
        )));
        let known = self
            .threads
            .iter()
            .position(|thread| thread.id == call.thread);
        let thread = self.thread(known.unwrap_or(self.threads.len()));
        thread.id = call.thread;
        let note = Note {
            text: "It had not returned when the recording ended.".into(),
            stack: call.stack,
            ..Note::default()
        };
        thread.add_call(out, times, location, 0, note);
    }

    pub fn finish(mut self, out: &mut Out<'_>) {
        self.threads
            .iter_mut()
            .for_each(|thread| thread.end_polls(out));
    }
}
