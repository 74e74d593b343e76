//! Programs, which are nothing but their kernels' names.

use super::{Context, Device};
use crate::c_args::In;
use crate::handle::{Body, Handle, Kind, Ref};
use crate::{ClResult, require};
use opencl_sys::*;
use std::sync::OnceLock;

pub struct Program {
    pub(super) context: Ref<Context>,
    source: String,
    /// The kernels' names, or the log of a failed build.
    build: OnceLock<Result<Vec<String>, String>>,
}

impl Body for Program {
    const KIND: Kind = Kind::Program;
    const INVALID: i32 = CL_INVALID_PROGRAM;
}

impl Program {
    pub(super) fn kernel_names(&self) -> ClResult<&[String]> {
        self.build
            .get()
            .and_then(|build| build.as_deref().ok())
            .ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }
}

fn build(source: &str) -> Result<Vec<String>, String> {
    if let Some(line) = source.lines().find(|line| line.contains("#error")) {
        return Err(line.into());
    }
    let words: Vec<_> = source
        .split(|c: char| c.is_whitespace() || "(){};".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let declarations = words
        .windows(3)
        .filter(|words| matches!(words, ["kernel" | "__kernel", "void", _]));
    Ok(declarations.map(|words| words[2].into()).collect())
}

entry_points! {
    fn clCreateProgramWithSource(context: Handle<Context>, count: u32, strings: In<In<u8>>, lengths: In<usize>) -> created {
        let context = context.get()?.clone();
        require(count > 0 && !strings.is_null(), CL_INVALID_VALUE)?;
        let mut source = String::new();
        for (index, string) in strings.items(count as usize).iter().enumerate() {
            source += &match lengths.items(count as usize).get(index) {
                Some(&length) if length > 0 && !string.is_null() => String::from_utf8_lossy(string.items(length)),
                _ => string.text()?,
            };
        }
        Ok(Handle::create(Program { context, source, build: OnceLock::new() }).address())
    }

    fn clBuildProgram(program: Handle<Program>, _count: u32, _devices: usize, _options: usize, notify: Option<extern "C" fn(usize, usize)>, data: usize) {
        let program = program.get()?;
        let is_built = program.build.get_or_init(|| build(&program.source)).is_ok();
        if let Some(notify) = notify {
            let program = program.address();
            match crate::settings::BUILD_NS.load(std::sync::atomic::Ordering::Relaxed) {
                0 => notify(program, data),
                ns => drop(std::thread::spawn(move || {
                    std::thread::sleep(std::time::Duration::from_nanos(ns));
                    notify(program, data);
                })),
            }
        }
        require(is_built, CL_BUILD_PROGRAM_FAILURE)
    }

    fn clRetainProgram(program: Handle<Program>) {
        program.retain()
    }

    fn clReleaseProgram(program: Handle<Program>) {
        program.release()
    }

    fn clGetProgramInfo(program: Handle<Program>, name: u32) -> info(reply) {
        let program = program.get()?;
        match name {
            CL_PROGRAM_REFERENCE_COUNT => reply.one(program.references()),
            CL_PROGRAM_CONTEXT => reply.one(program.context.address()),
            CL_PROGRAM_NUM_DEVICES => reply.one(program.context.device_addresses().len() as u32),
            CL_PROGRAM_DEVICES => reply.list(&program.context.device_addresses()),
            CL_PROGRAM_SOURCE => reply.text(&program.source),
            CL_PROGRAM_NUM_KERNELS => reply.one(program.kernel_names()?.len()),
            CL_PROGRAM_KERNEL_NAMES => reply.text(&program.kernel_names()?.join(";")),
            _ => Err(CL_INVALID_VALUE),
        }
    }

    fn clGetProgramBuildInfo(program: Handle<Program>, device: Handle<Device>, name: u32) -> info(reply) {
        let program = program.get()?;
        device.get()?;
        match (name, program.build.get()) {
            (CL_PROGRAM_BUILD_STATUS, None) => reply.one(CL_BUILD_NONE),
            (CL_PROGRAM_BUILD_STATUS, Some(Ok(_))) => reply.one(CL_BUILD_SUCCESS),
            (CL_PROGRAM_BUILD_STATUS, Some(Err(_))) => reply.one(CL_BUILD_ERROR),
            (CL_PROGRAM_BUILD_LOG, Some(Err(log))) => reply.text(log),
            (CL_PROGRAM_BUILD_LOG, _) => reply.text(""),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
