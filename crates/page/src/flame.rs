//! Time by call stack, as a flame graph.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use analysis::summary::StackEntry;
use analysis::units::{duration, share};
use itertools::chain;
use maud::{Markup, html};
use record::text::escape;
use record::{Frame, Stack};

use crate::table::percent;

/// A frame with less than one part in this many is not drawn.
const FINEST: u64 = 2000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label<'a> {
    All,
    Frame(&'a Frame),
    /// What the innermost frame did. It has another colour.
    Leaf(&'a str),
}

/// A frame, with all that it calls.
#[derive(Default)]
pub struct Flame<'a> {
    ns: u64,
    inner: BTreeMap<Label<'a>, Flame<'a>>,
}

pub fn device_time(stacks: &[StackEntry]) -> Markup {
    let mut flame = Flame::default();
    for stack in stacks {
        flame.add(&stack.frames, Some(&stack.name), stack.costs.device_ns);
    }
    html! {
        (flame.draw("the device time"))
        @if stacks.is_empty() {
            p.hint { "Run with " code { "--stacks" } " to see which lines of the program the device worked for." }
        }
    }
}

impl<'a> Flame<'a> {
    /// The innermost of the `frames` comes first.
    pub fn add(&mut self, frames: &'a [Frame], leaf: Option<&'a str>, ns: u64) {
        let frames = frames.iter().take(Stack::MAX_FRAMES).rev();
        let mut node = self;
        node.ns = node.ns.saturating_add(ns);
        for label in chain!(frames.map(Label::Frame), leaf.map(Label::Leaf)) {
            node = node.inner.entry(label).or_default();
            node.ns = node.ns.saturating_add(ns);
        }
    }

    /// `whole` names all the time in it, such as `the device time`. With no time it is nothing.
    pub fn draw(&self, whole: &str) -> Markup {
        html! {
            @if self.ns > 0 {
                p.hint { "Callers are above what they call, and widths are shares of " (whole) ". Choose a frame to zoom in on it. The arrow keys move between frames, and Escape zooms out." }
                .flame data-whole=(whole) {
                    (self.frame(Label::All, self.ns, self.ns))
                    p.chosen {}
                }
            }
        }
    }

    fn frame(&self, label: Label<'_>, outer_ns: u64, all_ns: u64) -> Markup {
        let mut inner = Vec::from_iter(&self.inner);
        inner.retain(|(_, node)| node.ns > all_ns / FINEST);
        inner.sort_by_key(|(_, node)| Reverse(node.ns));
        let (name, path) = match label {
            Label::All => ("all".into(), None),
            Label::Leaf(name) => (name.into(), None),
            Label::Frame(frame) => {
                let mut short = frame.clone();
                short.file = frame.file.rsplit(['/', '\\']).next().unwrap_or("").into();
                let path = (short.file != frame.file).then(|| escape(&frame.file));
                (short.to_string(), path)
            }
        };
        html! {
            .frame style={ "--width:" (percent(self.ns, outer_ns)) "%" } {
                button.leaf[matches!(label, Label::Leaf(_))] type="button" tabindex="-1" data-path=[path] {
                    (escape(&name)) ": " (duration(self.ns)) ", " (share(self.ns, all_ns))
                }
                @for (&label, node) in inner { (node.frame(label, self.ns, all_ns)) }
            }
        }
    }
}
