//! What is known of the source as a whole.

use std::collections::{HashMap, HashSet};

use super::maths;
use crate::clang::{Node, Space};

pub struct Program<'a> {
    declarations: &'a [Node],
    /// For each declaration of a function that the source defines.
    definitions: HashMap<&'a str, &'a Node>,
    /// The variables whose values a compiler knows.
    constants: HashSet<&'a str>,
    /// The spaces in which it has memory of its own that a pointer could lead to.
    tables: Vec<Space>,
    pub has_packed_structures: bool,
}

impl<'a> Program<'a> {
    pub fn new(declarations: &'a [Node]) -> Self {
        let functions = declarations.iter().filter(|its| its.is("FunctionDecl"));
        let mut firsts = HashMap::new();
        for function in functions.clone() {
            let first = firsts.get(&*function.previous_decl).copied();
            firsts.insert(&*function.id, first.unwrap_or(&*function.id));
        }
        let defined = functions.filter(|its| body(its).is_some());
        let defined: HashMap<_, _> = defined.map(|its| (firsts[&*its.id], its)).collect();
        let definitions = firsts
            .iter()
            .filter_map(|(id, first)| Some((*id, *defined.get(first)?)));
        let mut program = Self {
            declarations,
            definitions: definitions.collect(),
            constants: HashSet::new(),
            tables: Vec::new(),
            has_packed_structures: false,
        };
        declarations
            .iter()
            .flat_map(Node::descendants)
            .for_each(|node| program.note(node));
        program
    }

    fn note(&mut self, node: &'a Node) {
        match (&*node.kind, node.ty.space()) {
            ("PackedAttr" | "MaxFieldAlignmentAttr", _) => self.has_packed_structures = true,
            ("VarDecl", space)
                if (space == Some(Space::Constant) || node.ty.has("const"))
                    && node.ty.elements().is_some()
                    && self.is_constant(node.child(0)) =>
            {
                _ = self.constants.insert(&node.id)
            }
            ("VarDecl" | "StringLiteral", Some(space @ (Space::Global | Space::Constant)))
                if !node.ty.has("sampler_t") =>
            {
                self.tables.push(space)
            }
            _ => {}
        }
    }

    pub fn definition(&self, declaration: &Node) -> Option<&'a Node> {
        self.definitions.get(&*declaration.id).copied()
    }

    pub fn declares(&self, function: &str) -> bool {
        self.declarations
            .iter()
            .any(|its| its.is("FunctionDecl") && *its.name == *function)
    }

    pub fn kernel(&self, name: &str) -> Option<&'a Node> {
        self.definitions
            .values()
            .copied()
            .find(|its| *its.name == *name)
    }

    pub fn has_tables_in(&self, space: Space) -> bool {
        self.tables.contains(&space)
    }

    /// Whether a compiler works an expression out beforehand.
    pub fn is_constant(&self, node: &Node) -> bool {
        let are_all = |nodes: &[Node]| nodes.iter().rev().all(|its| self.is_constant(its));
        match &*node.kind {
            "FloatingLiteral"
            | "IntegerLiteral"
            | "CharacterLiteral"
            | "UnaryExprOrTypeTraitExpr" => true,
            "DeclRefExpr" => (node.declaration())
                .is_some_and(|its| its.is("EnumConstantDecl") || self.constants.contains(&*its.id)),
            "CallExpr" => {
                let is_maths = |its: &Node| {
                    self.definition(its).is_none() && maths::instructions(&its.name).is_some()
                };
                node.callee().is_some_and(is_maths) && are_all(node.arguments())
            }
            "ParenExpr"
            | "ImplicitCastExpr"
            | "CStyleCastExpr"
            | "UnaryOperator"
            | "BinaryOperator"
            | "ConditionalOperator"
            | "CompoundLiteralExpr"
            | "InitListExpr" => are_all(&node.inner),
            _ => false,
        }
    }
}

pub fn body(function: &Node) -> Option<&Node> {
    function.children_of_kind("CompoundStmt").next()
}
