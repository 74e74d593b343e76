//! Divides statements into blocks.

use anyhow::Result;

use super::kernel::binding;
use super::{Body, Entry};
use crate::clang::{Node, Space};

const JUMPS: [&str; 7] = [
    "ReturnStmt",
    "GotoStmt",
    "BreakStmt",
    "ContinueStmt",
    "LabelStmt",
    "CaseStmt",
    "DefaultStmt",
];

impl Body<'_, '_> {
    /// Unless it `is_in_braces`, it must stay one statement.
    pub(super) fn statement(&mut self, node: &Node, is_in_braces: bool) -> Result<()> {
        let inner = node.last_child();
        match &*node.kind {
            "" | "NullStmt" => return Ok(()),
            "CompoundStmt" => {
                return node
                    .inner
                    .iter()
                    .try_for_each(|its| self.statement(its, true));
            }
            // It is a hint to unroll a loop.
            "AttributedStmt" => self
                .edits
                .replace(node.span().start..inner.span().start, ""),
            "CaseStmt" | "DefaultStmt" => self.next = Some(self.switch),
            "LabelStmt" => self.next = Some(self.next.unwrap_or(self.entry(node))),
            _ => return self.counted_statement(node, is_in_braces),
        }
        self.statement(inner, is_in_braces)
    }

    fn counted_statement(&mut self, node: &Node, is_in_braces: bool) -> Result<()> {
        if let Some(entry) = self.next.take() {
            let count = self.begin_block(entry);
            self.edits.insert(
                node.span().start,
                match is_in_braces {
                    true => format!(" {count}; "),
                    // This needs no end, and leaves a later `else` to its own `if`.
                    false => format!(" if ({count}, 0) {{}} else "),
                },
            );
        }
        let (block, entry) = (self.block, self.entry(node));
        if !node.is("DeclStmt") && !node.is("DoStmt") {
            self.work(node);
        }
        match &*node.kind {
            "IfStmt" => {
                self.expression(node.child(0))?;
                node.arguments()
                    .iter()
                    .try_for_each(|its| self.branch(its, entry))?;
            }
            "SwitchStmt" => {
                self.expression(node.child(0))?;
                let outer = std::mem::replace(&mut self.switch, entry);
                self.branch(node.last_child(), entry)?;
                self.switch = outer;
            }
            "WhileStmt" => self.repetition(node, node.child(0), None, node.last_child())?,
            "DoStmt" => self.repetition(node, node.child(1), None, node.child(0))?,
            "ForStmt" => {
                self.statement(node.child(0), false)?;
                self.repetition(node, node.child(2), Some(node.child(3)), node.last_child())?;
            }
            "DeclStmt" => return self.declarations(node),
            "ReturnStmt" if self.is_kernel => {
                let keyword = node.span().start..node.span().start + "return".len();
                self.edits.replace(
                    keyword,
                    if node.inner.is_empty() {
                        "goto tocl_last"
                    } else {
                        "if ("
                    },
                );
                if let Some(value) = node.inner.first() {
                    self.expression(value)?;
                    self.edits
                        .insert(value.span().end, ", 0) {} else goto tocl_last");
                }
            }
            "GCCAsmStmt"
                if node
                    .inner
                    .iter()
                    .any(|its| its.ty.is_pointer() || is_in_memory(its)) =>
            {
                return Err(self.refusal(
                    node,
                    "gives memory to inline assembly, which cannot be followed",
                ));
            }
            _ => self.expression(node)?,
        }
        // Without a jump, whoever began the statement goes on behind it.
        let has_jump = node.descendants().any(|its| JUMPS.contains(&&*its.kind));
        (self.block, self.next) = (block, has_jump.then_some(entry));
        Ok(())
    }

    fn branch(&mut self, node: &Node, entry: Entry) -> Result<()> {
        self.next = Some(entry);
        self.statement(node, false)?;
        self.next = None;
        Ok(())
    }

    /// The condition comes last, so that those who are early at the end of a round wait there for the others.
    fn repetition(
        &mut self,
        node: &Node,
        condition: &Node,
        step: Option<&Node>,
        body: &Node,
    ) -> Result<()> {
        let entry = self.entry(node);
        self.branch(body, entry)?;
        let step = step.filter(|its| !its.is_absent());
        let (own_step, shared_step) = match step {
            Some(step) if condition.is_absent() || is_counted(step) => (Some(step), None),
            _ => (None, step),
        };
        for part in own_step
            .into_iter()
            .chain(Some(condition).filter(|its| !its.is_absent()))
        {
            let count = self.begin_block(entry);
            self.edits.insert(part.span().start, format!("{count}, "));
            self.work(part).instructions += 1;
            self.expression(part)?;
        }
        if condition.is_absent() && step.is_none() {
            let count = self.begin_block(entry);
            let head = &self.all.source.text[..body.span().start];
            self.edits.insert(head.rfind(')').unwrap_or(0), count);
        }
        shared_step.map_or(Ok(()), |step| self.expression(step))
    }

    fn declarations(&mut self, node: &Node) -> Result<()> {
        for variable in node.children_of_kind("VarDecl") {
            if let Some(&object) = self.pointers.arrays.get(&*variable.id) {
                let name = &variable.name;
                let binding = binding(object, &format!("&{name}"), &format!("sizeof {name}"));
                self.edits.insert(node.span().end, binding);
            } else if !is_in_memory(variable) {
                // The compiler works out the value of any other.
                for value in variable
                    .inner
                    .iter()
                    .filter(|its| !its.kind.ends_with("Attr"))
                {
                    self.work(value);
                    self.expression(value)?;
                }
            }
        }
        Ok(())
    }
}

pub fn is_in_memory(node: &Node) -> bool {
    node.ty.space().is_some_and(|space| space != Space::Private)
}

/// Whether an expression has anything that we count exactly.
pub fn is_counted(node: &Node) -> bool {
    node.descendants().any(|its| {
        let is_arithmetic = its
            .ty
            .floats()
            .or(its.compute_result_type.floats())
            .is_some()
            && !its.opcode.is_empty();
        is_arithmetic
            || is_in_memory(its)
            || its.is("ExtVectorElementExpr") && its.child(0).ty.is_pointer()
            || its.is("CallExpr")
            || its.is("StmtExpr")
    })
}
