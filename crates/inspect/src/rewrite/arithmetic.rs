//! Counts operators and maths functions.

use saved::Element;

use super::{Body, maths};
use crate::clang::Node;

impl Body<'_, '_> {
    /// That of the node itself, without its operands.
    pub(super) fn count_operation(&mut self, node: &Node) {
        let operator = node.opcode.trim_end_matches('=');
        let (computed, is_flop) = match &*node.kind {
            "BinaryOperator" if *node.opcode == *"=" || *node.opcode == *"," => return,
            "BinaryOperator" => (&node.ty, matches!(operator, "+" | "-" | "*" | "/")),
            "CompoundAssignOperator" => (&node.compute_result_type, true),
            "UnaryOperator" if matches!(operator, "++" | "--") => (&node.ty, true),
            "ConditionalOperator" | "ArraySubscriptExpr" => (&node.ty, false),
            _ => return,
        };
        if self.all.program.is_constant(node) {
            return;
        }
        // In an expression of several lines, an operator is nearest to its right side.
        let at = node.last_child();
        let instructions = if matches!(operator, "/" | "%") { 8 } else { 1 };
        self.work(at).instructions += instructions * computed.elements().map_or(1, |its| its.1);
        if let Some((element, lanes)) = computed.floats().filter(|_| is_flop) {
            self.work(at).flops[precision(element)] += lanes;
            self.count_doubles(at, &node.inner, element, lanes);
        } else if let ("<" | ">", Some((element, lanes))) = (operator, at.ty.floats()) {
            self.count_doubles(at, &node.inner, element, lanes);
        }
    }

    pub(super) fn count_function(&mut self, call: &Node, name: &str) {
        if self.all.program.is_constant(call) {
            return;
        }
        let floats = call.arguments().iter().filter_map(|its| its.ty.floats());
        let (instructions, is_fused) = (maths::instructions(name), matches!(name, "fma" | "mad"));
        let Some((element, lanes)) = floats
            .max_by_key(|its| its.1)
            .filter(|_| is_fused || instructions.is_some())
        else {
            return self.work(call).instructions += 1;
        };
        let (work, count) = (self.work(call), lanes << u8::from(is_fused));
        work.instructions += instructions.unwrap_or(1) * lanes;
        match is_fused {
            true => work.flops[precision(element)] += count,
            false => work.maths_functions += count,
        }
        self.count_doubles(call, call.arguments(), element, count);
    }

    fn count_doubles(&mut self, at: &Node, operands: &[Node], element: Element, count: u64) {
        if element == Element::Double {
            let work = self.work(at);
            work.doubles += count;
            work.doubles_by_constant += count * u64::from(!operands.iter().any(is_declared_double));
        }
    }
}

fn precision(element: Element) -> usize {
    match element {
        Element::Half => 0,
        Element::Double => 2,
        _ => 1,
    }
}

/// Whether it is a double because the source says so, in a type or a cast.
fn is_declared_double(node: &Node) -> bool {
    node.ty.is_double()
        && match &*node.kind {
            "FloatingLiteral" => false,
            "CallExpr" => {
                node.arguments().is_empty() || node.arguments().iter().any(is_declared_double)
            }
            "ParenExpr" | "ImplicitCastExpr" | "BinaryOperator" | "ConditionalOperator" => {
                node.inner.iter().any(is_declared_double)
            }
            "UnaryOperator" if *node.opcode != *"*" => is_declared_double(node.child(0)),
            _ => true,
        }
}
