//! What is stored of each record.

use record::text::truncated;
use record::time::HostTime;
use record::{
    Call, CommandKind, CommandName, Consumer, Detail, Device, Fault, Function, Kernel, Magnitude,
    Nesting, Object, Poll, Queue, Record, Sample, Selection, Stack, Timed, Tracing, Zone,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fields::{
    CALL_NUMBERS, MAX_ARGUMENTS, MAX_FRAME_TEXT, TIMED_NUMBERS, ZEROS, flag, from_option, kind,
    put_record,
};
use crate::write::{Recorder, Stream};

/// A reader need never know more queues of one stream than this.
const MAX_QUEUES: usize = 1024;

/// One thread's part of a recording.
#[derive(Debug)]
pub struct ThreadRecorder<'a> {
    stream: Stream<'a>,
    bytes: Vec<u8>,
    /// When the last call returned, and the id of the last command that one submitted.
    last: (HostTime, u64),
    /// The last numbers of each kind of record. Those of calls are by function.
    calls: FxHashMap<u32, Vec<u64>>,
    timed: [u64; TIMED_NUMBERS],
    zone: [u64; 5],
    tracing: [u64; 3],
    objects: [[u64; 3]; 2],
    /// What the stream has defined.
    names: FxHashSet<u32>,
    queues: FxHashSet<u32>,
    nestings: FxHashSet<u32>,
}

impl<'a> ThreadRecorder<'a> {
    pub fn new(recorder: &'a Recorder) -> Self {
        let (bytes, last, calls, timed, zone, tracing, objects, names, queues, nestings) =
            Default::default();
        Self {
            stream: Stream::new(recorder),
            bytes,
            last,
            calls,
            timed,
            objects,
            names,
            queues,
            zone,
            tracing,
            nestings,
        }
    }

    /// Marks the recording as whole, unless it has stopped.
    pub fn end(recorder: &'a Recorder, at: HostTime) {
        Self::new(recorder).put_alone(kind::END, &[at.0 as u64], &[]);
    }

    /// For the kinds whose numbers do not depend on the last record's.
    #[cold]
    fn put_alone(&mut self, kind: u64, numbers: &[u64], texts: &[&str]) {
        put_record(&mut self.bytes, kind, numbers, &mut { ZEROS }, texts);
        self.flush();
    }

    #[inline]
    fn flush(&mut self) {
        self.stream.append(&self.bytes);
        self.bytes.clear();
    }

    #[cold]
    fn define_function(&mut self, function: &Function) {
        let parameters = || function.parameters.iter().take(MAX_ARGUMENTS);
        let first = [function.id.into(), parameters().len() as u64];
        let numbers: Vec<_> = first
            .into_iter()
            .chain(parameters().map(|its| its.1 as u64))
            .collect();
        let texts: Vec<_> = [&*function.name]
            .into_iter()
            .chain(parameters().map(|its| &*its.0))
            .collect();
        self.put_alone(kind::FUNCTION, &numbers, &texts);
    }

    #[inline]
    fn define_name(&mut self, name: &CommandName) {
        if self.names.insert(name.id) {
            let kind = [CommandKind::Kernel, CommandKind::Transfer]
                .iter()
                .position(|&kind| kind == name.kind);
            let program = name.program.as_deref();
            self.put_alone(
                kind::NAME,
                &[
                    name.id.into(),
                    kind.map_or(0, |kind| kind as u64 + 1),
                    program.map_or(0, |program| program.id),
                ],
                &[
                    &name.text,
                    name.demangled.as_deref().unwrap_or_default(),
                    program.map_or("", |program| &program.options),
                ],
            );
        }
    }

    #[inline]
    fn define_queue(&mut self, queue: &Queue) {
        if self.queues.contains(&queue.number) {
            return;
        }
        if self.queues.len() >= MAX_QUEUES {
            self.queues.clear();
            self.put_alone(kind::FORGET_QUEUES, &[], &[]);
        }
        self.queues.insert(queue.number);
        let numbers = [&[queue.number.into()], &device_numbers(&queue.device)[..]].concat();
        self.put_alone(kind::QUEUE, &numbers, &[&queue.name, &queue.device.label]);
    }

    fn put_stack(&mut self, stack: &Stack) {
        let frames = || stack.frames.iter().take(Stack::MAX_FRAMES);
        let lines: Vec<_> = frames().map(|frame| frame.line.to_string()).collect();
        let texts = frames()
            .zip(&lines)
            .flat_map(|(frame, line)| [&frame.function, &frame.file, line]);
        let texts: Vec<_> = [&stack.code]
            .into_iter()
            .chain(texts)
            .map(|text| truncated(text, MAX_FRAME_TEXT))
            .collect();
        self.put_alone(
            kind::STACK,
            &[stack.id.into(), stack.site as u64, stack.has_names.into()],
            &texts,
        );
    }

