//! Resolves the `typedef` behind a pointer or an array, which clang's tree leaves as a name. It may hide an address space.

use std::collections::HashMap;

use super::ast::Node;
use super::types::Type;

#[derive(Default)]
pub struct Typedefs(HashMap<Box<str>, Type>);

impl Typedefs {
    /// `nodes` come in the order of the source.
    pub fn resolve(&mut self, nodes: &mut [Node]) {
        for node in nodes {
            node.ty.resolve(|name| self.0.get(name));
            if node.is("TypedefDecl") {
                self.0.insert(node.name.clone(), node.ty.clone());
            }
            // What a block declares ends with it.
            let outer = (node.is("CompoundStmt") && declares_type(node)).then(|| self.0.clone());
            self.resolve(&mut node.inner);
            if let Some(outer) = outer {
                self.0 = outer;
            }
        }
    }
}

fn declares_type(block: &Node) -> bool {
    block
        .children_of_kind("DeclStmt")
        .any(|its| its.children_of_kind("TypedefDecl").next().is_some())
}
