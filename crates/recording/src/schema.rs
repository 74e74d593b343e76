//! What each kind of record holds, in the order in which it is stored. Writing and reading both follow from this.
//!
//! A new field goes last, and a new kind takes a free number. Ids name what the stream has defined
//! before, and zero is none.

use std::borrow::Cow;

use record::time::HostTime;
use record::{
    ArgumentKind, CommandKind, Detail, Device, DeviceIdentity, EventCost, Fault, Frame, Magnitude,
    Metric, ObjectKind, Parameter, ProfileStep, Resources, Selection, Setup, WorkSize,
};

use crate::fields::{Field, Reader, Writer, numbers};

/// A kind from this up is a [`Call`] of the function whose id is that much lower.
pub const FIRST_CALL: u64 = Call::KIND;
/// A [`Call`]'s numbers before its arguments, and the most that it has of those.
pub const CALL_NUMBERS: usize = 20;
pub const MAX_ARGUMENTS: usize = 32;
/// How many [`Example`]s a stream has at a time.
pub const EXAMPLES: usize = 63;

pub trait Kind<'a>: Field<'a> {
    const KIND: u64;
}

/// The kinds whose numbers are stored as differences from the last record's, as those of calls are.
pub const DIFFERENTIAL: [u64; 5] = [
    Timed::KIND,
    Made::KIND,
    Released::KIND,
    Zone::KIND,
    Tracing::KIND,
];

/// Stores these fields of a structure, in this order.
macro_rules! stored {
    ($($type:ty { $($field:ident),* })*) => {$(
        impl<'a> Field<'a> for $type {
            #[inline(always)]
            fn put(&self, _to: &mut Writer<'_>) {
                $(self.$field.put(_to);)*
            }

            #[inline(always)]
            fn get(_from: &mut Reader<'a>) -> Option<Self> {
                Some(Self { $($field: Field::get(_from)?),* })
            }
        }
    )*};
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:literal => $name:ident$(<$life:lifetime>)? { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        pub struct $name$(<$life>)? { $($(#[$field_doc])* pub $field: $type),* }

        stored!($name$(<$life>)? { $($field),* });

        impl<'a> Kind<'a> for $name$(<$life>)? {
            const KIND: u64 = $kind;
        }
    )*};
}

kinds! {
    0 => End { time: HostTime, is_abrupt: bool }
    1 => Thread<'a> { id: u32, name: &'a str }
    2 => Function<'a> { id: u32, name: &'a str, parameters: Parameters }
    3 => Name<'a> {
        id: u32,
        kind: CommandKind,
        /// A hash of it.
        program: u64,
        text: &'a str,
        demangled: &'a str,
        options: &'a str,
    }
    4 => Queue<'a> { number: u32, name: &'a str, device: Cow<'a, Device> }
    5 => ForgetQueues {}
    6 => QueueClosed { queue: u32 }
    7 => Timed {
        id: u64,
        enqueued: HostTime,
        /// From then to its start.
        delay: i64,
        duration_ns: u64,
        waited_ns: u64,
        /// Its length on the host's clock, less its duration.
        stretch: u64,
        name: u32,
        queue: u32,
        flags: Flags,
        fault: Option<Fault>,
        overlap_ns: u64,
        zones: u32,
        stack: u32,
        bytes: u64,
        work: WorkSize,
        /// How many others it stands for in a sample.
        others: u32,
    }
    8 => Made { object: Object }
    9 => Released { object: Object }
    10 => Built<'a> { function: u32, began: HostTime, ended: HostTime, zones: u32, returned: HostTime, stack: u32, name: &'a str }
    11 => Nesting<'a> { id: u32, outer: u32, name: &'a str }
    12 => Zone { nesting: u32, began: HostTime, length: i64, flags: Flags, shared_ns: u64 }
    13 => Tracing { began: HostTime, length: i64, zones: u32 }
    14 => Stack<'a> { id: u32, site: u32, has_names: bool, code: &'a str, frames: Frames<'a> }
    15 => Kernel<'a> { name: u32, queue: u32, source_line: u32, resources: Resources, source: &'a str }
    16 => Sample<'a> { ended: HostTime, length: i64, device: Cow<'a, Device>, values: [Option<u32>; Metric::ALL.len()] }
    17 => Cost { at: HostTime, own_ns: u64, events_ns: u64, avoidable_ns: u64, unpriced: u64, zones: u32 }
    /// What follows can be read alone: nothing is defined any more, and all last numbers are zero.
    18 => Forget {}
    /// Defines a call that is only counted.
    19 => Example { slot: u32, id: u64, function: u32, duration_ns: u64, name: u32, queue: u32, flags: Flags, work: WorkSize }
    20 => Counted { slot: u32 }
    21 => Unreturned<'a> { thread: u32, began: HostTime, stack: u32, function: &'a str }
    22 => DeviceCost { device: u32, cost: EventCost }
    23 => Lost { records: u64 }
    24 => Module { id: u32, path: Vec<u8>, build_id: Vec<u8> }
    25 => RawStack<'a> {
        id: u32,
        /// A module and an address for each frame.
        native: Vec<u64>,
        python: Frames<'a>,
    }
    26 => Identity<'a> { device: Cow<'a, DeviceIdentity> }
    27 => Profile { id: u64, at: HostTime, step: Option<ProfileStep> }
    32 => Call<'a> {
        /// From the return of the stream's last call.
        gap: i64,
        duration: i64,
        made: u64,
        /// Its command's id, less that of the stream's last.
        id_step: u64,
        name: u32,
        queue: u32,
        bytes: u64,
        flags: Flags,
        status: i32,
        depth: u32,
        work: WorkSize,
        zones: u32,
        stack: u32,
        detail: Detail,
        arguments: &'a [u64],
        text: &'a str,
        note: &'a str,
    }
}

