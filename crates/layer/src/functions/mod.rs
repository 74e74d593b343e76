//! A stand-in for every OpenCL function.
//!
//! The tables in the submodules give each function's arguments, and say what more is to be done
//! for it. This module holds the boilerplate that turns them into C functions.

/// Defines the stand-ins for a table of functions, which are `dispatched` or `looked_up`.
///
/// Each table has a number of its own, which its functions' ids are made from.
///
/// An entry is `name(arguments) -> result { how }`. `how` sees the arguments, the [`Call`] and
/// `next`, the function below. It runs under the contract of the OpenCL function.
///
/// A function that `makes` an object, `enqueues` a command or `answers` a query leaves out its
/// result, and the last arguments that all such functions share.
macro_rules! stand_ins {
    ($kind:ident $table:literal |$call:ident, $next:ident| $($name:ident $arguments:tt $(-> $result:ty)? { $($how:tt)* })*) => {
        #[allow(non_camel_case_types, clippy::enum_variant_names)]
        enum Id { $($name),* }
        const _: () = assert!([$(Id::$name),*].len() <= 48);

        $(stand_in!([$table $name $call $next] $arguments $(-> $result)? { $($how)* });)*
        $kind!($($name)*);
    };
}

macro_rules! stand_in {
    ($head:tt ($($own:tt)*) { makes $object:expr }) => {
        stand_in!($head ($($own)*, errcode_ret: StatusOut) -> Ptr { makes $object, errcode_ret });
    };
    ($head:tt ($queue:ident $($own:tt)*) { enqueues $($work:tt)* }) => {
        stand_in!($head ($queue $($own)*, wait_count: u32, wait_list: Events, event: EventOut) -> i32 { on $queue, (wait_count, wait_list), event: $($work)* });
    };
    ($head:tt ($($own:tt)*) { answers $($count:ident)? }) => {
        stand_in!($head ($($own)*, name: Query, size: usize, value: Ptr, size_ret: *mut usize) -> i32 { $(asks name or $count)? });
    };
    ([$table:literal $name:ident $call:ident $next:ident] ($($argument:ident: $type:ty),*) -> $result:ty { $($how:tt)* }) => {
        #[allow(non_snake_case)]
        mod $name {
            use crate::arguments::*;
            use crate::functions::prelude::*;

            type Answer = $result;
            type Next = unsafe extern "C" fn($($type),*) -> Answer;
            static FUNCTION: Function = Function {
                about: record::Function {
                    id: 48 * $table + super::Id::$name as u32,
                    name: Cow::Borrowed(stringify!($name)),
                    role: record::Role::of(stringify!($name)),
                    action: record::Action::of(stringify!($name)),
                    parameters: Cow::Borrowed(PARAMETERS),
                },
                command: OnceLock::new(),
            };
            const PARAMETERS: &[Parameter] =
                &[$(Parameter(Cow::Borrowed(stringify!($argument)), <$type as Argument>::KIND)),*];
            static TARGETS: Targets = [const { OnceLock::new() }; SLOTS];

            pub static STAND_IN: StandIn = StandIn {
                targets: &TARGETS,
                entries: || [entry::<0> as *const (), entry::<1> as _, entry::<2> as _, entry::<3> as _],
            };

            unsafe extern "C" fn entry<const SLOT: usize>($($argument: $type),*) -> $result {
                // SAFETY: the arguments are the program's.
                unsafe { run($($argument,)* &TARGETS[SLOT]) }
            }

            #[inline(never)]
            #[allow(clippy::too_many_arguments, reason = "they are OpenCL's")]
            unsafe fn run($($argument: $type,)* target: &Target) -> $result {
                let Some(&(address, below)) = target.get() else {
                    return <$result as Returned>::MISSING;
                };
                // SAFETY: the address is of the OpenCL function of this name, and the
                // arguments are those that the program gave for it.
                unsafe {
                    let $next = std::mem::transmute::<usize, Next>(address);
                    let Some(found) = life::find(&FUNCTION.about) else {
                        return $next($($argument),*);
                    };
                    let counted: Option<Answer> = counted!(found, &FUNCTION, $next($($argument),*), $($how)*);
                    if let Some(result) = counted && result.outcome(0).status == 0 {
                        return result;
                    }
                    let $call = &mut Call::enter(found, &FUNCTION, below);
                    $call.find_stack();
                    let saving = life::saver(found.0).map(|saver| {
                        saver.before($call, const { crate::saving::Watch::of(stringify!($name)) }, &[$($argument.number()),*])
                    });
                    let result = how!($call, counted.unwrap_or_else(|| $next($($argument),*)), $($how)*);
                    if let Some(saving) = saving {
                        saving.after($call, &[$($argument.number()),*]);
                    }
                    $call.leave(&[$($argument.number()),*], None$(.or($argument.text()))*);
                    result
                }
            }
        }
    };
}

