//! Device time by call stack.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use analysis::summary::StackEntry;
use analysis::units::{duration, share};
use maud::{Markup, html};
use record::text::escape;
use record::{Frame, Stack};

use crate::table::percent;

/// A frame with less than one part in this many is not drawn.
const FINEST: u64 = 2000;

#[derive(Default)]
struct Node {
    device_ns: u64,
    /// By label, and whether it is a command.
    inner: BTreeMap<(String, bool), Node>,
}

pub fn flame_graph(stacks: &[StackEntry]) -> Markup {
    let mut root = Node::default();
    for stack in stacks.iter().filter(|stack| stack.costs.device_ns > 0) {
        let frames = stack.frames.iter().take(Stack::MAX_FRAMES).rev();
        let frames = frames.map(|frame| (label_of(frame), false));
        let mut node = &mut root;
        node.device_ns = node.device_ns.saturating_add(stack.costs.device_ns);
        for key in frames.chain([(stack.name.clone(), true)]) {
            node = node.inner.entry(key).or_default();
            node.device_ns = node.device_ns.saturating_add(stack.costs.device_ns);
        }
    }
    html! {
        @if root.device_ns > 0 {
            p.hint { "Callers are above what they call, and widths are device time. Choose a frame to zoom in on it; the arrow keys move between frames." }
            .flame { (root.draw("all", false, root.device_ns, root.device_ns)) }
        } @else if stacks.is_empty() {
            p.hint { "Run with " code { "--stacks" } " to see which lines of the program the device worked for." }
        }
    }
}

/// Without its file's folders.
fn label_of(frame: &Frame) -> String {
    let mut short = frame.clone();
    short.file = frame.file.rsplit(['/', '\\']).next().unwrap_or("").into();
    short.to_string()
}

impl Node {
    fn draw(&self, label: &str, is_command: bool, outer_ns: u64, all_ns: u64) -> Markup {
        let mut inner = Vec::from_iter(&self.inner);
        inner.retain(|(_, node)| node.device_ns > all_ns / FINEST);
        inner.sort_by_key(|(_, node)| Reverse(node.device_ns));
        let (time, share) = (duration(self.device_ns), share(self.device_ns, all_ns));
        let words = format!("{}: {time}, {share}", escape(label));
        html! {
            .frame style={ "--width:" (percent(self.device_ns, outer_ns)) "%" } {
                button.command[is_command] type="button" tabindex="-1" title=(words) { (words) }
                @for ((label, is_command), node) in inner { (node.draw(label, *is_command, self.device_ns, all_ns)) }
            }
        }
    }
}
