//! Stacks as the text of a call's zone. Tracy's own have no Python frames.

use std::sync::Mutex;

use os::locks::lock;
use record::Stack;
use rustc_hash::FxHashMap;

const FRAMES_SHOWN: usize = 8;

/// By id.
#[derive(Default)]
pub struct Stacks(Mutex<FxHashMap<u32, String>>);

impl Stacks {
    pub fn add(&self, stack: &Stack) {
        let mut all = lock(&self.0);
        if stack.has_names || !all.contains_key(&stack.id) {
            all.insert(stack.id, stack.lines(FRAMES_SHOWN));
        }
    }

    pub fn describe(&self, id: u32, text: &mut String) {
        if let Some(lines) = lock(&self.0).get(&id) {
            text.extend([
                if text.is_empty() || text.ends_with('\n') {
                    ""
                } else {
                    "\n"
                },
                lines,
            ]);
        }
    }
}
