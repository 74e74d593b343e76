//! What a timeline shows of each record.

use record::text::StatusName;
use record::time::HostTime;
use record::{Call, Command, Header, Nesting, Poll, Polls, Record, Selection, Timed, Zone};

use super::counters::{Counter, Counters};
use super::event::Slice;
use super::samples::Samples;
use super::slices::{Place, Slices};
use crate::sink::Sink;

/// Rows that are of no queue, under numbers that none has.
const BUILDS: (u32, &str) = (0, "Builds with a callback");
const INTERLEAVED_ZONES: (u32, &str) = (u32::MAX, "Interleaved zones");

/// One process's part of a timeline file.
#[derive(Debug, Default)]
pub struct Timeline {
    place: Place,
    slices: Slices,
    counters: Counters,
    samples: Samples,
    /// By stream.
    threads: Vec<Thread>,
    text: String,
}

#[derive(Debug, Default)]
struct Thread {
    id: u32,
    /// Until it has been written.
    name: Option<String>,
    polls: Option<Polls>,
    /// The id of the last call's zones.
    zones: u32,
    /// What the call that is under way has added to the device memory.
    allocated: i64,
}

impl Timeline {
    /// With `--sample` or `--kernels`, the process's name says that commands are left out.
    pub fn new(sink: Sink, header: &Header, place: Place) -> Self {
        let mut name = header.process.to_string();
        if header.budget_ppm > 0 {
            name += ", short commands sampled";
        } else if header.sample > 1 {
            name += &format!(", sampled: one command in {}", header.sample);
        }
        if let Some(kernels) = &header.kernels {
            name += &format!(", only kernels {kernels}");
        }
        if place.uses_wall_clock {
            name += ", placed by the wall clock";
        }
        let mut slices = Slices::new(sink, place.pid);
        slices.of_process().metadata("process_name", &name);
        Self {
            place,
            slices,
            ..Self::default()
        }
    }

    pub fn consume(&mut self, stream: usize, record: &Record<'_>) {
        let is_shown = record.called().is_none_or(|called| self.shows(called));
        self.count(stream, record, is_shown);
        match *record {
            _ if !is_shown => {}
            Record::Thread(id, name) => {
                self.end_polls(stream);
                (self.threads[stream].id, self.threads[stream].name) = (id, Some(name.into()));
            }
            Record::Call(call) => self.add_call(stream, call),
            Record::Timed(command) => self.add_command(command),
            Record::Built(build) => {
                let name = &build.function.name;
                let slice = self.place.slice(name, build.began, build.ended);
                self.slices.add_on_row("build", BUILDS, &slice);
            }
            Record::Zone(zone) => self.add_zone(stream, zone),
            Record::Stack(stack) => self.slices.add_stack(stack),
            Record::Sample(sample) if self.shows(sample.began) => {
                let time = self.place.elapsed(sample.began);
                for (metric, value) in sample.known() {
                    let name = metric.plot_name(sample.device);
                    self.slices.of_process().counter(&name, time, value.into());
                }
            }
            Record::SampledFrame(frame) => self.samples.stacks.add(frame),
            Record::ThreadSample(sample) => self.samples.add(sample, &self.place, &mut self.slices),
            Record::QueueClosed(queue) => self.slices.forget_rows(queue.number),
            _ => {}
        }
        self.slices.sink.flush_if_due();
    }

    /// For a record that is not to be shown, but bears on the counters.
    pub fn pass_over(&mut self, stream: usize, record: &Record<'_>) {
        self.count(stream, record, false);
    }

    /// Writes out what it has, but for the counters' latest points, and polls that may go on.
    pub fn flush(&mut self) {
        self.slices.flush(false);
    }

    /// Gives back the file, for a further process or to be [closed](Timeline::close).
    pub fn finish(mut self) -> Sink {
        (0..self.threads.len()).for_each(|stream| self.end_polls(stream));
        self.samples.write_open(&self.place, &mut self.slices);
        self.add_points(true);
        self.slices.flush(true);
        self.slices.sink
    }

    /// Ends the array, which makes the file strict JSON too.
    pub fn close(sink: &mut Sink) {
        sink.buffer.extend(b"\n]\n");
        sink.flush();
    }

