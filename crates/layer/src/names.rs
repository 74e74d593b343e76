//! The names of OpenCL functions and of commands, each with a small number and a place in Tracy.

use std::sync::{LazyLock, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use tracy_opencl::__layer::{Location, Source, lock};
use tracy_opencl_outputs::summary::CommandKind;

use crate::layer::Layer;

/// Tracy shows it where a zone's source file would be.
const FILE: &str = "OpenCL";
/// A command's number travels in this many bits of its tag.
pub const NAME_BITS: u32 = 24;

static FUNCTIONS: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());
static COMMANDS: LazyLock<Mutex<Commands>> = LazyLock::new(Mutex::default);

pub struct Function {
    pub name: &'static str,
    known: OnceLock<(usize, &'static Location)>,
    command: OnceLock<&'static CommandName>,
}

impl Function {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            known: OnceLock::new(),
            command: OnceLock::new(),
        }
    }

    #[inline]
    pub fn number_and_location(&self) -> (usize, &'static Location) {
        *self.known.get_or_init(|| {
            let mut functions = lock(&FUNCTIONS);
            functions.push(self.name);
            let color = match self.name {
                "clFinish" | "clWaitForEvents" => 0x70_70_78,
                "clBuildProgram" | "clCompileProgram" | "clLinkProgram" => 0x8a_5c_b0,
                name if name.starts_with("clEnqueue") => 0x3c_78_b4,
                _ => 0x46_80_80,
            };
            let source = Source {
                name: self.name,
                function: self.name,
                file: FILE,
                line: 0,
                color,
            };
            (functions.len() - 1, Location::fixed(source))
        })
    }

    /// The name of a command that is called after the function that enqueues it.
    #[inline]
    pub fn as_command(&self, layer: &Layer, kind: CommandKind) -> &'static CommandName {
        self.command
            .get_or_init(|| CommandName::of(layer, self.name, kind))
    }

    pub fn names() -> Vec<&'static str> {
        lock(&FUNCTIONS).clone()
    }
}

#[derive(Debug)]
pub struct CommandName {
    pub number: u32,
    pub text: &'static str,
    pub kind: CommandKind,
    pub location: &'static Location,
    /// Whether `--kernels` lets it be timed.
    pub is_selected: bool,
}

#[derive(Default)]
struct Commands {
    by_text: FxHashMap<&'static str, &'static CommandName>,
    by_number: Vec<&'static CommandName>,
}

impl CommandName {
    pub fn of(layer: &Layer, text: &str, kind: CommandKind) -> &'static Self {
        let mut commands = lock(&COMMANDS);
        let is_full = commands.by_number.len() >= (1 << NAME_BITS) - 1;
        let text = if is_full && !commands.by_text.contains_key(text) {
            "(too many names)"
        } else {
            text
        };
        if let Some(known) = commands.by_text.get(text) {
            return known;
        }
        let text: &'static str = text.to_owned().leak();
        let color = match kind {
            CommandKind::Kernel => kernel_color(text),
            CommandKind::Transfer => 0xc8_7a_28,
            CommandKind::Other => 0x70_70_78,
        };
        let filter = layer.settings.kernels.as_ref();
        let name = Box::leak(Box::new(Self {
            number: commands.by_number.len() as u32,
            text,
            kind,
            location: Location::of(Source {
                name: text,
                function: text,
                file: FILE,
                line: 0,
                color,
            }),
            is_selected: filter
                .is_none_or(|filter| kind == CommandKind::Kernel && filter.matches(text)),
        }));
        commands.by_text.insert(text, name);
        commands.by_number.push(name);
        name
    }

    pub fn numbered(number: u32) -> Option<&'static Self> {
        lock(&COMMANDS).by_number.get(number as usize).copied()
    }
}

/// Neighbouring kernels are told apart by colour, and each keeps its own from run to run.
fn kernel_color(name: &str) -> u32 {
    const PALETTE: [u32; 8] = [
        0x2e8b57, 0x3a7bd5, 0x8e5bb5, 0x1f9a9a, 0x6b8e23, 0xb5528a, 0x5566c4, 0x3f9f3f,
    ];
    let hash = name.bytes().fold(0usize, |hash, byte| {
        hash.wrapping_mul(31).wrapping_add(byte.into())
    });
    PALETTE[hash % PALETTE.len()]
}
