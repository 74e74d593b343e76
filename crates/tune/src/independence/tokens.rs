//! OpenCL C as lines of tokens, as the preprocessor sees it before it acts.

/// Joins continued lines. The error says what this reader does not follow.
pub fn spliced(text: &str) -> Result<String, &'static str> {
    if text.contains("??/") || text.contains("??'") {
        return Err("trigraphs");
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut joined = String::with_capacity(text.len());
    for line in text.split(['\n', '\r']) {
        match line.trim_end().strip_suffix('\\') {
            Some(start) => joined += start,
            None => joined.extend([line, "\n"]),
        }
    }
    Ok(joined + "\n")
}

/// Words, literals and signs of a [spliced] text, without comments and empty lines.
pub fn lines(text: &str) -> Result<Vec<Vec<&str>>, &'static str> {
    let (mut lines, mut line, mut rest) = (Vec::new(), Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let until = |end| rest.find(end).unwrap_or(rest.len());
        let (length, is_token) = match (first, rest.get(..2).unwrap_or_default()) {
            ('\n', _) => {
                lines.extend((!line.is_empty()).then(|| std::mem::take(&mut line)));
                (1, false)
            }
            (_, "//") => (until('\n'), false),
            (_, "/*") => (rest[2..].find("*/").ok_or("an open comment")? + 4, false),
            (_, "##") => (2, true),
            (_, "??" | "<%" | "%>" | "%:") => return Err("digraphs or trigraphs"),
            ('"' | '\'', _) => (literal_length(&rest[..until('\n')], first), true),
            ('\\' | '\0' | '\u{80}'.., _) => return Err("unusual characters in its code"),
            _ if is_word(rest) => (rest.find(|its| !is_letter(its)).unwrap_or(rest.len()), true),
            _ => (1, !first.is_whitespace()),
        };
        let (token, after) = rest.split_at(length);
        line.extend(is_token.then_some(token));
        rest = after;
    }
    Ok(lines)
}

/// A name or a number.
pub fn is_word(token: &str) -> bool {
    token.starts_with(is_letter)
}

fn is_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$')
}

/// One that is not closed, such as an apostrophe under `#if 0`, takes the rest of the line.
fn literal_length(line: &str, quote: char) -> usize {
    let mut letters = line.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        if letter == quote {
            return at + 1;
        } else if letter == '\\' {
            letters.next();
        }
    }
    line.len()
}
