//! Where the user's own code begins, as `--skip` and `--focus` move it.

use std::fmt;
use std::str::FromStr;

use record::{Frame, Stack};

/// Comma-separated globs. Each fits a part of a function's name, or whole parts of a file's path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameFilter {
    text: String,
    functions: Vec<glob::Pattern>,
    paths: Vec<glob::Pattern>,
}

impl FrameFilter {
    pub fn matches(&self, frame: &Frame) -> bool {
        let path = format!("/{}/", frame.file);
        self.functions
            .iter()
            .any(|its| its.matches(&frame.function))
            || self.paths.iter().any(|its| its.matches(&path))
    }
}

impl FromStr for FrameFilter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut functions, mut paths) = (Vec::new(), Vec::new());
        for pattern in text.split(',').map(str::trim) {
            if pattern.is_empty() {
                return Err("a pattern is empty".into());
            }
            let glob =
                |text: String| glob::Pattern::new(&text).map_err(|error| error.msg.to_owned());
            let (name, path) = (pattern.trim_matches('*'), pattern.trim_matches('/'));
            functions.push(glob(if name.is_empty() {
                "*".into()
            } else {
                format!("*{name}*")
            })?);
            // The second lets a file or a library be named without its ending.
            paths.extend([glob(format!("*/{path}/*"))?, glob(format!("*/{path}.*"))?]);
        }
        let text = text.into();
        Ok(Self {
            text,
            functions,
            paths,
        })
    }
}

impl fmt::Display for FrameFilter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Boundary {
    /// `TRACY_OPENCL_SKIP`: frames that are never a site.
    pub skip: Option<FrameFilter>,
    /// `TRACY_OPENCL_FOCUS`: the innermost of these frames is the site.
    pub focus: Option<FrameFilter>,
}

impl Boundary {
    /// The stack with its new site, if it gets one. That has no line of source yet.
    pub fn moved(&self, stack: &Stack) -> Option<Stack> {
        let fits = |filter: &Option<FrameFilter>, index: usize| {
            filter
                .as_ref()
                .is_some_and(|its| its.matches(&stack.frames[index]))
        };
        let kept =
            |from: usize| (from..stack.frames.len()).filter(|&index| !fits(&self.skip, index));
        let focused = kept(0).find(|&index| fits(&self.focus, index));
        let site = focused.or_else(|| kept(stack.site).next())?;
        (site != stack.site).then(|| Stack {
            site,
            code: String::new(),
            ..stack.clone()
        })
    }
}
