//! Stored records as records again.

use std::sync::Arc;

use record::time::{HostTime, Span};
use record::{
    ArgumentKind, Built, Call, Command, CommandKind, CommandName, Consumer, Cost, Detail, Device,
    Fault, Frame, Function, Kernel, Magnitude, Nesting, Object, ObjectKind, Parameter, Poll,
    Program, Queue, Record, Resources, Sample, Selection, Stack, Timed, Timing, Tracing, WorkSize,
    Zone,
};
use rustc_hash::FxHashMap;

use crate::fields::{
    Bytes, CALL_NUMBERS, MAX_ARGUMENTS, TIMED_NUMBERS, ZEROS, flag, kind, to_option,
};

/// What one stream has said so far.
#[derive(Default)]
pub struct Decoder {
    /// When the last call returned, and the id of the last command that one submitted.
    last: (HostTime, u64),
    /// Each with its last call's numbers.
    functions: FxHashMap<u64, (Function, Vec<u64>)>,
    names: FxHashMap<u64, CommandName>,
    queues: FxHashMap<u64, Queue>,
    nestings: FxHashMap<u64, Arc<Nesting>>,
    timed: [u64; TIMED_NUMBERS],
    zone: [u64; 5],
    tracing: [u64; 3],
    objects: [[u64; 3]; 2],
    /// The latest moment that it has told of.
    pub time: HostTime,
    pub has_ended: bool,
}

impl Decoder {
    /// Takes in a record's numbers, which moves [`Decoder::time`] on to it.
    #[inline]
    pub fn advance(&mut self, kind: u64, content: &mut Bytes<'_>) -> Option<()> {
        let time = match kind {
            kind::CALL.. => {
                let (_, numbers) = self.functions.get_mut(&(kind - kind::CALL))?;
                content.numbers(numbers)?;
                self.last.0 = self.last.0 + numbers[0] as i64 + numbers[1] as i64;
                self.last.0
            }
            kind::TIMED => {
                content.numbers(&mut self.timed)?;
                HostTime(self.timed[1] as i64) + self.timed[2] as i64 + self.timed[3] as i64
            }
            kind::ZONE => {
                content.numbers(&mut self.zone)?;
                HostTime(self.zone[1] as i64) + self.zone[2] as i64
            }
            kind::TRACING => {
                content.numbers(&mut self.tracing)?;
                HostTime(self.tracing[0] as i64) + self.tracing[1] as i64
            }
            kind::SAMPLE => {
                let mut ended = [0];
                { *content }.numbers(&mut ended)?;
                HostTime(ended[0] as i64)
            }
            kind::MADE | kind::RELEASED => {
                return content.numbers(&mut self.objects[usize::from(kind == kind::RELEASED)]);
            }
            _ => return Some(()),
        };
        self.time = self.time.max(time);
        Some(())
    }

    /// Hands on the record that it has just advanced to, of which `rest` is left.
    #[inline]
    pub fn emit(&mut self, kind: u64, rest: Bytes<'_>, consumer: &mut impl Consumer) -> Option<()> {
        match kind {
            kind::CALL.. => self.emit_call(kind - kind::CALL, rest, consumer)?,
            kind::TIMED => self.emit_timed(consumer)?,
            kind::MADE | kind::RELEASED => {
                let [handle, number, bytes] = self.objects[usize::from(kind == kind::RELEASED)];
                if let Some(&(its_kind, _)) = ObjectKind::ALL.get(number as usize) {
                    let object = Object {
                        kind: its_kind,
                        handle,
                        bytes,
                    };
                    consumer.consume(&if kind == kind::MADE {
                        Record::Made(object)
                    } else {
                        Record::Released(object)
                    });
                }
            }
            kind::ZONE => {
                let [nesting, began, length, flags, shared_ns] = self.zone;
                consumer.consume(&Record::Zone(&Zone {
                    id: 0,
                    nesting: self.nestings.get(&nesting)?,
                    began: HostTime(began as i64),
                    ended: HostTime(began as i64) + length as i64,
                    shared_ns,
                    is_interleaved: flags & flag::INTERLEAVED != 0,
                }));
            }
            kind::TRACING => {
                let [began, length, zones] = self.tracing;
                consumer.consume(&Record::Tracing(&Tracing {
                    began: HostTime(began as i64),
                    ended: HostTime(began as i64) + length as i64,
                    zones: self.nesting(zones)?,
                }));
            }
            ..=kind::COST => self.emit_rare(kind, rest, consumer)?,
            _ => {}
        }
        Some(())
    }

