//! How functions and commands are named and coloured in the viewer.

use record::text::truncated;
use record::{CommandKind, CommandName, Function, Source};

use crate::locations::Location;
use crate::notices::Cause;
use crate::tracy::Tracy;

/// Once there are this many locations, kernels of one name share one, whatever their program.
const MAX_WITH_PROGRAMS: usize = 4096;
const MAX_OPTIONS: usize = 500;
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

/// Tracy shows "OpenCL" where a zone's source file would be.
fn source(name: &str, color: u32) -> Source<'_> {
    Source {
        name,
        function: name,
        file: "OpenCL",
        line: 0,
        color,
    }
}

pub fn locate_function(tracy: &Tracy, function: &Function) -> &'static Location {
    let color = match &*function.name {
        "clFinish" | "clWaitForEvents" => 0x70_70_78,
        "clBuildProgram" | "clCompileProgram" | "clLinkProgram" => 0x8a_5c_b0,
        name if name.starts_with("clEnqueue") => 0x3c_78_b4,
        _ => 0x46_80_80,
    };
    // There are few functions, so no limit holds for them.
    tracy.locations.unlimited(source(&function.name, color))
}

/// Neighbouring kernels are told apart by colour, and each keeps its own from run to run.
pub fn locate_command(tracy: &Tracy, name: &CommandName) -> &'static Location {
    const PALETTE: [u32; 8] = [
        0x2e8b57, 0x3a7bd5, 0x8e5bb5, 0x1f9a9a, 0x6b8e23, 0xb5528a, 0x5566c4, 0x3f9f3f,
    ];
    let mix = |hash: usize, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    let color = match name.kind {
        CommandKind::Kernel => PALETTE[name.text.bytes().fold(0, mix) % PALETTE.len()],
        CommandKind::Transfer => 0xc8_7a_28,
        CommandKind::Other => 0x70_70_78,
    };
    let shown = name.shown();
    let with_program = name.program.as_ref().and_then(|program| {
        let kernel = truncated(&name.text, 100);
        let file = format!("OpenCL program {:016x}/{kernel}.cl", program.id);
        let options = truncated(&program.options, MAX_OPTIONS);
        let function = format!("{shown} {options}");
        let source = Source {
            name: shown,
            function: function.trim_end(),
            file: &file,
            line: program.line,
            color,
        };
        let location = tracy.locations.of(source, MAX_WITH_PROGRAMS);
        let serve = || program.source.is_empty() || ::client::serve(&file, &program.source);
        if location.is_none() || !serve() {
            tracy.notices.report(Cause::TooManyPrograms, shown, "");
        }
        location
    });
    with_program.unwrap_or_else(|| tracy.location(source(shown, color)))
}
