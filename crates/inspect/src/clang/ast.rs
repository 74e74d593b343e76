//! Clang's syntax tree, as `-ast-dump=json` prints it. Kinds and fields have clang's names.

use std::ops::Range;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::types::Type;

/// A part that a statement lacks, such as the condition of `for (;;)`, is a node with no kind.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    pub id: Box<str>,
    pub kind: Box<str>,
    pub name: Box<str>,
    #[serde(rename = "type")]
    pub ty: Type,
    pub opcode: Box<str>,
    pub cast_kind: Box<str>,
    pub compute_result_type: Type,
    pub referenced_decl: Option<Box<Node>>,
    pub previous_decl: Box<str>,
    /// An initializer list that leaves elements out has its children under the other name.
    #[serde(alias = "array_filler")]
    pub inner: Vec<Node>,
    is_implicit: bool,
    loc: Token,
    range: Tokens,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Tokens {
    begin: Token,
    end: Token,
}

/// For a token of one of OpenCL's macros, it is the macro's name.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "Printed")]
struct Token(Option<Range<usize>>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Printed {
    offset: Option<usize>,
    tok_len: usize,
    included_from: Option<IgnoredAny>,
    expansion_loc: Option<Token>,
}

impl From<Printed> for Token {
    fn from(token: Printed) -> Self {
        let offset = token.offset.filter(|_| token.included_from.is_none());
        (token.expansion_loc).unwrap_or(Self(offset.map(|start| start..start + token.tok_len)))
    }
}

/// What a node has in the place of a child that it lacks.
static ABSENT: std::sync::LazyLock<Node> = std::sync::LazyLock::new(Node::default);

impl Node {
    pub fn is(&self, kind: &str) -> bool {
        *self.kind == *kind
    }

    pub fn is_absent(&self) -> bool {
        self.kind.is_empty()
    }

    /// Not from clang's headers or ours.
    pub fn is_in_source(&self) -> bool {
        !self.is_implicit && self.range.begin.0.is_some()
    }

    /// In the expanded text. That of a statement may lack its semicolon.
    pub fn span(&self) -> Range<usize> {
        match (&self.range.begin.0, &self.range.end.0) {
            (Some(first), Some(last)) => first.start..last.end,
            _ => 0..0,
        }
    }

    /// Of a declaration's name.
    pub fn name_span(&self) -> Range<usize> {
        self.loc.0.clone().unwrap_or_default()
    }

    pub fn child(&self, index: usize) -> &Self {
        self.inner.get(index).unwrap_or(&ABSENT)
    }

    pub fn last_child(&self) -> &Self {
        self.inner.last().unwrap_or(&ABSENT)
    }

    pub fn children_of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Self> {
        self.inner.iter().filter(move |its| its.is(kind))
    }

    /// Itself, and all below it.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut unseen = vec![self];
        std::iter::from_fn(move || {
            unseen
                .pop()
                .inspect(|node| unseen.extend(node.inner.iter().rev()))
        })
    }

    pub fn without_parentheses(&self) -> &Self {
        match &*self.kind {
            "ParenExpr" => self.child(0).without_parentheses(),
            _ => self,
        }
    }

    /// The declaration that a name stands for.
    pub fn declaration(&self) -> Option<&Self> {
        self.without_parentheses().referenced_decl.as_deref()
    }

    /// The declaration of the function that a call calls.
    pub fn callee(&self) -> Option<&Self> {
        self.child(0)
            .descendants()
            .find_map(|its| its.referenced_decl.as_deref())
    }

    pub fn arguments(&self) -> &[Self] {
        self.inner.get(1..).unwrap_or_default()
    }

    pub fn is_load(&self) -> bool {
        *self.cast_kind == *"LValueToRValue"
    }

    /// Clang ends `(float4)(x)` before its last parenthesis, and so all that ends with it.
    pub(super) fn mend(&mut self, text: &str) {
        self.inner.iter_mut().for_each(|its| its.mend(text));
        let span = self.span();
        let children = self.inner.iter().filter(|its| !its.kind.ends_with("Attr"));
        let mut end = children
            .map(|its| its.span().end)
            .fold(span.end, usize::max);
        if self.is("CStyleCastExpr") && !span.is_empty() {
            end = end.max(balanced_end(text, span.start, end));
        }
        if let Some(last) = &mut self.range.end.0 {
            last.end = end;
        }
    }
}

/// The first offset from `least` on where all parentheses that were opened since `start` are closed.
pub fn balanced_end(text: &str, start: usize, least: usize) -> usize {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    for (offset, byte) in text.bytes().enumerate().skip(start) {
        match byte {
            _ if offset >= least && depth == 0 => return offset,
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            _ if quote.is_some() => quote = quote.filter(|&its| its != byte),
            b'"' | b'\'' => quote = Some(byte),
            b'(' => depth += 1,
            b')' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}
