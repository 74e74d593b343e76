//! How each program was made, kept whole, since a driver's own answers differ from what it was given.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use saved::{Element, Source};
use xxhash_rust::xxh3::xxh3_64;

/// A program fetches a binary to load it again at once, or in another run.
const MAX_FETCHED: usize = 64;

#[derive(Clone, Default)]
pub struct Recipe {
    pub parts: Vec<Part>,
    pub link_options: Option<String>,
    /// It is that of the program whose binary this one was made from, so a further build changes nothing.
    is_inherited: bool,
}

impl Recipe {
    pub fn ambiguous_include(&self) -> Option<&str> {
        self.parts.iter().find_map(|part| match &part.content {
            Content::Source(_, source) => source.ambiguous.as_deref(),
            _ => None,
        })
    }
}

#[derive(Clone)]
pub struct Part {
    pub content: Content,
    pub options: String,
    pub constants: BTreeMap<u32, String>,
}

#[derive(Clone)]
pub enum Content {
    /// As it was given, and with the files that it included when it was last built.
    Source(Arc<str>, Arc<Source>),
    /// By device.
    Binaries(Arc<[(usize, Vec<u8>)]>),
    Il(Arc<[u8]>),
}

#[derive(Default)]
pub struct Recipes {
    pub programs: FxHashMap<usize, Arc<Recipe>>,
    /// By the hash of a binary that the program has asked for.
    fetched: VecDeque<(u64, Arc<Recipe>)>,
}

impl Recipes {
    pub fn add(&mut self, program: usize, content: Content) {
        let origin = match &content {
            Content::Binaries(all) => all.first().and_then(|(_, binary)| {
                let hash = xxh3_64(binary);
                self.fetched.iter().rfind(|its| its.0 == hash)
            }),
            _ => None,
        };
        let recipe = match origin {
            Some((_, recipe)) => Recipe {
                is_inherited: true,
                ..Recipe::clone(recipe)
            },
            None => {
                let (options, constants) = Default::default();
                Recipe {
                    parts: vec![Part {
                        content,
                        options,
                        constants,
                    }],
                    ..Recipe::default()
                }
            }
        };
        self.programs.insert(program, recipe.into());
    }

    pub fn add_linked(&mut self, program: usize, inputs: &[usize], options: String) -> Option<()> {
        self.programs.remove(&program);
        let mut recipe = Recipe {
            link_options: Some(options),
            ..Recipe::default()
        };
        for input in inputs {
            recipe
                .parts
                .extend(self.programs.get(input)?.parts.iter().cloned());
        }
        self.programs.insert(program, recipe.into());
        Some(())
    }

    pub fn note_fetched(&mut self, program: usize, binary: &[u8]) {
        let recipe = self.programs.get(&program).cloned();
        self.fetched
            .extend(recipe.map(|its| (xxh3_64(binary), its)));
        if self.fetched.len() > MAX_FETCHED {
            self.fetched.pop_front();
        }
    }

    pub fn set_constant(&mut self, program: usize, id: u32, value: &[u8]) {
        if let Some(part) = self.only_part(program) {
            part.constants.insert(id, Element::Hex.spell(value).1);
        }
    }

    pub fn text_of(&self, program: usize) -> Option<Arc<str>> {
        match &self.programs.get(&program)?.parts.first()?.content {
            Content::Source(text, _) => Some(text.clone()),
            _ => None,
        }
    }

    pub fn note_build(&mut self, program: usize, options: String, gathered: Option<Source>) {
        if let Some(part) = self.only_part(program) {
            part.options = options;
            if let (Content::Source(_, source), Some(gathered)) = (&mut part.content, gathered) {
                *source = gathered.into();
            }
        }
    }

    fn only_part(&mut self, program: usize) -> Option<&mut Part> {
        let recipe = self.programs.get_mut(&program);
        let recipe = recipe.filter(|its| !its.is_inherited && its.link_options.is_none())?;
        Arc::make_mut(recipe).parts.first_mut()
    }
}
