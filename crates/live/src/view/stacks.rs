//! Stacks as the text of a call's zone. Tracy's own have no Python frames.

use std::sync::Mutex;

use os::locks::lock;
use record::Stack;
use record::viewer::{FRAMES_SHOWN, add_lines};
use rustc_hash::FxHashMap;

/// A stack is forgotten once one to two times this many bytes of others have come, with no call from it between.
const GENERATION_BYTES: usize = 1 << 20;
/// What a stack takes besides its text.
const ENTRY_BYTES: usize = 64;

#[derive(Default)]
pub struct Stacks(Mutex<Generations>);

/// By id.
#[derive(Default)]
struct Generations {
    young: FxHashMap<u32, Box<str>>,
    young_bytes: usize,
    old: FxHashMap<u32, Box<str>>,
}

impl Generations {
    fn insert(&mut self, id: u32, lines: Box<str>) {
        if self.young_bytes > GENERATION_BYTES {
            (self.old, self.young_bytes) = (std::mem::take(&mut self.young), 0);
        }
        self.young_bytes += lines.len() + ENTRY_BYTES;
        self.young.insert(id, lines);
    }

    fn get(&mut self, id: u32) -> Option<&str> {
        if let Some(lines) = self.old.remove(&id) {
            self.insert(id, lines);
        }
        self.young.get(&id).map(|lines| &**lines)
    }
}

impl Stacks {
    pub fn add(&self, stack: &Stack) {
        let mut all = lock(&self.0);
        if all.get(stack.id).is_none() || stack.has_names {
            all.insert(stack.id, stack.lines(FRAMES_SHOWN).into());
        }
    }

    pub fn describe(&self, id: u32, text: &mut String) {
        if let Some(lines) = lock(&self.0).get(id) {
            add_lines(text, lines);
        }
    }
}

#[cfg(test)]
mod tests {
    use record::{Frame, Stack};

    use super::Stacks;

    #[test]
    fn a_stack_that_is_in_use_outlasts_any_number_of_others() {
        let stacks = Stacks::default();
        for id in 1..100_000 {
            let frame = Frame {
                function: format!("f{id}").into(),
                file: "a.c".into(),
                line: 7,
            };
            stacks.add(&Stack {
                id,
                frames: vec![frame],
                ..Stack::default()
            });
            let mut text = String::new();
            stacks.describe(1, &mut text);
            assert_eq!(text, "f1 (a.c:7)");
        }
    }
}
