//! Whether a kernel reads or writes through each of its parameters, as far as its tokens prove it.
//!
//! `const` alone proves nothing, since C can cast it away. So this looks at every use of a parameter in the kernel's body.

use std::ops::Range;

use record::Access;
use rustc_hash::{FxHashMap, FxHashSet};

use super::kernel_source::Definition;
use super::tokens::tokens;

const ASSIGNMENTS: [&str; 12] = [
    "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--",
];

/// Each may be followed by a vector's width.
const NUMBERS: [&str; 12] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double",
    "unsigned",
];

/// What the preprocessor and casts may do in a whole source.
#[derive(Default)]
pub struct Surroundings {
    /// What lies between each outermost `#if` and its `#endif`.
    conditional: Vec<Range<usize>>,
    macros: FxHashSet<String>,
    words_in_macros: FxHashSet<String>,
    /// How often each word stands before a parenthesis, a comma, or in a macro, as a kernel's name may.
    mentions: FxHashMap<String, u32>,
    pastes_words: bool,
    includes_files: bool,
    casts_to_writable: bool,
}

impl Surroundings {
    pub fn of(source: &str) -> Self {
        let mut all = Self::default();
        let (mut depth, mut opened, mut macro_end, mut last) = (0_u32, 0, 0, ["", ""]);
        let mut has_const = false;
        for (at, token) in tokens(source) {
            match (last, token) {
                ([_, "#"], "if" | "ifdef" | "ifndef") => {
                    opened = if depth == 0 { at } else { opened };
                    depth += 1;
                }
                ([_, "#"], "endif") => {
                    all.conditional.extend((depth == 1).then_some(opened..at));
                    depth = depth.saturating_sub(1);
                }
                ([_, "#"], "include") => all.includes_files = true,
                ([_, "#"], "#") => all.pastes_words = true,
                (["#", "define"], name) => {
                    all.macros.insert(name.into());
                    macro_end = end_of_directive(source, at);
                }
                (_, "(") => has_const = false,
                (_, "const" | "constant" | "__constant" | "local" | "__local") => has_const = true,
                ([_, "*"], ")") => all.casts_to_writable |= !has_const,
                _ => {}
            }
            if at < macro_end {
                all.words_in_macros.insert(token.into());
            }
            if matches!(token, "(" | ")" | ",") {
                *all.mentions.entry(last[1].into()).or_default() += 1;
            }
            last = [last[1], token];
        }
        all
    }

    /// One for each parameter, or none if this may not be the definition that was compiled.
    pub fn access(
        &self,
        source: &str,
        name: &str,
        kernel: &Definition,
        options: &str,
    ) -> Vec<Access> {
        let in_options =
            FxHashSet::from_iter(tokens(options).map(|(_, word)| word.trim_start_matches('D')));
        let is_macro = |word: &str| self.macros.contains(word) || in_options.contains(word);
        let is_in_macro =
            |word: &str| self.words_in_macros.contains(word) || in_options.contains(word);
        let may_have_twin =
            self.includes_files || self.pastes_words || self.mentions.get(name) != Some(&1);
        let is_conditional = self
            .conditional
            .iter()
            .any(|range| range.contains(&kernel.head.start));
        let head = Vec::from_iter(tokens(&source[kernel.head.clone()]).map(|(_, token)| token));
        let list = head
            .get(2..head.len().saturating_sub(1))
            .unwrap_or_default();
        if (is_conditional && may_have_twin)
            || is_in_macro(name)
            || list.contains(&"#")
            || list.contains(&"(")
        {
            return Vec::new();
        }
        let body = Body::new(
            source
                .get(kernel.head.end..kernel.range.end)
                .unwrap_or_default(),
        );
        let access = |words: &[&str]| {
            let says = |any: &[&str]| {
                words
                    .iter()
                    .any(|word| any.contains(word) && !is_macro(word))
            };
            let name = words.last().copied().unwrap_or_default();
            if says(&["constant", "__constant", "read_only", "__read_only"]) {
                return Access::Reads;
            } else if says(&["write_only", "__write_only"]) {
                return Access::Writes;
            } else if !words.contains(&"*") || is_macro(name) {
                return Access::Unknown;
            }
            let is_const = words
                .iter()
                .take_while(|&&word| word != "*")
                .any(|&word| word == "const");
            let is_number = |word: &&str| {
                NUMBERS.contains(&word.trim_end_matches(|letter: char| letter.is_ascii_digit()))
                    && !is_macro(word)
            };
            // An element of another type may be an array or hold one, and so hand the pointer on.
            let hidden =
                (is_in_macro(name) || !words.iter().any(is_number)).then_some(Access::Unknown);
            match body.uses(name, &is_macro).chain(hidden).max() {
                Some(Access::Writes) if !body.has_directives && !body.may_redeclare(name) => {
                    Access::Writes
                }
                Some(Access::Unknown)
                    if is_const && !is_macro("const") && !self.casts_to_writable =>
                {
                    Access::ProbablyReads
                }
                Some(Access::Unknown | Access::Writes) => Access::Unknown,
                _ if !self.includes_files => Access::Reads,
                _ if is_const => Access::ProbablyReads,
                _ => Access::Unknown,
            }
        };
        list.split(|&token| token == ",").map(access).collect()
    }
}