/// Functions of the loader's dispatch table.
macro_rules! dispatched {
    ($($name:ident)*) => {
        pub const ENTRIES: &[(&str, usize)] =
            &[$((stringify!($name), std::mem::offset_of!(opencl_sys::cl_icd::cl_icd_dispatch, $name) / size_of::<usize>())),*];

        pub fn install(ours: &mut opencl_sys::cl_icd::cl_icd_dispatch, below: crate::arguments::Below) {
            $(if let Some(function) = &mut ours.$name {
                let entry = $name::STAND_IN.over(*function as usize, below);
                // SAFETY: the entry point has the signature of the function of this name.
                *function = unsafe { std::mem::transmute_copy(&entry) };
            })*
        }
    };
}

/// Functions that programs get from `clGetExtensionFunctionAddressForPlatform`.
macro_rules! looked_up {
    ($($name:ident)*) => {
        pub fn stand_in_for(name: &[u8]) -> Option<&'static crate::functions::StandIn> {
            static ALL: &[(&str, &crate::functions::StandIn)] = &[$((stringify!($name), &$name::STAND_IN)),*];
            ALL.iter().find_map(|&(known, stand_in)| (known.as_bytes() == name).then_some(stand_in))
        }
    };
}

/// The driver's answer, if a sample only counts the call.
macro_rules! counted {
    ($found:ident, $function:expr, $plain:expr, on $queue:ident, $waits:tt, $event:ident: $work:expr $(, may change $local:ident)?) => {
        only_count($found, $function, ($queue, $work, $event), || $plain)
    };
    ($($other:tt)*) => {
        None
    };
}

/// With nothing more to be done, a call is passed on and timed.
macro_rules! how {
    ($call:ident, $plain:expr,) => { pass($call, || $plain) };
    ($call:ident, $plain:expr, retains $handle:ident) => { retain($call, $handle, || $plain) };
    ($call:ident, $plain:expr, releases $handle:ident) => { release($call, $handle, || $plain) };
    ($call:ident, $plain:expr, asks $name:ident or $count:ident) => {{
        if $name.0 == opencl_sys::$count {
            $call.as_overhead(|| $call.layer.release_finished());
        }
        pass($call, || $plain)
    }};
    ($call:ident, $plain:expr, makes $object:expr, $status:ident) => {
        create($call, $status, |$status| $plain, $object)
    };
    ($call:ident, $plain:expr, on $queue:ident, $waits:tt, $event:ident: $work:expr $(, blocks if $blocking:ident)?) => {{
        let (queue, is_blocking) = (|call: &Call| queue_of(call, $queue), false $(|| $blocking.0 != 0)?);
        enqueue($call, queue, $work, is_blocking, ($waits, $event), |call, $event| pass(call, || $plain))
    }};
    ($call:ident, $plain:expr, on $queue:ident, $waits:tt, $event:ident: $work:expr, may change $local:ident) => {{
        let (queue, work) = (|call: &Call| queue_of(call, $queue), $work);
        enqueue($call, queue, work, false, ($waits, $event), |call, $event| resizing::launch(call, work, $local, |$local| $plain))
    }};
    ($call:ident, $plain:expr, maps on $queue:ident, $waits:tt, $event:ident, $status:ident: $work:expr, blocks if $blocking:ident) => {{
        let queue = |call: &Call| queue_of(call, $queue);
        enqueue($call, queue, $work, $blocking.0 != 0, ($waits, $event), |call, $event| pass_with_status(call, $status, |$status| $plain))
    }};
    ($call:ident, $plain:expr, $($how:tt)+) => {{ $($how)+ }};
}

