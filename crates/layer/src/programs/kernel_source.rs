//! Finds a kernel in OpenCL C that has not been preprocessed. Where macros hide it, nothing is found.

use std::iter::Peekable;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::tokens::tokens;

#[derive(Debug)]
pub struct Definition {
    /// Whole lines, from its qualifier to its closing brace.
    pub range: Range<usize>,
    pub line: u32,
    /// From its name to the end of its parameters. Its body follows.
    pub head: Range<usize>,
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
        let head = name_at..close(&mut tokens).unwrap_or(name_at);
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
            head,
        };
        found.entry(name.into()).or_insert(definition);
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
        close(&mut *tokens);
    }
}

/// Goes on to behind the parenthesis that closes the one which is open, and returns the offset there.
fn close<'a>(tokens: impl Iterator<Item = (usize, &'a str)>) -> Option<usize> {
    let mut depth = 1;
    let mut inside = tokens.map(|(at, token)| {
        depth += i32::from(token == "(") - i32::from(token == ")");
        (at + token.len(), depth)
    });
    inside.find(|&(_, depth)| depth == 0).map(|(end, _)| end)
}