    fn put_kernel(&mut self, kernel: &Kernel<'_>) {
        self.define_name(kernel.name);
        self.define_queue(kernel.queue);
        let its = kernel.resources;
        let resources = [
            its.local_bytes,
            its.private_bytes,
            its.registers,
            its.spill_bytes,
        ]
        .map(from_option);
        let first = [kernel.name.id, kernel.queue.number, kernel.source_line].map(u64::from);
        self.put_alone(
            kind::KERNEL,
            &[&first[..], &resources].concat(),
            &[kernel.source],
        );
    }

    fn put_sample(&mut self, sample: &Sample<'_>) {
        let times = [sample.ended.0 as u64, sample.ended.since(sample.began)];
        let values = sample.values.map(|value| from_option(value.map(u64::from)));
        let numbers = [&times[..], &device_numbers(sample.device), &values].concat();
        self.put_alone(kind::SAMPLE, &numbers, &[&sample.device.label]);
    }

    fn put_tracing(&mut self, work: &Tracing<'_>) {
        let numbers = [
            work.began.0 as u64,
            work.ended.since(work.began),
            self.define_nesting(work.zones),
        ];
        put_record(
            &mut self.bytes,
            kind::TRACING,
            &numbers,
            &mut self.tracing,
            &[],
        );
        self.flush();
    }

    /// Returns its id.
    #[inline]
    fn define_nesting(&mut self, nesting: Option<&Nesting>) -> u64 {
        if let Some(nesting) = nesting.filter(|nesting| self.nestings.insert(nesting.id)) {
            let outer = self.define_nesting(nesting.outer.as_deref());
            self.put_alone(kind::NESTING, &[nesting.id.into(), outer], &[&nesting.name]);
        }
        Nesting::id_of(nesting).into()
    }

    fn put_zone(&mut self, zone: &Zone<'_>) {
        let flags = u64::from(zone.is_interleaved) * flag::INTERLEAVED;
        let numbers = [
            self.define_nesting(Some(zone.nesting)),
            zone.began.0 as u64,
            (zone.ended - zone.began) as u64,
            flags,
            zone.shared_ns,
        ];
        put_record(&mut self.bytes, kind::ZONE, &numbers, &mut self.zone, &[]);
        self.flush();
    }

    #[inline]
    fn put_call(&mut self, call: &Call<'_>) {
        let mut numbers = [0; CALL_NUMBERS + MAX_ARGUMENTS];
        let mut flags = call.made.map_or(0, |_| flag::MADE)
            | call.poll.map_or(0, |poll| {
                flag::POLL
                    | if poll == Poll::Last {
                        flag::LAST_POLL
                    } else {
                        0
                    }
            });
        numbers[0] = (call.began - std::mem::replace(&mut self.last.0, call.returned)) as u64;
        numbers[1] = (call.returned - call.began) as u64;
        (numbers[2], numbers[6]) = (call.made.unwrap_or(0), call.bytes);
        flags |= if call.is_building { flag::BUILDING } else { 0 };
        if let Some(command) = &call.command {
            self.define_name(command.name);
            self.define_queue(command.queue);
            flags |= flag::COMMAND
                | sampling(command.selection, command.magnitude)
                | if command.is_blocking {
                    flag::BLOCKING
                } else {
                    0
                };
            let id = command
                .id
                .wrapping_sub(std::mem::replace(&mut self.last.1, command.id));
            numbers[3..7].copy_from_slice(&[
                id,
                command.name.id.into(),
                command.queue.number.into(),
                command.bytes,
            ]);
            numbers[10..13].copy_from_slice(&command.work.global);
            numbers[13..16].copy_from_slice(&command.work.local);
        }
        numbers[7..10].copy_from_slice(&[flags, call.status as u64, call.depth.into()]);
        numbers[16] = self.define_nesting(call.zones);
        numbers[17] = call.stack.into();
        if call.detail != Detail::None {
            let number = call.detail.number();
            let index = Detail::all(number)
                .iter()
                .position(|&known| known == call.detail);
            numbers[18..20].copy_from_slice(&[index.unwrap_or(0) as u64, number]);
        }
        let count = call
            .arguments
            .len()
            .min(call.function.parameters.len())
            .min(MAX_ARGUMENTS);
        numbers[CALL_NUMBERS..][..count].copy_from_slice(&call.arguments[..count]);

        let id = call.function.id;
        if !self.calls.contains_key(&id) {
            self.define_function(call.function);
        }
        let last = self
            .calls
            .entry(id)
            .or_insert_with(|| vec![0; CALL_NUMBERS + count]);
        let texts = [call.text, call.note];
        let texts = &texts[..texts
            .iter()
            .rposition(|text| !text.is_empty())
            .map_or(0, |last| last + 1)];
        put_record(
            &mut self.bytes,
            kind::CALL + u64::from(id),
            &numbers[..last.len()],
            last,
            texts,
        );
        self.flush();
    }

