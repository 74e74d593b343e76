//! One thread's part of a timeline.

use record::text::StatusName;
use record::time::HostTime;
use record::{Built, Call, Consumer, Nesting, Poll, Polls, Record, Sample, Selection, Timed, Zone};

use super::counters::{Change, Counter};
use super::event::{Event, Slice};
use super::file::Timeline;

/// Rows that are of no queue, under numbers that none has.
const BUILDS: (u32, &str) = (0, "Builds with a callback");
const INTERLEAVED_ZONES: (u32, &str) = (u32::MAX, "Interleaved zones");
const FLUSH_AT: usize = 64 * 1024;
/// Beyond this many slices that wait for their stacks' names, they make do with addresses.
const MAX_DEFERRED: usize = 1 << 17;

#[derive(Debug)]
pub struct ThreadTimeline<'a> {
    timeline: &'a Timeline,
    thread: u32,
    /// Until it has been written.
    name: Option<String>,
    polls: Option<Polls>,
    /// The id of the last call's zones.
    zones: u32,
    text: String,
    buffer: Vec<u8>,
    /// Open slices whose stacks have no names yet.
    deferred: Vec<(u32, Vec<u8>)>,
    changes: Vec<Change>,
    /// What the call that is under way has added to the device memory.
    allocated: i64,
}

impl<'a> ThreadTimeline<'a> {
    pub fn new(timeline: &'a Timeline) -> Self {
        Self {
            timeline,
            thread: 0,
            name: None,
            polls: None,
            zones: 0,
            text: String::new(),
            buffer: Vec::new(),
            deferred: Vec::new(),
            changes: Vec::new(),
            allocated: 0,
        }
    }

    /// Writes out what it has, but for a run of polls that may go on.
    pub fn flush(&mut self) {
        self.write(self.deferred.len() > MAX_DEFERRED);
    }

    pub fn finish(&mut self) {
        self.end_polls();
        self.write(true);
    }

    fn write(&mut self, is_last_chance: bool) {
        self.deferred.retain(|(stack, slice)| {
            let stack = self.timeline.stack(*stack);
            let is_due = is_last_chance || stack.as_ref().is_some_and(|(_, has_names)| *has_names);
            if is_due {
                self.buffer.extend(slice);
                Event::end(&mut self.buffer, stack.as_ref().map(|(text, _)| &**text));
            }
            !is_due
        });
        self.timeline.sink.flush(&mut self.buffer);
        self.timeline.count(&mut self.changes);
    }

    /// Ends the slice that begins at `start` in the buffer.
    fn end_slice(&mut self, start: usize, stack: u32) {
        match (stack > 0).then(|| self.timeline.stack(stack)) {
            None => Event::end(&mut self.buffer, None),
            Some(Some((text, true))) => Event::end(&mut self.buffer, Some(&text)),
            Some(_) => self.deferred.push((stack, self.buffer.split_off(start))),
        }
    }

    /// For a record that is not to be shown, but bears on the counters.
    pub fn pass_over(&mut self, record: &Record<'_>) {
        self.count(record, false);
    }

    pub fn hand_over(&mut self) {
        self.timeline.count(&mut self.changes);
    }

    fn count(&mut self, record: &Record<'_>, is_shown: bool) {
        let mut change = |counter, time, by| {
            self.changes.extend((by != 0).then_some(Change {
                time,
                counter,
                by,
                is_shown,
            }))
        };
        match *record {
            Record::Made(object) => {
                self.allocated = self.allocated.saturating_add_unsigned(object.bytes)
            }
            Record::Released(object) => {
                self.allocated = self.allocated.saturating_sub_unsigned(object.bytes)
            }
            Record::Call(call) => {
                change(
                    Counter::Memory,
                    call.returned,
                    std::mem::take(&mut self.allocated),
                );
                if let Some(command) = &call.command {
                    change(
                        Counter::InFlight,
                        call.began,
                        (command.selection != Selection::LeftOut).into(),
                    );
                    change(Counter::BytesMoved, call.began, command.bytes as i64);
                }
            }
            Record::Timed(command) => {
                let ended = command
                    .timing
                    .map_or(HostTime::default(), |timing| timing.span.end);
                change(Counter::InFlight, ended.max(command.enqueued) + 1, -1);
            }
            _ => {}
        }
        if self.changes.len() >= FLUSH_AT / 64 {
            self.hand_over();
        }
    }

    fn add_sample(&mut self, sample: &Sample<'_>) {
        let place = &self.timeline.place;
        for (metric, value) in sample.known() {
            Event::of_process(&mut self.buffer, place.pid, false).counter(
                &metric.plot_name(sample.device),
                place.elapsed(sample.began),
                value.into(),
            );
        }
    }

