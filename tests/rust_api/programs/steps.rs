//! Takes steps from stdin, and prints "did STEP" after each.

mod device;

use device::Machine;
use tracy_opencl::{OpenCLCtx, zone};

/// Returns at the step "close" or "destroy", or the end of the input.
fn take_steps(gpu: &OpenCLCtx, m: &Machine, steps: &mut dyn Iterator<Item = String>) {
    while let Some(step) = steps.next() {
        match step.as_str() {
            "close" | "destroy" => return,
            "finish" => m.finish(),
            "collect" => gpu.collect(),
            "open" => {
                let mut zone = zone!(gpu, "straddling");
                take_steps(gpu, m, steps);
                zone.set_event(&m.work("straddling"));
            }
            _ => match step.strip_prefix("zone:") {
                Some(name) => zone!(gpu, name).set_event(&m.work(name)),
                None => assert!(step.starts_with('#')),
            },
        }
        println!("did {step}");
    }
}

fn main() {
    let m = Machine::open();
    let gpu = OpenCLCtx::new(&m.context, &m.device).unwrap();
    gpu.set_name("GPU");
    let mut steps = std::io::stdin().lines().map(Result::unwrap);
    take_steps(&gpu, &m, &mut steps);
    drop(gpu);
    steps.for_each(|step| println!("did {step}"));
}
