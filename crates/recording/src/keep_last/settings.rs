//! The calls that have changed an object for as long as it lives, such as those that set a kernel's arguments.

use std::collections::BTreeMap;
use std::rc::Rc;

use record::{Action, Call, Role};

use super::owned::OwnedCall;

/// No kernel has so many arguments, and few command buffers have so many commands.
const MAX_SETTINGS: usize = 1024;

/// A later call of the same setting takes the place of the earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    Build,
    /// By index.
    Argument(u64),
    ExecInfo,
    Status,
    /// By the address that it has returned.
    Map(u64),
    /// Those of the last mapping that has ended, whose address the driver may have pinned.
    EndedMap,
    Unmap,
    /// A command in a command buffer, by the order of its call.
    Command(u64),
}

/// A copy is cheap, and stays as it is.
#[derive(Clone, Default)]
pub struct Settings(Option<Rc<BTreeMap<Setting, Made>>>);

/// A call, with the settings that its kernel had then.
#[derive(Clone)]
pub struct Made {
    pub call: Rc<OwnedCall>,
    pub arguments: Settings,
}

/// The handle of the object that a call changes.
pub fn changed_by(call: &Call<'_>) -> Option<u64> {
    use Action::*;
    match call.function.action {
        _ if call.status != 0 => None,
        _ if call.function.role == Role::Builds => call.argument("program"),
        SetArgument | SetPointerArgument | SetExecInfo | SetUserEvent => argument(call, 0),
        RecordLaunch | RecordCommand => argument(call, 0),
        Map | Unmap => argument(call, 1),
        // What these do to memory and to the order of commands is in doubt after the gap.
        Launch | Read | Write | Copy | Memcpy | Fill | Marker | Barrier | WaitForSignal
        | Harmless | Opaque | Finish | WaitForEvents | AskForStatus | AskForTimes | SetCallback => {
            None
        }
        // What these make is kept with its call.
        MakeUserEvent | MakeKernel | CloneKernel | MakeContext | MakeMemory | MakePointer
        | MakeOther => None,
        ReleaseContext | Query | Other => None,
    }
}

fn argument(call: &Call<'_>, index: usize) -> Option<u64> {
    call.arguments.get(index).copied()
}

impl Settings {
    /// For the object that is [`changed_by`] the call.
    pub fn change(&mut self, call: &Call<'_>, made: Made) {
        let all = Rc::make_mut(self.0.get_or_insert_default());
        let setting = match call.function.action {
            Action::SetArgument | Action::SetPointerArgument => {
                Setting::Argument(argument(call, 1).unwrap_or(0))
            }
            Action::SetExecInfo => Setting::ExecInfo,
            Action::SetUserEvent => Setting::Status,
            Action::RecordLaunch | Action::RecordCommand => Setting::Command(made.call.order),
            Action::Map => Setting::Map(call.made.unwrap_or(0)),
            Action::Unmap => {
                let address = argument(call, 2).unwrap_or(0);
                let Some(map) = all.remove(&Setting::Map(address)) else {
                    return;
                };
                all.insert(Setting::EndedMap, map);
                Setting::Unmap
            }
            _ => Setting::Build,
        };
        if all.len() < MAX_SETTINGS || all.contains_key(&setting) {
            all.insert(setting, made);
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = &Made> {
        self.0.iter().flat_map(|all| all.values())
    }
}

impl Made {
    pub fn calls(&self) -> impl Iterator<Item = &OwnedCall> {
        let arguments = self.arguments.calls().map(|its| &*its.call);
        arguments.chain([&*self.call])
    }
}