/// A backslash continues it on the next line.
fn end_of_directive(source: &str, from: usize) -> usize {
    let mut ends = source[from..]
        .match_indices('\n')
        .map(|(end, _)| from + end);
    ends.find(|&end| !source[..end].trim_end_matches('\r').ends_with('\\'))
        .unwrap_or(source.len())
}

struct Body<'a> {
    text: &'a str,
    tokens: Vec<(usize, &'a str)>,
    has_directives: bool,
}

impl<'a> Body<'a> {
    fn new(text: &'a str) -> Self {
        let tokens = Vec::from_iter(tokens(text));
        let has_directives = tokens
            .windows(2)
            .any(|pair| pair[0].1 == "#" && pair[1].1 != "pragma");
        Self {
            text,
            tokens,
            has_directives,
        }
    }

    fn token(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |its| its.1)
    }

    /// Whether a type stands before the name somewhere.
    fn may_redeclare(&self, name: &str) -> bool {
        let is_type =
            |word: &str| starts_with_word(word) && !["else", "do", "return"].contains(&word);
        self.tokens
            .windows(2)
            .any(|pair| pair[1].1 == name && is_type(pair[0].1))
    }

    /// What each use of the pointer does. One that hands it on is unknown.
    fn uses(&self, name: &str, is_macro: &impl Fn(&str) -> bool) -> impl Iterator<Item = Access> {
        // For each parenthesis that is open, what stands before it.
        let mut callees = Vec::new();
        (0..self.tokens.len()).filter_map(move |index| {
            let (before, after) = (self.token(index.wrapping_sub(1)), self.token(index + 1));
            match self.token(index) {
                "(" => callees.push(before),
                ")" => _ = callees.pop(),
                token if token != name => {}
                _ if before == "."
                    || self.text[..self.tokens[index].0].trim_end().ends_with("->") => {}
                _ if is_macro(before) || callees.iter().any(|its| is_macro(its)) => {
                    return Some(Access::Unknown);
                }
                _ => {
                    let callee = callees.last().copied().unwrap_or_default();
                    let is_first = before == "("
                        || (before == "&" && self.token(index.wrapping_sub(2)) == "(");
                    let is_pointer = before == "&" || after != "[";
                    let is_atomic = ["atom_", "atomic_"]
                        .iter()
                        .any(|its| callee.starts_with(its))
                        && !callee.contains("load");
                    let stores = (is_atomic && is_first && is_pointer)
                        || (callee.starts_with("vstore") && (before, after) == (",", ")"));
                    return Some(if stores {
                        Access::Writes
                    } else {
                        self.use_at(index)
                    });
                }
            }
            None
        })
    }

    fn use_at(&self, index: usize) -> Access {
        let is_indexed = self.token(index + 1) == "[";
        let first = match is_indexed {
            true => index,
            false if self.token(index.wrapping_sub(1)) == "*" => index - 1,
            false => return Access::Unknown,
        };
        let (mut end, mut depth) = (index + 1, 0);
        while end < self.tokens.len() && (depth > 0 || matches!(self.token(end), "[" | ".")) {
            depth += i32::from(self.token(end) == "[") - i32::from(self.token(end) == "]");
            let is_member = depth == 0 && self.token(end) == ".";
            end += 1 + usize::from(is_member);
        }
        let before = self.text[..self.tokens[first].0].trim_end();
        let outside =
            before.trim_end_matches(|letter: char| letter == '(' || letter.is_whitespace());
        let rest = self.tokens.get(end).map_or("", |its| &self.text[its.0..]);
        let steps = |text: &str| text.ends_with("++") || text.ends_with("--");
        let rest_outside =
            rest.trim_start_matches(|letter: char| letter == ')' || letter.is_whitespace());
        // A word that follows is a macro, which may stand for an assignment.
        let may_escape = rest.starts_with("->") || starts_with_word(rest_outside);
        if is_indexed && (assigns(rest) || steps(before)) {
            Access::Writes
        } else if assigns(rest_outside)
            || steps(outside)
            || may_escape
            || (outside.ends_with('&') && !outside.ends_with("&&"))
        {
            Access::Unknown
        } else {
            Access::Reads
        }
    }
}

