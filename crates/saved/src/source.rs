//! OpenCL C with the files that it includes, in a form that no longer depends on where those were.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::options;

const MAX_INCLUDES: usize = 1024;
const MAX_INCLUDED_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub text: String,
    /// The text for each name that an `#include` gives.
    pub includes: BTreeMap<String, String>,
    /// An included name that fits files with different contents, so that a driver may have taken another than we did.
    pub ambiguous: Option<String>,
}

impl Source {
    /// Writes each included file below `folder`, with the text that `edited` makes of it.
    pub fn write_includes(&self, folder: &Path, edited: impl Fn(&str) -> String) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        for (name, text) in &self.includes {
            let path = folder.join(name);
            let written = fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| fs::write(path, edited(text)));
            written.map_err(|error| {
                io::Error::other(format!("cannot write the included file {name:?}: {error}"))
            })?;
        }
        Ok(())
    }

    /// A file's text. Compilers ignore what is not UTF-8 in a comment, so we do too.
    pub fn decode(bytes: &[u8]) -> Result<String, &'static str> {
        if bytes.contains(&0) {
            return Err("it is not text in UTF-8");
        }
        let text = String::from_utf8_lossy(bytes);
        Ok(text.trim_start_matches('\u{feff}').into())
    }

    /// Finds what `text` includes, whatever its conditions: among `headers`, beside the including file, in
    /// `folder`, in the options' `-I` folders and in the current one. An `#include` is rewritten only if
    /// its name is a macro, leads out of a folder, or stands for two files.
    pub fn gather(
        text: &str,
        options: &str,
        folder: Option<&Path>,
        headers: &BTreeMap<String, String>,
    ) -> Self {
        let listed = options::take(options, "-I").0.into_iter();
        let listed = listed.map(|path| options::unquoted(path).into());
        let mut search = Search {
            folders: (folder.map(PathBuf::from).into_iter())
                .chain(listed)
                .chain([".".into()])
                .collect(),
            macros: options::take(options, "-D").0,
            headers,
            names: BTreeMap::new(),
            unread: Vec::new(),
            ambiguous: None,
        };
        let (text, mut includes) = (search.rewrite(text, None), BTreeMap::new());
        while let Some((name, text, folder)) = search.unread.pop() {
            includes.insert(name, search.rewrite(&text, folder.as_deref()));
        }
        Self {
            text,
            includes,
            ambiguous: search.ambiguous,
        }
    }

    /// What each `#include` says whose file is not here. It may be under a condition that is false.
    pub fn missing_includes(&self) -> Vec<&str> {
        let texts = std::iter::once(&self.text).chain(self.includes.values());
        let all = texts.flat_map(|text| operands(text).map(|operand| &text[operand]));
        all.filter(|&its| !literal(its).is_some_and(|name| self.includes.contains_key(name)))
            .collect()
    }
}

struct Search<'a> {
    folders: Vec<PathBuf>,
    macros: Vec<&'a str>,
    headers: &'a BTreeMap<String, String>,
    /// The file that each name has been given to, or the name of the header.
    names: BTreeMap<String, PathBuf>,
    /// A name, its text and its folder.
    unread: Vec<(String, String, Option<PathBuf>)>,
    ambiguous: Option<String>,
}

