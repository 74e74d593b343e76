//! Follows each program through the calls that make and build it.
//!
//! Each `unsafe` function here needs the driver to have accepted its arguments.

use std::ffi::{CStr, c_char};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use opencl_sys::{CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES};
use record::{Detail, ProgramText, Record};
use timing::driver::{list, text_in};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::arguments::{Argument, Below, Ptr, Sizes, Text, items};
use crate::boundary::guarded;
use crate::call::Call;
use crate::objects::{Object, find};
use crate::programs::{Program, Source};

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn made_from(
    hash: u64,
    source: Arc<Source>,
    options: String,
    needs_compiler: bool,
) -> Option<Object> {
    Some(Object::Program(Arc::new(Program {
        hash,
        unbuilt: hash,
        options,
        source,
        needs_compiler,
    })))
}

pub unsafe fn from_source(
    count: u32,
    strings: *const *const c_char,
    lengths: Sizes,
) -> Option<Object> {
    // SAFETY: see the module.
    let text = unsafe { joined(count, strings, lengths) };
    made_from(xxh3_64(&text), Source::new(&text), String::new(), true)
}

/// The strings of a program's source, as one.
pub unsafe fn joined(count: u32, strings: *const *const c_char, lengths: Sizes) -> Vec<u8> {
    let mut text = Vec::new();
    // SAFETY: a string has its length, or is terminated if that is zero or not given.
    unsafe {
        let lengths = items(lengths, count as usize);
        for (index, &string) in items(strings, count as usize).iter().enumerate() {
            let part = match lengths.get(index) {
                _ if string.is_null() => continue,
                Some(&length @ 1..) => items(string.cast(), length),
                _ => CStr::from_ptr(string).to_bytes(),
            };
            // Drivers stop at a terminator, and some programs give a length beyond it.
            text.extend(part.iter().take_while(|&&byte| byte != 0));
        }
    }
    text
}

pub unsafe fn from_binaries(
    count: u32,
    lengths: Sizes,
    binaries: *const *const u8,
) -> Option<Object> {
    // SAFETY: each binary has its length.
    let hashes: Vec<_> = unsafe {
        let lengths = items(lengths, count as usize);
        let all = items(binaries, count as usize).iter().zip(lengths);
        all.map(|(&binary, &length)| xxh3_64(items(binary, length)))
            .collect()
    };
    made_from(hash_of(hashes), Arc::default(), String::new(), false)
}

pub unsafe fn from_il(il: Ptr, length: usize) -> Option<Object> {
    // SAFETY: it has that length.
    let hash = xxh3_64(unsafe { items(il.cast(), length) });
    made_from(hash, Arc::default(), String::new(), true)
}

pub unsafe fn linked(call: &Call, count: u32, inputs: *const Ptr) -> Option<Object> {
    // SAFETY: the list has that length.
    let inputs = unsafe { items(inputs, count as usize) };
    let inputs: Option<Vec<_>> = inputs.iter().map(|&input| find(call, input)).collect();
    let (is_known, inputs) = (inputs.is_some(), inputs.unwrap_or_default());
    let sources: Vec<_> = inputs.iter().map(|input| &*input.source.text).collect();
    let mut options: Vec<_> = inputs.iter().map(|input| &*input.options).collect();
    options.retain(|options| !options.is_empty());
    let hash = hash_of(inputs.iter().map(|input| input.hash).collect::<Vec<_>>());
    let source = Source::new(sources.join("\n").as_bytes());
    made_from(hash, source, options.join(" "), is_known)
}

pub fn find(call: &Call, program: Ptr) -> Option<Arc<Program>> {
    find!(call.layer.objects, program, Object::Program(program) => program.clone())
}

fn change(call: &Call, program: Ptr, edit: impl FnOnce(&mut Program)) -> Option<()> {
    find!(call.layer.objects, program, Object::Program(program) => edit(Arc::make_mut(program)))
}

pub unsafe fn note_constant(call: &Call, program: Ptr, id: u32, size: usize, value: Ptr) {
    if call.has_succeeded() {
        // SAFETY: the value has that size.
        let value = unsafe { items(value.cast::<u8>(), size) };
        let add = |program: &mut Program| program.unbuilt = hash_of((program.unbuilt, id, value));
        guarded(|| change(call, program, add));
    }
}

/// The devices of a program that is about to be built. A build with a callback may hold its lock until it is done.
pub unsafe fn devices_for(
    call: &Call,
    program: Ptr,
    (count, devices): (u32, *const Ptr),
) -> Vec<usize> {
    // SAFETY: the list has that length, and we have seen the program being made.
    guarded(|| unsafe {
        match items(devices.cast::<usize>(), count as usize) {
            [] => find(call, program)
                .and_then(|_| devices_of(call.below, program))
                .unwrap_or_default(),
            devices => devices.to_vec(),
        }
    })
}

/// For a call that builds, compiles or links. `headers` is a list of handles.
pub unsafe fn note_build(
    call: &mut Call,
    program: Ptr,
    options: Text,
    devices: Vec<usize>,
    headers: (u32, *const Ptr),
) {
    if !call.has_succeeded() {
        // SAFETY: the program is null, or the one that the driver has answered for.
        return guarded(|| unsafe { explain_failure(call, program) });
    }
    guarded(|| {
        let options = options.text().unwrap_or_default().to_string_lossy();
        // SAFETY: the list has that length.
        let headers = unsafe { items(headers.1, headers.0 as usize) };
        let hash_of_header = |&header| Some(find(call, header)?.unbuilt);
        let headers: Vec<_> = headers.iter().map(hash_of_header).collect();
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
        })?;
        let program = find(call, program)?;
        let source =
            Some(&*program.source.text).filter(|text| text.len() <= ProgramText::MAX_BYTES);
        call.thread.emit(&Record::ProgramText(&ProgramText {
            id: program.hash,
            hash: program.unbuilt,
            source: source.unwrap_or_default(),
        }));
        if let Some(applying) = &call.layer.applying {
            applying.check_includes(&program);
        }
        call.note_slow_work();
        Some(())
    });
}

/// Adds the build log to a call that has failed to build `program`.
unsafe fn explain_failure(call: &mut Call, program: Ptr) {
    if program.is_null() || call.outcome.status == opencl_sys::CL_INVALID_PROGRAM {
        return;
    }
    // SAFETY: the driver has accepted the program, which keeps its devices alive.
    let logs: Vec<String> = unsafe {
        let devices = devices_of(call.below, program).into_iter().flatten();
        let logs = devices.filter_map(|device| log_of(call.below, program, device as Ptr));
        logs.filter(|log| !log.is_empty()).collect()
    };
    if !logs.is_empty() {
        let (function, log) = (&call.function.about.name, call.note.insert(logs.join("\n")));
        let warning = record::viewer::failed_build(function, log);
        call.thread.emit(&Record::Warning(&warning));
    }
}

unsafe fn devices_of(below: Below, program: Ptr) -> Option<Vec<usize>> {
    let get = below.clGetProgramInfo?;
    // SAFETY: the program is live, and the property is a list of handles.
    unsafe { list(|size, to, needed| get(program, CL_PROGRAM_DEVICES, size, to, needed)) }.ok()
}

pub unsafe fn log_of(below: Below, program: Ptr, device: Ptr) -> Option<String> {
    let (get, name) = (below.clGetProgramBuildInfo?, CL_PROGRAM_BUILD_LOG);
    // SAFETY: both are live, and the property is a string.
    let log = unsafe { list(|size, to, needed| get(program, device, name, size, to, needed)) };
    log.ok().as_deref().map(text_in)
}
