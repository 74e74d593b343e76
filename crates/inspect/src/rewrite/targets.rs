//! The memory that an access goes to, and how the runtime is told of it.

use anyhow::Result;
use itertools::Itertools;

use super::Body;
use super::origins::{Origin, Origins};
use crate::clang::{Node, Space};
use crate::plan::Access;

#[derive(Clone)]
pub struct Target {
    pub space: Space,
    pub objects: Vec<usize>,
    /// It may also be memory whose bounds we do not know.
    pub is_open: bool,
    /// A variable that holds the start of the object, as one does that is swapped between two buffers.
    pub anchor: Option<String>,
}

impl Body<'_, '_> {
    /// Of an lvalue or a pointer, or `None` for private memory. `named` is the space that its type tells.
    pub(super) fn target(
        &self,
        node: &Node,
        named: Option<Space>,
        origins: &Origins,
    ) -> Result<Option<Target>> {
        let (objects, program) = (&self.all.plan.objects, self.all.program);
        let spaces = origins.iter().filter_map(|origin| match *origin {
            Origin::Object(object) => Some(objects[object].space),
            Origin::Private => Some(Space::Private),
            Origin::Table => Some(Space::Global),
            Origin::Unknown => Some(Space::Generic),
            Origin::Moved => None,
        });
        let space = match (named, &*spaces.sorted().dedup().collect_vec()) {
            (None | Some(Space::Private), _) | (Some(Space::Generic), [] | [Space::Private]) => {
                return Ok(None);
            }
            (Some(Space::Generic), &[only]) if only != Space::Generic => only,
            (Some(Space::Generic), _) => {
                return Err(self.refusal(
                    node,
                    "uses a generic pointer whose address space is not known",
                ));
            }
            (Some(space), _) => space,
        };
        let is_unknown =
            origins.iter().all(|&its| its == Origin::Moved) || origins.contains(&Origin::Unknown);
        let has_svm = space == Space::Global
            && self
                .all
                .launch
                .memory
                .iter()
                .any(|its| its.kind.has_address());
        let is_candidate = |&index: &usize| {
            let is_reached = origins.contains(&Origin::Object(index))
                || is_unknown && objects[index].pixel_bytes.is_none();
            is_reached && objects[index].space == space
        };
        let objects = (0..objects.len()).filter(is_candidate).collect_vec();
        Ok(Some(Target {
            space,
            is_open: origins.contains(&Origin::Table)
                || is_unknown && (has_svm || program.has_tables_in(space))
                || objects.is_empty(),
            anchor: self.pointers.anchor(node).map(String::from),
            objects,
        }))
    }

    /// An expression for the object that `address` belongs to. The runtime has an empty one behind the last.
    pub(super) fn object(&self, target: &Target, address: &str) -> String {
        let anchor = (target.anchor.as_ref())
            .map(|name| format!("(size_t)({} char *){name}", target.space.keyword()));
        let (address, objects) = (
            anchor.as_deref().unwrap_or(address),
            target.objects.iter().map(usize::to_string),
        );
        let nearest =
            objects.reduce(|one, other| format!("tocl_nearer(tocl, {address}, {one}, {other})"));
        nearest.unwrap_or_else(|| self.all.plan.objects.len().to_string())
    }
}

impl Target {
    /// The runtime's flags for an access to it.
    pub fn how(&self, access: Access) -> String {
        let flags = [
            (access.reads(), "TOCL_READS"),
            (access.writes(), "TOCL_WRITES"),
            (self.is_open, "TOCL_IS_OPEN"),
            (self.space == Space::Local, "TOCL_IS_LOCAL"),
            (self.space == Space::Constant, "TOCL_IS_CONSTANT"),
        ];
        flags
            .iter()
            .filter(|its| its.0)
            .map(|its| its.1)
            .join(" | ")
    }
}
