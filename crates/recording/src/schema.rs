//! What each kind of record holds, in the order in which it is stored. Writing and reading both follow from this.
//!
//! A new field goes last, and a new kind takes a free number. Ids name what the stream has defined
//! before, and zero is none.

mod decode;
mod encode;
mod values;

use std::mem::{replace, take};
use std::sync::Arc;

use record::time::{HostTime, Span};
use record::*;

use crate::fields::{Bytes, Field};
pub use decode::Decoder;
pub use encode::Encoder;
use values::Flags;

/// A kind from this up is a [`call`] of the function whose id is that much lower.
const FIRST_CALL: u64 = 32;
/// From this kind on there are other records again.
const AFTER_CALLS: u64 = 1024;
/// A longer wait list takes several records.
const MAX_WAITS: usize = 32;
/// A call's numbers before its arguments, and the most that it has of those.
const CALL_NUMBERS: usize = 20;
const MAX_ARGUMENTS: usize = 32;
/// How many [`example`]s a stream has at a time.
pub const EXAMPLES: usize = 63;
/// The kinds whose numbers are stored as differences from the last record's, as those of calls are.
const DIFFERENTIAL: [u64; 7] = [7, 8, 9, 12, 13, 29, 30];

#[inline(always)]
pub fn slot_of(example: u64) -> usize {
    (example % EXAMPLES as u64) as usize
}

/// The number of its entry below, where all calls share one.
#[inline(always)]
fn entry_of(kind: u64) -> u64 {
    match kind {
        FIRST_CALL..AFTER_CALLS => FIRST_CALL,
        _ => kind,
    }
}

/// Those that the function's first call differs from.
fn numbers_of_call(function: &Function) -> Box<[u64]> {
    vec![0; CALL_NUMBERS + function.parameters.len().min(MAX_ARGUMENTS)].into()
}

