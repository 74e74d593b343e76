//! The kinds of the schema as records again. `None` means that they make no sense.

use std::sync::Arc;

use record::time::{HostTime, Span};
use record::{
    Built, Call, Command, CommandName, Cost, Counted, Frame, Function, Kernel, Module, Nesting,
    Object, Poll, ProfileMark, Program, Queue, RawStack, Record, Sample, Stack, Timed, Timing,
    Tracing, Unreturned, WorkSize, Zone,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fields::{Bytes, Field, MAX_NUMBERS, Reader};
use crate::schema::{self, CALL_NUMBERS, DIFFERENTIAL, FIRST_CALL, Flags, Frames, Kind};

/// Reads the records of one stream, each in two steps, so that streams can be merged by time.
#[derive(Default)]
pub struct Decoder {
    numbers: Numbers,
    defined: Defined,
    /// The latest moment that it has told of.
    pub time: HostTime,
    /// It has said that the process ended in good order.
    pub is_whole: bool,
}

#[derive(Default)]
struct Numbers {
    /// The last of each differential kind, and of any other.
    last: FxHashMap<u64, Box<[u64]>>,
    other: Vec<u64>,
    /// When the last call returned, and the id of the last command that one submitted.
    returned: HostTime,
    command: u64,
}

/// By id.
#[derive(Default)]
struct Defined {
    functions: FxHashMap<u32, Function>,
    names: FxHashMap<u32, CommandName>,
    queues: FxHashMap<u32, Queue>,
    nestings: FxHashMap<u32, Arc<Nesting>>,
    modules: FxHashMap<u64, Arc<Module>>,
    examples: FxHashMap<u32, schema::Example>,
    /// Those of frames, which many stacks share.
    texts: FxHashSet<Arc<str>>,
}

/// Reads the one of these kinds that `$kind` is, as `$name`.
macro_rules! by_kind {
    ($kind:expr, $from:expr, { $($type:ident($name:pat) => $then:expr,)* _ => $otherwise:expr, }) => {
        match $kind {
            $(schema::$type::KIND => {
                let $name = schema::$type::get($from)?;
                $then
            })*
            _ => $otherwise,
        }
    };
}

impl Decoder {
    /// Takes in a record's numbers, which moves [`Decoder::time`] on to it, and leaves its texts.
    #[inline]
    pub fn advance(&mut self, kind: u64, content: &mut Bytes<'_>) -> Option<()> {
        let Numbers {
            last,
            other,
            returned,
            command,
        } = &mut self.numbers;
        let numbers = match kind {
            FIRST_CALL.. => last.get_mut(&kind)?,
            _ if DIFFERENTIAL.contains(&kind) => {
                last.entry(kind).or_insert_with(|| [0; MAX_NUMBERS].into())
            }
            _ => {
                other.clear();
                other.resize(MAX_NUMBERS, 0);
                &mut other[..]
            }
        };
        content.numbers(numbers)?;
        let from = &mut Reader {
            numbers,
            texts: Bytes(&[]),
        };
        let time = by_kind!(kind.min(FIRST_CALL), from, {
            Call(call) => {
                *returned = *returned + call.gap + call.duration;
                *command = command.wrapping_add(call.id_step);
                *returned
            },
            Timed(timed) => timed.enqueued + timed.delay + timed.duration_ns as i64,
            Zone(zone) => zone.began + zone.length,
            Tracing(work) => work.began + work.length,
            Sample(sample) => sample.ended,
            Profile(mark) => mark.at,
            End(end) => end.time,
            _ => self.time,
        });
        self.time = self.time.max(time);
        Some(())
    }

    /// Hands on the record that it has just advanced to.
    #[inline]
    pub fn emit(
        &mut self,
        kind: u64,
        texts: Bytes<'_>,
        mut consume: impl FnMut(&Record<'_>),
    ) -> Option<()> {
        let (
            Numbers {
                last,
                other,
                returned,
                command,
            },
            defined,
        ) = (&self.numbers, &mut self.defined);
        let numbers = last.get(&kind).map_or(&other[..], |numbers| numbers);
        let from = &mut Reader { numbers, texts };
        by_kind!(kind.min(FIRST_CALL), from, {
            Call(call) => {
                let function = defined.functions.get(&u32::try_from(kind - FIRST_CALL).ok()?)?;
                consume(&Record::Call(&defined.call(function, &call, *returned, *command)?))
            },
            Timed(timed) => match timed.flags.is_timed_again {
                true => consume(&Record::TimedAgain(&defined.timed(&timed)?)),
                false => consume(&Record::Timed(&defined.timed(&timed)?)),
            },
            Counted(counted) => consume(&Record::Counted(&defined.counted(counted.slot)?)),
            End(end) => self.is_whole = !end.is_abrupt,
            Forget(_) => (self.numbers, self.defined) = Default::default(),
            Function(function) => {
                let (id, parameters) = (function.id, function.parameters.0);
                let numbers = vec![0; CALL_NUMBERS + parameters.len()].into();
                defined.functions.insert(id, Function::new(id, function.name, parameters));
                self.numbers.last.insert(FIRST_CALL + u64::from(id), numbers);
            },
            _ => {
                defined.define(kind, from)?;
                defined.emit_other(kind, from, &mut consume)?
            },
        });
        Some(())
    }
}

impl Defined {
    #[inline]
    fn call<'a>(
        &'a self,
        function: &'a Function,
        call: &schema::Call<'a>,
        returned: HostTime,
        id: u64,
    ) -> Option<Call<'a>> {
        let flags = call.flags;
        let poll = if flags.is_last_poll {
            Poll::Last
        } else {
            Poll::MoreMayFollow
        };
        let command = self.command(call.name, call.queue, flags, call.work)?;
        Some(Call {
            function,
            depth: call.depth,
            began: returned - call.duration,
            returned,
            status: call.status,
            made: flags.has_made.then_some(call.made),
            arguments: call.arguments,
            text: call.text,
            note: call.note,
            command: command.map(|command| Command {
                id,
                bytes: call.bytes,
                ..command
            }),
            bytes: if flags.has_command { 0 } else { call.bytes },
            is_building: flags.is_building,
            poll: flags.is_poll.then_some(poll),
            zones: self.nesting(call.zones)?,
            stack: call.stack,
            detail: call.detail,
        })
    }

    #[inline(always)]
    fn command(
        &self,
        name: u32,
        queue: u32,
        flags: Flags,
        work: WorkSize,
    ) -> Option<Option<Command<'_>>> {
        Some(match flags.has_command {
            false => None,
            true => Some(Command {
                id: 0,
                name: self.names.get(&name)?,
                queue: self.queues.get(&queue)?,
                selection: flags.selection(),
                magnitude: flags.magnitude,
                is_blocking: flags.is_blocking,
                setup: flags.setup(),
                bytes: 0,
                work,
            }),
        })
    }

    #[inline]
    fn counted(&self, slot: u32) -> Option<Counted<'_>> {
        let example = self.examples.get(&slot)?;
        Some(Counted {
            example: example.id,
            function: self.functions.get(&example.function)?,
            duration_ns: example.duration_ns,
            command: self.command(example.name, example.queue, example.flags, example.work)?,
        })
    }

    #[inline]
    fn timed(&self, timed: &schema::Timed) -> Option<Timed<'_>> {
        let start = timed.enqueued + timed.delay;
        let timing = Timing {
            duration_ns: timed.duration_ns,
            waited_ns: timed.flags.has_waited.then_some(timed.waited_ns),
            overlap_ns: timed.overlap_ns,
            span: Span {
                start,
                end: start + timed.duration_ns.wrapping_add(timed.stretch) as i64,
                offset: 0,
                end_offset: 0,
            },
            rate_error: 0.0,
        };
        Some(Timed {
            id: timed.id,
            name: self.names.get(&timed.name)?,
            queue: self.queues.get(&timed.queue)?,
            selection: timed.flags.selection(),
            magnitude: timed.flags.magnitude,
            weight: timed.others.saturating_add(1),
            enqueued: timed.enqueued,
            timing: timed.fault.map_or(Ok(timing), Err),
            bytes: timed.bytes,
            work: timed.work,
            stack: timed.stack,
            zones: self.nesting(timed.zones)?,
        })
    }

    #[inline(always)]
    fn nesting(&self, id: u32) -> Option<Option<&Nesting>> {
        match id {
            0 => Some(None),
            _ => Some(Some(self.nestings.get(&id)?)),
        }
    }

    fn frames(&mut self, frames: Frames<'_>) -> Vec<Frame> {
        let mut shared = |text: &str| match self.texts.get(text) {
            Some(known) => known.clone(),
            None => {
                let new = Arc::<str>::from(text);
                self.texts.insert(new.clone());
                new
            }
        };
        let frame = |(function, file, line)| Frame {
            function: shared(function),
            file: shared(file),
            line,
        };
        frames.0.into_iter().map(frame).collect()
    }

    fn define(&mut self, kind: u64, from: &mut Reader<'_>) -> Option<()> {
        by_kind!(kind, from, {
            Name(name) => {
                let program = Program { id: name.program, options: name.options.into(), ..Program::default() };
                let known = CommandName {
                    id: name.id,
                    text: name.text.into(),
                    kind: name.kind,
                    demangled: (!name.demangled.is_empty()).then(|| name.demangled.into()),
                    program: (name.program != 0).then(|| program.into()),
                };
                self.names.insert(name.id, known);
            },
            Queue(schema::Queue { number, name, device }) => {
                self.queues.insert(number, Queue { number, name: name.into(), device: device.into_owned() });
            },
            ForgetQueues(_) => self.queues.clear(),
            Nesting(schema::Nesting { id, outer, name }) => {
                let depth = self.nesting(outer)?.map_or(0, |outer| outer.levels().count());
                (depth <= Nesting::MAX_DEPTH && id != 0).then_some(())?;
                let outer = self.nestings.get(&outer).cloned();
                self.nestings.insert(id, Arc::new(Nesting { id, name: name.into(), outer }));
            },
            Module(schema::Module { id, path, build_id }) => {
                let path = os::text_from_bytes(path).into();
                self.modules.insert(id.into(), Arc::new(Module { id, path, build_id }));
            },
            Example(example) => _ = self.examples.insert(example.slot, example),
            _ => {},
        });
        Some(())
    }

    fn emit_other(
        &mut self,
        kind: u64,
        from: &mut Reader<'_>,
        consume: &mut dyn FnMut(&Record<'_>),
    ) -> Option<()> {
        by_kind!(kind, from, {
            Made(made) => _ = object(made.object).inspect(|&made| consume(&Record::Made(made))),
            Released(gone) => _ = object(gone.object).inspect(|&gone| consume(&Record::Released(gone))),
            Thread(thread) => consume(&Record::Thread(thread.id, thread.name)),
            Zone(zone) => consume(&Record::Zone(&Zone {
                id: 0,
                nesting: self.nestings.get(&zone.nesting)?,
                began: zone.began,
                ended: zone.began + zone.length,
                shared_ns: zone.shared_ns,
                is_interleaved: zone.flags.is_interleaved,
            })),
            Tracing(work) => consume(&Record::Tracing(&Tracing {
                began: work.began,
                ended: work.began + work.length,
                zones: self.nesting(work.zones)?,
            })),
            Built(build) => consume(&Record::Built(&Built {
                function: &Function::new(build.function, build.name, Vec::new()),
                began: build.began,
                returned: build.returned,
                ended: build.ended,
                stack: build.stack,
                zones: self.nesting(build.zones)?,
            })),
            Cost(cost) => consume(&Record::Cost(&Cost {
                at: cost.at,
                own_ns: cost.own_ns,
                events_ns: cost.events_ns,
                avoidable_ns: cost.avoidable_ns,
                unpriced: cost.unpriced,
                zones: self.nesting(cost.zones)?,
            })),
            RawStack(stack) => {
                let place = |&[module, address]: &[u64; 2]| Some((self.modules.get(&module)?.clone(), address));
                let native = stack.native.as_chunks().0.iter().map(place).collect::<Option<_>>()?;
                consume(&Record::RawStack(&RawStack { id: stack.id, native, python: self.frames(stack.python) }))
            },
            Stack(stack) => consume(&Record::Stack(&Stack {
                id: stack.id,
                frames: self.frames(stack.frames),
                site: stack.site as usize,
                code: stack.code.into(),
                has_names: stack.has_names,
            })),
            Kernel(kernel) => consume(&Record::Kernel(&Kernel {
                name: self.names.get(&kernel.name)?,
                queue: self.queues.get(&kernel.queue)?,
                source: kernel.source,
                source_line: kernel.source_line,
                resources: kernel.resources,
            })),
            Sample(sample) => consume(&Record::Sample(&Sample {
                device: &sample.device,
                began: sample.ended - sample.length,
                ended: sample.ended,
                values: sample.values,
            })),
            QueueClosed(closed) => consume(&Record::QueueClosed(self.queues.get(&closed.queue)?)),
            Unreturned(call) => consume(&Record::Unreturned(&Unreturned {
                thread: call.thread,
                function: call.function,
                began: Some(call.began).filter(|began| began.0 != 0),
                stack: call.stack,
            })),
            Identity(identity) => consume(&Record::Device(&identity.device)),
            DeviceCost(its) => consume(&Record::EventCost(its.device, &its.cost)),
            Lost(lost) => consume(&Record::Lost(lost.records)),
            Profile(schema::Profile { id, at, step }) => {
                step.inspect(|&step| consume(&Record::Profile(ProfileMark { id, at, step })));
            },
            _ => {},
        });
        Some(())
    }
}

#[inline(always)]
fn object(
    schema::Object {
        handle,
        kind,
        bytes,
    }: schema::Object,
) -> Option<Object> {
    Some(Object {
        kind: kind?,
        handle,
        bytes,
    })
}
