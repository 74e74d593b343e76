//! How things are named and coloured in Tracy, in the live view and from a recording alike.

use std::ffi::CStr;

use crate::call::{Call, Function};
use crate::command::{CommandKind, CommandName};
use crate::process::Header;
use crate::text::{StatusName, truncated};
use crate::zone::Source;

pub const MEMORY_POOL: &CStr = c"OpenCL device memory";
pub const IN_FLIGHT: &CStr = c"OpenCL commands in flight";
pub const BYTES_MOVED: &CStr = c"OpenCL bytes moved";

pub const ERROR_COLOR: u32 = 0xe0_20_20;
pub const WARNING_COLOR: u32 = 0xff_a0_30;
/// Of a call's stack.
pub const FRAMES_SHOWN: usize = 8;
/// Tracy sends a string with a 16-bit length.
pub const MAX_TEXT: usize = 65_000;
const MAX_OPTIONS: usize = 500;

/// What all further zones share once the viewer has no room for another source location.
pub const TOO_MANY_NAMES: Source<'static> = without_file("OpenCL zone (too many names)");

pub const fn without_file(name: &str) -> Source<'_> {
    Source {
        name,
        function: name,
        file: "",
        line: 0,
        color: 0,
    }
}

/// Tracy shows "OpenCL" where a zone's source file would be.
fn of_opencl(name: &str, color: u32) -> Source<'_> {
    Source {
        file: "OpenCL",
        color,
        ..without_file(name)
    }
}

pub fn function_source(function: &Function) -> Source<'_> {
    let color = match &*function.name {
        "clFinish" | "clWaitForEvents" => 0x70_70_78,
        "clBuildProgram" | "clCompileProgram" | "clLinkProgram" => 0x8a_5c_b0,
        name if name.starts_with("clEnqueue") => 0x3c_78_b4,
        _ => 0x46_80_80,
    };
    of_opencl(&function.name, color)
}

/// Neighbouring kernels are told apart by colour, and each keeps its own from run to run.
pub fn command_source(name: &CommandName) -> Source<'_> {
    const PALETTE: [u32; 8] = [
        0x2e8b57, 0x3a7bd5, 0x8e5bb5, 0x1f9a9a, 0x6b8e23, 0xb5528a, 0x5566c4, 0x3f9f3f,
    ];
    let mix = |hash: usize, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    let color = match name.kind {
        CommandKind::Kernel => PALETTE[name.text.bytes().fold(0, mix) % PALETTE.len()],
        CommandKind::Transfer => 0xc8_7a_28,
        CommandKind::Other => 0x70_70_78,
    };
    of_opencl(name.shown(), color)
}

/// What tells kernels of one name from different programs apart.
pub struct KernelSource<'a> {
    plain: Source<'a>,
    /// The name under which the viewer asks for its code.
    pub file: String,
    function: String,
}

impl<'a> KernelSource<'a> {
    pub fn of(name: &'a CommandName) -> Option<Self> {
        let program = name.program.as_ref()?;
        let kernel = truncated(&name.text, 100);
        let options = truncated(&program.options, MAX_OPTIONS);
        Some(Self {
            plain: command_source(name),
            file: format!("OpenCL program {:016x}/{kernel}.cl", program.id),
            function: format!("{} {options}", name.shown()),
        })
    }

    pub fn at_line(&self, line: u32) -> Source<'_> {
        Source {
            function: self.function.trim_end(),
            file: &self.file,
            line,
            ..self.plain
        }
    }
}

/// Adds the text of a call's zone, which its stack may follow.
pub fn describe_call(call: &Call<'_>, text: &mut String) {
    if call.status != 0 {
        *text += &format!("{}\n", StatusName(call.status));
    }
    call.describe(text);
}

/// Adds `lines` on a line of their own.
pub fn add_lines(text: &mut String, lines: &str) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.push_str(lines);
}

pub fn failed_build(function: &str, log: &str) -> String {
    format!("{function} failed:\n{log}")
}

/// The row of a thread that submits to a queue after `earlier` others have.
pub fn thread_row(queue: &str, earlier: usize) -> String {
    match earlier {
        0 => queue.into(),
        earlier => format!("{queue} (thread {})", earlier + 1),
    }
}

/// They are numbered from 1.
pub fn overlap_row(of: &str, number: usize) -> String {
    format!("{of} (overlap {number})")
}

/// What the viewer's information window says where not every command is timed.
pub fn caveat(header: &Header) -> Option<String> {
    let selection = header.selection()?;
    Some(format!(
        "{selection}, so sums of device zones are not totals"
    ))
}
