//! Names and types from source that has not been preprocessed. They only label what was saved, so a guess that fails costs little.

use crate::element::Element;
use crate::options;
use crate::source::Source;

const QUALIFIERS: [&str; 11] = [
    "global",
    "local",
    "constant",
    "private",
    "const",
    "volatile",
    "restrict",
    "read_only",
    "write_only",
    "read_write",
    "struct",
];

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Words and single signs, without comments.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let end = match rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => break,
            };
            rest = rest[2..].split_once(end)?.1;
        }
        let word = rest.find(|letter| !is_word(letter)).unwrap_or(rest.len());
        let token;
        (token, rest) = rest.split_at(word.max(rest.chars().next()?.len_utf8()));
        Some(token)
    })
}

impl Source {
    fn tokens(&self) -> Vec<&str> {
        let texts = std::iter::once(&self.text).chain(self.includes.values());
        texts.flat_map(|text| tokens(text)).collect()
    }

    pub(crate) fn defines(&self, kernel: &str) -> bool {
        let tokens = self.tokens();
        let rests = (0..tokens.len()).filter_map(|at| tokens[at..].strip_prefix(&[kernel, "("]));
        let mut ends = rests.filter_map(|rest| rest.iter().find(|&&its| its == ";" || its == "{"));
        ends.any(|&end| end == "{")
    }

    /// The name and the type of each parameter of `kernel`, unless macros hide them or its declarations disagree.
    pub fn parameters(&self, kernel: &str) -> Option<Vec<(String, String)>> {
        let tokens = self.tokens();
        let is_start =
            |&at: &usize| matches!(tokens[at..], ["void" | ")", name, "(", ..] if name == kernel);
        let lists = (0..tokens.len()).filter(is_start).map(|at| {
            let list = tokens[at + 3..].split(|&token| token == ")").next()?;
            list.split(|&token| token == ",").map(parameter).collect()
        });
        agreed(lists)?
    }

    /// What a type is made of, through `typedef`, `#define` and `-D`, where those leave no doubt.
    pub fn element(&self, type_name: &str, options: &str) -> Option<Element> {
        let mut name = type_name.trim_end_matches(['*', ' ']).to_owned();
        if name.is_empty() || Element::of_type(&name).is_some() {
            return Element::of_type(&name);
        }
        let (tokens, defined) = (self.tokens(), options::take(options, "-D").0);
        for _ in 0..4 {
            let by_option = defined
                .iter()
                .filter_map(|its| its.strip_prefix(&*name)?.strip_prefix('='));
            let by_source = (0..tokens.len()).filter_map(|at| match tokens[at..] {
                ["typedef", "unsigned", meaning, its, ";", ..] if its == name => {
                    Some(format!("u{meaning}"))
                }
                ["#", "define", its, "unsigned", meaning, ..] if its == name => {
                    Some(format!("u{meaning}"))
                }
                ["typedef", meaning, its, ";", ..] | ["#", "define", its, meaning, ..]
                    if its == name =>
                {
                    Some(meaning.into())
                }
                _ => None,
            });
            name = agreed(by_option.map(String::from)).or_else(|| agreed(by_source))?;
            if let found @ Some(_) = Element::of_type(&name) {
                return found;
            }
        }
        None
    }
}

fn agreed<T: PartialEq>(mut all: impl Iterator<Item = T>) -> Option<T> {
    let first = all.next()?;
    all.all(|other| other == first).then_some(first)
}

fn parameter(tokens: &[&str]) -> Option<(String, String)> {
    let is_plain = |token: &&str| *token == "*" || token.starts_with(is_word);
    let (name, before) = tokens
        .split_last()
        .filter(|_| tokens.iter().all(is_plain))?;
    let mut words = before.to_vec();
    words.retain(|word| !QUALIFIERS.contains(&word.trim_matches('_')));
    (!words.is_empty()).then(|| (name.to_string(), words.join(" ").replace(" *", "*")))
}
