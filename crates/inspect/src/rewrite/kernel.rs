//! The kernel itself: its further arguments, its objects, and what it does first and last.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use itertools::Itertools;
use saved::Value;

use super::Rewriter;
use super::functions::local_variables;
use super::origins::{Origin, Origins, Pointers};
use super::program::body;
use crate::clang::{Node, Space};
use crate::plan::Object;

/// A GPU aligns its buffers at least like this.
const ALIGNMENT: u64 = 256;
/// Local arrays get positions so far apart.
const LOCAL_ROOM: u64 = 1 << 28;
const PARAMETERS: &str =
    "__global uint *tocl_records, __global uint *tocl_map, __global ulong *tocl_traces";

impl<'a> Rewriter<'a> {
    /// `local` is the size of its groups, or empty.
    pub(super) fn kernel(&mut self, kernel: &'a Node, local: &[u64]) -> Result<()> {
        let (arguments, bindings) = self.arguments(kernel)?;
        let mut arrays = HashMap::new();
        for array in local_variables(kernel) {
            arrays.insert(&*array.id, self.plan.objects.len());
            self.add_object(array, Space::Local, self.next_local_position(), 0);
        }
        let Some(statements) = body(kernel) else {
            return Ok(());
        };
        // A pragma may have to stay the first thing in the braces.
        let end = statements.span().end - 1;
        let start = statements.inner.first().map_or(end, |its| its.span().start);
        let pointers = Pointers::new(self.program, kernel, &arguments, arrays);
        let mut copy = self.body(pointers, None);
        copy.edits.insert(start, format!(
            "TOCL_LOCAL_SPARE tocl_state tocl_own; tocl_self tocl = &tocl_own; \
             tocl_begin(tocl, tocl_records, tocl_map, tocl_traces); TOCL_BIND_LOCAL_SPARE {bindings}"
        ));
        // The kernel needs more registers now, and a GPU's compiler must leave room for a whole group.
        if !local.is_empty()
            && kernel
                .children_of_kind("ReqdWorkGroupSizeAttr")
                .next()
                .is_none()
        {
            let sizes = local.iter().copied().pad_using(3, |_| 1).join(", ");
            (copy.edits).insert(
                kernel.span().start,
                format!("__attribute__((reqd_work_group_size({sizes}))) "),
            );
        }
        copy.add_parameters(kernel, PARAMETERS);
        copy.statements(kernel)?;
        copy.edits.insert(end, " tocl_last: tocl_end(tocl); ");
        copy.all.functions += &local_spare(copy.all.local_spare);
        copy.finish(kernel)
    }

    /// The origins of each, and the statements that tell the runtime where they are.
    fn arguments(&mut self, kernel: &Node) -> Result<(Vec<Origins>, String)> {
        let (launch, parameters) = (
            self.launch,
            kernel.children_of_kind("ParmVarDecl").collect_vec(),
        );
        let (wanted, given) = (parameters.len(), launch.arguments.len());
        ensure!(
            wanted == given,
            "it takes {wanted} arguments, but launch.json has {given}"
        );
        let mut starts = Vec::new();
        for memory in &launch.memory {
            starts.push(self.plan.positions);
            self.plan.positions += memory.bytes.next_multiple_of(ALIGNMENT);
        }
        let (mut origins, mut bindings) = (Vec::new(), String::new());
        for (parameter, argument) in parameters.into_iter().zip(&launch.arguments) {
            let object = self.plan.objects.len();
            let space = parameter.ty.pointee().space().unwrap_or(Space::Global);
            // Where the object starts, how long it is, and how far into it the argument points.
            let (space, position, bytes, offset) = match argument.value {
                Value::Buffer {
                    memory,
                    offset,
                    bytes,
                } => (space, starts[memory] + offset, bytes, 0),
                Value::Pointer { memory, offset } => {
                    (space, starts[memory], launch.memory[memory].bytes, offset)
                }
                Value::Local { bytes } => (Space::Local, self.next_local_position(), bytes, 0),
                Value::Null if parameter.ty.is_pointer() => (space, 0, 0, 0),
                Value::Image { image, .. } => {
                    self.add_object(parameter, Space::Global, 0, image.bytes())
                        .pixel_bytes = Some(image.pixel_bytes());
                    origins.push([Origin::Object(object)].into());
                    continue;
                }
                _ => {
                    origins.push(
                        parameter
                            .ty
                            .is_pointer()
                            .then_some(Origin::Unknown)
                            .into_iter()
                            .collect(),
                    );
                    continue;
                }
            };
            self.add_object(parameter, space, position, bytes);
            origins.push([Origin::Object(object)].into());
            bindings += &binding(
                object,
                &format!("{} - {offset}", parameter.name),
                &format!("{bytes}UL"),
            );
        }
        Ok((origins, bindings))
    }

    fn next_local_position(&self) -> u64 {
        self.plan.objects.len() as u64 * LOCAL_ROOM
    }

    fn add_object(
        &mut self,
        declaration: &Node,
        space: Space,
        position: u64,
        bytes: u64,
    ) -> &mut Object {
        let index = self.plan.objects.len();
        self.plan.objects.push(Object {
            name: declaration.name.to_string(),
            space,
            positions: position..position + bytes,
            is_restrict: declaration.ty.has("restrict") || declaration.ty.has("__restrict"),
            pixel_bytes: None,
        });
        &mut self.plan.objects[index]
    }
}

pub fn binding(object: usize, pointer: &str, bytes: &str) -> String {
    format!("tocl->base[{object}] = (size_t){pointer}; tocl->size[{object}] = {bytes}; ")
}

/// The two macros of the kernel's first line. Local memory is scarce, so there is only as much as an access needs.
fn local_spare(bytes: u64) -> String {
    let (declaration, binding) = match bytes.next_power_of_two() {
        _ if bytes == 0 => (String::new(), ""),
        bytes => (
            format!(
                "__local char tocl_spare[{bytes}] __attribute__((aligned({})));",
                bytes.min(128)
            ),
            "tocl->local_spare = (size_t)tocl_spare;",
        ),
    };
    format!("#define TOCL_LOCAL_SPARE {declaration}\n#define TOCL_BIND_LOCAL_SPARE {binding}\n")
}
