//! Text that every output words alike.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

/// Makes users' text safe on one line of a terminal or a log.
///
/// Control characters, line separators and direction overrides become `\n`, `\u{1b}` and so on. Quotes and
/// backslashes stay; to put the text between quotes, use `{:?}` instead.
pub fn escape(text: &str) -> Cow<'_, str> {
    let acts = |letter: char| {
        letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(acts) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for letter in text.chars() {
        if acts(letter) {
            escaped.extend(letter.escape_default())
        } else {
            escaped.push(letter)
        }
    }
    escaped.into()
}

/// [`escape`] for a path.
pub fn escape_path(path: &Path) -> String {
    escape(&path.to_string_lossy()).into_owned()
}

/// At most `limit` bytes of `text`, in whole characters.
#[inline]
pub fn truncated(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let end = (0..=limit).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// Shows an OpenCL status by name, or by number where it has none.
#[derive(Clone, Copy, Debug)]
pub struct StatusName(pub i32);

impl fmt::Display for StatusName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match crate::status::name_of(self.0) {
            Some(name) => f.write_str(name),
            None => write!(f, "status {}", self.0),
        }
    }
}
