//! Whether a kernel, and all that it calls, cannot tell which work-group it is in.
//!
//! A kernel can tell only through a name of the language, such as `get_local_id` or `local`. So this collects
//! every name that the kernel could come to use: those in its text, in the macros and functions that these
//! name, and any that `##` could make of them. It errs only towards too many.

mod functions;
mod outline;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::BTreeSet;
use std::fmt;

use outline::Outline;

/// `printf` would print in another order, and work-items that need fences work together.
const REVEALING: [&str; 13] = [
    "alias",
    "asm",
    "atomic_work_item_fence",
    "barrier",
    "enqueue_kernel",
    "get_fence",
    "local",
    "mem_fence",
    "printf",
    "read_mem_fence",
    "to_local",
    "wait_group_events",
    "write_mem_fence",
];
/// With the prefixes of vendors' extensions and compilers' own names, of which we cannot know all.
const REVEALING_PREFIXES: [&str; 22] = [
    "__",
    "_Z",
    "_cl_",
    "_group_id",
    "_local_",
    "_num_groups",
    "arm_get_",
    "async_work_group_",
    "get_enqueued_",
    "get_group_",
    "get_local_",
    "get_max_sub_group",
    "get_num_",
    "get_sub_group",
    "intel_",
    "max_work_group",
    "memory_scope_sub_",
    "memory_scope_work_",
    "qcom_",
    "reqd_",
    "sub_group_",
    "work_group_",
];
const HARMLESS: [&str; 24] = [
    "__FILE__",
    "__LINE__",
    "__OPENCL_C_VERSION__",
    "__OPENCL_VERSION__",
    "__VA_ARGS__",
    "__aligned__",
    "__always_inline__",
    "__attribute__",
    "__const",
    "__constant",
    "__generic",
    "__global",
    "__inline",
    "__inline__",
    "__kernel",
    "__packed__",
    "__private",
    "__read_only",
    "__read_write",
    "__restrict",
    "__restrict__",
    "__typeof__",
    "__write_only",
    "work_group_size_hint",
];

/// All that a program was built from.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub texts: Vec<String>,
    /// The name and text of each file that they include.
    pub includes: Vec<(String, String)>,
    pub options: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dependence {
    /// The source has this name where the kernel may reach it.
    Uses(String),
    /// The source has it somewhere, and its functions cannot be told apart.
    SourceUses(String),
    /// Why the source does not settle it.
    Unknown(String),
}

impl fmt::Display for Dependence {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uses(name) => write!(to, "it may depend on its work-group, through `{name}`"),
            Self::SourceUses(name) => write!(
                to,
                "its program uses `{name}`, and macros or branches hide in which function"
            ),
            Self::Unknown(why) => write!(to, "it may depend on its work-group, since {why}"),
        }
    }
}

/// `Ok` only if the kernel's result cannot depend on its work-group.
pub fn prove(kernel: &str, source: &Source) -> Result<(), Dependence> {
    if source.texts.is_empty() {
        return Err(Dependence::Unknown(
            "it was loaded as a binary or as IL, with no source".into(),
        ));
    }
    let unread = |what| Dependence::Unknown(format!("its source has {what}"));
    let defined = definitions(&source.options).map_err(Dependence::Unknown)?;
    let included = source.includes.iter().map(|(_, text)| text);
    let texts = source.texts.iter().chain(included).chain(&defined);
    let texts: Result<Vec<_>, _> = texts.map(|text| tokens::spliced(text)).collect();
    let texts = texts.map_err(unread)?;
    let files: Result<Vec<_>, _> = texts.iter().map(|text| tokens::lines(text)).collect();
    let files = files.map_err(unread)?;
    let outline = Outline::new(&files);

    let (names, pastes) = reachable(kernel, &outline);
    let revealing = names.iter().filter(|name| is_revealing(name));
    // The language's own names explain it better than a compiler's.
    if let Some(name) = revealing.min_by_key(|name| !name.starts_with("get_")) {
        let name = String::from(*name);
        return Err(match outline.has_functions {
            true => Dependence::Uses(name),
            false => Dependence::SourceUses(name),
        });
    }
    let whole = REVEALING
        .iter()
        .find(|name| pastes && spells(&names, name, false));
    let begun = || {
        REVEALING_PREFIXES
            .iter()
            .find(|its| pastes && spells(&names, its, true))
    };
    if let Some(name) = whole.or_else(begun) {
        return Err(Dependence::Unknown(format!(
            "`##` in a macro could make `{name}`"
        )));
    }
    let mut includes = outline.includes.iter().map(|tokens| tokens.concat());
    match includes.find(|file| !is_given(file, source)) {
        Some(file) => Err(Dependence::Unknown(format!(
            "it includes {file}, which was not found"
        ))),
        None => Ok(()),
    }
}

