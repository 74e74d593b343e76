//! Calls of functions that the source does not define. Those that take memory must be known.

use anyhow::Result;
use saved::Element;

use super::Body;
use super::accesses::Extent;
use super::origins::Origin;
use super::targets::Target;
use crate::clang::{Node, Space};
use crate::plan::{Access, Means};

/// They store a second result behind their last argument.
const WITH_SECOND_RESULT: [&str; 6] = ["fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"];
/// They take a pointer, and touch nothing that we count.
const HARMLESS: [&str; 7] = [
    "printf",
    "prefetch",
    "wait_group_events",
    "to_global",
    "to_local",
    "to_private",
    "get_fence",
];

impl Body<'_, '_> {
    pub(super) fn builtin(&mut self, call: &Node, name: &str) -> Result<()> {
        if self.all.launch.program.parts.len() > 1 && self.all.program.declares(name) {
            return Err(self.refusal(
                call,
                &format!("calls {name}, which is in another part of a linked program"),
            ));
        }
        self.count_function(call, name);
        let is_barrier = name.ends_with("barrier") || name.starts_with("work_group_");
        self.all.plan.blocks[self.block].has_barrier |= is_barrier;
        let (arguments, starts) = (call.arguments(), |prefix: &str| name.starts_with(prefix));
        match arguments {
            [.., _, _] if starts("vload") || starts("vstore") => {
                return self.vector_access(call, name);
            }
            [_, _, _, _, ..] if starts("async_work_group") && name.ends_with("copy") => {
                return self.copy(call, name);
            }
            [image, ..] if starts("read_image") => self.image_access(image, Access::Read)?,
            [image, ..] if starts("write_image") => self.image_access(image, Access::Write)?,
            _ => {}
        }
        for (index, argument) in arguments.iter().enumerate() {
            let Some(target) = self
                .target_of(argument)?
                .filter(|_| !HARMLESS.contains(&name))
            else {
                self.expression(argument)?;
                continue;
            };
            let (access, means) = match index {
                0 if starts("atomic_load") => (Access::Read, Means::Volatile),
                0 if starts("atomic_store") || starts("atomic_init") => {
                    (Access::Write, Means::Volatile)
                }
                0 if starts("atomic_") || starts("atom_") => (Access::Update, Means::Atomic),
                _ if WITH_SECOND_RESULT.contains(&name) => (Access::Write, Means::Plain),
                _ => {
                    return Err(self.refusal(
                        call,
                        &format!("gives memory to {name}, whose accesses are not known"),
                    ));
                }
            };
            let (pointer, extent) = (self.text_of(argument)?, Extent::of(&argument.ty.pointee()));
            let guarded = self.guard(
                argument,
                &format!("({pointer})"),
                &target,
                extent,
                access,
                means,
            );
            self.edits.replace(argument.span(), guarded);
        }
        Ok(())
    }

    fn text_of(&mut self, node: &Node) -> Result<String> {
        self.text(node, |this| this.expression(node))
    }

    /// `None` unless it points to memory that we count.
    fn target_of(&self, node: &Node) -> Result<Option<Target>> {
        match node.ty.is_pointer() {
            true => self.target(
                node,
                node.ty.pointee().space(),
                &self.pointers.of_value(node),
            ),
            false => Ok(None),
        }
    }

    /// Such as `vload4(offset, pointer)` and `vstorea_half3_rte(value, offset, pointer)`.
    fn vector_access(&mut self, call: &Node, name: &str) -> Result<()> {
        let (rest, [offset, pointer]) = call
            .arguments()
            .split_last_chunk()
            .expect("the caller has counted them");
        rest.iter().try_for_each(|its| self.expression(its))?;
        let Some(target) = self.target_of(pointer)? else {
            return self
                .expression(offset)
                .and_then(|()| self.expression(pointer));
        };
        let lanes: u64 = name
            .replace(|letter: char| !letter.is_ascii_digit(), "")
            .parse()
            .unwrap_or(1);
        let stride = if name.contains("a_half") {
            lanes.next_power_of_two()
        } else {
            lanes
        };
        let value = rest.first().unwrap_or(call).ty.elements().map(|its| its.0);
        let Some(element) = name.contains("_half").then_some(Element::Half).or(value) else {
            return Err(self.refusal(call, &format!("calls {name} for a type that is not known")));
        };
        let extent = Extent::whole(Some(element), Some(lanes * element.size() as u64));
        let access = if rest.is_empty() {
            Access::Read
        } else {
            Access::Write
        };
        let moved = format!(
            "(size_t)({}) * {stride} + ({})",
            self.text_of(offset)?,
            self.text_of(pointer)?
        );
        let guarded = self.guard(call, &moved, &target, extent, access, Means::Plain);
        self.edits.replace(
            offset.span().start..pointer.span().end,
            format!("0, {guarded}"),
        );
        Ok(())
    }

    fn image_access(&mut self, image: &Node, access: Access) -> Result<()> {
        let origins = Vec::from_iter(self.pointers.of_value(image));
        let [Origin::Object(object)] = *origins else {
            return Err(self.refusal(image, "uses an image that may be one of several"));
        };
        let extent = Extent::whole(None, self.all.plan.objects[object].pixel_bytes);
        let target = Target {
            space: Space::Global,
            objects: vec![object],
            is_open: false,
            anchor: None,
        };
        self.add_site(image, &target, extent, access, Means::Image);
        Ok(())
    }

    /// `async_work_group_copy(to, from, count, event)`, or the one that has a stride before the event.
    fn copy(&mut self, call: &Node, name: &str) -> Result<()> {
        let arguments = call.arguments();
        let texts: Vec<_> = arguments
            .iter()
            .map(|its| self.text_of(its))
            .collect::<Result<_>>()?;
        let (stride, passed) = if texts.len() > 4 {
            (&*texts[3], "tocl_stride, ")
        } else {
            ("1", "")
        };
        let mut text = format!(
            "({{ __auto_type tocl_to = ({}); __auto_type tocl_from = ({}); size_t tocl_count = ({}), tocl_stride = ({stride}); int tocl_may = 1; ",
            texts[0], texts[1], texts[2]
        );
        for (side, pointer, access) in [
            (0, "tocl_to", Access::Write),
            (1, "tocl_from", Access::Read),
        ] {
            let Some(target) = self.target_of(&arguments[side])? else {
                continue;
            };
            let extent = Extent {
                bytes: None,
                ..Extent::of(&arguments[side].ty.pointee())
            };
            let (site, counter) = self.add_site(call, &target, extent, access, Means::Copy);
            let (address, counter) = (format!("(size_t){pointer}"), counter.unwrap_or_default());
            let (object, how) = (self.object(&target, &address), target.how(access));
            let stride = if target.space == Space::Global {
                "tocl_stride"
            } else {
                "1"
            };
            text += &format!(
                "tocl_may &= tocl_copy(tocl, {site}, {object}, {address}, sizeof *{pointer}, tocl_count, {stride}, {how}, {counter}); "
            );
        }
        let event = texts.last().map_or("0", |its| its);
        text += &format!("{name}(tocl_to, tocl_from, tocl_may * tocl_count, {passed}{event}); }})");
        self.edits.replace(call.span(), text);
        Ok(())
    }
}
