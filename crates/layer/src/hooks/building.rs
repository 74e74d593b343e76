//! Follows each program through the calls that make and build it.
//!
//! Each `unsafe` function here needs the driver to have accepted its arguments.

use std::ffi::{CStr, c_char};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use opencl_sys::{CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES};
use record::{Detail, Record};
use timing::driver::{list, text};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::arguments::{Argument, Ptr, Sizes, Text, items};
use crate::boundary::guarded;
use crate::call::Call;
use crate::objects::Object;
use crate::programs::{Program, Source};

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn made_from(hash: u64, source: Arc<Source>, needs_compiler: bool) -> Option<Object> {
    Some(Object::Program(Arc::new(Program {
        hash,
        unbuilt: hash,
        options: String::new(),
        source,
        needs_compiler,
    })))
}

pub unsafe fn from_source(
    count: u32,
    strings: *const *const c_char,
    lengths: Sizes,
) -> Option<Object> {
    let mut text = Vec::new();
    // SAFETY: a string has its length, or is terminated if that is zero or not given.
    unsafe {
        for (index, &string) in items(strings, count as usize)
            .iter()
            .enumerate()
            .filter(|(_, string)| !string.is_null())
        {
            let part = match items(lengths, count as usize).get(index) {
                Some(&length @ 1..) => items(string.cast(), length),
                _ => CStr::from_ptr(string).to_bytes(),
            };
            // Drivers stop at a terminator, and some programs give a length beyond it.
            text.extend(part.iter().take_while(|&&byte| byte != 0));
        }
    }
    made_from(xxh3_64(&text), Source::new(&text), true)
}

pub unsafe fn from_binaries(
    count: u32,
    lengths: Sizes,
    binaries: *const *const u8,
) -> Option<Object> {
    // SAFETY: each binary has its length.
    let hashes: Vec<_> = unsafe {
        let all = items(binaries, count as usize)
            .iter()
            .zip(items(lengths, count as usize));
        all.map(|(&binary, &length)| xxh3_64(items(binary, length)))
            .collect()
    };
    made_from(hash_of(hashes), Arc::default(), false)
}

pub unsafe fn from_il(il: Ptr, length: usize) -> Option<Object> {
    // SAFETY: it has that length.
    made_from(
        xxh3_64(unsafe { items(il.cast(), length) }),
        Arc::default(),
        true,
    )
}

pub unsafe fn linked(call: &Call, count: u32, inputs: *const Ptr) -> Option<Object> {
    // SAFETY: the list has that length.
    let inputs: Option<Vec<_>> = unsafe { items(inputs, count as usize) }
        .iter()
        .map(|&input| find(call, input))
        .collect();
    let (is_known, inputs) = (inputs.is_some(), inputs.unwrap_or_default());
    let sources: Vec<_> = inputs.iter().map(|input| &*input.source.text).collect();
    let options: Vec<_> = inputs
        .iter()
        .map(|input| &*input.options)
        .filter(|options| !options.is_empty())
        .collect();
    let hash = hash_of(inputs.iter().map(|input| input.hash).collect::<Vec<_>>());
    let source = Source::new(sources.join("\n").as_bytes());
    Some(Object::Program(Arc::new(Program {
        hash,
        unbuilt: hash,
        options: options.join(" "),
        source,
        needs_compiler: is_known,
    })))
}

pub fn find(call: &Call, program: Ptr) -> Option<Arc<Program>> {
    call.layer
        .objects
        .find(program as usize, |object| match object {
            Object::Program(program) => Some(program.clone()),
            _ => None,
        })
}

fn change(call: &Call, program: Ptr, edit: impl FnOnce(&mut Program)) -> Option<()> {
    call.layer.objects.find(program as usize, |object| {
        match object {
            Object::Program(program) => Some(program),
            _ => None,
        }
        .map(|program| edit(Arc::make_mut(program)))
    })
}

pub unsafe fn note_constant(call: &Call, program: Ptr, id: u32, size: usize, value: Ptr) {
    if call.has_succeeded() {
        // SAFETY: the value has that size.
        let value = unsafe { items(value.cast::<u8>(), size) };
        guarded(|| {
            change(call, program, |program| {
                program.unbuilt = hash_of((program.unbuilt, id, value))
            })
        });
    }
}

/// For a call that builds, compiles or links. `devices` and `headers` are lists of handles.
pub unsafe fn note_build(
    call: &Call,
    program: Ptr,
    options: Text,
    devices: (u32, *const Ptr),
    headers: (u32, *const Ptr),
) {
    if !call.has_succeeded() {
        return;
    }
    guarded(|| {
        let (get, options) = (
            call.below.clGetProgramInfo?,
            options
                .text()
                .map(CStr::to_string_lossy)
                .unwrap_or_default(),
        );
        // SAFETY: the lists have those lengths, and the program is live.
        let (devices, headers) = unsafe {
            let devices = match items(devices.1.cast::<usize>(), devices.0 as usize) {
                // Some drivers hold the program's lock until the build is done.
                [] if call.is_building => Vec::new(),
                [] => list(|size, to, needed| get(program, CL_PROGRAM_DEVICES, size, to, needed))
                    .ok()?,
                devices => devices.to_vec(),
            };
            (devices, items(headers.1, headers.0 as usize))
        };
        let headers: Vec<_> = headers
            .iter()
            .map(|&header| find(call, header).map(|header| header.unbuilt))
            .collect();
        let function = &call.function.about;
        change(call, program, |program| {
            program.hash = hash_of((program.unbuilt, &options, headers));
            program.options = match &*function.name {
                "clLinkProgram" => format!("{} {options}", program.options).trim().into(),
                _ => options.trim().into(),
            };
            if program.needs_compiler {
                let hash = hash_of((program.hash, function.id, devices));
                call.detail.set(match program.source.includes_files() {
                    true => Detail::BuildsWithIncludes(hash),
                    false => Detail::Builds(hash),
                });
            }
        })
    });
}

/// Adds the build log to a call that has failed to build `program`.
pub unsafe fn explain_build(call: &mut Call, program: Ptr) {
    let (Some(get), Some(get_log)) = (
        call.below.clGetProgramInfo,
        call.below.clGetProgramBuildInfo,
    ) else {
        return;
    };
    if call.has_succeeded()
        || program.is_null()
        || call.outcome.status == opencl_sys::CL_INVALID_PROGRAM
    {
        return;
    }
    // SAFETY: the driver has accepted the program, which keeps its devices alive.
    let logs: Vec<String> = guarded(|| unsafe {
        let devices =
            list::<usize>(|size, to, needed| get(program, CL_PROGRAM_DEVICES, size, to, needed));
        let log_of = |device| {
            text(|size, to, needed| {
                get_log(
                    program,
                    device as Ptr,
                    CL_PROGRAM_BUILD_LOG,
                    size,
                    to,
                    needed,
                )
            })
            .ok()
        };
        devices
            .into_iter()
            .flatten()
            .filter_map(log_of)
            .filter(|log| !log.is_empty())
            .collect()
    });
    guarded(|| {
        call.note = Some(logs.join("\n")).filter(|log| !log.is_empty());
        let warn = |log| {
            call.thread.emit(&Record::Warning(&format!(
                "{} failed:\n{log}",
                call.function.about.name
            )))
        };
        call.note.as_ref().map(warn)
    });
}