fn starts_with_word(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
}

fn assigns(rest: &str) -> bool {
    (rest.starts_with('=') && !rest.starts_with("=="))
        || ASSIGNMENTS.iter().any(|its| rest.starts_with(its))
}

#[cfg(test)]
mod tests {
    use record::Access::*;

    use crate::programs::Source;

    #[test]
    fn a_parameter_is_only_read_where_every_use_proves_it() {
        let kernel =
            |parameter, body| format!("kernel void k({parameter}, global int *out) {{ {body} }}");
        let (fixed, free) = ("global const int *p", "global int *p");
        let twin = format!(
            "#if 0\n{}\n#else\nKERNEL(k)\n#endif",
            kernel(fixed, "*out = p[0];")
        );
        for (source, expected) in [
            (kernel(fixed, "out[0] = p[1] + *p;"), Some(Reads)),
            (
                kernel(free, "if (p[0] == 1 && p[1] <= 2) out[p[2]] += p[3];"),
                Some(Reads),
            ),
            (kernel("constant int *p", "f(p);"), Some(Reads)),
            (kernel(free, "p[out[0]].x += 1;"), Some(Writes)),
            (kernel(free, "++p[0];"), Some(Writes)),
            (kernel(free, "(*p)++;"), Some(Unknown)),
            (kernel(free, "atomic_inc(&p[0]);"), Some(Writes)),
            (kernel(free, "atomic_add(out, p[0]);"), Some(Reads)),
            (kernel(free, "vstore4(v, 0, p);"), Some(Writes)),
            (kernel("global cell *p", "bump(p[0].v);"), Some(Unknown)),
            (kernel("global row *p", "bump(p[0]);"), Some(Unknown)),
            (kernel(free, "p[0] UPDATE 1;"), Some(Unknown)),
            (kernel(fixed, "t.p[0] = p[0];"), Some(Reads)),
            (kernel(free, "{ int p[1]; p[0] = 1; }"), Some(Unknown)),
            (kernel(free, "\n#if A\np[0] = 1;\n#endif\n"), Some(Unknown)),
            (kernel(fixed, "*out = vload2(0, p).x;"), Some(ProbablyReads)),
            (kernel(fixed, "((global int *)p)[0] = 1;"), Some(Unknown)),
            (
                format!(
                    "#define SET \\\n *(global int *)p = 1\n{}",
                    kernel(fixed, "SET;")
                ),
                Some(Unknown),
            ),
            (
                format!("#define SET(x) x = 1\n{}", kernel(free, "SET(p[0]);")),
                Some(Unknown),
            ),
            (
                format!("#include \"a.h\"\n{}", kernel(fixed, "*out = p[0];")),
                Some(ProbablyReads),
            ),
            (
                format!("#ifdef A\n{}\n#endif", kernel(fixed, "*out = p[0];")),
                Some(Reads),
            ),
            (twin, None),
        ] {
            let access = Source::new(source.as_bytes()).access("k", "");
            assert_eq!(access.first().copied(), expected, "{source}");
        }
    }
}
