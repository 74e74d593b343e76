//! Which kernels `--kernels` times.

use std::fmt;
use std::str::FromStr;

/// Comma-separated glob patterns (`*`, `?`, `[a-z]`), each matched against a kernel's whole name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelFilter(Vec<glob::Pattern>);

impl KernelFilter {
    /// Whether any pattern matches. Ask once for a kernel, not once for a launch.
    pub fn matches(&self, kernel: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(kernel))
    }
}

impl FromStr for KernelFilter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |pattern: &str| match pattern.trim() {
            "" => Err("a pattern is empty".to_owned()),
            pattern => glob::Pattern::new(pattern).map_err(|error| error.msg.to_owned()),
        };
        let patterns: Result<_, _> = text.split(',').map(parse).collect();
        patterns.map(Self)
    }
}

impl fmt::Display for KernelFilter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let patterns: Vec<_> = self.0.iter().map(glob::Pattern::as_str).collect();
        out.write_str(&patterns.join(","))
    }
}
