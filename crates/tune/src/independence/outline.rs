//! Divides a program into the parts that matter only to code that names them, and the rest.
//!
//! No `#if` is evaluated, since each driver defines other macros: all branches count.

use std::collections::{HashMap, HashSet};

use super::functions::{self, is_include};

#[derive(Default)]
pub struct Outline<'a> {
    /// The tokens that count for every kernel.
    pub common: Vec<&'a str>,
    /// Those of all macros and functions of each name.
    pub named: HashMap<&'a str, Vec<&'a str>>,
    /// The tokens after each `#include`.
    pub includes: Vec<&'a [&'a str]>,
    /// False where macros or branches hide where functions end, so that all code is common.
    pub has_functions: bool,
}

impl<'a> Outline<'a> {
    pub fn new(files: &'a [Vec<Vec<&'a str>>]) -> Self {
        let (mut outline, mut code) = (Self::default(), Vec::<&str>::new());
        for line in files.iter().flatten() {
            match &line[..] {
                ["#", "define", name, body @ ..] => outline.add(name, body),
                ["#", "pragma", rest @ ..] => outline.common.extend(rest),
                ["#", directive, rest @ ..] if is_include(directive) => outline.includes.push(rest),
                ["#", ..] => {}
                _ => code.extend(line),
            }
        }
        let macros: HashSet<_> = outline.named.keys().copied().collect();
        let items = files.iter().map(|file| functions::items(file, &macros));
        let Some(items) = items.collect::<Option<Vec<_>>>() else {
            outline.common.extend(code);
            return outline;
        };
        outline.has_functions = true;
        for item in items.into_iter().flatten() {
            // A macro there may define other functions.
            let may_define = |token: &&str| *token == "{" || macros.contains(token);
            if item.names.is_empty() || item.outside.iter().any(may_define) {
                outline.common.extend(&item.outside);
            }
            for name in item.names {
                outline.add(name, &item.outside);
                outline.add(name, &item.inside);
            }
        }
        outline
    }

    fn add(&mut self, name: &'a str, tokens: &[&'a str]) {
        self.named.entry(name).or_default().extend(tokens);
    }
}
