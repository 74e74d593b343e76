//! The Rust samples of the README and the manual compile, with the feature on and off.

use std::fmt::Write;

use tracy_opencl_testkit::{Result, run_tool};

use crate::project::{Project, ours};
use crate::samples::{Sample, samples};

/// What a fragment may use without declaring it.
const PARAMETERS: &str = "
    context: opencl3::context::Context,
    device: opencl3::device::Device,
    queue: opencl3::command_queue::CommandQueue,
    kernel: opencl3::kernel::Kernel,
    mut launch: opencl3::kernel::ExecuteKernel,
    event: opencl3::event::Event,
    size: usize,
    gpu: tracy_opencl::OpenCLCtx,
";

#[test]
fn every_rust_sample_compiles() -> Result<()> {
    let mut source = String::from("#![allow(unused)]\n");
    for (index, Sample { place, code }) in samples(&["rust", "rs"])?.iter().enumerate() {
        let result = "Result<(), Box<dyn std::error::Error>>";
        writeln!(
            source,
            "fn sample_{index}({PARAMETERS}) -> {result} {{ {{ // {place}\n{code}}} Ok(()) }}"
        )?;
    }
    for features in [&["tracy"][..], &[]] {
        let project = Project::library("samples", "samples.rs", &ours(features))?;
        std::fs::write(project.path("samples.rs"), &source)?;
        run_tool(&mut project.cargo(&["build"]))?;
    }
    Ok(())
}
