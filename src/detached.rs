//! Zones that have left their row, from then until they can go on a spill row. Plain data.

use std::ops::Range;

use crate::record::{Record, Records, Tree, Work};
use crate::time::{HostTime, Span};

/// Finished trees, each with its root at depth 0.
#[derive(Debug, Default)]
pub struct Finished {
    records: Vec<Record<()>>,
    trees: Vec<(Option<Span>, Range<usize>)>,
}

impl Finished {
    pub fn is_empty(&self) -> bool {
        self.trees.is_empty()
    }

    /// Moves the finished trees that begin in `detached[run]` here.
    ///
    /// A tree that began before `overdue_before` and is still running gives up its finished
    /// children, so that they need not wait for it. It will still cover them.
    pub fn take_from<C>(
        &mut self,
        detached: &mut Records<C>,
        run: Range<usize>,
        overdue_before: HostTime,
    ) {
        // Records in `kept..next` are spent. Those that stay are swapped to the front.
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
        let base = self.records.len();
        self.records.append(&mut other.records);
        let trees = other.trees.drain(..);
        self.trees
            .extend(trees.map(|(span, run)| (span, base + run.start..base + run.end)));
    }

    /// Hands out every tree, earliest first, which needs the fewest rows.
    pub fn drain(&mut self, mut each: impl FnMut(Option<Span>, &[Record<()>])) {
        self.trees
            .sort_unstable_by_key(|(span, run)| (span.map(|span| span.start), run.start));
        for (span, run) in self.trees.drain(..) {
            each(span, &self.records[run]);
        }
        self.records.clear();
    }

    fn copy<C>(&mut self, records: &Records<C>, root: usize, tree: Tree) {
        let (depth, first) = (records[root].depth, self.records.len());
        let own = records
            .range(root..root + tree.len)
            .filter(|record| record.depth >= depth);
        self.records.extend(own.map(|record| record.settled(depth)));
        self.trees.push((tree.span, first..self.records.len()));
    }

    fn take_children<C>(&mut self, records: &mut Records<C>, run: Range<usize>) {
        for index in run {
            if !records[index].opens_zone {
                continue;
            }
            let child = Tree::at(records, index);
            if !child.is_finished() || child.span.is_none() {
                continue;
            }
            self.copy(records, index, child);
            let depth = records[index].depth;
            for record in records.range_mut(index..index + child.len) {
                if record.depth >= depth {
                    (record.depth, record.opens_zone) = (depth - 1, false);
                    if matches!(record.work, Work::NoEvent) {
                        record.work = Work::Untimed;
                    }
                }
            }
        }
    }
}
