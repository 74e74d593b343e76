//! A thread's Python frames, read while the interpreter runs on. So any pointer may be out of date.

mod layout;
mod lines;

use std::sync::Arc;

use record::{Frame, Interpreter};
use rustc_hash::FxHashMap;

use crate::memory::{Memory, bytes};
use crate::unwind::MAX_DEPTH;
use layout::{
    CONTENT_OF_BYTES, LENGTH_OF_OBJECT, Layout, NEXT_THREAD, STATE_OF_TEXT, TYPE_OF_OBJECT,
};

const MAX_THREADS: usize = 1024;
const MAX_CODE: usize = 20_000;
const MAX_TEXT: u64 = 1024;
const MAX_TABLE: u64 = 1 << 20;
/// More than the size of what a `pthread_t` points to.
const CONTROL_BLOCK: u64 = 4096;
const OWNED_BY_C: [u8; 1] = [3];

pub struct Python {
    pub interpreter: Interpreter,
    layout: Layout,
    /// By its name, file, table and first line, since another may come to have its address.
    code: FxHashMap<[u64; 5], Code>,
}

struct Code {
    name: Arc<str>,
    file: Arc<str>,
    table: Vec<u8>,
}

impl Python {
    /// `None` for a version that we do not know.
    pub fn new(interpreter: Interpreter) -> Option<Self> {
        Some(Self {
            layout: Layout::of(&interpreter.version)?,
            interpreter,
            code: FxHashMap::default(),
        })
    }

    /// Those of the thread with that control block, innermost first.
    pub fn frames(&mut self, control_block: u64, memory: &mut Memory) -> Vec<Frame> {
        let mut frames = Vec::new();
        let mut next = self.innermost(control_block, memory);
        for _ in 0..MAX_DEPTH {
            let Some(frame) = next else { break };
            let owner = (self.layout.owner).and_then(|at| memory.array(frame.wrapping_add(at)));
            if owner != Some(OWNED_BY_C) {
                let Some(named) = self.frame(frame, memory) else {
                    break;
                };
                frames.push(named);
            }
            next = memory.field(frame, self.layout.outer);
        }
        frames
    }

    fn innermost(&self, control_block: u64, memory: &mut Memory) -> Option<u64> {
        let layout = &self.layout;
        let mut thread = memory.field(self.interpreter.state, layout.first_thread)?;
        for _ in 0..MAX_THREADS {
            let id = memory.field(thread, layout.thread_id)?;
            if control_block.wrapping_sub(id) < CONTROL_BLOCK {
                let mut steps = layout.to_frame.iter();
                let frame = steps.try_fold(thread, |from, &offset| memory.field(from, offset));
                // A thread that is about to start has the id of the one that made it, and no frame.
                if frame.is_some_and(|frame| frame != 0) {
                    return frame;
                }
            }
            thread = memory.field(thread, NEXT_THREAD)?;
        }
        None
    }

    fn frame(&mut self, frame: u64, memory: &mut Memory) -> Option<Frame> {
        let layout = self.layout;
        let address = memory.field(frame, layout.code)?;
        let instruction = memory.field(frame, layout.instruction)?;
        (memory.field(address, TYPE_OF_OBJECT)? == self.interpreter.code_type).then_some(())?;
        let [name, file, table] =
            [layout.name, layout.file, layout.lines].map(|offset| memory.field(address, offset));
        let first_line = u32::from_ne_bytes(memory.array(address + layout.first_line)?);
        let key = [address, name?, file?, table?, first_line.into()];
        if !self.code.contains_key(&key) {
            if self.code.len() >= MAX_CODE {
                self.code.clear();
            }
            let length = memory.field(table?, LENGTH_OF_OBJECT)?.min(MAX_TABLE);
            let code = Code {
                name: self.text(name?, memory)?,
                file: self.text(file?, memory)?,
                table: bytes(&memory.process, table? + CONTENT_OF_BYTES, length)?,
            };
            self.code.insert(key, code);
        }
        let code = &self.code[&key];
        let distance = layout.table.distance(&code.table, address, instruction);
        Some(Frame {
            function: code.name.clone(),
            file: code.file.clone(),
            line: (i64::from(first_line) + distance).max(1) as u32,
        })
    }

    fn text(&self, object: u64, memory: &mut Memory) -> Option<Arc<str>> {
        let length = memory.field(object, LENGTH_OF_OBJECT)?.min(MAX_TEXT);
        let state = memory.field(object, STATE_OF_TEXT)?;
        let (width, is_compact, is_ascii) = (state >> 2 & 7, state & 32 != 0, state & 64 != 0);
        (is_compact && matches!(width, 1 | 2 | 4)).then_some(())?;
        let (of_ascii, of_others) = self.layout.text;
        let start = object + if is_ascii { of_ascii } else { of_others };
        let character = |bytes: &[u8]| {
            let number = (bytes.iter().rev()).fold(0, |all, &byte| all << 8 | u32::from(byte));
            char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER)
        };
        let content = bytes(&memory.process, start, length * width)?;
        Some(String::from_iter(content.chunks(width as usize).map(character)).into())
    }
}
