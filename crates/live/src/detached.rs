//! Zones that have left their row, from then until they can go on an overlap row. Plain data.

use std::ops::Range;

use crate::entry::{Entries, Entry, Tree, Work};
use record::time::{HostTime, Span};

/// Finished trees, each with its root at depth 0.
#[derive(Debug, Default)]
pub struct Finished {
    entries: Vec<Entry>,
    trees: Vec<(Option<Span>, Range<usize>)>,
}

impl Finished {
    pub fn is_empty(&self) -> bool {
        self.trees.is_empty()
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Moves the finished trees that begin in `detached[run]` here.
    ///
    /// A tree that began before `overdue_before` and is still running gives up its finished
    /// children, so that they need not wait for it. It will still cover them.
    pub fn take_from(
        &mut self,
        detached: &mut Entries,
        run: Range<usize>,
        overdue_before: HostTime,
    ) {
        // Entries in `kept..next` have been taken. Those that stay are swapped to the front.
        let (mut kept, mut next) = (run.start, run.start);
        while next < run.end.min(detached.len()) {
            let tree = Tree::at(detached, next);
            if tree.is_finished() {
                self.copy(detached, next, tree);
            } else {
                if tree.has_children && detached[next].not_before < overdue_before {
                    self.take_children(detached, next + 1..next + tree.len);
                }
                (0..tree.len).for_each(|index| detached.swap(kept + index, next + index));
                kept += tree.len;
            }
            next += tree.len;
        }
        detached.drain(kept..next);
    }

    /// Takes all of `other`'s trees.
    pub fn absorb(&mut self, other: &mut Self) {
        let base = self.entries.len();
        self.entries.append(&mut other.entries);
        let trees = other.trees.drain(..);
        self.trees
            .extend(trees.map(|(span, run)| (span, base + run.start..base + run.end)));
    }

    /// Hands out every tree, earliest first, which needs the fewest rows.
    pub fn drain(&mut self, mut each: impl FnMut(Option<Span>, &[Entry])) {
        self.trees
            .sort_unstable_by_key(|(span, run)| (span.map(|span| span.start), run.start));
        for (span, run) in self.trees.drain(..) {
            each(span, &self.entries[run]);
        }
        self.entries.clear();
    }

    fn copy(&mut self, entries: &Entries, root: usize, tree: Tree) {
        let (depth, first) = (entries[root].depth, self.entries.len());
        let run = entries.range(root..root + tree.len);
        let own = run.filter(|entry| entry.depth >= depth);
        self.entries.extend(own.map(|entry| entry.settled(depth)));
        self.trees.push((tree.span, first..self.entries.len()));
    }

    fn take_children(&mut self, entries: &mut Entries, run: Range<usize>) {
        for index in run {
            if !entries[index].opens_zone {
                continue;
            }
            let child = Tree::at(entries, index);
            if !child.is_finished() || child.span.is_none() {
                continue;
            }
            self.copy(entries, index, child);
            let depth = entries[index].depth;
            for entry in entries.range_mut(index..index + child.len) {
                if entry.depth >= depth {
                    (entry.depth, entry.opens_zone) = (depth - 1, false);
                    if matches!(entry.work, Work::NoEvent) {
                        entry.work = Work::Untimed;
                    }
                }
            }
        }
    }
}
