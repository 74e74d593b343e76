//! What the calls outside the scope tell of those inside it.

use record::Call;
use rustc_hash::FxHashMap;

use crate::evidence::{Key, Subject};
use crate::limits;

const LONGEST_NAME: usize = 1000;

#[derive(Debug, Default)]
pub struct Outside {
    /// By id, each function's name and its longest call.
    functions: FxHashMap<u32, (String, u64)>,
    commands: FxHashMap<Key, String>,
}

impl Outside {
    pub fn add(&mut self, call: &Call<'_>) {
        let function = self.functions.entry(call.function.id);
        let (_, longest_ns) = function.or_insert_with(|| (call.function.name.to_string(), 0));
        *longest_ns = call.duration_ns().max(*longest_ns);
        if let Some(command) = call
            .command
            .filter(|_| self.commands.len() < limits::VARIANTS)
        {
            let name = || record::text::truncated(command.name.shown(), LONGEST_NAME).into();
            let key = Key::of(command.name, command.queue);
            self.commands.entry(key).or_insert_with(name);
        }
    }

    pub fn name_of(&self, subject: Subject) -> Option<&str> {
        match subject {
            Subject::Function(id) => Some(&self.functions.get(&id)?.0),
            Subject::Command(key) => Some(self.commands.get(&key)?),
        }
    }

    pub fn longest_ns(&self, function: &str) -> u64 {
        let known = self.functions.values().find(|(name, _)| name == function);
        known.map_or(0, |&(_, ns)| ns)
    }
}
