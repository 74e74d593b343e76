//! Sends each access to memory through the runtime, which may move its pointer to spare memory.
//!
//! The access stays an lvalue in its expression, so a compiler fuses `y[i] += a * b` as it did before.

use anyhow::Result;
use itertools::Itertools;
use saved::Element;

use super::targets::Target;
use super::{Body, swizzles};
use crate::clang::{Node, Space, Type};
use crate::layout::{LARGE_SPARE, SMALL_SPARE};
use crate::plan::{Access, Event, Means, Site, Size};

/// Which bytes behind a pointer are accessed.
#[derive(Clone, Copy)]
pub struct Extent {
    pub element: Option<Element>,
    /// `None` for all of a type whose size only the device knows.
    pub bytes: Option<u64>,
    /// From the pointer to the first byte, and to the end of the last.
    pub skipped: u64,
    pub end: Option<u64>,
}

impl Extent {
    pub fn of(ty: &Type) -> Self {
        Self::whole(ty.elements().map(|its| its.0), ty.bytes())
    }

    pub fn whole(element: Option<Element>, bytes: Option<u64>) -> Self {
        Self {
            element,
            bytes,
            skipped: 0,
            end: bytes,
        }
    }
}

impl Body<'_, '_> {
    pub(super) fn access(&mut self, lvalue: &Node, access: Access) -> Result<()> {
        let lvalue = lvalue.without_parentheses();
        // The elements of a vector have no address, so the vector is guarded.
        let (guarded, extent) = self
            .vector_part(lvalue)
            .unwrap_or((lvalue, Extent::of(&lvalue.ty)));
        let is_by_pointer = guarded.ty.is_pointer() && !std::ptr::eq(guarded, lvalue);
        let space = match is_by_pointer {
            true => guarded.ty.pointee().space(),
            false => guarded.ty.space(),
        };
        let Some(target) = self.target(lvalue, space, &self.pointers.of_place(lvalue))? else {
            return self.expression(lvalue);
        };
        // A compiler puts the value in the place of a constant's name.
        if target.space == Space::Constant && guarded.is("DeclRefExpr") {
            return Ok(());
        }
        let text = self.text(guarded, |this| this.expression(guarded))?;
        let mut part = lvalue;
        while !std::ptr::eq(part, guarded) {
            self.expression(part.child(1))?;
            part = part.child(0);
        }
        let means = if lvalue.ty.has("volatile") {
            Means::Volatile
        } else {
            Means::Plain
        };
        let text = match is_by_pointer {
            true => self.guard(lvalue, &text, &target, extent, access, means),
            false => format!(
                "(*{})",
                self.guard(
                    lvalue,
                    &format!("&({text})"),
                    &target,
                    extent,
                    access,
                    means
                )
            ),
        };
        self.edits.replace(guarded.span(), text);
        Ok(())
    }