impl Search<'_> {
    fn rewrite(&mut self, text: &str, folder: Option<&Path>) -> String {
        let (mut rewritten, mut copied) = (String::new(), 0);
        for operand in operands(text) {
            let literal = literal(&text[operand.clone()]);
            let spelled = literal.map_or_else(|| self.expand(&text[operand.clone()]), String::from);
            let is_quoted = text[operand.clone()].starts_with('"');
            if self.ambiguous.is_none() && self.is_ambiguous(&spelled, folder, is_quoted) {
                self.ambiguous = Some(spelled.clone());
            }
            let missing = literal.map(|_| inside_name(&spelled));
            if let Some(name) = self.add(&spelled, folder).or(missing)
                && Some(&*name) != literal
            {
                rewritten += &format!("{}\"{name}\"", &text[copied..operand.start]);
                copied = operand.end;
            }
        }
        rewritten + &text[copied..]
    }

    /// The path in `NAME` or `QUOTE(FOLDER/file.h)`, where the options define the macro.
    fn expand(&self, operand: &str) -> String {
        let inner = operand.rsplit('(').next().unwrap_or_default();
        let expand = |step| {
            let mut definitions = self.macros.iter().filter_map(|its| its.split_once('='));
            let value = definitions.rfind(|(name, _)| *name == step);
            value
                .map_or(step, |(_, value)| value)
                .replace(['"', '\\'], "")
        };
        let steps: Vec<_> = inner.trim_end_matches(')').split('/').map(expand).collect();
        steps.join("/")
    }

    /// The files of that name, in the order of the search.
    fn files(&self, spelled: &str, folder: Option<&Path>) -> Vec<PathBuf> {
        let folders = (folder.into_iter()).chain(self.folders.iter().map(PathBuf::as_path));
        let paths = folders.map(|folder| folder.join(spelled));
        paths.filter(|path| is_readable(path)).collect()
    }

    /// Drivers search in different orders: PoCL takes the current folder before those of `-I`.
    fn is_ambiguous(&self, spelled: &str, folder: Option<&Path>, is_quoted: bool) -> bool {
        let (header, files) = (self.headers.get(spelled), self.files(spelled, folder));
        // All of them look for a quoted name beside the including file first.
        let is_beside = is_quoted && folder.is_some_and(|its| is_readable(&its.join(spelled)));
        if header.is_none() && (is_beside || files.len() < 2) {
            return false;
        }
        let texts = files.iter().map(|path| read(path));
        let texts = Vec::from_iter(texts.chain(header.cloned().map(Some)));
        let places = BTreeSet::from_iter(files.iter().flat_map(fs::canonicalize));
        // Equal files in two folders may each include a neighbour of their own.
        let includes = |text: &String| operands(text).next().is_some();
        texts.windows(2).any(|pair| pair[0] != pair[1])
            || places.len() > 1 && texts.iter().flatten().any(includes)
    }

    /// The name under which that file is kept, if it exists.
    fn add(&mut self, spelled: &str, folder: Option<&Path>) -> Option<String> {
        let header = self.headers.get(spelled);
        let path = match header {
            Some(_) => spelled.into(),
            None => self.files(spelled, folder).into_iter().next()?,
        };
        let identity = match header {
            Some(_) => path.clone(),
            None => fs::canonicalize(&path).ok()?,
        };
        // One file under two names would defeat `#pragma once`.
        if let Some((name, _)) = self.names.iter().find(|(_, known)| **known == identity) {
            return Some(name.clone());
        }
        let wanted = inside_name(spelled);
        let others = (2..).map(|number| format!("{number}/{wanted}"));
        let mut names = std::iter::once(wanted.clone()).chain(others);
        let name = names.find(|name| !self.names.contains_key(name))?;
        let (text, folder) = match header {
            _ if self.names.len() >= MAX_INCLUDES => return None,
            Some(text) => (text.clone(), None),
            None => (read(&path)?, path.parent()),
        };
        self.names.insert(name.clone(), identity);
        self.unread
            .push((name.clone(), text, folder.map(PathBuf::from)));
        Some(name)
    }
}

fn is_readable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|about| about.is_file() && about.len() <= MAX_INCLUDED_BYTES)
}

fn read(path: &Path) -> Option<String> {
    Source::decode(&fs::read(path).ok()?).ok()
}

/// Where each `#include` says what to include.
fn operands(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut line_end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        line_end += line.len();
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let rest = directive.strip_prefix("include")?;
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let rest = Some(rest)
            .filter(|rest| !rest.starts_with(is_word))?
            .trim_start();
        let length = match rest.chars().next()? {
            '"' => rest[1..].find('"')? + 2,
            '<' => rest.find('>')? + 1,
            _ => rest.find(char::is_whitespace).unwrap_or(rest.len()),
        };
        let start = line_end - rest.len();
        Some(start..start + length)
    })
}

fn literal(operand: &str) -> Option<&str> {
    operand.strip_prefix(['"', '<'])?.strip_suffix(['"', '>'])
}

/// The first name that `text` includes from outside its folder.
pub(crate) fn outside_include(text: &str) -> Option<&str> {
    let mut names = operands(text).filter_map(|operand| literal(&text[operand]));
    names.find(|name| !is_inside(name.trim_start_matches("./")))
}

/// Whether a name stays inside any folder that it is joined to, on every system.
pub(crate) fn is_inside(name: &str) -> bool {
    let is_step = |step: &str| !matches!(step, "" | "." | "..");
    !name.contains(['\\', ':', '\0']) && name.split('/').all(is_step)
}

fn inside_name(spelled: &str) -> String {
    let last = spelled.rsplit(['/', '\\', ':']).next();
    let mut names = [Some(spelled), last].into_iter().flatten();
    names
        .find(|name| is_inside(name))
        .unwrap_or("included.h")
        .into()
}