    #[inline]
    fn put_timed(&mut self, command: &Timed<'_>, flags: u64) {
        self.define_name(command.name);
        self.define_queue(command.queue);
        let mut numbers = [0; TIMED_NUMBERS];
        numbers[12..15].copy_from_slice(&[
            self.define_nesting(command.zones),
            command.stack.into(),
            command.bytes,
        ]);
        numbers[15..18].copy_from_slice(&command.work.global);
        numbers[18..21].copy_from_slice(&command.work.local);
        numbers[21] = command.weight.saturating_sub(1).into();
        numbers[..2].copy_from_slice(&[command.id, command.enqueued.0 as u64]);
        numbers[6..9].copy_from_slice(&[
            command.name.id.into(),
            command.queue.number.into(),
            sampling(command.selection, command.magnitude) | flags,
        ]);
        match command.timing {
            Ok(timing) => {
                let (span, duration_ns) = (timing.span, timing.duration_ns);
                let stretch = (span.length() as u64).wrapping_sub(duration_ns);
                let delay = (span.start - command.enqueued) as u64;
                numbers[2..6].copy_from_slice(&[
                    delay,
                    duration_ns,
                    timing.waited_ns.unwrap_or(0),
                    stretch,
                ]);
                numbers[11] = timing.overlap_ns;
                numbers[8] |= timing.waited_ns.map_or(0, |_| flag::WAITED);
            }
            Err(fault) => numbers[9..11].copy_from_slice(&fault_numbers(fault)),
        }
        put_record(&mut self.bytes, kind::TIMED, &numbers, &mut self.timed, &[]);
        self.flush();
    }

    #[inline]
    fn put_object(&mut self, kind: u64, object: Object) {
        let last = &mut self.objects[usize::from(kind == kind::RELEASED)];
        put_record(
            &mut self.bytes,
            kind,
            &[object.handle, object.kind as u64, object.bytes],
            last,
            &[],
        );
        self.flush();
    }
}

impl Consumer for ThreadRecorder<'_> {
    fn consume(&mut self, record: &Record<'_>) {
        match *record {
            _ if self.stream.is_stopped => {}
            Record::Thread(id, name) => self.put_alone(kind::THREAD, &[id.into()], &[name]),
            Record::Call(call) => self.put_call(call),
            Record::Timed(command) => self.put_timed(command, 0),
            Record::TimedAgain(command) => self.put_timed(command, flag::AGAIN),
            Record::Zone(zone) => self.put_zone(zone),
            Record::Built(build) => {
                let numbers = [
                    build.function.id.into(),
                    build.began.0 as u64,
                    build.ended.0 as u64,
                    self.define_nesting(build.zones),
                    build.returned.0 as u64,
                    build.stack.into(),
                ];
                self.put_alone(kind::BUILT, &numbers, &[&build.function.name]);
            }
            Record::Tracing(work) => self.put_tracing(work),
            Record::Cost(cost) => {
                let zones = self.define_nesting(cost.zones);
                let numbers = [
                    cost.at.0 as u64,
                    cost.own_ns,
                    cost.events_ns,
                    cost.avoidable_ns,
                    cost.unpriced,
                    zones,
                ];
                self.put_alone(kind::COST, &numbers, &[]);
            }
            Record::Stack(stack) => self.put_stack(stack),
            Record::Kernel(kernel) => self.put_kernel(kernel),
            Record::Sample(sample) => self.put_sample(sample),
            Record::Made(object) => self.put_object(kind::MADE, object),
            Record::Released(object) => self.put_object(kind::RELEASED, object),
            Record::QueueClosed(queue) => {
                self.define_queue(queue);
                self.put_alone(kind::QUEUE_CLOSED, &[queue.number.into()], &[]);
            }
            Record::ThreadEnded
            | Record::Calling(_)
            | Record::Returned(_)
            | Record::Opening(_)
            | Record::Given { .. }
            | Record::Counted(_)
            | Record::CountedCalls { .. }
            | Record::Warning(_) => {}
        }
    }
}

#[inline]
fn sampling(selection: Selection, magnitude: Magnitude) -> u64 {
    let selection = match selection {
        Selection::Timed => 0,
        Selection::First => flag::FIRST,
        Selection::LeftOut => flag::LEFT_OUT,
    };
    selection | u64::from(magnitude.0) << flag::MAGNITUDE_SHIFT
}

fn fault_numbers(fault: Fault) -> [u64; 2] {
    let status = fault.status();
    let index = Fault::all(status).iter().position(|&known| known == fault);
    [
        index.map_or(u64::MAX, |index| index as u64 + 1),
        status as u64,
    ]
}

fn device_numbers(device: &Device) -> [u64; 4] {
    [
        device.id.into(),
        from_option(device.sub_device.map(u64::from)),
        device.compute_units.into(),
        device.bus_bytes_per_ns.into(),
    ]
}
