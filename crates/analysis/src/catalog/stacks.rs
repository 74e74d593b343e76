//! Call stacks, with each frame kept once.

use indexmap::IndexSet;
use record::{Frame, Stack};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::limits;
use crate::summary::Location;

#[derive(Debug, Default)]
pub struct Stacks {
    by_id: FxHashMap<u32, Known>,
    frames: IndexSet<Frame, FxBuildHasher>,
}

#[derive(Debug)]
struct Known {
    /// From the site outwards.
    frames: Box<[u32]>,
    code: Box<str>,
}

impl Stacks {
    /// The id that stands for the stacks beyond a limit.
    pub const OTHERS: u32 = u32::MAX;

    pub fn add(&mut self, stack: &Stack) {
        if stack.has_names || !self.by_id.contains_key(&stack.id) {
            let frames = stack.frames.iter().skip(stack.site);
            let known = Known {
                frames: frames.map_while(|frame| self.index_of(frame)).collect(),
                code: stack.code.as_str().into(),
            };
            self.by_id.insert(stack.id, known);
        }
    }

    fn index_of(&mut self, frame: &Frame) -> Option<u32> {
        let index = match self.frames.len() {
            ..limits::FRAMES => self.frames.insert_full(frame.clone()).0,
            _ => self.frames.get_index_of(frame)?,
        };
        Some(index as u32)
    }

    /// The indices of its frames, from the site outwards.
    pub fn get(&self, id: u32) -> Option<&[u32]> {
        Some(&self.by_id.get(&id)?.frames)
    }

    pub fn frame(&self, index: u32) -> &Frame {
        &self.frames[index as usize]
    }

    pub fn locate(&self, name: &str, id: u32) -> Location {
        let site = self.get(id).and_then(<[_]>::first);
        Location::new(name, site.map(|&index| self.frame(index)))
    }

    /// The site's line of source.
    pub fn code(&self, id: u32) -> Option<String> {
        let code = &*self.by_id.get(&id)?.code;
        (!code.is_empty()).then(|| code.into())
    }
}
