//! Finds a kernel in OpenCL C that has not been preprocessed. Where macros hide it, nothing is found.

use std::iter::Peekable;
use std::ops::Range;

use rustc_hash::FxHashMap;

#[derive(Debug)]
pub struct Definition {
    /// Whole lines, from its qualifier to its closing brace.
    pub range: Range<usize>,
    pub line: u32,
    /// For each parameter, whether the kernel cannot write through it. Empty where that is in doubt.
    pub is_read_only: Vec<bool>,
}

/// Words and single signs with their offsets, without comments and literals.
fn tokens(source: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = source[at..].trim_start();
            let (start, first) = (source.len() - rest.len(), rest.chars().next()?);
            let after = |end: &str| Some(2 + rest[2..].find(end)? + end.len());
            let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
            let (length, is_token) = match first {
                '/' if rest.starts_with("//") => (after("\n"), false),
                '/' if rest.starts_with("/*") => (after("*/"), false),
                '"' | '\'' => (literal_length(rest, first), false),
                _ if is_word(first) => (rest.find(|letter| !is_word(letter)), true),
                _ => (Some(first.len_utf8()), true),
            };
            at = start + length.unwrap_or(rest.len());
            if is_token {
                return Some((start, &source[start..at]));
            }
        }
    })
}

fn literal_length(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = true;
    let is_end = |letter| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = !was_escaped && letter == '\\';
        letter == '\n' || (!was_escaped && letter == quote)
    };
    text.find(is_end).map(|end| end + 1)
}

/// Each `void` function that is defined, by name. Of several, such as under `#if`, the first.
pub fn definitions(source: &str) -> FxHashMap<String, Definition> {
    let mut found = FxHashMap::<_, Definition>::default();
    let mut tokens = tokens(source).peekable();
    let (mut qualifier, mut counted) = (None, (0, 1));
    while let Some((at, name)) = tokens.next() {
        match name {
            "kernel" | "__kernel" => qualifier = Some(at),
            ";" | "}" => qualifier = None,
            _ => {}
        }
        if name != "void" {
            continue;
        }
        let Some((name_at, name)) = function_name(&mut tokens) else {
            continue;
        };
        let is_read_only = parameters(&mut tokens);
        if tokens.next_if(|&(_, token)| token == "{").is_none() {
            continue;
        }
        let line_before = source[..qualifier.take().unwrap_or(at)].rfind('\n');
        let start = line_before.map_or(0, |end| end + 1).max(counted.0);
        let lines = source[counted.0..start].matches('\n').count() as u32;
        counted = (start, counted.1 + lines);
        // Branches of an `#if` may open more braces than they close, so the next kernel ends this one too.
        let (mut depth, mut end) = (1, name_at);
        while let Some((at, token)) =
            tokens.next_if(|&(_, token)| depth > 0 && !matches!(token, "kernel" | "__kernel"))
        {
            depth += i32::from(token == "{") - i32::from(token == "}");
            end = at + token.len();
        }
        let definition = Definition {
            range: start..end,
            line: counted.1,
            is_read_only,
        };
        found
            .entry(name.into())
            .and_modify(|first| first.is_read_only.clear())
            .or_insert(definition);
    }
    found
}

/// Goes on to behind the parenthesis that opens the parameters.
fn function_name<'a>(
    tokens: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
) -> Option<(usize, &'a str)> {
    loop {
        let begins_word = |letter: char| letter.is_alphabetic() || letter == '_';
        let name = tokens.next_if(|(_, token)| token.starts_with(begins_word))?;
        tokens.next_if(|&(_, token)| token == "(")?;
        if name.1 != "__attribute__" {
            return Some(name);
        }
        parameters(&mut *tokens);
    }
}

/// Goes on to behind the parenthesis that closes them.
fn parameters<'a>(tokens: impl Iterator<Item = (usize, &'a str)>) -> Vec<bool> {
    let (mut all, mut depth, mut is_certain) = (Vec::new(), 1, true);
    let (mut is_const, mut is_read_only) = (false, false);
    for (_, token) in tokens {
        match token {
            "const" | "constant" | "__constant" => is_const = true,
            "*" => is_read_only |= is_const,
            "read_only" | "__read_only" => is_read_only = true,
            "(" => (depth, is_certain) = (depth + 1, false),
            "#" => is_certain = false,
            ")" if depth > 1 => depth -= 1,
            "," | ")" => {
                all.push(std::mem::take(&mut is_read_only));
                is_const = false;
                if token == ")" {
                    break;
                }
            }
            _ => {}
        }
    }
    all.retain(|_| is_certain);
    all
}
