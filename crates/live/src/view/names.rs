//! The source locations of functions and commands.

use record::viewer::{KernelSource, command_source, function_source};
use record::{CommandName, Function};

use crate::locations::Location;
use crate::notices::Cause;
use crate::tracy::Tracy;

/// Once there are this many locations, kernels of one name share one, whatever their program.
const MAX_WITH_PROGRAMS: usize = 4096;
const CACHED: usize = 4096;

/// One thread's recent locations, by id. Ids grow without bound, so they share slots.
#[derive(Default)]
pub struct LocationCache(Vec<Option<(u32, &'static Location)>>);

impl LocationCache {
    pub fn get(&mut self, id: u32, find: impl FnOnce() -> &'static Location) -> &'static Location {
        let index = id as usize % CACHED;
        if self.0.len() <= index {
            self.0.resize(index + 1, None);
        }
        match self.0[index] {
            Some((cached, location)) if cached == id => location,
            _ => self.0[index].insert((id, find())).1,
        }
    }
}

pub fn locate_function(tracy: &Tracy, function: &Function) -> &'static Location {
    // There are few functions, so no limit holds for them.
    tracy.locations.unlimited(function_source(function))
}

pub fn locate_command(tracy: &Tracy, name: &CommandName) -> &'static Location {
    let with_program = KernelSource::of(name).and_then(|kernel| {
        let program = name.program.as_ref()?;
        let source = kernel.at_line(program.line);
        let location = tracy.locations.of(source, MAX_WITH_PROGRAMS);
        let serve = || program.source.is_empty() || ::client::serve(source.file, &program.source);
        if location.is_none() || !serve() {
            tracy
                .notices
                .report(Cause::TooManyPrograms, source.name, "");
        }
        location
    });
    with_program.unwrap_or_else(|| tracy.location(command_source(name)))
}
