//! The C and C++ samples of the README and the manual compile, with zones on and off.

use std::fs;

use tracy_opencl_testkit::{Result, Tracy, client_source};

use crate::project::{GCC_C, GCC_CPP, Project};
use crate::samples::{Sample, samples};

/// What a fragment may use without declaring it.
const SURROUNDINGS: &str = "#include <TracyOpenCL.h>
#include <stdio.h>
extern cl_context context;
extern cl_device_id device;
extern cl_command_queue queue;
extern cl_kernel kernel;
extern cl_event event;
extern size_t size;
extern TracyCLCtx gpu;
";

/// A sample without `main` becomes the body of a function, below its own `#include` lines.
fn as_source(Sample { code, .. }: &Sample) -> String {
    if code.contains("int main(") {
        return code.clone();
    }
    let (includes, body): (Vec<_>, Vec<_>) =
        code.lines().partition(|line| line.starts_with("#include"));
    let (includes, body) = (includes.join("\n"), body.join("\n"));
    format!("{includes}\n{SURROUNDINGS}void fragment(void) {{\n{body}\n}}\n")
}

#[test]
fn every_c_and_cpp_sample_compiles() -> Result<()> {
    let project = Project::new()?;
    let tracy = format!("-isystem{}", client_source(Tracy::V0_15)?.display());
    for (fences, file, language) in [
        (&["c"][..], "sample.c", GCC_C),
        (&["cpp", "c++"], "sample.cpp", GCC_CPP),
    ] {
        for sample in samples(fences)? {
            fs::write(project.path(file), as_source(&sample))?;
            for switch in ["-DTRACY_ENABLE", "-UTRACY_ENABLE"] {
                let flags = [switch, &tracy, "-Wpedantic", "-Wno-unused", "-c"];
                let built = project.compile(file, language).args(flags).build();
                built.map_err(|error| error.context(sample.place.clone()))?;
            }
        }
    }
    Ok(())
}
