//! The copy of a function, and the calls to it. It gets the work-item's state as its last argument.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::edits::Edits;
use super::origins::{Origins, Pointers};
use super::program::body;
use super::{Body, Entry, Rewriter};
use crate::clang::{Node, Space, balanced_end};
use crate::plan::Event;

/// Every copy is `static`, whatever the function was.
const DROPPED_WORDS: [&str; 7] = [
    "static",
    "extern",
    "inline",
    "__inline",
    "__inline__",
    "kernel",
    "__kernel",
];
const KERNEL_ATTRIBUTES: [&str; 4] = [
    "ReqdWorkGroupSizeAttr",
    "WorkGroupSizeHintAttr",
    "VecTypeHintAttr",
    "OpenCLIntelReqdSubGroupSizeAttr",
];

impl<'a> Rewriter<'a> {
    pub(super) fn body<'r>(
        &'r mut self,
        pointers: Pointers<'a>,
        parent: Option<usize>,
    ) -> Body<'a, 'r> {
        Body {
            number: self.copies.len(),
            all: self,
            is_kernel: parent.is_none(),
            pointers,
            edits: Edits::default(),
            order: Vec::new(),
            block: 0,
            next: Some(Entry {
                parent,
                branch: None,
            }),
            switch: Entry::default(),
        }
    }

    /// The name of its copy for these arguments. `caller` is the block of the call.
    fn copy_of(
        &mut self,
        function: &'a Node,
        arguments: Vec<Origins>,
        caller: usize,
    ) -> Result<String> {
        let key = (&*function.id, arguments);
        match self.copies.get(&key) {
            Some(Some(name)) => return Ok(name.clone()),
            Some(None) => bail!("its function {} calls itself", function.name),
            None => self.copies.insert(key.clone(), None),
        };
        if local_variables(function).next().is_some() {
            bail!(
                "it calls the kernel {}, which has local variables",
                function.name
            );
        }
        let pointers = Pointers::new(self.program, function, &key.1, HashMap::new());
        let mut copy = self.body(pointers, Some(caller));
        let name = format!("tocl{}_{}", copy.number, function.name);
        copy.make_static(function);
        copy.edits.replace(function.name_span(), &name);
        copy.add_parameters(function, "tocl_self tocl");
        copy.statements(function)?;
        copy.finish(function)?;
        self.copies.insert(key, Some(name.clone()));
        Ok(name)
    }
}

pub fn local_variables(function: &Node) -> impl Iterator<Item = &Node> {
    (function.descendants()).filter(|its| its.is("VarDecl") && its.ty.space() == Some(Space::Local))
}

impl<'a> Body<'a, '_> {
    pub(super) fn call(&mut self, call: &Node, function: &'a Node) -> Result<()> {
        call.arguments()
            .iter()
            .try_for_each(|its| self.expression(its))?;
        let arguments = call
            .arguments()
            .iter()
            .map(|its| self.pointers.of_value(its));
        let name = self
            .all
            .copy_of(function, arguments.collect(), self.block)?;
        let event = Event::Call(self.all.calls);
        self.all.calls += 1;
        self.order.push(event);
        let comma = if call.arguments().is_empty() {
            ""
        } else {
            ", "
        };
        self.edits.replace(call.child(0).span(), name);
        (self.edits).insert(
            call.span().end - 1,
            format!("{comma}tocl_call(tocl, {})", event.code()),
        );
        Ok(())
    }

    fn make_static(&mut self, function: &Node) {
        let (start, name) = (function.span().start, function.name_span().start);
        self.edits.insert(start, "static ");
        let attributes = function
            .inner
            .iter()
            .filter(|its| KERNEL_ATTRIBUTES.contains(&&*its.kind));
        for attribute in attributes.filter(|its| function.span().contains(&its.span().start)) {
            self.edits.replace(attribute.span(), "");
        }
        let letters = self.all.source.text[start..name].bytes().zip(start..);
        for (_, word) in
            &letters.chunk_by(|(letter, _)| letter.is_ascii_alphanumeric() || *letter == b'_')
        {
            let (word, offsets): (Vec<u8>, Vec<usize>) = word.unzip();
            if DROPPED_WORDS.iter().any(|its| its.as_bytes() == word) {
                self.edits.replace(offsets[0]..offsets[0] + word.len(), "");
            }
        }
    }

    pub(super) fn add_parameters(&mut self, function: &Node, more: &str) {
        let list = self.parameter_list(function);
        match function.children_of_kind("ParmVarDecl").next() {
            Some(_) => self.edits.insert(list.end, format!(", {more}")),
            None => self.edits.replace(list, more),
        }
    }

    /// Without its parentheses.
    fn parameter_list(&self, function: &Node) -> Range<usize> {
        let (text, name) = (&self.all.source.text, function.name_span().end);
        let start = name + text[name..].find('(').unwrap_or(0);
        start + 1..balanced_end(text, start, start + 1) - 1
    }

    pub(super) fn statements(&mut self, function: &Node) -> Result<()> {
        body(function).map_or(Ok(()), |its| self.statement(its, true))
    }

    pub(super) fn finish(self, function: &Node) -> Result<()> {
        self.all.functions += &(self.edits.apply(&self.all.source.text, function.span())? + "\n");
        self.all.plan.order.extend(self.order);
        Ok(())
    }
}
