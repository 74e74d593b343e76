//! Builds the saved program, or a trial's.

use std::ffi::CString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Context, Result, bail};
use cl3::kernel::{create_kernel, release_kernel};
use cl3::program::*;
use record::text::escape;
use saved::{Element, Folder, Part, PartKind, Source, options};

use super::opencl::{Owned, Queue, Status, text};

/// What a trial puts in the place of the source and the options of the part that has the kernel.
#[derive(Clone, PartialEq)]
pub struct Change {
    pub source: Option<Source>,
    pub options: Option<String>,
    /// NVIDIA's compiler is to say which line each instruction is of.
    pub wants_lines: bool,
}

pub struct Builder<'a> {
    pub queue: &'a Queue,
    pub folder: &'a Folder,
    pub scratch: &'a Path,
    /// The driver is to keep the arguments' types, since the launch lacks some.
    pub wants_types: bool,
}

impl Builder<'_> {
    pub fn kernel(&self, change: &Change) -> Result<Owned> {
        let (launch, main) = (&self.folder.launch, self.folder.main_part());
        let mut parts = Vec::new();
        for part in &launch.program.parts {
            let change = Some(change).filter(|_| std::ptr::eq(part, main));
            let is_new = change.is_some_and(|its| its.source.is_some());
            let name = if is_new { "the new source" } else { &part.file };
            let built = self.part(part, change);
            parts.push(built.with_context(|| format!("cannot build {}", escape(name)))?);
        }
        let mut program = parts[0].0;
        if let Some(options) = &launch.program.link_options {
            let (inputs, options) = (
                Vec::from_iter(parts.iter().map(|its| its.0)),
                CString::new(&**options)?,
            );
            let (context, devices) = (self.queue.context.0, [self.queue.device]);
            // SAFETY: see the module above.
            let linked =
                unsafe { link_program(context, &devices, &options, &inputs, None, null_mut()) };
            program = linked.of("clLinkProgram")?;
            parts.push(Owned(program, release_program));
        }
        let kernel = create_kernel(program, &CString::new(&*launch.kernel)?).of("clCreateKernel");
        let kernel =
            kernel.with_context(|| format!("the program has no kernel {:?}", launch.kernel))?;
        Ok(Owned(kernel, release_kernel))
    }

    fn part(&self, part: &Part, change: Option<&Change>) -> Result<Owned> {
        let (context, devices) = (self.queue.context.0, [self.queue.device]);
        let is_linked = self.folder.launch.program.link_options.is_some();
        let source = match change.and_then(|its| its.source.clone()) {
            None if part.kind == PartKind::Source => Some(self.folder.source(part)?),
            source => source,
        };
        let options = change.and_then(|its| its.options.as_ref());
        // What was included from those folders is in the saved launch.
        let mut options = options::take(options.unwrap_or(&part.options), "-I").1;
        let made = match (&source, part.kind) {
            (Some(source), _) => {
                options += &self.offer_includes(source)?;
                options += if self.wants_types {
                    " -cl-kernel-arg-info"
                } else {
                    ""
                };
                if change.is_some_and(|its| its.wants_lines) {
                    options += " -nv-line-info";
                }
                // A length of 0 would stand for a terminated string.
                create_program_with_source(context, &[&format!("{}\n", source.text)])
                    .of("clCreateProgramWithSource")
            }
            (None, PartKind::Il) => {
                create_program_with_il(context, &self.folder.bytes(&part.file)?)
                    .of("clCreateProgramWithIL")
            }
            (None, _) => {
                let binary = self.folder.bytes(&part.file)?;
                // SAFETY: see the module above.
                let made = unsafe { create_program_with_binary(context, &devices, &[&binary]) };
                let device = escape(&self.folder.launch.device.name);
                (made.of("clCreateProgramWithBinary")).with_context(|| {
                    format!("it is a binary for {device}, and may need that driver or --source")
                })
            }
        };
        let program = Owned(made?, release_program);
        for (&id, value) in part.constants.iter().filter(|_| source.is_none()) {
            let value = Element::Hex.parse(value).unwrap_or_default();
            // SAFETY: the value has that size.
            unsafe {
                set_program_specialization_constant(
                    program.0,
                    id,
                    value.len(),
                    value.as_ptr().cast(),
                )
            }
            .of("clSetProgramSpecializationConstant")?;
        }
        let options = CString::new(options)?;
        let built = match is_linked {
            // It has been compiled already.
            true if source.is_none() && part.kind == PartKind::Binary => Ok(()),
            true => compile_program(program.0, &devices, &options, &[], &[], None, null_mut())
                .of("clCompileProgram"),
            false => {
                build_program(program.0, &devices, &options, None, null_mut()).of("clBuildProgram")
            }
        };
        if let Err(error) = built {
            let log = text(get_program_build_data(
                program.0,
                devices[0],
                CL_PROGRAM_BUILD_LOG,
            ));
            let log: String = log
                .lines()
                .map(|line| format!("\n{}", escape(line)))
                .collect();
            bail!("{error}{log}");
        }
        Ok(program)
    }

    /// Goes to a folder that holds only the included files, since drivers differ on spaces in `-I`. Returns the options for that.
    fn offer_includes(&self, source: &Source) -> Result<String> {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&source.includes);
        let folder = self.scratch.join(format!("{hash:x}"));
        source.write_includes(&folder, str::to_owned)?;
        std::env::set_current_dir(folder)?;
        Ok(match source.includes.is_empty() {
            true => String::new(),
            // NVIDIA's cache does not notice an edited header.
            false => format!(" -I . -D TRACY_OPENCL_INCLUDES_{hash:x}"),
        })
    }
}
