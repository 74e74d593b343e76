//! A source whose macros are expanded, and where each of its lines came from.

use inspected::{Location, SourceFile};
use itertools::{Itertools, chain};
use saved::Source;

const MAIN: &str = "<stdin>";
/// Of a line that is shown. A generated kernel may be all on one.
const MAX_SHOWN: usize = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// An index into [`Expanded::files`].
    pub file: usize,
    pub line: u32,
}

pub struct Expanded {
    pub text: String,
    /// As they were written. The program's own source is the first.
    pub files: Vec<SourceFile>,
    /// Where each line of the text starts.
    lines: Vec<(usize, Place)>,
}

impl Expanded {
    /// `printed` is what the preprocessor made of `source`.
    pub fn new(printed: &str, source: &Source) -> Self {
        let includes = source
            .includes
            .iter()
            .map(|(name, text)| (Some(name), text));
        let files = chain!([(None, &source.text)], includes).map(|(name, text)| SourceFile {
            name: name.cloned(),
            text: text.clone(),
        });
        let (files, mut text, mut lines) = (files.collect_vec(), String::new(), Vec::new());
        let mut place = Place::default();
        for line in printed.lines() {
            if let Some((number, path)) = line_marker(line) {
                let is_it = |its: &SourceFile| its.name.as_ref() == Some(&path);
                let file = files.iter().position(is_it).unwrap_or(0);
                place = Place { file, line: number };
                continue;
            }
            if !is_needless_pragma(line) {
                lines.push((text.len(), place));
                text.extend([line, "\n"]);
            }
            place.line += 1;
        }
        Self { text, files, lines }
    }

    pub fn place(&self, offset: usize) -> Place {
        let index = self.lines.partition_point(|its| its.0 <= offset);
        self.lines
            .get(index.wrapping_sub(1))
            .map(|its| its.1)
            .unwrap_or_default()
    }

    pub fn location(&self, place: Place) -> Location {
        let file = &self.files[place.file];
        let line = file.text.lines().nth((place.line as usize).wrapping_sub(1));
        Location {
            file: file.name.clone(),
            line: place.line,
            source: record::text::truncated(line.unwrap_or_default().trim(), MAX_SHOWN)
                .split_whitespace()
                .join(" "),
        }
    }

    /// Clang's `message` about the text, with the line of the source in the place of its own.
    pub fn relocated(&self, message: &str) -> String {
        let relocate = || {
            let (file, line, _, rest) = message.splitn(4, ':').collect_tuple()?;
            let index = line.parse::<usize>().ok().filter(|_| file == MAIN)?;
            let (_, place) = self.lines.get(index.checked_sub(1)?)?;
            Some(format!("{}:{rest}", self.location(*place)))
        };
        relocate().unwrap_or_else(|| message.into())
    }
}

/// Without `#line`, so that line numbers are those of the text that we can show.
pub fn with_true_lines(text: &str) -> String {
    let renumbers = |line: &str| {
        let directive = line
            .trim_start()
            .strip_prefix('#')
            .unwrap_or_default()
            .trim_start();
        directive.starts_with("line")
            || directive.starts_with(|letter: char| letter.is_ascii_digit())
    };
    text.lines()
        .map(|line| if renumbers(line) { "" } else { line })
        .join("\n")
        + "\n"
}

/// The number and the file of `# 12 "./folder/file.h" 2`.
fn line_marker(line: &str) -> Option<(u32, String)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    let steps = rest.rsplit_once('"')?.0.split(['/', '\\']);
    let path = steps.filter(|step| !matches!(*step, "" | ".")).join("/");
    Some((number.parse().ok()?, path))
}

/// Hints for loops must stand right before them, and would unroll our counting too.
/// An extension stays enabled, since we move the functions to the end.
fn is_needless_pragma(line: &str) -> bool {
    let Some(pragma) = line.trim().strip_prefix("#pragma") else {
        return false;
    };
    let changes_results =
        ["OPENCL", "STDC", "clang fp", "pack"].map(|its| pragma.trim_start().starts_with(its));
    !changes_results.contains(&true) || pragma.ends_with("disable")
}
