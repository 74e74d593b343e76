//! Which objects a pointer or an image may have come from, whatever way the work-item has taken.

use std::collections::{BTreeSet, HashMap};

use super::program::Program;
use crate::clang::{Node, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    Object(usize),
    Private,
    /// A `constant` or `global` variable of the program.
    Table,
    /// It was stored in memory, or made from an integer.
    Unknown,
    /// Beside the others: it may point elsewhere than to the start.
    Moved,
}

pub type Origins = BTreeSet<Origin>;

/// Only a function that calls itself, which OpenCL forbids, goes deeper.
const MAX_DEPTH: usize = 16;

/// The variables of one copy of a function.
pub struct Pointers<'a> {
    program: &'a Program<'a>,
    variables: HashMap<&'a str, Origins>,
    /// The objects that are local variables, by their declarations.
    pub arrays: HashMap<&'a str, usize>,
    depth: usize,
}

impl<'a> Pointers<'a> {
    pub fn new(
        program: &'a Program<'a>,
        function: &'a Node,
        arguments: &[Origins],
        arrays: HashMap<&'a str, usize>,
    ) -> Self {
        let pointers = Self {
            program,
            variables: HashMap::new(),
            arrays,
            depth: 0,
        };
        pointers.solved(function, arguments)
    }

    fn solved(mut self, function: &'a Node, arguments: &[Origins]) -> Self {
        let parameters = function.children_of_kind("ParmVarDecl").map(|its| &*its.id);
        self.variables
            .extend(parameters.zip(arguments.iter().cloned()));
        // Each is a variable with a value that it may get. `None` is any value.
        let mut assignments = Vec::new();
        for node in function.descendants() {
            let target = node
                .child(0)
                .declaration()
                .filter(|its| its.ty.is_pointer());
            match (&*node.kind, &*node.opcode, target) {
                ("VarDecl", ..) if node.ty.is_pointer() => {
                    self.variables.insert(&node.id, Origins::new());
                    let value = node.inner.iter().find(|its| its.ty.is_pointer());
                    assignments.extend(value.map(|value| (&*node.id, Some(value))));
                }
                ("BinaryOperator", "=", Some(target)) => {
                    assignments.push((&target.id, Some(node.child(1))))
                }
                ("CompoundAssignOperator", _, Some(target))
                | ("UnaryOperator", "++" | "--", Some(target)) => {
                    assignments.push((&target.id, Some(node)))
                }
                ("UnaryOperator", "&", Some(target)) => assignments.push((&target.id, None)),
                _ => {}
            }
        }
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &(variable, value) in &assignments {
                let more = value.map_or([Origin::Unknown].into(), |its| self.of_value(its));
                if let Some(known) = self.variables.get_mut(variable) {
                    has_grown |= !more.is_subset(known);
                    known.extend(more);
                }
            }
        }
        self
    }

    /// Of a pointer or an image. Anything else has none.
    pub fn of_value(&self, node: &Node) -> Origins {
        if !node.ty.is_pointer() && !node.ty.is_image() {
            return Origins::new();
        }
        let of_all =
            |nodes: &[Node]| Origins::from_iter(nodes.iter().flat_map(|its| self.of_value(its)));
        match (&*node.kind, &*node.cast_kind, &*node.opcode) {
            (_, "ArrayToPointerDecay", _) | ("UnaryOperator", _, "&") => {
                let is_whole = node.child(0).declaration().is_some();
                self.of_place(node.child(0))
                    .into_iter()
                    .chain((!is_whole).then_some(Origin::Moved))
                    .collect()
            }
            (_, "NullToPointer", _) => Origins::new(),
            (_, "IntegralToPointer", _) => [Origin::Unknown].into(),
            ("DeclRefExpr", ..) => {
                let known = node
                    .declaration()
                    .and_then(|its| self.variables.get(&*its.id));
                known.cloned().unwrap_or_else(|| [Origin::Unknown].into())
            }
            ("BinaryOperator", _, "=" | ",") => self.of_value(node.child(1)),
            ("ConditionalOperator", ..) => of_all(node.arguments()),
            ("UnaryOperator", _, "++" | "--")
            | ("BinaryOperator" | "CompoundAssignOperator", ..) => {
                &of_all(&node.inner) | &[Origin::Moved].into()
            }
            ("ImplicitCastExpr" | "CStyleCastExpr" | "ParenExpr", ..) => of_all(&node.inner),
            ("CallExpr", ..) => self
                .returned(node)
                .unwrap_or_else(|| [Origin::Unknown].into()),
            _ => [Origin::Unknown].into(),
        }
    }

    /// Of the memory that an lvalue lies in.
    pub fn of_place(&self, node: &Node) -> Origins {
        let pointer = node.inner.iter().find(|its| its.ty.is_pointer());
        match (&*node.kind, pointer) {
            ("ParenExpr", _) => self.of_place(node.child(0)),
            (
                "ArraySubscriptExpr" | "MemberExpr" | "ExtVectorElementExpr" | "UnaryOperator",
                Some(pointer),
            ) => self.of_value(pointer),
            ("ArraySubscriptExpr" | "MemberExpr" | "ExtVectorElementExpr", None) => {
                self.of_place(node.child(0))
            }
            _ => {
                let array = node.declaration().and_then(|its| self.arrays.get(&*its.id));
                [match (array, node.ty.space()) {
                    (Some(&object), _) => Origin::Object(object),
                    (_, Some(Space::Global | Space::Constant)) => Origin::Table,
                    (_, Some(Space::Local | Space::Generic)) => Origin::Unknown,
                    _ => Origin::Private,
                }]
                .into()
            }
        }
    }

    /// The variable that an lvalue or a pointer is reckoned from, if that always holds the start of an object.
    pub fn anchor<'n>(&self, node: &'n Node) -> Option<&'n str> {
        let pointer = node.inner.iter().find(|its| its.ty.is_pointer());
        match (&*node.kind, &*node.opcode) {
            _ if node.is_load() => {
                let variable = node.child(0).declaration()?;
                let is_start = |origin: &Origin| matches!(origin, Origin::Object(_));
                self.variables
                    .get(&*variable.id)?
                    .iter()
                    .all(is_start)
                    .then_some(&variable.name)
            }
            (
                "ArraySubscriptExpr"
                | "MemberExpr"
                | "ExtVectorElementExpr"
                | "ImplicitCastExpr"
                | "CStyleCastExpr"
                | "ParenExpr",
                _,
            )
            | ("UnaryOperator", "*" | "&")
            | ("BinaryOperator", "+" | "-") => self.anchor(pointer.unwrap_or(node.child(0))),
            _ => None,
        }
    }

    fn returned(&self, call: &Node) -> Option<Origins> {
        let function = self
            .program
            .definition(call.callee()?)
            .filter(|_| self.depth < MAX_DEPTH)?;
        let arguments = Vec::from_iter(call.arguments().iter().map(|its| self.of_value(its)));
        let callee = Self {
            program: self.program,
            variables: HashMap::new(),
            arrays: HashMap::new(),
            depth: self.depth + 1,
        };
        let callee = callee.solved(function, &arguments);
        let returns = function.descendants().filter(|its| its.is("ReturnStmt"));
        Some(
            returns
                .flat_map(|its| callee.of_value(its.child(0)))
                .collect(),
        )
    }
}