    fn shows(&self, called: HostTime) -> bool {
        self.slices.sink.is_open() && self.place.window.contains(called.since(self.place.began))
    }

    fn count(&mut self, stream: usize, record: &Record<'_>, is_shown: bool) {
        self.threads
            .resize_with(self.threads.len().max(stream + 1), Thread::default);
        let allocated = &mut self.threads[stream].allocated;
        match *record {
            Record::Made(object) => *allocated = allocated.saturating_add_unsigned(object.bytes),
            Record::Released(object) => {
                *allocated = allocated.saturating_sub_unsigned(object.bytes)
            }
            Record::Call(call) => {
                let by = std::mem::take(allocated);
                self.counters
                    .add(Counter::Memory, call.returned, by, is_shown);
            }
            _ => {}
        }
        self.counters.add_commands(record, is_shown);
        self.add_points(false);
    }

    fn add_points(&mut self, is_end: bool) {
        self.counters.settle(is_end, |counter, time, value| {
            let (name, time) = (counter.name(), self.place.elapsed(time));
            self.slices.of_process().counter(name, time, value);
        });
    }

    fn add_call(&mut self, stream: usize, call: &Call<'_>) {
        let zones = Nesting::id_of(call.zones);
        if std::mem::replace(&mut self.threads[stream].zones, zones) != zones || call.poll.is_none()
        {
            self.end_polls(stream);
        }
        if let Some(poll) = call.poll {
            let polls = &mut self.threads[stream].polls;
            *polls = Some(Polls::extended(*polls, call));
            if poll == Poll::Last {
                self.end_polls(stream);
            }
            return;
        }
        let thread = self.named_thread(stream);
        self.text.clear();
        call.describe(&mut self.text);
        let error = (call.status != 0).then(|| StatusName(call.status).to_string());
        let is_timed = |command: &Command<'_>| command.selection != Selection::LeftOut;
        let timed = call.command.filter(is_timed);
        let name = &call.function.name;
        let slice = Slice {
            detail: Some(self.text.as_str()).filter(|text| !text.is_empty()),
            error: error.as_deref(),
            arrow: timed.map(|command| self.place.arrow(command.id)),
            ..self.place.slice(name, call.began, call.returned)
        };
        (self.slices).add_on_thread("host", thread, &slice, call.stack);
    }

    fn end_polls(&mut self, stream: usize) {
        if let Some(polls) = self.threads[stream].polls.take() {
            let (thread, detail) = (self.named_thread(stream), polls.describe());
            let slice = Slice {
                detail: Some(&detail),
                ..self.place.slice("clGetEventInfo", polls.began, polls.ended)
            };
            self.slices.add_on_thread("host", thread, &slice, 0);
        }
    }

    /// The id of the stream's thread, which is about to get a slice.
    fn named_thread(&mut self, stream: usize) -> u32 {
        let Thread { id, name, .. } = &mut self.threads[stream];
        name.take()
            .inspect(|name| self.slices.of_thread(*id).metadata("thread_name", name));
        *id
    }

    /// Perfetto drops a slice that does not nest with its thread's others.
    fn add_zone(&mut self, stream: usize, zone: &Zone<'_>) {
        self.end_polls(stream);
        let slice = self.place.slice(&zone.nesting.name, zone.began, zone.ended);
        if zone.is_interleaved {
            return self.slices.add_on_row("zone", INTERLEAVED_ZONES, &slice);
        }
        let thread = self.named_thread(stream);
        self.slices.add_on_thread("zone", thread, &slice, 0);
    }

    fn add_command(&mut self, command: &Timed<'_>) {
        let Ok(timing) = command.timing else { return };
        // Perfetto draws no arrow to a command that starts together with its call.
        let (start, end) = (timing.span.start + 1, timing.span.end + 1);
        let slice = Slice {
            arrow: Some(self.place.arrow(command.id)),
            work: command.work,
            bytes: command.bytes,
            ..self.place.slice(command.name.shown(), start, end)
        };
        let row = (command.queue.number, &*command.queue.name);
        self.slices.add_on_row("device", row, &slice);
    }
}