/// Makes a function that writes each kind, and the two that read any. An entry is
///
/// `number => function(arguments) { field: type = value, .. } at time => what reading it does;`
///
/// A field with no value has that of `it`, and a kind with no time has that of the record before it.
macro_rules! kinds {
    (|$to:ident, $it:ident| |$known:ident, $kind:ident, $emit:ident| $(
        $(#[$attribute:meta])*
        $number:literal $(+ $offset:expr)? => $name:ident($($argument:ident: $argument_type:ty),*)
        { $($field:ident: $type:ty $(= $value:expr)?),* $(,)? } $(at $time:expr)? => $read:expr;
    )*) => {
        $($(#[$attribute])* pub fn $name($to: &mut Encoder, $($argument: $argument_type),*) {
            $(let $field: &$type = &first!($($value,)? $it.$field);)*
            let kind = $number $(+ u64::from($offset))?;
            $to.put(kind, #[inline(always)] |_writer| { $($field.put(_writer);)* });
        })*

        /// That of the record whose numbers have just been taken in.
        #[allow(unused_variables, reason = "few fields tell the time")]
        #[inline]
        fn time_of($known: &mut Decoder, $kind: u64) -> Option<HostTime> {
            let from = &mut $known.numbers.reader($kind, Bytes(&[]));
            Some(match entry_of($kind) {
                $($number => {
                    $(let $field: $type = Field::get(from)?;)*
                    first!($($time,)? $known.time)
                })*
                _ => $known.time,
            })
        }

        /// Hands that record on, or takes in what it defines. `None` if it makes no sense.
        #[allow(unused_variables, reason = "some fields tell only the time")]
        #[inline]
        pub fn read($known: &mut Decoder, $kind: u64, texts: Bytes<'_>, mut $emit: impl FnMut(&Record<'_>)) -> Option<()> {
            let from = &mut $known.numbers.reader($kind, texts);
            match entry_of($kind) {
                $($number => {
                    $(let $field: $type = Field::get(from)?;)*
                    $read;
                })*
                _ => {}
            }
            Some(())
        }
    };
}

macro_rules! first {
    ($first:expr $(, $otherwise:expr)?) => {
        $first
    };
}

kinds! {
    |to, it| |known, kind, emit|

    0 => end(time: HostTime, is_abrupt: bool) { time: HostTime = time, is_abrupt: bool = is_abrupt }
        at time => known.is_whole = Some(!is_abrupt);

    1 => thread(id: u32, name: &str) { id: u32 = id, name: &str = name }
        => emit(&Record::Thread(id, name));

    #[cold]
    2 => function(it: &Function) {
        id: u32,
        name: &str = &*it.name,
        parameters: Vec<Parameter> = it.parameters.iter().take(MAX_ARGUMENTS).cloned().collect(),
    } => known.add_function(Function::new(id, name, parameters));

    #[cold]
    3 => name(it: &CommandName) {
        id: u32,
        kind: CommandKind,
        hash: u64 = it.program.as_ref().map_or(0, |program| program.id),
        text: String,
        demangled: &str = it.demangled.as_deref().unwrap_or_default(),
        options: &str = it.program.as_ref().map_or("", |program| &program.options),
        access: Vec<Access> = it.program.as_ref().map(|program| program.access.clone()).unwrap_or_default(),
    } => {
        let demangled = (!demangled.is_empty()).then(|| demangled.into());
        let program = (hash != 0).then(|| Program { id: hash, options: options.into(), access, ..Program::default() }.into());
        known.names.insert(id, CommandName { id, text, kind, demangled, program })
    };

    #[cold]
    4 => queue(it: &Queue) { number: u32, name: String, device: Device }
        => known.queues.insert(number, Queue { number, name, device });

    #[allow(dead_code, reason = "only version 1 has it")]
    5 => forget_queues() {} => known.queues.clear();

    6 => queue_closed(it: &Queue) { queue: u32 = to.queue(it) }
        => emit(&Record::QueueClosed(known.queues.get(&queue)?));

    7 => timed(it: &Timed<'_>, is_timed_again: bool) {
        id: u64,
        enqueued: HostTime,
        // From then to its start.
        delay: i64 = it.timing.map_or(0, |timing| timing.span.start - it.enqueued),
        duration_ns: u64 = it.timing.map_or(0, |timing| timing.duration_ns),
        waited_ns: u64 = it.timing.ok().and_then(|timing| timing.waited_ns).unwrap_or(0),
        // Its length on the host's clock, less its duration.
        stretch: u64 = it.timing.map_or(0, |timing| (timing.span.length() as u64).wrapping_sub(timing.duration_ns)),
        name: u32 = to.name(it.name),
        queue: u32 = to.queue(it.queue),
        flags: Flags = Flags {
            has_waited: it.timing.is_ok_and(|timing| timing.waited_ns.is_some()),
            is_timed_again,
            ..Flags::of_sample(it.selection, it.magnitude)
        },
        fault: Option<Fault> = it.timing.err(),
        overlap_ns: u64 = it.timing.map_or(0, |timing| timing.overlap_ns),
        zones: u32 = to.nesting(it.zones),
        stack: u32,
        bytes: u64,
        work: WorkSize,
        // How many others it stands for in a sample.
        others: u32 = it.weight.saturating_sub(1),
    } at enqueued + delay + duration_ns as i64 => {
        let start = enqueued + delay;
        let span = Span { start, end: start + duration_ns.wrapping_add(stretch) as i64, offset: 0, end_offset: 0 };
        let waited_ns = flags.has_waited.then_some(waited_ns);
        let timed = &Timed {
            id, enqueued, stack, bytes, work,
            name: known.names.get(&name)?,
            queue: known.queues.get(&queue)?,
            selection: flags.selection(),
            magnitude: flags.magnitude,
            weight: others.saturating_add(1),
            timing: fault.map_or(Ok(Timing { duration_ns, waited_ns, overlap_ns, span, rate_error: 0.0 }), Err),
            zones: known.nesting(zones)?,
        };
        emit(&if flags.is_timed_again { Record::TimedAgain(timed) } else { Record::Timed(timed) })
    };

    8 => made(it: Object) { handle: u64, kind: Option<ObjectKind> = Some(it.kind), bytes: u64 }
        => kind.inspect(|&kind| emit(&Record::Made(Object { kind, handle, bytes })));

    9 => released(it: Object) { handle: u64, kind: Option<ObjectKind> = Some(it.kind), bytes: u64 }
        => kind.inspect(|&kind| emit(&Record::Released(Object { kind, handle, bytes })));

    10 => built(it: &Built<'_>) {
        id: u32 = it.function.id,
        began: HostTime,
        ended: HostTime,
        zones: u32 = to.nesting(it.zones),
        returned: HostTime,
        stack: u32,
        name: &str = &*it.function.name,
    } => {
        let function = &Function::new(id, name, Vec::new());
        emit(&Record::Built(&Built { function, began, returned, ended, stack, zones: known.nesting(zones)? }))
    };

    #[cold]
    11 => nesting(it: &Nesting) { id: u32, outer: u32 = to.nesting(it.outer.as_deref()), name: &str = &*it.name }
        => known.add_nesting(id, outer, name.into())?;

    12 => zone(it: &Zone<'_>) {
        nesting: u32 = to.nesting(Some(it.nesting)),
        began: HostTime,
        length: i64 = it.ended - it.began,
        flags: Flags = Flags { is_interleaved: it.is_interleaved, ..Flags::default() },
        shared_ns: u64,
    } at began + length => emit(&Record::Zone(&Zone {
        began, shared_ns,
        id: 0,
        nesting: known.nesting(nesting)??,
        ended: began + length,
        is_interleaved: flags.is_interleaved,
    }));

    13 => tracing(it: &Tracing<'_>) { began: HostTime, length: i64 = it.ended - it.began, zones: u32 = to.nesting(it.zones) }
        at began + length
        => emit(&Record::Tracing(&Tracing { began, ended: began + length, zones: known.nesting(zones)? }));

    14 => stack(it: &Stack) { id: u32, site: usize, has_names: bool, code: String, frames: Vec<Frame> }
        => emit(&Record::Stack(&Stack { id, site, has_names, code, frames: known.with_shared_texts(frames) }));

    15 => kernel(it: &Kernel<'_>) {
        name: u32 = to.name(it.name),
        queue: u32 = to.queue(it.queue),
        source_line: u32,
        resources: Resources,
        source: &str,
        width: u32,
    } => {
        let (name, queue) = (known.names.get(&name)?, known.queues.get(&queue)?);
        emit(&Record::Kernel(&Kernel { name, queue, source, source_line, resources, width }))
    };

    16 => sample(it: &Sample<'_>) {
        ended: HostTime,
        length: i64 = it.ended - it.began,
        device: Device = *it.device,
        values: [Option<u32>; Metric::ALL.len()],
    } at ended => emit(&Record::Sample(&Sample { device: &device, began: ended - length, ended, values }));

    17 => cost(it: &Cost<'_>) {
        at: HostTime, own_ns: u64, events_ns: u64, avoidable_ns: u64, unpriced: u64, zones: u32 = to.nesting(it.zones),
    } => emit(&Record::Cost(&Cost { at, own_ns, events_ns, avoidable_ns, unpriced, zones: known.nesting(zones)? }));

    /// What follows can be read alone: nothing is defined any more, and all last numbers are zero.
    18 => forget() {} => (known.time, known.is_whole) = { let old = take(known); (old.time, old.is_whole) };

    /// Defines a call that is only counted.
    #[cold]
    19 => example(slot: usize, it: &Counted<'_>) {
        slot: usize = slot,
        id: u64 = it.example,
        function: u32 = to.function(it.function),
        duration_ns: u64,
        name: u32 = it.command.map_or(0, |command| to.name(command.name)),
        queue: u32 = it.command.map_or(0, |command| to.queue(command.queue)),
        flags: Flags = it.command.as_ref().map(Flags::of_command).unwrap_or_default(),
        work: WorkSize = it.command.map(|command| command.work).unwrap_or_default(),
    } => known.examples.insert(slot, ((id, function, duration_ns, name, queue, flags, work), 0));

    #[inline(always)]
    20 => counted(slot: usize) { slot: usize = slot } => emit(&Record::Counted(&known.counted(slot)?));

    21 => unreturned(it: &Unreturned<'_>) { thread: u32, began: Option<HostTime>, stack: u32, function: &str }
        => emit(&Record::Unreturned(&Unreturned { thread, began, stack, function }));

    22 => event_cost(device: u32, it: &EventCost) { device: u32 = device, cost: EventCost = *it }
        => emit(&Record::EventCost(device, &cost));

    23 => lost(records: u64) { records: u64 = records } => emit(&Record::Lost(records));

    #[cold]
    24 => module(it: &Module) { id: u32, path: Vec<u8> = it.path.as_os_str().as_encoded_bytes().into(), build_id: Vec<u8> }
        => known.modules.insert(id.into(), Arc::new(Module { id, path: os::text_from_bytes(path).into(), build_id }));

    25 => raw_stack(it: &RawStack) {
        id: u32,
        native: Vec<u64> = it.native.iter().flat_map(|(module, address)| [to.module(module).into(), *address]).collect(),
        python: Vec<Frame>,
    } => {
        let place = |&[module, address]: &[u64; 2]| Some((known.modules.get(&module)?.clone(), address));
        let native = native.as_chunks().0.iter().map(place).collect::<Option<_>>()?;
        emit(&Record::RawStack(&RawStack { id, native, python: known.with_shared_texts(python) }))
    };

    26 => device(it: &DeviceIdentity) { identity: DeviceIdentity = *it } => emit(&Record::Device(&identity));

    27 => profile(it: ProfileMark) { id: u64, time: HostTime = it.at, step: Option<ProfileStep> = Some(it.step) }
        at time => step.inspect(|&step| emit(&Record::Profile(ProfileMark { id, at: time, step })));

    #[inline(always)]
    /// Besides those that have records, that many calls have been counted for an example. The stream may have forgotten it.
    28 => counted_up_to(example: u64, total: u32) { example: u64 = example, total: u32 = total }
        => for _ in known.count_up_to(example, total.try_into().ok()?) {
            emit(&Record::Counted(&known.counted(slot_of(example))?))
        };

    29 => waits(events: &[u64]) { count: usize = events.len(), events: &[u64] = events }
        => emit(&Record::Waits(events.get(..count)?));

    30 => usage(it: Usage) { time: HostTime = it.at, running_ns: u64, sleeps: u64 }
        at time => emit(&Record::Usage(Usage { at: time, running_ns, sleeps }));

    31 => region(it: Region) { start: u64, bytes: u64 } => emit(&Record::Region(Region { start, bytes }));

    1024 => program_text(it: &ProgramText<'_>) { id: u64, hash: u64, source: &str }
        => emit(&Record::ProgramText(&ProgramText { id, hash, source }));

    1025 => code(it: &Code<'_>) { line: u32, is_wrapper: bool, file: &str, text: &str }
        => emit(&Record::Code(&Code { file, line, text, is_wrapper }));

    1026 => cache_miss(it: &CacheMiss<'_>) { began: HostTime, is_off: bool, cache: &str }
        => emit(&Record::CacheMiss(&CacheMiss { began, is_off, cache }));

    1027 => out_of_order(queue: u64) { queue: u64 = queue } => emit(&Record::OutOfOrder(queue));

    #[cold]
    1028 => applied(it: &Applied) { name: String, program: String, device: String, from: Vec<u64>, local: Vec<u64> }
        => emit(&Record::Applied(&Applied { name, program, device, from, local }));

    #[cold]
    1040 => gap() {} => emit(&Record::Gap);

    1050 => sampled_frame(it: &SampledFrame) { id: u32, outer: u32, module: String, frame: Vec<Frame> = vec![it.frame.clone()] }
        => emit(&Record::SampledFrame(&SampledFrame { id, outer, module, frame: known.with_shared_texts(frame).pop()? }));

    1051 => thread_sample(it: ThreadSample) {
        thread: u32, ended: HostTime, length: i64 = it.ended - it.began, frame: u32, running: u32, is_guess: bool,
    } => emit(&Record::ThreadSample(ThreadSample { thread, began: ended - length, ended, frame, running, is_guess }));

    32 + to.function(it.function) => call(it: &Call<'_>, zones: u32) {
        // From the return of the stream's last call.
        gap: i64 = it.began - replace(&mut to.told.returned, it.returned),
        duration: i64 = it.returned - it.began,
        made: u64 = it.made.unwrap_or(0),
        // Its command's id, less that of the stream's last.
        id_step: u64 = it.command.map_or(0, |command| command.id.wrapping_sub(replace(&mut to.told.command, command.id))),
        name: u32 = it.command.map_or(0, |command| to.name(command.name)),
        queue: u32 = it.command.map_or(0, |command| to.queue(command.queue)),
        bytes: u64 = it.command.map_or(it.bytes, |command| command.bytes),
        flags: Flags = Flags {
            has_made: it.made.is_some(),
            is_poll: it.poll.is_some(),
            is_last_poll: it.poll == Some(Poll::Last),
            is_building: it.is_building,
            ..it.command.as_ref().map(Flags::of_command).unwrap_or_default()
        },
        status: i32,
        depth: u32,
        work: WorkSize = it.command.map(|command| command.work).unwrap_or_default(),
        zones: u32 = zones,
        stack: u32,
        detail: Detail,
        arguments: &[u64],
        text: &str,
        note: &str,
    } at {
        known.command = known.command.wrapping_add(id_step);
        known.returned = known.returned + gap + duration;
        known.returned
    } => emit(&Record::Call(&Call {
        depth, status, arguments, text, note, stack, detail,
        function: known.functions.get(&u32::try_from(kind - FIRST_CALL).ok()?)?,
        began: known.returned - duration,
        returned: known.returned,
        made: flags.has_made.then_some(made),
        command: known.command(name, queue, flags, work)?.map(|command| Command { id: known.command, bytes, ..command }),
        bytes: if flags.has_command { 0 } else { bytes },
        is_building: flags.is_building,
        poll: flags.is_poll.then_some(if flags.is_last_poll { Poll::Last } else { Poll::MoreMayFollow }),
        zones: known.nesting(zones)?,
    }));
}