    fn add_call(&mut self, call: &Call<'_>) {
        if std::mem::replace(&mut self.zones, Nesting::id_of(call.zones)) != self.zones {
            self.end_polls();
        }
        if let Some(poll) = call.poll {
            self.polls = Some(Polls::extended(self.polls, call));
            if poll == Poll::Last {
                self.end_polls();
            }
            return;
        }
        self.end_polls();
        let mut text = std::mem::take(&mut self.text);
        text.clear();
        call.describe(&mut text);
        let error = (call.status != 0).then(|| StatusName(call.status).to_string());
        let timed = call
            .command
            .filter(|command| command.selection != Selection::LeftOut);
        let slice = self
            .timeline
            .place
            .slice(&call.function.name, call.began, call.returned);
        self.add_on_thread(
            "host",
            &Slice {
                detail: Some(text.as_str()).filter(|text| !text.is_empty()),
                error: error.as_deref(),
                arrow: timed.map(|command| self.timeline.arrow(command.id)),
                ..slice
            },
            call.stack,
        );
        self.text = text;
    }

    fn end_polls(&mut self) {
        if let Some(polls) = self.polls.take() {
            let slice = self
                .timeline
                .place
                .slice("clGetEventInfo", polls.began, polls.ended);
            self.add_on_thread(
                "host",
                &Slice {
                    detail: Some(&polls.describe()),
                    ..slice
                },
                0,
            );
        }
    }

    fn add_on_thread(&mut self, category: &str, slice: &Slice<'_>, stack: u32) {
        let pid = self.timeline.place.pid;
        if let Some(name) = self.name.take() {
            Event::of_thread(&mut self.buffer, pid, self.thread).metadata("thread_name", &name);
        }
        let start = self.buffer.len();
        Event::of_thread(&mut self.buffer, pid, self.thread).slice(category, "flow_out", slice);
        self.end_slice(start, stack);
    }

    /// Perfetto drops a slice that does not nest with its thread's others.
    fn add_zone(&mut self, zone: &Zone<'_>) {
        self.end_polls();
        let slice = self
            .timeline
            .place
            .slice(&zone.nesting.name, zone.began, zone.ended);
        match zone.is_interleaved {
            true => self.add_apart("zone", INTERLEAVED_ZONES, &slice),
            false => self.add_on_thread("zone", &slice, 0),
        }
    }

    fn add_build(&mut self, build: &Built<'_>) {
        let slice = self
            .timeline
            .place
            .slice(&build.function.name, build.began, build.ended);
        self.add_apart("build", BUILDS, &slice);
    }

    fn add_apart(&mut self, category: &str, rows: (u32, &str), slice: &Slice<'_>) {
        let end_ns = slice.start_ns.saturating_add(slice.duration_ns);
        let row = self
            .timeline
            .row_for(rows, slice.start_ns as i64, end_ns as i64);
        Event::of_thread(&mut self.buffer, self.timeline.place.pid, row)
            .slice(category, "flow_in", slice);
        Event::end(&mut self.buffer, None);
    }

    fn add_command(&mut self, command: &Timed<'_>) {
        let (Ok(timing), timeline) = (command.timing, self.timeline) else {
            return;
        };
        // Perfetto draws no arrow to a command that starts together with its call.
        let slice = Slice {
            arrow: Some(timeline.arrow(command.id)),
            work: command.work,
            bytes: command.bytes,
            ..timeline.place.slice(
                command.name.shown(),
                timing.span.start + 1,
                timing.span.end + 1,
            )
        };
        self.add_apart(
            "device",
            (command.queue.number, &command.queue.name),
            &slice,
        );
    }
}

impl Consumer for ThreadTimeline<'_> {
    fn consume(&mut self, record: &Record<'_>) {
        let is_shown = record
            .called()
            .is_none_or(|called| self.timeline.shows(called));
        self.count(record, is_shown);
        match *record {
            _ if !is_shown => {}
            Record::Thread(id, name) => {
                self.end_polls();
                (self.thread, self.name) = (id, Some(name.into()));
            }
            Record::Call(call) => self.add_call(call),
            Record::Timed(command) => self.add_command(command),
            Record::Built(build) => self.add_build(build),
            Record::Zone(zone) => self.add_zone(zone),
            Record::Stack(stack) => self.timeline.add_stack(stack),
            Record::Sample(sample) if self.timeline.shows(sample.began) => self.add_sample(sample),
            Record::QueueClosed(queue) => self.timeline.forget_rows(queue.number),
            _ => {}
        }
        if self.buffer.len() >= FLUSH_AT || self.deferred.len() > MAX_DEFERRED {
            self.flush();
        }
    }
}
