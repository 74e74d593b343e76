//! Changes to a text, which may be made in any order.

use std::ops::Range;

use anyhow::{Context, Result};

#[derive(Default)]
pub struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub fn replace(&mut self, span: Range<usize>, new: impl Into<String>) {
        self.0.push((span, new.into()));
    }

    /// Behind what was inserted there before.
    pub fn insert(&mut self, offset: usize, new: impl Into<String>) {
        self.replace(offset..offset, new);
    }

    /// That `span` of `text`, which must hold them all.
    pub fn apply(mut self, text: &str, span: Range<usize>) -> Result<String> {
        self.0.sort_by_key(|(old, _)| (old.start, old.end));
        let (mut edited, mut copied) = (String::new(), span.start);
        for (old, new) in self
            .0
            .into_iter()
            .chain([(span.end..span.end, String::new())])
        {
            let kept = text.get(copied..old.start);
            edited.extend([
                kept.context("its source has a form that cannot be rewritten")?,
                &new,
            ]);
            copied = old.end;
        }
        Ok(edited)
    }
}