pub struct Object {
    pub handle: u64,
    /// `None` for one of a later release.
    pub kind: Option<ObjectKind>,
    pub bytes: u64,
}

stored! {
    Object { handle, kind, bytes }
    WorkSize { global, local }
    Device { id, sub_device, compute_units, bus_bytes_per_ns, label }
    DeviceIdentity { device, wants_event_cost, platform, name, driver_version, uuid }
    Resources { local_bytes, private_bytes, registers, spill_bytes }
    EventCost { event_ns, timed_ns, profiled_transfer_ns, profiled_kernel_ns }
}

/// Packs these bits into one number, from the lowest up, with five bits of magnitude between the two lists.
macro_rules! flags {
    ([$($low:ident),*] magnitude [$($high:ident),*]) => {
        #[derive(Clone, Copy, Default)]
        pub struct Flags { $(pub $low: bool,)* pub magnitude: Magnitude, $(pub $high: bool),* }

        impl Field<'_> for Flags {
            #[inline(always)]
            fn put(&self, to: &mut Writer<'_>) {
                let fields = [$((self.$low.into(), 1),)* (self.magnitude.0, 5), $((self.$high.into(), 1)),*];
                to.number(fields.iter().rfold(0, |higher, &(value, bits)| higher << bits | u64::from(value)));
            }

            #[inline(always)]
            fn get(from: &mut Reader<'_>) -> Option<Self> {
                let mut rest = from.number()?;
                let mut take = |bits: u32| { let higher = rest >> bits; (std::mem::replace(&mut rest, higher) % (1 << bits)) as u8 };
                Some(Self { $($low: take(1) != 0,)* magnitude: Magnitude(take(5)), $($high: take(1) != 0),* })
            }
        }
    };
}

flags! {
    [
        is_first, is_left_out, has_command, is_blocking, has_made, is_poll, is_last_poll, has_waited, is_building,
        is_timed_again, is_interleaved
    ]
    magnitude
    [has_setup, has_own_event, has_own_profiling]
}