    #[inline]
    fn emit_call(
        &mut self,
        id: u64,
        mut texts: Bytes<'_>,
        consumer: &mut impl Consumer,
    ) -> Option<()> {
        let (function, numbers) = self.functions.get(&id)?;
        let (
            &[
                _,
                duration,
                made,
                id,
                name,
                queue,
                bytes,
                flags,
                status,
                depth,
                x,
                y,
                z,
                u,
                v,
                w,
                zones,
                stack,
                detail,
                subject,
            ],
            arguments,
        ) = numbers.split_first_chunk::<CALL_NUMBERS>()?;
        let mut command = None;
        if flags & flag::COMMAND != 0 {
            self.last.1 = self.last.1.wrapping_add(id);
            command = Some(Command {
                id: self.last.1,
                name: self.names.get(&name)?,
                queue: self.queues.get(&queue)?,
                selection: selection(flags),
                magnitude: magnitude(flags),
                is_blocking: flags & flag::BLOCKING != 0,
                bytes,
                work: WorkSize {
                    global: [x, y, z],
                    local: [u, v, w],
                },
            });
        }
        let poll = if flags & flag::LAST_POLL == 0 {
            Poll::MoreMayFollow
        } else {
            Poll::Last
        };
        consumer.consume(&Record::Call(&Call {
            function,
            depth: depth as u32,
            began: self.last.0 - duration as i64,
            returned: self.last.0,
            status: status as i32,
            made: (flags & flag::MADE != 0).then_some(made),
            arguments,
            text: texts.text()?,
            note: texts.text()?,
            bytes: if command.is_some() { 0 } else { bytes },
            is_building: flags & flag::BUILDING != 0,
            command,
            poll: (flags & flag::POLL != 0).then_some(poll),
            zones: self.nesting(zones)?,
            stack: stack as u32,
            detail: Detail::all(subject)
                .get(detail as usize)
                .copied()
                .unwrap_or_default(),
        }));
        Some(())
    }

    #[inline]
    fn emit_timed(&self, consumer: &mut impl Consumer) -> Option<()> {
        let [
            id,
            enqueued,
            delay,
            duration_ns,
            waited_ns,
            stretch,
            name,
            queue,
            flags,
            fault,
            status,
            overlap_ns,
            zones,
            stack,
            bytes,
            x,
            y,
            z,
            u,
            v,
            w,
            others,
        ] = self.timed;
        let enqueued = HostTime(enqueued as i64);
        let start = enqueued + delay as i64;
        let timing = match fault.checked_sub(1) {
            None => Ok(Timing {
                duration_ns,
                overlap_ns,
                waited_ns: (flags & flag::WAITED != 0).then_some(waited_ns),
                span: Span {
                    start,
                    end: start + duration_ns.wrapping_add(stretch) as i64,
                    offset: 0,
                    end_offset: 0,
                },
                rate_error: 0.0,
            }),
            Some(index) => Err(*Fault::all(status as i32)
                .get(index as usize)
                .unwrap_or(&Fault::ImpossibleTimes)),
        };
        let (name, queue) = (self.names.get(&name)?, self.queues.get(&queue)?);
        let timed = &Timed {
            id,
            name,
            queue,
            selection: selection(flags),
            magnitude: magnitude(flags),
            weight: (others as u32).saturating_add(1),
            enqueued,
            timing,
            bytes,
            work: WorkSize {
                global: [x, y, z],
                local: [u, v, w],
            },
            stack: stack as u32,
            zones: self.nesting(zones)?,
        };
        consumer.consume(&if flags & flag::AGAIN == 0 {
            Record::Timed(timed)
        } else {
            Record::TimedAgain(timed)
        });
        Some(())
    }

    /// `None` if it has not been defined.
    #[inline]
    fn nesting(&self, id: u64) -> Option<Option<&Nesting>> {
        match id {
            0 => Some(None),
            _ => Some(Some(self.nestings.get(&id)?)),
        }
    }

