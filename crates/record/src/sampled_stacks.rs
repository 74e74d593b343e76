//! The stacks that samples name.

use std::collections::HashMap;
use std::path::Path;

use crate::frame::Frame;
use crate::site::{self, Origin};
use crate::thread_sample::SampledFrame;

/// A stack has been cut long before that, unless its recording is damaged.
const MAX_DEPTH: usize = 2048;

#[derive(Clone, Debug, Default)]
pub struct SampledStacks(HashMap<u32, (u32, Frame, Origin)>);

/// The frames of a stack that tell most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Innermost<'a> {
    /// The innermost that is not of the C library, the interpreter or a wrapper, nor an installed library's
    /// function with no symbol.
    pub frame: &'a Frame,
    /// What that has called of those.
    pub within: Option<&'a Frame>,
    /// The user's own, where `frame` is a library's.
    pub site: Option<&'a Frame>,
}

impl SampledStacks {
    pub const MAX_FRAMES: usize = 250_000;

    pub fn add(
        &mut self,
        SampledFrame {
            id,
            outer,
            frame,
            module,
        }: &SampledFrame,
    ) {
        if self.0.len() < Self::MAX_FRAMES {
            let module = (!module.is_empty()).then(|| Path::new(module));
            let origin = Origin::of(frame, module);
            self.0.insert(*id, (*outer, frame.clone(), origin));
        }
    }

    fn outwards(&self, id: u32) -> impl Iterator<Item = &(u32, Frame, Origin)> {
        std::iter::successors(self.0.get(&id), |(outer, ..)| self.0.get(outer)).take(MAX_DEPTH)
    }

    /// From that one outwards.
    pub fn frames(&self, id: u32) -> impl Iterator<Item = &Frame> {
        self.outwards(id).map(|(_, frame, _)| frame)
    }

    pub fn innermost(&self, id: u32) -> Option<Innermost<'_>> {
        let all = self.outwards(id).map(|(_, frame, origin)| (frame, *origin));
        let (frames, origins): (Vec<_>, Vec<_>) = all.unzip();
        let mut telling = (0..frames.len()).filter(|&at| origins[at] != Origin::Wrapper);
        let is_named =
            |&at: &usize| origins[at] != Origin::Installed || !frames[at].function.contains("+0x");
        let index = telling.clone().find(is_named).or(telling.next());
        let (index, site) = (index.unwrap_or(0), site::among(&origins));
        Some(Innermost {
            frame: frames.get(index)?,
            within: index.checked_sub(1).map(|inner| frames[inner]),
            site: (site > index).then(|| frames[site]),
        })
    }
}
