//! Rewrites a kernel, and all that it calls, so that it counts and checks what it does.
//!
//! A function is copied for each set of buffers that it is called with. So nearly every access has one
//! known object, and an overrun is seen even where the next buffer lies right behind.

mod accesses;
mod arithmetic;
mod builtins;
mod edits;
mod expressions;
mod functions;
mod kernel;
mod maths;
mod origins;
mod program;
mod statements;
mod swizzles;
mod targets;

use std::collections::HashMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use saved::Launch;

use crate::clang::{Expanded, Node, Place};
use crate::plan::{Block, Event, Plan, Work};
use edits::Edits;
use origins::{Origins, Pointers};
use program::Program;

/// The source that goes behind the runtime, and what it counts.
pub fn rewrite(
    source: &Expanded,
    declarations: &[Node],
    launch: &Launch,
    local: &[u64],
) -> Result<(String, Plan)> {
    let program = Program::new(declarations);
    let kernel = program
        .kernel(&launch.kernel)
        .context("its source does not define it")?;
    let mut rewriter = Rewriter {
        source,
        program: &program,
        launch,
        plan: Plan::default(),
        copies: HashMap::new(),
        functions: String::new(),
        local_spare: 0,
        calls: 0,
    };
    rewriter.kernel(kernel, local)?;
    let mut rest = Edits::default();
    let functions = declarations
        .iter()
        .filter(|its| program.definition(its).is_some());
    // Those of one declaration, as in `float f(float), g(float);`, start at the same place.
    for (start, end) in functions
        .map(|its| (its.span().start, its.span().end))
        .into_grouping_map()
        .max()
    {
        rest.replace(start..end, "");
    }
    let text = rest.apply(&source.text, 0..source.text.len())?;
    Ok((text + &rewriter.functions, rewriter.plan))
}

struct Rewriter<'a> {
    source: &'a Expanded,
    program: &'a Program<'a>,
    launch: &'a Launch,
    plan: Plan,
    /// The name of the copy of a function for these arguments. It has none until it is finished.
    copies: HashMap<(&'a str, Vec<Origins>), Option<String>>,
    /// The finished copies. Each comes after those that it calls.
    functions: String,
    /// The bytes of the largest access to local memory.
    local_spare: u64,
    calls: usize,
}

/// One copy of a function, while it is being rewritten.
struct Body<'a, 'r> {
    all: &'r mut Rewriter<'a>,
    number: usize,
    is_kernel: bool,
    pointers: Pointers<'a>,
    edits: Edits,
    order: Vec<Event>,
    block: usize,
    /// The next statement begins a block.
    next: Option<Entry>,
    /// That of the cases of the innermost `switch`.
    switch: Entry,
}

/// How work-items get into a block.
#[derive(Clone, Copy, Default)]
struct Entry {
    parent: Option<usize>,
    branch: Option<Place>,
}

impl Body<'_, '_> {
    fn place(&self, node: &Node) -> Place {
        self.all.source.place(node.span().start)
    }

    /// That of the current block on the line of `node`.
    fn work(&mut self, node: &Node) -> &mut Work {
        let place = self.place(node);
        self.all.plan.blocks[self.block]
            .lines
            .entry(place)
            .or_default()
    }

    /// Into a block that `node` decides on.
    fn entry(&self, node: &Node) -> Entry {
        Entry {
            parent: Some(self.block),
            branch: Some(self.place(node)),
        }
    }

    /// Returns the expression that counts it.
    fn begin_block(&mut self, Entry { parent, branch }: Entry) -> String {
        self.block = self.all.plan.blocks.len();
        self.all.plan.blocks.push(Block {
            function: self.number,
            parent,
            branch,
            ..Block::default()
        });
        self.order.push(Event::Block(self.block));
        format!("tocl_enter(tocl, {})", self.block)
    }

    /// The rewritten text of an expression, for the caller to put in its place.
    fn text(
        &mut self,
        node: &Node,
        rewrite: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<String> {
        let outer = std::mem::take(&mut self.edits);
        rewrite(self)?;
        std::mem::replace(&mut self.edits, outer).apply(&self.all.source.text, node.span())
    }

    /// Why the kernel cannot be rewritten.
    fn refusal(&self, node: &Node, what: &str) -> anyhow::Error {
        anyhow::anyhow!("{} {what}", self.all.source.location(self.place(node)))
    }
}
