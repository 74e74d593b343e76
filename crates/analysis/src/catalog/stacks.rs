//! Call stacks, with each frame kept once.

use record::{Frame, Stack};
use rustc_hash::FxHashMap;

use crate::limits;
use crate::summary::Location;

#[derive(Debug, Default)]
pub struct Stacks {
    by_id: FxHashMap<u32, Known>,
    frames: Vec<Frame>,
    indices: FxHashMap<Frame, u32>,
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
        let (known, next) = (self.indices.get(frame).copied(), self.frames.len());
        known.or_else(|| {
            (next < limits::FRAMES).then(|| {
                self.frames.push(frame.clone());
                self.indices.insert(frame.clone(), next as u32);
                next as u32
            })
        })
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