mod command_buffers;
mod commands;
mod extensions;
mod interop;
mod memory;
mod platform;
mod programs;
mod shared_memory;

/// What the tables use.
#[allow(unused_imports, reason = "each stand-in needs only some")]
mod prelude {
    pub use std::borrow::Cow;
    pub use std::sync::OnceLock;

    pub use record::{ObjectKind, Parameter};

    pub use super::{SLOTS, StandIn, Target, Targets, look_up};
    pub use crate::boundary::guarded;
    pub use crate::call::{Call, Function};
    pub use crate::hooks::build_callbacks::build;

    pub use crate::hooks::enqueue::{Work, copies, enqueue, first_of, only_count, queue_of};
    pub use crate::hooks::objects::*;
    pub use crate::hooks::waits::*;
    pub use crate::hooks::{building, hiding, kernels, pass, pass_with_status, resizing};
    pub use crate::objects::{Held, Object};
    pub use crate::transfers::Extent::*;
    pub use crate::transfers::Transfer::{Map, Migrate, Unmap};
    pub(crate) use crate::{library, life};
}

use std::sync::OnceLock;

use opencl_sys::cl_icd::cl_icd_dispatch;
use record::{Detail, Role};

use crate::arguments::{Argument, Below, Ptr, Text};
use crate::call::Call;
use crate::hooks::pass;

pub const SLOTS: usize = 4;
/// Enqueue functions with these endings are in the loader's dispatch table, though they are an extension's.
const DISPATCHED: [&str; 2] = ["GLObjects", "EGLObjectsKHR"];

/// The address of a function below us, and the table that came with it.
pub type Target = OnceLock<(usize, Below)>;

/// A function may have a different address in each loader or platform, and a C function can carry
/// no data. So each stand-in has several entry points, each with a target of its own.
pub type Targets = [Target; SLOTS];

pub struct StandIn {
    targets: &'static Targets,
    entries: fn() -> [*const (); SLOTS],
}

impl StandIn {
    /// An entry point that leads to `address`, or the address itself if there is none to be had.
    fn over(&self, address: usize, below: Below) -> usize {
        let leads_there = |target: &Target| target.get_or_init(|| (address, below)).0 == address;
        let slot = (address != 0).then(|| self.targets.iter().position(leads_there));
        slot.flatten()
            .map_or(address, |slot| (self.entries)()[slot] as usize)
    }
}

/// Hands out our stand-in for an extension function that we know, and notes an enqueue function that we do not.
pub fn look_up(call: &mut Call, name: Text, next: impl FnOnce() -> Ptr) -> Ptr {
    let address = pass(call, next);
    let Some(name) = name.text().and_then(|name| name.to_str().ok()) else {
        return address;
    };
    let tables = [
        extensions::stand_in_for,
        command_buffers::stand_in_for,
        shared_memory::stand_in_for,
        interop::stand_in_for,
    ];
    let stand_in = tables.iter().find_map(|find| find(name.as_bytes()));
    let given = stand_in.map_or(address, |its| its.over(address as usize, call.below) as Ptr);
    let is_dispatched = DISPATCHED.iter().any(|ending| name.ends_with(ending));
    if given == address && !address.is_null() && Role::of(name) == Role::Enqueues && !is_dispatched
    {
        call.detail.set(Detail::Untraced);
    }
    given
}

/// The name of each function that we stand in for in a loader's table, with its index there.
pub fn entries() -> impl Iterator<Item = (&'static str, usize)> {
    let tables = [
        platform::ENTRIES,
        memory::ENTRIES,
        programs::ENTRIES,
        commands::ENTRIES,
    ];
    tables.into_iter().flatten().copied()
}

/// Our table over that of a loader.
pub fn table(below: Below) -> cl_icd_dispatch {
    let mut ours = *below;
    platform::install(&mut ours, below);
    memory::install(&mut ours, below);
    programs::install(&mut ours, below);
    commands::install(&mut ours, below);
    ours
}
