//! The program's own source, at the frames of its stacks.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use analysis::wrapper::{WRAPPER_LINES, is_wrapper};
use record::text::truncated;
use record::{Code, Stack};

const MAX_CODE: usize = 200;
/// For one file, and for all that are kept.
const MAX_BYTES: usize = 16 << 20;
const MAX_LINES: usize = 100_000;
/// So many frames beyond a stack's site get their line, since `--skip` may move the site there.
const OUTER_FRAMES: usize = 8;

#[derive(Default)]
pub struct Sources {
    /// Where a relative name starts from.
    folder: PathBuf,
    /// As they were when the newest module was first met, since a plugin may be rebuilt.
    files: HashMap<Arc<str>, String>,
    bytes: usize,
    newest_module: u32,
    lines: HashMap<(Arc<str>, u32), String>,
}

impl Sources {
    pub fn within(folder: PathBuf) -> Self {
        Self {
            folder,
            ..Self::default()
        }
    }

    /// Gives the stack its line of source, and tells each further line the first time.
    pub fn add_to(
        &mut self,
        stack: &mut Stack,
        newest_module: u32,
        mut tell: impl FnMut(&Code<'_>),
    ) {
        if newest_module > self.newest_module || self.lines.len() > MAX_LINES {
            *self = Self {
                newest_module,
                ..Self::within(std::mem::take(&mut self.folder))
            };
        }
        let frames = stack
            .frames
            .iter()
            .enumerate()
            .take(stack.site + 1 + OUTER_FRAMES);
        for (index, frame) in frames.filter(|(_, frame)| frame.line > 0) {
            let key = (frame.file.clone(), frame.line);
            if !self.lines.contains_key(&key) {
                let lines = Vec::from_iter(
                    self.read(&frame.file)
                        .lines()
                        .take(frame.line as usize + WRAPPER_LINES),
                );
                let text = lines
                    .get(frame.line as usize - 1)
                    .map_or("", |line| truncated(line.trim(), MAX_CODE));
                if !text.is_empty() {
                    let is_wrapper = is_wrapper(&lines, frame);
                    tell(&Code {
                        file: &frame.file,
                        line: frame.line,
                        text,
                        is_wrapper,
                    });
                }
                let text = text.to_owned();
                self.lines.insert(key.clone(), text);
            }
            if index == stack.site {
                stack.code = self.lines[&key].clone();
            }
        }
    }

    /// Empty if it cannot be read.
    fn read(&mut self, file: &Arc<str>) -> &str {
        if self.bytes > MAX_BYTES {
            (self.files, self.bytes) = Default::default();
        }
        self.files.entry(file.clone()).or_insert_with(|| {
            let (path, mut bytes) = (self.folder.join(&**file), Vec::new());
            if let Some(Ok(file)) = path.is_file().then(|| File::open(&path)) {
                let _ = file.take(MAX_BYTES as u64).read_to_end(&mut bytes);
            }
            self.bytes += bytes.len();
            String::from_utf8_lossy(&bytes).into_owned()
        })
    }
}
