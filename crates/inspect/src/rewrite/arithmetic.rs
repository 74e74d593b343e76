//! Counts operators and maths functions.

use saved::Element;

use super::Body;
use crate::clang::Node;

/// Maths functions that take about one instruction, and those that take many.
const QUICK: &str = "ceil clamp copysign degrees dot fabs fdim floor fmax fmin max maxmag min minmag mix radians rint round sign step trunc";
const SLOW: &str = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt cos cosh cospi cross distance erf erfc \
    exp exp10 exp2 expm1 fmod fract frexp hypot ilogb ldexp length lgamma lgamma_r log log10 log1p log2 logb modf nextafter \
    normalize pow pown powr remainder remquo rootn rsqrt sin sincos sinh sinpi smoothstep sqrt tan tanh tanpi tgamma";
const APPROXIMATE: [&str; 3] = ["native_", "half_", "fast_"];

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
        if is_constant(node) {
            return;
        }
        // In an expression of several lines, an operator is nearest to its right side.
        let at = node.last_child();
        let instructions = if matches!(operator, "/" | "%") { 8 } else { 1 };
        self.work(at).instructions += instructions * computed.elements().map_or(1, |its| its.1);
        if let Some((element, lanes)) = computed.floats().filter(|_| is_flop) {
            self.work(at).flops[precision(element)] += lanes;
            self.count_doubles(at, &node.inner, element, lanes);
        }
    }

    pub(super) fn count_function(&mut self, call: &Node, name: &str) {
        let floats = call.arguments().iter().filter_map(|its| its.ty.floats());
        let is_in = |names: &str| names.split_whitespace().any(|its| its == name);
        let Some((element, lanes)) = floats.max_by_key(|its| its.1) else {
            return self.work(call).instructions += 1;
        };
        let instructions = match name {
            "fma" | "mad" => {
                self.work(call).flops[precision(element)] += 2 * lanes;
                self.work(call).instructions += lanes;
                return self.count_doubles(call, call.arguments(), element, 2 * lanes);
            }
            _ if is_in(QUICK) => 1,
            _ if is_in(SLOW) => 20,
            _ if APPROXIMATE.iter().any(|its| name.starts_with(its)) => 4,
            _ => return self.work(call).instructions += 1,
        };
        self.work(call).maths_functions += lanes;
        self.work(call).instructions += instructions * lanes;
        self.count_doubles(call, call.arguments(), element, lanes);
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

/// Every compiler works these out beforehand.
fn is_constant(node: &Node) -> bool {
    match &*node.kind {
        "FloatingLiteral" | "IntegerLiteral" | "CharacterLiteral" | "UnaryExprOrTypeTraitExpr" => {
            true
        }
        "ParenExpr"
        | "ImplicitCastExpr"
        | "CStyleCastExpr"
        | "UnaryOperator"
        | "BinaryOperator"
        | "ConditionalOperator"
        | "CompoundLiteralExpr"
        | "InitListExpr" => node.inner.iter().rev().all(is_constant),
        _ => false,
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