    #[cold]
    fn emit_rare(
        &mut self,
        kind: u64,
        mut content: Bytes<'_>,
        consumer: &mut impl Consumer,
    ) -> Option<()> {
        let mut numbers = ZEROS;
        content.numbers(&mut numbers)?;
        let [key, second, third, ..] = numbers;
        let (id, text) = (key as u32, content.text()?);
        match kind {
            kind::END => (self.time, self.has_ended) = (self.time.max(HostTime(key as i64)), true),
            kind::THREAD => consumer.consume(&Record::Thread(id, text)),
            kind::FUNCTION => {
                let kinds = numbers[2..][..MAX_ARGUMENTS].get(..second as usize)?;
                let parameter = |&kind: &u64| {
                    let kind = *ArgumentKind::ALL
                        .get(kind as usize)
                        .unwrap_or(&ArgumentKind::Unsigned);
                    Some(Parameter(content.text()?.to_owned().into(), kind))
                };
                let parameters = kinds.iter().map(parameter).collect::<Option<_>>()?;
                let function = Function::new(id, text, parameters);
                self.functions
                    .insert(key, (function, vec![0; CALL_NUMBERS + kinds.len()]));
            }
            kind::NAME => {
                let kinds = [
                    CommandKind::Other,
                    CommandKind::Kernel,
                    CommandKind::Transfer,
                ];
                let kind = kinds.get(second as usize).copied().unwrap_or_default();
                let (demangled, options) = (content.text()?, content.text()?.into());
                let program = Program {
                    id: third,
                    options,
                    ..Program::default()
                };
                self.names.insert(
                    key,
                    CommandName {
                        id,
                        text: text.into(),
                        kind,
                        demangled: (!demangled.is_empty()).then(|| demangled.into()),
                        program: (third != 0).then(|| program.into()),
                    },
                );
            }
            kind::QUEUE => {
                let device = device(&numbers[1..], content.text()?);
                self.queues.insert(
                    key,
                    Queue {
                        number: id,
                        name: text.into(),
                        device,
                    },
                );
            }
            kind::BUILT => {
                let function = &Function::new(id, text, Vec::new());
                let [began, returned, ended] =
                    [second, numbers[4], third].map(|time| HostTime(time as i64));
                consumer.consume(&Record::Built(&Built {
                    function,
                    began,
                    returned,
                    ended,
                    stack: numbers[5] as u32,
                    zones: self.nesting(numbers[3])?,
                }));
            }
            kind::NESTING => {
                let depth = self
                    .nesting(second)?
                    .map_or(0, |outer| outer.levels().count());
                (depth <= Nesting::MAX_DEPTH && id != 0).then_some(())?;
                let outer = self.nestings.get(&second).cloned();
                self.nestings.insert(
                    key,
                    Arc::new(Nesting {
                        id,
                        name: text.into(),
                        outer,
                    }),
                );
            }
            kind::STACK => {
                let mut frames = Vec::new();
                while !content.is_empty() && frames.len() < Stack::MAX_FRAMES {
                    frames.push(Frame {
                        function: content.text()?.into(),
                        file: content.text()?.into(),
                        line: content.text()?.parse().ok()?,
                    });
                }
                consumer.consume(&Record::Stack(&Stack {
                    id,
                    frames,
                    site: second as usize,
                    code: text.into(),
                    has_names: third != 0,
                }));
            }
            kind::KERNEL => consumer.consume(&Record::Kernel(&Kernel {
                name: self.names.get(&key)?,
                queue: self.queues.get(&second)?,
                source: text,
                source_line: third as u32,
                resources: Resources {
                    local_bytes: to_option(numbers[3]),
                    private_bytes: to_option(numbers[4]),
                    registers: to_option(numbers[5]),
                    spill_bytes: to_option(numbers[6]),
                },
            })),
            kind::SAMPLE => consumer.consume(&Record::Sample(&Sample {
                device: &device(&numbers[2..], text),
                began: HostTime(key as i64) - second as i64,
                ended: HostTime(key as i64),
                values: std::array::from_fn(|index| Some(to_option(numbers[6 + index])? as u32)),
            })),
            kind::COST => consumer.consume(&Record::Cost(&Cost {
                at: HostTime(key as i64),
                own_ns: second,
                events_ns: third,
                avoidable_ns: numbers[3],
                unpriced: numbers[4],
                zones: self.nesting(numbers[5])?,
            })),
            kind::FORGET_QUEUES => self.queues.clear(),
            _ => consumer.consume(&Record::QueueClosed(self.queues.get(&key)?)),
        }
        Some(())
    }
}

#[inline]
fn magnitude(flags: u64) -> Magnitude {
    Magnitude((flags >> flag::MAGNITUDE_SHIFT) as u8 & 31)
}

#[inline]
fn selection(flags: u64) -> Selection {
    match flags & (flag::FIRST | flag::LEFT_OUT) {
        0 => Selection::Timed,
        flag::FIRST => Selection::First,
        _ => Selection::LeftOut,
    }
}

fn device(numbers: &[u64], label: &str) -> Device {
    Device {
        id: numbers[0] as u32,
        label: label.into(),
        sub_device: to_option(numbers[1]).map(|number| number as u32),
        compute_units: numbers[2] as u32,
        bus_bytes_per_ns: numbers[3] as u32,
    }
}
