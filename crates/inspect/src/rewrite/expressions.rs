//! Goes through an expression in the order in which it is evaluated.

use anyhow::Result;

use super::statements::is_counted;
use super::{Body, Entry};
use crate::clang::Node;
use crate::plan::Access;

impl Body<'_, '_> {
    pub(super) fn expression(&mut self, node: &Node) -> Result<()> {
        let (first, second) = (node.child(0), node.child(1));
        match (&*node.kind, &*node.opcode) {
            // `sizeof` and the like evaluate nothing.
            ("UnaryExprOrTypeTraitExpr" | "ConstantExpr", _) => {}
            _ if node.is_load() => self.access(first, Access::Read)?,
            ("BinaryOperator", "=") => {
                self.expression(second)?;
                self.access(first, Access::Write)?;
            }
            ("CompoundAssignOperator", _) | ("UnaryOperator", "++" | "--") => {
                self.expression(second)?;
                self.access(first, Access::Update)?;
            }
            ("BinaryOperator", "&&" | "||") | ("BinaryConditionalOperator", _) => {
                self.expression(first)?;
                self.operand(node.last_child(), self.entry(node))?;
            }
            ("ConditionalOperator", _) => {
                self.expression(first)?;
                let entry = self.entry(node);
                node.arguments()
                    .iter()
                    .try_for_each(|its| self.operand(its, entry))?;
            }
            ("CallExpr", _) => {
                let Some(callee) = node.callee() else {
                    return Err(self.refusal(node, "calls something that is no function"));
                };
                match self.all.program.definition(callee) {
                    Some(function) => self.call(node, function)?,
                    None => self.builtin(node, &callee.name)?,
                }
            }
            ("StmtExpr", _)
                if !node
                    .descendants()
                    .any(|its| its.is("ReturnStmt") || its.is("GotoStmt")) =>
            {
                let block = self.block;
                self.statement(first, true)?;
                (self.block, self.next) = (block, None);
            }
            ("StmtExpr", _) => return Err(self.refusal(node, "jumps out of an expression")),
            ("BlockExpr" | "GenericSelectionExpr" | "ChooseExpr" | "AtomicExpr", _) => {
                return Err(self.refusal(
                    node,
                    &format!(
                        "has a construct that cannot be followed (clang's {})",
                        node.kind
                    ),
                ));
            }
            _ => node.inner.iter().try_for_each(|its| self.expression(its))?,
        }
        self.count_operation(node);
        Ok(())
    }

    /// One that not every work-item evaluates.
    fn operand(&mut self, node: &Node, entry: Entry) -> Result<()> {
        if !is_counted(node) {
            return self.expression(node);
        }
        let (block, count) = (self.block, self.begin_block(entry));
        let text = self.text(node, |this| this.expression(node))?;
        self.edits
            .replace(node.span(), format!("({count}, {text})"));
        self.block = block;
        Ok(())
    }
}
