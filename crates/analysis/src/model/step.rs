//! What a command may read and write, and which earlier commands that concerns.

use record::{Access, Action, Call, Command};

use super::Model;
use super::block::{Conflict, Last, Range, Touch};
use super::memory::Part;
use super::order::Ordered;
use super::past::Stamp;
use crate::evidence::{Key, Place};

const MAP_READ: u64 = 1;

/// One command, as the model sees it.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub stamp: Stamp,
    pub is_in_order: bool,
    /// It waits for a user event, so the host may do anything before it starts.
    pub is_gated: bool,
    /// It may reach memory besides its `uses`.
    pub is_opaque: bool,
    /// The host may read or write some of its memory with no command.
    pub is_shared: bool,
    pub uses: Vec<Use>,
    pub conflicts: Vec<Conflict>,
    /// The host's memory that a transfer reads or writes.
    pub host: Option<Range>,
    /// For an upload, the commands that have written its source, and whether one may not be over.
    pub source_writers: Vec<Stamp>,
    pub is_source_pending: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub block: u64,
    pub touch: Touch,
    /// What had happened to the block before.
    pub last: Last,
    /// The model has seen all that can have happened to the block, in the right order.
    pub is_followed: bool,
}

impl Model {
    pub(super) fn step(&mut self, call: &Call<'_>, command: &Command<'_>, waits: &[u64]) -> Step {
        let (stamp, is_in_order) = self.order.enqueue(call, command.queue.number, waits);
        let action = call.function.action;
        let mut step = Step {
            stamp,
            is_in_order,
            is_gated: self.order.is_gated(),
            is_opaque: action == Action::Opaque,
            ..Step::default()
        };
        let touch = Touch {
            stamp,
            place: Place::of_command(Key::of(command.name, command.queue), call.stack),
            action,
            access: Access::Unknown,
            range: (0, 0),
            is_exact: false,
            has_offset: false,
            is_gated: step.is_gated,
        };
        match action {
            Action::Launch => self.launch(call, command, touch, &mut step),
            _ => self.transfer(call, command.bytes, touch, &mut step),
        }
        if step.is_opaque {
            self.last_opaque = Some(stamp);
        }
        step
    }

    fn launch(
        &mut self,
        call: &Call<'_>,
        command: &Command<'_>,
        mut touch: Touch,
        step: &mut Step,
    ) {
        self.last_launch = step.stamp.serial;
        if !self.has_arguments {
            return;
        }
        let kernels = self.kernels.clone();
        let arguments = call
            .argument("kernel")
            .and_then(|kernel| kernels.get(kernel));
        step.is_opaque = arguments.is_none_or(|its| its.reaches_further);
        touch.has_offset = call.argument("offset").is_some_and(|offsets| offsets != 0);
        let access = command
            .name
            .program
            .as_ref()
            .map_or(&[][..], |its| &its.access);
        for (&index, &part) in arguments.iter().flat_map(|its| &its.memory) {
            touch.access = access
                .get(index as usize)
                .copied()
                .unwrap_or(Access::Unknown);
            self.touch(part, touch, step);
        }
    }

    fn transfer(&mut self, call: &Call<'_>, bytes: u64, touch: Touch, step: &mut Step) {
        let named = |names: &[&str]| names.iter().find_map(|name| call.argument(name));
        let only = named(&["buffer", "image", "memory", "pointer"]);
        let (offset, is_linear) = (named(&["offset"]), named(&["region"]).is_none());
        let from = (named(&["from"]), named(&["from_offset"]), Access::Reads);
        let to = (named(&["to"]), named(&["to_offset"]), Access::Writes);
        let sides = match touch.action {
            Action::Read => vec![(only, offset, Access::Reads)],
            Action::Write | Action::Fill => vec![(only, offset, Access::Writes)],
            Action::Map if named(&["flags"]) == Some(MAP_READ) => {
                vec![(only, offset, Access::Reads)]
            }
            Action::Map | Action::Unmap => vec![(only, offset, Access::Unknown)],
            Action::Copy | Action::Memcpy => vec![from, to],
            _ => return,
        };
        for (handle, offset, access) in sides {
            let part =
                handle.and_then(|its| self.memory.part(its).or_else(|| self.memory.part_at(its)));
            let Some(mut part) = part else {
                // A pointer that we do not know is the host's own.
                step.is_opaque |= touch.action != Action::Memcpy;
                continue;
            };
            let start = part.range.0.saturating_add(offset.unwrap_or(0));
            let is_range = is_linear && bytes > 0 && touch.action != Action::Unmap;
            if is_range {
                part.range = (start, start.saturating_add(bytes));
            }
            let is_exact = is_range || bytes == part.range.1 - part.range.0;
            self.touch(
                part,
                Touch {
                    access,
                    is_exact,
                    ..touch
                },
                step,
            );
        }

        // Rows that lie apart may reach any address after the first.
        let length = if is_linear { bytes } else { u64::MAX };
        let address = match touch.action {
            Action::Map => call.made,
            Action::Memcpy => to.0,
            _ => named(&["host_ptr"]),
        };
        step.host = address.map(|start| (start, start.saturating_add(length)));
        match step.host {
            Some(source) if touch.action == Action::Write => {
                step.source_writers.extend(self.host_writes.of(source));
                step.is_source_pending = self.host_writes.is_pending(source, &self.order)
                    || self
                        .last_opaque
                        .is_some_and(|opaque| !self.order.is_over(opaque));
            }
            Some(target) => self.host_writes.add(target, step.stamp, &self.order),
            None => {}
        }
    }

    fn touch(&mut self, part: Part, mut touch: Touch, step: &mut Step) -> Option<()> {
        let last = self.last_of(self.memory.blocks.get(&part.block)?);
        let is_opaque_over = self.last_opaque.is_none_or(|opaque| {
            matches!(
                self.order.of(opaque, false),
                Ordered::OnDevice | Ordered::ByHost
            )
        });
        let block = self.memory.blocks.get_mut(&part.block)?;
        touch.range = part.range;
        // A kernel that is seen to write is believed, whatever the flags say.
        if touch.action == Action::Launch && block.is_read_only && touch.access != Access::Writes {
            touch.access = Access::Reads;
        }
        let is_shared = block.is_shared();
        block.touch(touch, &self.order, &mut step.conflicts);
        step.is_shared |= is_shared;
        step.uses.push(Use {
            block: block.id,
            touch,
            last,
            is_followed: !(is_shared || block.is_unordered || step.is_gated || self.is_blind)
                && is_opaque_over,
        });
        if let Some(address) = block.address.filter(|_| touch.may_write()) {
            let [start, end] = [touch.range.0, touch.range.1].map(|at| address.saturating_add(at));
            self.host_writes.add((start, end), touch.stamp, &self.order);
        }
        Some(())
    }
}
