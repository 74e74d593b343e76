//! Finds where functions begin and end, in a way that holds whichever branches of `#if` are taken.

use std::collections::HashSet;
use std::mem::take;

use super::tokens::is_word;

/// `int (f(void)) {` defines `f`, so a word before a parenthesis names a function only if it is no part of a type.
const TYPE_WORDS: &str = "bool char const constant double extern float generic global half inline int kernel \
    local long private restrict short signed static typeof uchar uint ulong unsigned ushort void volatile";

/// A declaration at the top of a file, or several that branches tie together.
#[derive(Default)]
pub struct Item<'a> {
    /// Of its functions.
    pub names: Vec<&'a str>,
    /// Their parameters and bodies, and all other tokens.
    pub inside: Vec<&'a str>,
    pub outside: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bracket {
    Parameters,
    Body,
    Round,
    Curly,
}

struct Conditional {
    /// The open brackets at its start, and at the end of its first branch.
    before: Vec<Bracket>,
    after: Option<Vec<Bracket>>,
    has_else: bool,
    /// An item reaches into it, or from one branch into the next, and so cannot end before it does.
    is_in_item: bool,
}

#[derive(Default)]
struct Reader<'a> {
    items: Vec<Item<'a>>,
    item: Item<'a>,
    open: Vec<Bracket>,
    conditionals: Vec<Conditional>,
    /// What the last token was, unless a directive came after it.
    function_name: Option<&'a str>,
    ended_parameters: bool,
}

/// `None` unless each macro and the file close the brackets that they open, and all branches leave the same open.
pub fn items<'a>(file: &[Vec<&'a str>], macros: &HashSet<&str>) -> Option<Vec<Item<'a>>> {
    let mut reader = Reader::default();
    for line in file {
        match &line[..] {
            ["#", "define", body @ ..] => drop(items(&[[&[";"], body].concat()], macros)?),
            ["#", directive, ..] => reader.directive(directive)?,
            code => (code.iter()).try_for_each(|token| reader.token(token, macros))?,
        }
    }
    reader.items.push(reader.item);
    (reader.open.is_empty() && reader.conditionals.is_empty()).then_some(reader.items)
}

pub fn is_include(directive: &str) -> bool {
    matches!(directive, "include" | "include_next" | "import" | "embed")
}

impl<'a> Reader<'a> {
    fn directive(&mut self, directive: &str) -> Option<()> {
        (self.function_name, self.ended_parameters) = (None, false);
        let is_in_item = !self.item.names.is_empty() || !self.item.outside.is_empty();
        match directive {
            "if" | "ifdef" | "ifndef" => self.conditionals.push(Conditional {
                before: self.open.clone(),
                after: None,
                has_else: false,
                is_in_item,
            }),
            "else" | "elif" | "elifdef" | "elifndef" => {
                let its = self.conditionals.last_mut()?;
                its.has_else |= directive == "else";
                its.is_in_item |= is_in_item;
                let open = std::mem::replace(&mut self.open, its.before.clone());
                return (*its.after.get_or_insert(open.clone()) == open).then_some(());
            }
            "endif" => {
                let its = self.conditionals.pop()?;
                let agrees = its.after.is_none_or(|after| after == self.open);
                return (agrees && (its.has_else || its.before == self.open)).then_some(());
            }
            _ if is_include(directive) && is_in_item => return None,
            _ => {}
        }
        Some(())
    }

    fn token(&mut self, token: &'a str, macros: &HashSet<&str>) -> Option<()> {
        use Bracket::*;
        let (name, ended_parameters) =
            (self.function_name.take(), take(&mut self.ended_parameters));
        match (token, name) {
            ("(", Some(name)) => {
                self.item.names.push(name);
                self.item.outside.pop();
                self.open.push(Parameters);
            }
            ("(", None) => self.open.push(Round),
            ("{", _) => self.open.push(if ended_parameters { Body } else { Curly }),
            _ => {}
        }
        match self.open.first() {
            Some(Parameters | Body) => self.item.inside.push(token),
            _ => self.item.outside.push(token),
        }
        let is_round = |bracket: &Bracket| matches!(bracket, Parameters | Round);
        match token {
            ")" => self.ended_parameters = self.open.pop().filter(is_round)? == Parameters,
            "}" => _ = self.open.pop().filter(|its| !is_round(its))?,
            // A macro would take the two braces as different arguments.
            "," if self.open.last() == Some(&Curly) && self.open.iter().any(is_round) => {
                return None;
            }
            _ => {}
        }
        if !self.open.is_empty() {
            return Some(());
        }
        self.function_name =
            Some(token).filter(|its| may_name_function(its) && !macros.contains(its));
        if matches!(token, ";" | "}") && !self.conditionals.iter().any(|its| its.is_in_item) {
            self.items.push(take(&mut self.item));
        }
        Some(())
    }
}

fn may_name_function(token: &str) -> bool {
    let stem = token.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_type = token.ends_with("_t") || TYPE_WORDS.split(' ').any(|word| word == stem);
    is_word(token) && !token.starts_with('_') && !is_type
}
