//! How the records' own types become numbers and texts.

use record::{
    Access, ArgumentKind, CommandKind, Detail, Device, DeviceIdentity, EventCost, Fault, Frame,
    Magnitude, ObjectKind, Parameter, ProfileStep, Resources, Selection, Setup, WorkSize,
};

use super::MAX_ARGUMENTS;
use crate::fields::{Field, Reader, Writer, numbers};

/// Stores these fields of a structure, in this order.
macro_rules! stored {
    ($($type:ty { $($field:ident),* })*) => {$(
        impl Field<'_> for $type {
            #[inline(always)]
            fn put(&self, to: &mut Writer<'_>) {
                $(self.$field.put(to);)*
            }

            #[inline(always)]
            fn get(from: &mut Reader<'_>) -> Option<Self> {
                Some(Self { $($field: Field::get(from)?),* })
            }
        }
    )*};
}

stored! {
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
        self.map(Fault::index).put(to);
        self.map_or(0, Fault::status).put(to);
    }

    #[inline(always)]
    fn get(from: &mut Reader<'_>) -> Option<Self> {
        let (index, status) = (Option::<u64>::get(from)?, i32::get(from)?);
        let fault = |index| item_of(&Fault::all(status), index).unwrap_or(Fault::ImpossibleTimes);
        Some(index.map(fault))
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

/// A byte for each, in the place of a text.
impl Field<'_> for Vec<Access> {
    fn put(&self, to: &mut Writer<'_>) {
        to.bytes(&Vec::from_iter(self.iter().map(|&access| access as u8)));
    }

    fn get(from: &mut Reader<'_>) -> Option<Self> {
        let access = |&byte: &u8| item_of(&Access::ALL, byte.into()).unwrap_or(Access::Unknown);
        Some(from.bytes()?.iter().map(access).collect())
    }
}

/// How many there are, and the name and the kind of each.
impl Field<'_> for Vec<Parameter> {
    fn put(&self, to: &mut Writer<'_>) {
        to.number(self.len() as u64);
        for Parameter(name, kind) in self {
            (&**name).put(to);
            kind.put(to);
        }
    }

    fn get(from: &mut Reader<'_>) -> Option<Self> {
        let count = usize::get(from).filter(|&count| count <= MAX_ARGUMENTS)?;
        let all = (0..count).map(|_| Some(Parameter(String::get(from)?.into(), Field::get(from)?)));
        all.collect()
    }
}

/// All further texts: each frame's function, file and line.
impl Field<'_> for Vec<Frame> {
    fn put(&self, to: &mut Writer<'_>) {
        for frame in self {
            [&*frame.function, &frame.file, &frame.line.to_string()].put(to);
        }
    }

    fn get(from: &mut Reader<'_>) -> Option<Self> {
        let mut frames = Vec::new();
        while !from.texts.0.is_empty() && frames.len() < record::Stack::MAX_FRAMES {
            let [function, file, line]: [&str; 3] = Field::get(from)?;
            frames.push(Frame {
                function: function.into(),
                file: file.into(),
                line: line.parse().ok()?,
            });
        }
        Some(frames)
    }
}