/// The `-D` options as directives. The error names an option that could change the meaning of the text.
fn definitions(options: &str) -> Result<Vec<String>, String> {
    let words = shlex::split(options).ok_or("its build options have an open quote")?;
    let (mut words, mut all) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let mut value = || match &word[2..] {
            "" => words.next().unwrap_or_default(),
            attached => attached.into(),
        };
        match word.get(..2).unwrap_or_default() {
            "-D" => all.push(format!("#define {}", value().replacen('=', " ", 1))),
            "-I" | "-U" => drop(value()),
            "-w" | "-g" | "-O" => {}
            "-W" if !word.contains(',') => {}
            _ if word.starts_with("-cl-") && !word.contains("++") => {}
            _ if word.starts_with("-nv-") => {}
            _ => return Err(format!("it is built with `{word}`")),
        }
    }
    Ok(all)
}

/// The words that the kernel may come to use, and whether a macro among them pastes tokens.
fn reachable<'a>(kernel: &'a str, outline: &Outline<'a>) -> (BTreeSet<&'a str>, bool) {
    let (mut names, mut pastes) = (BTreeSet::new(), false);
    let mut due = outline.common.clone();
    due.push(kernel);
    while !due.is_empty() {
        while let Some(token) = due.pop() {
            pastes |= token == "##";
            if tokens::is_word(token) && names.insert(token) {
                due.extend(outline.named.get(token).into_iter().flatten());
            }
        }
        let is_pasted =
            |name: &&str| pastes && !names.contains(name) && spells(&names, name, false);
        due.extend(outline.named.keys().copied().filter(is_pasted));
    }
    (names, pastes)
}

fn is_revealing(name: &str) -> bool {
    let has_prefix = REVEALING_PREFIXES.iter().any(|its| name.starts_with(its));
    let is_of_group = name.contains("sub_group") || name.contains("work_group");
    (has_prefix || is_of_group || REVEALING.contains(&name)) && !HARMLESS.contains(&name)
}

/// Whether two or more of the pieces, put together, give `name`, or with `may_go_on` begin with it.
fn spells(pieces: &BTreeSet<&str>, name: &str, may_go_on: bool) -> bool {
    let mut ends = BTreeSet::new();
    for end in 1..name.len() {
        let follows = |&start: &usize| name.get(start..end).is_some_and(|its| pieces.contains(its));
        if follows(&0) || ends.iter().any(follows) {
            ends.insert(end);
        }
    }
    ends.iter().any(|&end| {
        let (rest, next) = (&name[end..], pieces.range(&name[end..]..).next());
        next.is_some_and(|&piece| piece == rest || may_go_on && piece.starts_with(rest))
    })
}

/// `file` is in its quotes or angle brackets, unless a macro names it.
fn is_given(file: &str, source: &Source) -> bool {
    let last_part = |path: &str| path.rsplit(['/', '\\']).next().map(String::from);
    let path = file
        .strip_prefix(['"', '<'])
        .and_then(|its| its.strip_suffix(['"', '>']));
    let is_it = |(name, _): &(String, _)| last_part(name) == path.and_then(last_part);
    source.includes.iter().any(is_it)
}
