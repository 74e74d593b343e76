//! Build options, which are words as a shell has them, with only double quotes.

/// Each word, with its quotes.
pub fn words(options: &str) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let words = options.split(move |letter: char| {
        is_quoted ^= letter == '"' && !is_escaped;
        let is_gap = letter.is_whitespace() && !is_quoted && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        is_gap
    });
    words.filter(|word| !word.is_empty())
}

/// The values of a flag such as `-I`, and the options without it.
pub fn take<'a>(options: &'a str, flag: &str) -> (Vec<&'a str>, String) {
    let (mut words, mut values, mut rest) = (words(options), Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        match word.strip_prefix(flag) {
            Some("") => values.extend(words.next()),
            Some(value) => values.push(value),
            None => rest.push(word),
        }
    }
    (values, rest.join(" "))
}

/// A word as the compiler gets it.
pub fn unquoted(word: &str) -> String {
    let pieces = word
        .split("\\\"")
        .map(|its| its.replace('"', "").replace("\\ ", " "));
    Vec::from_iter(pieces).join("\"")
}
