//! The calls that make and build programs, from which their recipes come.

use std::collections::BTreeMap;
use std::sync::Arc;

use opencl_sys::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES};
use os::locks::lock;
use record::ObjectKind;
use saved::Source;
use timing::driver::list;

use super::Saver;
use super::numbers::{array, kind_of, text};
use super::recipes::Content;
use super::watch::Watch;
use crate::arguments::{Ptr, items};
use crate::call::Call;
use crate::hooks::building::joined;

pub unsafe fn note_program(
    saver: &Saver,
    call: &Call,
    watch: Watch,
    arguments: &[u64],
) -> Option<()> {
    let made = call.outcome.made.unwrap_or(0) as usize;
    let recipes = || lock(&saver.recipes);
    // SAFETY: the driver has accepted the arguments.
    unsafe {
        match (watch, arguments) {
            (Watch::FromSource, &[_, count, strings, lengths, _]) => {
                let text =
                    Source::decode(&joined(count as u32, strings as _, lengths as _)).ok()?;
                recipes().add(made, Content::Source(text.into(), Arc::default()));
            }
            (Watch::FromBinaries, &[_, count, devices, lengths, binaries, ..]) => {
                let [devices, lengths, binaries] =
                    [devices, lengths, binaries].map(|its| array::<usize>(its, count));
                let all = binaries
                    .iter()
                    .zip(lengths)
                    .map(|(&binary, &length)| items(binary as _, length).to_vec());
                recipes().add(
                    made,
                    Content::Binaries(devices.iter().copied().zip(all).collect()),
                );
            }
            (Watch::FromIl, &[_, il, length, _]) => {
                recipes().add(made, Content::Il(array(il, length).into()))
            }
            (Watch::Link, &[_, _, _, options, count, inputs, ..]) => {
                recipes().add_linked(made, array(inputs, count), text(options))?
            }
            (Watch::Constant, &[program, id, size, value]) => {
                recipes().set_constant(program as usize, id as u32, array(value, size))
            }
            (Watch::ProgramInfo, &[program, name, size, value @ 1..=u64::MAX, _])
                if name as u32 == CL_PROGRAM_BINARIES =>
            {
                let get = call.below.clGetProgramInfo?;
                let sizes = list(|size, to, needed| {
                    get(program as Ptr, CL_PROGRAM_BINARY_SIZES, size, to, needed)
                });
                let binaries = array::<*const u8>(value, size / size_of::<Ptr>() as u64);
                for (&binary, size) in binaries.iter().zip(sizes.ok()?) {
                    recipes().note_fetched(program as usize, items(binary, size));
                }
            }
            (Watch::Release, &[handle]) => {
                // Under our lock, since another thread may be given that address.
                let mut recipes = recipes();
                if kind_of(call, handle as usize) != Some(ObjectKind::Program) {
                    recipes.programs.remove(&(handle as usize));
                }
            }
            _ => {}
        }
    }
    Some(())
}

/// The included files are read now, since the program may remove them or change its folder.
pub unsafe fn note_build(
    saver: &Saver,
    program: u64,
    options: u64,
    [count, headers, names]: [u64; 3],
) {
    let text_of = |program| lock(&saver.recipes).text_of(program);
    // SAFETY: each list is null or has that length, and each name is null or a string.
    let (options, headers): (_, BTreeMap<_, _>) = unsafe {
        let headers = array(names, count).iter().zip(array(headers, count));
        let headers = headers.filter_map(|(&name, &header): (&usize, _)| {
            Some((text(name as u64), text_of(header)?.to_string()))
        });
        (text(options), headers.collect())
    };
    let gathered =
        text_of(program as usize).map(|text| Source::gather(&text, &options, None, &headers));
    lock(&saver.recipes).note_build(program as usize, options, gathered);
}
