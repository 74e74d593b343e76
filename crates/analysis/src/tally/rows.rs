//! Which row a command counts in, so that there are only so many.

use record::{CommandKind, CommandName, Queue};
use rustc_hash::FxHashMap;

use super::commands::Commands;
use crate::evidence::Key;
use crate::limits;
use crate::summary::{DeviceEntry, Variant};

#[derive(Debug, Default)]
pub struct Rows {
    pub all: FxHashMap<Key, Commands>,
    text_bytes: usize,
    /// In all rows together.
    uses: usize,
}

impl Rows {
    /// With its key, and the count of all uses.
    pub fn row(&mut self, name: &CommandName, queue: &Queue) -> (Key, &mut Commands, &mut usize) {
        let mut key = Key::of(name, queue);
        if !self.all.contains_key(&key) {
            key = self.admit(name, queue);
        }
        (key, self.all.entry(key).or_default(), &mut self.uses)
    }

    /// Beyond the limits, first programs are no longer told apart, and then the names of kernels.
    fn admit(&mut self, name: &CommandName, queue: &Queue) -> Key {
        let has_room = |rows| self.all.len() < rows && self.text_bytes < limits::TEXT_BYTES;
        let (mut key, mut row) = (Key::of(name, queue), Commands::new(name, &queue.device));
        let entry = &mut row.entry;
        if name.kind == CommandKind::Kernel && !has_room(limits::VARIANTS) {
            (row.variant, row.options) = (Variant::OTHERS.into(), String::new());
            key = Key::new(queue, &entry.name, name.kind, None);
            if !self.all.contains_key(&key) && !has_room(limits::VARIANTS + limits::FURTHER_NAMES) {
                (entry.name, entry.demangled) = (DeviceEntry::others(name.kind).into(), None);
                key = Key::new(queue, &entry.name, name.kind, None);
            }
        }
        self.all.entry(key).or_insert_with(|| {
            self.text_bytes += row.entry.name.len() + row.entry.shown().len() + row.options.len();
            row
        });
        key
    }
}
