//! Splits OpenCL C that has not been preprocessed.

/// Words and single signs with their offsets, without comments and literals.
pub fn tokens(source: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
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