    /// If `lvalue` is some elements of a vector: that vector or the pointer to it, and where they lie in it.
    fn vector_part<'n>(&self, lvalue: &'n Node) -> Option<(&'n Node, Extent)> {
        let (vector, mut elements) = self.elements_of(lvalue)?;
        let element = lvalue.ty.elements()?.0;
        let size = element.size() as u64;
        // Which one an index selects is not known.
        let count = match lvalue.is("ArraySubscriptExpr") {
            true => 1,
            false => elements.iter().unique().count() as u64,
        };
        elements.sort_unstable();
        let (skipped, end) = (
            elements.first()? * size,
            Some((elements.last()? + 1) * size),
        );
        Some((
            vector,
            Extent {
                element: Some(element),
                bytes: Some(count * size),
                skipped,
                end,
            },
        ))
    }

    fn elements_of<'n>(&self, node: &'n Node) -> Option<(&'n Node, Vec<u64>)> {
        let base = node.child(0);
        let is_indexed = node.is("ArraySubscriptExpr") && base.ty.is_vector();
        if !is_indexed && !node.is("ExtVectorElementExpr") {
            return None;
        }
        let (_, lanes) = base.ty.elements().or(base.ty.pointee().elements())?;
        let (vector, elements) = self
            .elements_of(base.without_parentheses())
            .unwrap_or((base, (0..lanes).collect()));
        let name = self.all.source.text[..node.span().end]
            .rsplit(['.', '>'])
            .next()?
            .trim();
        let selected = swizzles::select(&elements, name).filter(|_| !is_indexed);
        Some((vector, selected.unwrap_or(elements)))
    }

    /// An expression whose value is `pointer`, unless the access must not be carried out.
    pub(super) fn guard(
        &mut self,
        at: &Node,
        pointer: &str,
        target: &Target,
        extent: Extent,
        access: Access,
        means: Means,
    ) -> String {
        let is_table = target.objects.is_empty() && target.space == Space::Constant;
        let means = if is_table { Means::Table } else { means };
        let (site, counter) = self.add_site(at, target, extent, access, means);
        let (name, space) = (format!("tocl_at{site}"), target.space.keyword());
        let mut text = format!("({{ __auto_type {name} = {pointer}; ");
        let room = if target.space == Space::Global {
            LARGE_SPARE
        } else {
            SMALL_SPARE
        };
        if let Some(counter) = counter {
            let location = self.all.source.location(self.place(at)).line;
            text += &format!(
                "_Static_assert(sizeof *{name} <= {room}, \"line {location} accesses more than {room} bytes at once, which cannot be inspected\"); \
                 tocl->counts[{counter}] += sizeof *{name}; "
            );
        }
        if is_table {
            return text + &name + "; })";
        }
        if target.space == Space::Local {
            self.all.local_spare = self
                .all
                .local_spare
                .max(extent.end.map_or(room, |end| end.max(16)));
        }
        self.order.push(Event::Site(site));
        let (address, skipped) = (format!("(size_t)({space} char *){name}"), extent.skipped);
        let bytes = extent
            .end
            .map_or(format!("sizeof *{name}"), |end| (end - skipped).to_string());
        let (object, how) = (self.object(target, &address), target.how(access));
        // The address of a packed structure's member has a type that promises more alignment than it has.
        let is_packed = self.all.program.has_packed_structures
            && at.descendants().any(|its| its.is("MemberExpr"))
            && !at.is("CallExpr");
        let cast = match is_packed && means != Means::Atomic {
            true => format!(
                "typedef __typeof__(*{name}) __attribute__((aligned(1))) {name}_t; ({name}_t *)"
            ),
            false => format!("(__typeof__({name} + 0))"),
        };
        text + &format!(
            "{cast}(({space} char *){name} + tocl_access(tocl, {site}, {object}, {address}, {skipped}, {bytes}, {how})); }})"
        )
    }

    /// Its index, and that of the counter of its bytes if they are not known.
    pub(super) fn add_site(
        &mut self,
        at: &Node,
        target: &Target,
        extent: Extent,
        access: Access,
        means: Means,
    ) -> (usize, Option<String>) {
        self.work(at).instructions += 1;
        let (place, plan) = (self.place(at), &mut self.all.plan);
        let measured = plan.measured_sites;
        plan.measured_sites += usize::from(extent.bytes.is_none());
        plan.sites.push(Site {
            block: self.block,
            place,
            space: target.space,
            access,
            means,
            size: extent.bytes.map_or(Size::Measured(measured), Size::Bytes),
            has_gaps: extent
                .end
                .zip(extent.bytes)
                .is_some_and(|(end, bytes)| end - extent.skipped > bytes),
            element: extent.element,
            objects: target.objects.clone(),
        });
        let counter = extent
            .bytes
            .is_none()
            .then(|| format!("TOCL_BLOCKS + {measured}"));
        (plan.sites.len() - 1, counter)
    }
}
