//! Call stacks, with each frame kept once.

use indexmap::IndexSet;
use record::site::Origin;
use record::{Code, Frame, Stack};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::limits;
use crate::summary::{CallPath, Location};

/// So many of a site's callers are shown.
const CALLERS: usize = 6;

#[derive(Debug, Default)]
pub struct Stacks {
    by_id: FxHashMap<u32, Known>,
    frames: IndexSet<Frame, FxBuildHasher>,
    /// By file and line: the text, and whether its function only passes the call on.
    lines: FxHashMap<(Box<str>, u32), (Box<str>, bool)>,
}

#[derive(Debug)]
struct Known {
    /// From the site outwards.
    frames: Box<[u32]>,
    /// The frame of a library inside the site, which made the call.
    through: Option<u32>,
    code: Box<str>,
}

impl Stacks {
    /// The id that stands for the stacks beyond a limit.
    pub const OTHERS: u32 = u32::MAX;

    pub fn add(&mut self, stack: &Stack) {
        if stack.has_names || !self.by_id.contains_key(&stack.id) {
            let (inside, frames) = stack.frames.split_at(stack.site.min(stack.frames.len()));
            let through = inside
                .iter()
                .find(|frame| frame.line > 0 && is_worth_showing(frame));
            let known = Known {
                frames: frames
                    .iter()
                    .map_while(|frame| self.index_of(frame))
                    .collect(),
                through: through.and_then(|frame| self.index_of(frame)),
                code: stack.code.as_str().into(),
            };
            self.by_id.insert(stack.id, known);
        }
    }

    pub fn add_code(&mut self, code: &Code<'_>) {
        if self.lines.len() < limits::LINES {
            self.lines.insert(
                (code.file.into(), code.line),
                (code.text.into(), code.is_wrapper),
            );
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

    fn line(&self, index: u32) -> Option<&(Box<str>, bool)> {
        let frame = self.frame(index);
        self.lines.get(&((*frame.file).into(), frame.line))
    }

    /// How many frames from the site outwards only pass the call on. The user would change the next.
    fn wrappers(&self, frames: &[u32]) -> usize {
        let is_wrapper = |pair: &&[u32]| {
            self.line(pair[0]).is_some_and(|its| its.1) && is_worth_showing(self.frame(pair[1]))
        };
        frames.windows(2).take_while(is_wrapper).count()
    }

    pub fn locate(&self, name: &str, id: u32) -> Location {
        let frames = self.get(id).unwrap_or_default();
        let site = frames.get(self.wrappers(frames));
        Location::new(name, site.map(|&index| self.frame(index)))
    }

    /// What lies around the frame that [`Stacks::locate`] gives.
    pub fn path(&self, id: u32) -> CallPath {
        let Some(known) = self.by_id.get(&id) else {
            return CallPath::default();
        };
        let (wrappers, outer) = known.frames.split_at(self.wrappers(&known.frames));
        let code = Some(&known.code).filter(|code| wrappers.is_empty() && !code.is_empty());
        let code = code.or_else(|| Some(&self.line(*outer.first()?)?.0));
        let callers = outer.iter().skip(1).map(|&index| self.frame(index));
        CallPath {
            code: code.map(|code| code.to_string()),
            through: known
                .through
                .or(wrappers.first().copied())
                .map(|index| self.frame(index).clone()),
            callers: callers
                .filter(|frame| is_worth_showing(frame))
                .take(CALLERS)
                .cloned()
                .collect(),
        }
    }
}

/// Bindings and the system's own frames are not.
fn is_worth_showing(frame: &Frame) -> bool {
    let module = (frame.line == 0).then(|| (*frame.file).as_ref());
    Origin::of(frame, module) != Origin::Wrapper
}
