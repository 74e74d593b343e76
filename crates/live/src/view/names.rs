//! How functions and commands are named and coloured in the viewer.

use record::text::truncated;
use record::{CommandKind, CommandName, Function, Source};

use crate::locations::Location;
use crate::tracy::Tracy;

#[inline]
pub fn remembered(
    by_id: &mut Vec<Option<&'static Location>>,
    id: u32,
    find: impl FnOnce() -> &'static Location,
) -> &'static Location {
    if by_id.len() <= id as usize {
        by_id.resize(id as usize + 1, None);
    }
    by_id[id as usize].get_or_insert_with(find)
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
    let Some(program) = &name.program else {
        return tracy.location(source(name.shown(), color));
    };
    let file = format!(
        "OpenCL program {:016x}/{}.cl",
        program.id,
        truncated(&name.text, 100)
    );
    if !program.source.is_empty() {
        ::client::serve(&file, &program.source);
    }
    let function = format!("{} {}", name.shown(), program.options);
    tracy.location(Source {
        name: name.shown(),
        function: function.trim_end(),
        file: &file,
        line: program.line,
        color,
    })
}
