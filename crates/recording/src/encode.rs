//! Records as the kinds of the schema.

use std::borrow::Cow;

use record::time::HostTime;
use record::{
    Call, CommandName, Counted, Function, Nesting, Object, Poll, Queue, RawStack, Record, Timed,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fields::{Scratch, put_record};
use crate::schema::{
    self, CALL_NUMBERS, DIFFERENTIAL, EXAMPLES, FIRST_CALL, Flags, Frames, Kind, MAX_ARGUMENTS,
};

/// Beyond this many definitions a stream starts afresh, so that neither its writer nor its reader grows.
const MAX_DEFINED: usize = 4096;

/// Turns the records of one stream into bytes.
#[derive(Debug, Default)]
pub struct Encoder {
    /// The caller empties it.
    pub bytes: Vec<u8>,
    scratch: Scratch,
    told: Told,
}

/// What the stream has said so far.
#[derive(Debug, Default)]
struct Told {
    /// When the last call returned, and the id of the last command that one submitted.
    returned: HostTime,
    command: u64,
    /// The last numbers of each function's calls, and of the other differential kinds.
    calls: FxHashMap<u32, Box<[u64]>>,
    others: [[u64; 32]; DIFFERENTIAL.len()],
    /// Each a kind and an id.
    defined: FxHashSet<u64>,
    /// The id of the one in each slot.
    examples: Vec<Option<u64>>,
}

impl Encoder {
    /// Makes what follows readable without what came before.
    #[cold]
    pub fn start_afresh(&mut self) {
        self.told = Told::default();
        self.put(&schema::Forget {});
    }

    pub fn end(&mut self, time: HostTime, is_abrupt: bool) {
        self.put(&schema::End { time, is_abrupt });
    }

    /// One that is not [stored](Record::is_stored) adds nothing.
    #[inline(always)]
    pub fn encode(&mut self, record: &Record<'_>) {
        if self.told.defined.len() >= MAX_DEFINED {
            self.start_afresh();
        }
        match *record {
            Record::Call(call) => self.put_call(call),
            Record::Counted(call) => self.put_counted(call),
            Record::Timed(command) => self.put_timed(command, false),
            Record::TimedAgain(command) => self.put_timed(command, true),
            _ => self.encode_other(record),
        }
    }

    #[inline(never)]
    fn encode_other(&mut self, record: &Record<'_>) {
        let zones = self.define_nesting(record.zones());
        match *record {
            Record::Made(object) => self.put(&schema::Made {
                object: stored(object),
            }),
            Record::Released(object) => self.put(&schema::Released {
                object: stored(object),
            }),
            Record::Thread(id, name) => self.put(&schema::Thread { id, name }),
            Record::Zone(zone) => self.put(&schema::Zone {
                nesting: zones,
                began: zone.began,
                length: zone.ended - zone.began,
                flags: Flags {
                    is_interleaved: zone.is_interleaved,
                    ..Flags::default()
                },
                shared_ns: zone.shared_ns,
            }),
            Record::Tracing(work) => self.put(&schema::Tracing {
                began: work.began,
                length: work.ended - work.began,
                zones,
            }),
            Record::Built(build) => self.put(&schema::Built {
                function: build.function.id,
                began: build.began,
                ended: build.ended,
                zones,
                returned: build.returned,
                stack: build.stack,
                name: &build.function.name,
            }),
            Record::Cost(cost) => self.put(&schema::Cost {
                at: cost.at,
                own_ns: cost.own_ns,
                events_ns: cost.events_ns,
                avoidable_ns: cost.avoidable_ns,
                unpriced: cost.unpriced,
                zones,
            }),
            Record::RawStack(stack) => self.put_raw_stack(stack),
            Record::Stack(stack) => self.put(&schema::Stack {
                id: stack.id,
                site: stack.site as u32,
                has_names: stack.has_names,
                code: &stack.code,
                frames: Frames::of(&stack.frames),
            }),
            Record::Kernel(kernel) => {
                let (name, queue) = (
                    self.define_name(kernel.name),
                    self.define_queue(kernel.queue),
                );
                self.put(&schema::Kernel {
                    name,
                    queue,
                    source_line: kernel.source_line,
                    resources: kernel.resources,
                    source: kernel.source,
                })
            }
            Record::Sample(sample) => self.put(&schema::Sample {
                ended: sample.ended,
                length: sample.ended - sample.began,
                device: Cow::Borrowed(sample.device),
                values: sample.values,
            }),
            Record::QueueClosed(queue) => {
                let queue = self.define_queue(queue);
                self.put(&schema::QueueClosed { queue })
            }
            Record::Unreturned(call) => self.put(&schema::Unreturned {
                thread: call.thread,
                began: call.began.unwrap_or_default(),
                stack: call.stack,
                function: call.function,
            }),
            Record::Device(device) => self.put(&schema::Identity {
                device: Cow::Borrowed(device),
            }),
            Record::EventCost(device, &cost) => self.put(&schema::DeviceCost { device, cost }),
            Record::Lost(records) => self.put(&schema::Lost { records }),
            Record::Profile(mark) => self.put(&schema::Profile {
                id: mark.id,
                at: mark.at,
                step: Some(mark.step),
            }),
            _ => {}
        }
    }

    #[inline(always)]
    fn put<'a, K: Kind<'a>>(&mut self, content: &K) {
        let last: &mut [u64] = match DIFFERENTIAL.iter().position(|&kind| kind == K::KIND) {
            Some(index) => &mut self.told.others[index],
            None => &mut [],
        };
        put_record(&mut self.bytes, &mut self.scratch, K::KIND, last, content);
    }

    fn put_call(&mut self, call: &Call<'_>) {
        let mut stored = schema::Call {
            gap: call.began - std::mem::replace(&mut self.told.returned, call.returned),
            duration: call.returned - call.began,
            made: call.made.unwrap_or(0),
            id_step: 0,
            name: 0,
            queue: 0,
            bytes: call.bytes,
            flags: Flags::default(),
            status: call.status,
            depth: call.depth,
            work: Default::default(),
            zones: self.define_nesting(call.zones),
            stack: call.stack,
            detail: call.detail,
            arguments: call.arguments,
            text: call.text,
            note: call.note,
        };
        if let Some(command) = &call.command {
            stored.id_step = command
                .id
                .wrapping_sub(std::mem::replace(&mut self.told.command, command.id));
            (stored.name, stored.queue) = (
                self.define_name(command.name),
                self.define_queue(command.queue),
            );
            (stored.bytes, stored.work, stored.flags) =
                (command.bytes, command.work, Flags::of_command(command));
        }
        stored.flags = Flags {
            has_made: call.made.is_some(),
            is_poll: call.poll.is_some(),
            is_last_poll: call.poll == Some(Poll::Last),
            is_building: call.is_building,
            ..stored.flags
        };
        let id = self.define_function(call.function);
        if let Some(last) = self.told.calls.get_mut(&id) {
            put_record(
                &mut self.bytes,
                &mut self.scratch,
                FIRST_CALL + u64::from(id),
                last,
                &stored,
            );
        }
    }

    #[inline(always)]
    fn put_counted(&mut self, call: &Counted<'_>) {
        let slot = (call.example % EXAMPLES as u64) as u32;
        if self.told.examples.get(slot as usize) != Some(&Some(call.example)) {
            self.define_example(slot, call);
        }
        self.put(&schema::Counted { slot });
    }

    fn put_timed(&mut self, command: &Timed<'_>, is_timed_again: bool) {
        let timing = command.timing.as_ref().ok();
        let waited_ns = timing.and_then(|timing| timing.waited_ns);
        let stored = schema::Timed {
            id: command.id,
            enqueued: command.enqueued,
            delay: timing.map_or(0, |timing| timing.span.start - command.enqueued),
            duration_ns: timing.map_or(0, |timing| timing.duration_ns),
            waited_ns: waited_ns.unwrap_or(0),
            stretch: timing.map_or(0, |timing| {
                (timing.span.length() as u64).wrapping_sub(timing.duration_ns)
            }),
            name: self.define_name(command.name),
            queue: self.define_queue(command.queue),
            flags: Flags {
                has_waited: waited_ns.is_some(),
                is_timed_again,
                ..Flags::of_sample(command.selection, command.magnitude)
            },
            fault: command.timing.err(),
            overlap_ns: timing.map_or(0, |timing| timing.overlap_ns),
            zones: self.define_nesting(command.zones),
            stack: command.stack,
            bytes: command.bytes,
            work: command.work,
            others: command.weight.saturating_sub(1),
        };
        self.put(&stored);
    }

    fn put_raw_stack(&mut self, stack: &RawStack) {
        for (module, _) in &stack.native {
            if self.is_new::<schema::Module>(module.id) {
                self.put(&schema::Module {
                    id: module.id,
                    path: module.path.as_os_str().as_encoded_bytes().into(),
                    build_id: module.build_id.clone(),
                });
            }
        }
        let native = stack
            .native
            .iter()
            .flat_map(|(module, address)| [module.id.into(), *address]);
        self.put(&schema::RawStack {
            id: stack.id,
            native: native.collect(),
            python: Frames::of(&stack.python),
        });
    }

    /// True the first time.
    #[inline(always)]
    fn is_new<'a, K: Kind<'a>>(&mut self, id: u32) -> bool {
        let key = K::KIND << 32 | u64::from(id);
        !self.told.defined.contains(&key) && self.told.defined.insert(key)
    }

    #[cold]
    fn define<'a>(&mut self, definition: &impl Kind<'a>) {
        self.put(definition);
    }

    /// This and the next few return its id.
    #[inline(always)]
    fn define_function(&mut self, function: &Function) -> u32 {
        let id = function.id;
        if !self.told.calls.contains_key(&id) {
            let parameters =
                Vec::from_iter(function.parameters.iter().take(MAX_ARGUMENTS).cloned());
            self.told
                .calls
                .insert(id, vec![0; CALL_NUMBERS + parameters.len()].into());
            self.define(&schema::Function {
                id,
                name: &function.name,
                parameters: schema::Parameters(parameters),
            });
        }
        id
    }

    #[inline(always)]
    fn define_name(&mut self, name: &CommandName) -> u32 {
        if self.is_new::<schema::Name>(name.id) {
            let program = name.program.as_deref();
            self.define(&schema::Name {
                id: name.id,
                kind: name.kind,
                program: program.map_or(0, |program| program.id),
                text: &name.text,
                demangled: name.demangled.as_deref().unwrap_or_default(),
                options: program.map_or("", |program| &program.options),
            });
        }
        name.id
    }

    #[inline(always)]
    fn define_queue(&mut self, queue: &Queue) -> u32 {
        if self.is_new::<schema::Queue>(queue.number) {
            self.define(&schema::Queue {
                number: queue.number,
                name: &queue.name,
                device: Cow::Borrowed(&queue.device),
            });
        }
        queue.number
    }

    #[inline]
    fn define_nesting(&mut self, nesting: Option<&Nesting>) -> u32 {
        let Some(nesting) = nesting else { return 0 };
        if self.is_new::<schema::Nesting>(nesting.id) {
            let outer = self.define_nesting(nesting.outer.as_deref());
            self.define(&schema::Nesting {
                id: nesting.id,
                outer,
                name: &nesting.name,
            });
        }
        nesting.id
    }

    #[cold]
    fn define_example(&mut self, slot: u32, call: &Counted<'_>) {
        self.told.examples.resize(EXAMPLES, None);
        self.told.examples[slot as usize] = Some(call.example);
        let command = call.command.as_ref();
        let example = schema::Example {
            slot,
            id: call.example,
            function: self.define_function(call.function),
            duration_ns: call.duration_ns,
            name: command.map_or(0, |command| self.define_name(command.name)),
            queue: command.map_or(0, |command| self.define_queue(command.queue)),
            flags: command.map(Flags::of_command).unwrap_or_default(),
            work: command.map(|command| command.work).unwrap_or_default(),
        };
        self.put(&example);
    }
}

#[inline(always)]
fn stored(object: Object) -> schema::Object {
    schema::Object {
        handle: object.handle,
        kind: Some(object.kind),
        bytes: object.bytes,
    }
}