impl Flags {
    #[inline(always)]
    pub fn of_sample(selection: Selection, magnitude: Magnitude) -> Self {
        Self {
            is_first: selection == Selection::First,
            is_left_out: selection == Selection::LeftOut,
            magnitude,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn of_command(command: &record::Command<'_>) -> Self {
        let setup = command.setup.unwrap_or_default();
        Self {
            has_command: true,
            is_blocking: command.is_blocking,
            has_setup: command.setup.is_some(),
            has_own_event: setup.has_own_event,
            has_own_profiling: setup.has_own_profiling,
            ..Self::of_sample(command.selection, command.magnitude)
        }
    }

    #[inline(always)]
    pub fn selection(self) -> Selection {
        match (self.is_left_out, self.is_first) {
            (true, _) => Selection::LeftOut,
            (_, true) => Selection::First,
            _ => Selection::Timed,
        }
    }

    #[inline(always)]
    pub fn setup(self) -> Option<Setup> {
        self.has_setup.then_some(Setup {
            has_own_event: self.has_own_event,
            has_own_profiling: self.has_own_profiling,
        })
    }
}

const COMMAND_KINDS: [CommandKind; 3] = [
    CommandKind::Other,
    CommandKind::Kernel,
    CommandKind::Transfer,
];

#[inline(always)]
fn index_in<T: PartialEq>(all: &[T], item: T) -> u64 {
    all.iter().position(|known| *known == item).unwrap_or(0) as u64
}

#[inline(always)]
fn item_of<T: Copy>(all: &[T], index: u64) -> Option<T> {
    all.get(usize::try_from(index).ok()?).copied()
}

numbers! {
    CommandKind: |kind| index_in(&COMMAND_KINDS, kind), |number| item_of(&COMMAND_KINDS, number).unwrap_or_default();
    ArgumentKind: |kind| kind as u64, |number| item_of(&ArgumentKind::ALL, number).unwrap_or(ArgumentKind::Unsigned);
    Option<ObjectKind>: |kind| kind.map_or(u64::MAX, |kind| kind as u64), |number| item_of(&ObjectKind::ALL, number).map(|(kind, _)| kind);
    Option<ProfileStep>: |step| step.map_or(u64::MAX, |step| step as u64), |number| item_of(&ProfileStep::ALL, number);
}

/// Which it is, and its status.
impl Field<'_> for Option<Fault> {
    #[inline(always)]
    fn put(&self, to: &mut Writer<'_>) {
        self.map(|fault| index_in(&Fault::all(fault.status()), fault))
            .put(to);
        self.map_or(0, Fault::status).put(to);
    }

    #[inline(always)]
    fn get(from: &mut Reader<'_>) -> Option<Self> {
        let (index, status) = (Option::<u64>::get(from)?, i32::get(from)?);
        Some(
            index
                .map(|index| item_of(&Fault::all(status), index).unwrap_or(Fault::ImpossibleTimes)),
        )
    }
}

/// Which it is, and its number.
impl Field<'_> for Detail {
    #[inline(always)]
    fn put(&self, to: &mut Writer<'_>) {
        [index_in(&Self::all(self.number()), *self), self.number()].put(to);
    }

    #[inline(always)]
    fn get(from: &mut Reader<'_>) -> Option<Self> {
        let [index, number] = Field::get(from)?;
        Some(item_of(&Self::all(number), index).unwrap_or_default())
    }
}

/// How many there are, and the name and the kind of each.
pub struct Parameters(pub Vec<Parameter>);

impl Field<'_> for Parameters {
    fn put(&self, to: &mut Writer<'_>) {
        to.number(self.0.len() as u64);
        for Parameter(name, kind) in &self.0 {
            (&**name).put(to);
            kind.put(to);
        }
    }

    fn get(from: &mut Reader<'_>) -> Option<Self> {
        let count = from
            .number()
            .filter(|&count| count <= MAX_ARGUMENTS as u64)?;
        let all = (0..count).map(|_| Some(Parameter(String::get(from)?.into(), Field::get(from)?)));
        all.collect::<Option<_>>().map(Self)
    }
}

/// All further texts: each frame's function, file and line.
pub struct Frames<'a>(pub Vec<(&'a str, &'a str, u32)>);

impl<'a> Frames<'a> {
    pub fn of(frames: &'a [Frame]) -> Self {
        Self(
            frames
                .iter()
                .map(|frame| (&*frame.function, &*frame.file, frame.line))
                .collect(),
        )
    }
}

impl<'a> Field<'a> for Frames<'a> {
    fn put(&self, to: &mut Writer<'_>) {
        for &(function, file, line) in &self.0 {
            [function, file, &line.to_string()].put(to);
        }
    }

    fn get(from: &mut Reader<'a>) -> Option<Self> {
        let mut frames = Vec::new();
        while !from.texts.0.is_empty() && frames.len() < record::Stack::MAX_FRAMES {
            let [function, file, line]: [&str; 3] = Field::get(from)?;
            frames.push((function, file, line.parse().ok()?));
        }
        Some(Self(frames))
    }
}
