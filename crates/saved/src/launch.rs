//! What `launch.json` holds. People edit it, so a misspelled field is an error.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::element::Element;
use crate::image::{Image, Sampler};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    pub version: u32,
    /// As the driver names it.
    pub kernel: String,
    pub global: Vec<u64>,
    /// Empty where the driver chose it.
    #[serde(default)]
    pub local: Vec<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offset: Vec<u64>,
    pub program: Program,
    pub arguments: Vec<Argument>,
    pub memory: Vec<Memory>,
    /// False if the program ended before the kernel did, so that there are no outputs.
    pub finished: bool,
    #[serde(default)]
    pub device: Device,
    #[serde(default)]
    pub origin: Origin,
}

impl Launch {
    /// If not, even a kernel that does nothing gives the saved outputs.
    pub fn has_changed_memory(&self) -> bool {
        self.memory.iter().any(|its| its.after.is_some())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Device {
    pub platform: String,
    pub name: String,
    pub driver_version: String,
}

/// Where the launch came from. Replay needs none of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Origin {
    pub process: String,
    pub host: String,
    pub pid: u32,
    /// The id of the kernel's variant in a summary.
    pub program_id: String,
    /// Which launch of a kernel of that name it was, from 1.
    pub launch: u64,
    /// The number of the call's stack in its process, by which the reader fills in the site.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<Site>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Site {
    /// Without debug information the module, and no line.
    pub file: String,
    pub line: Option<u32>,
    pub function: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// One, unless the program was linked.
    pub parts: Vec<Part>,
    /// Present if each part is compiled, and all are then linked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link_options: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub kind: PartKind,
    pub file: String,
    /// As the program gave them.
    #[serde(default)]
    pub options: String,
    /// The file for each name that an `#include` gives.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub includes: BTreeMap<String, String>,
    /// The specialization constants of an IL, each in hex.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub constants: BTreeMap<u32, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PartKind {
    #[default]
    Source,
    Binary,
    Il,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    /// These two are as the kernel declares them, and empty where that is not known.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(default, rename = "type", skip_serializing_if = "String::is_empty")]
    pub type_name: String,
    #[serde(flatten)]
    pub value: Value,
}

/// Each `memory` is an index into [`Launch::memory`]. Arguments that alias have the same one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Value {
    /// A number, a vector or a structure. [`Element::parse`] gives its bytes.
    #[serde(rename = "value")]
    Plain {
        #[serde(rename = "as")]
        element: Element,
        value: String,
    },
    Local {
        bytes: u64,
    },
    /// A buffer or a pointer that is null.
    Null,
    /// A sub-buffer, if it is less than all of its memory.
    Buffer {
        memory: usize,
        offset: u64,
        bytes: u64,
    },
    /// Into SVM or USM.
    Pointer {
        memory: usize,
        offset: u64,
    },
    /// With an image's own memory, or over that of a buffer.
    Image {
        memory: usize,
        offset: u64,
        image: Image,
    },
    Sampler {
        sampler: Sampler,
    },
}

impl Value {
    /// The memory that it refers to, and where in it it starts.
    pub fn place(&self) -> Option<(usize, u64)> {
        match *self {
            Self::Buffer { memory, offset, .. }
            | Self::Pointer { memory, offset }
            | Self::Image { memory, offset, .. } => Some((memory, offset)),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    pub kind: MemoryKind,
    pub bytes: u64,
    /// A file of that many bytes.
    pub before: String,
    /// Absent if the kernel changed nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// Where SVM or USM was in the program. Replay moves the pointers to it that it finds in values and memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<u64>,
    /// What the kernel may do with a buffer or an image.
    #[serde(default)]
    pub access: Access,
    /// The program asked for a buffer in the host's memory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_host: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MemoryKind {
    #[default]
    Buffer,
    /// Its pixels, with no padding.
    Image,
    Svm,
    SvmFine,
    UsmHost,
    UsmDevice,
    UsmShared,
}

impl MemoryKind {
    pub fn has_address(self) -> bool {
        !matches!(self, Self::Buffer | Self::Image)
    }

    pub fn is_usm(self) -> bool {
        matches!(self, Self::UsmHost | Self::UsmDevice | Self::UsmShared)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    #[default]
    ReadWrite,
    ReadOnly,
    WriteOnly,
}
