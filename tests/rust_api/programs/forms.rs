//! Every form of `zone!`, in every kind of function.
#![deny(warnings)]

mod device;

use std::sync::Arc;

use device::Machine;
use tracy_opencl::{OpenCLCtx, OpenCLCtxScope, zone};

const TEAL: u32 = 0x008080;

#[inline(never)]
fn options(gpu: &OpenCLCtx, m: &Machine) {
    zone!(gpu, "plain").set_event(&m.work("plain"));
    zone!(gpu, "color", color = 0x102030).set_event(&m.work("color"));
    zone!(gpu, "stack", callstack = 1).set_event(&m.work("stack"));
    zone!(gpu, "all", color = TEAL, callstack = 2, active = true,).set_event(&m.work("all"));
    zone!(gpu, "inactive", active = false).set_event(&m.work("inactive"));
    zone!(gpu, &never_built(), active = false).set_event(&m.work("inactive"));
    for pass in 0..2 {
        let mut zone = zone!(gpu, &format!("pass{pass}"), color = TEAL);
        zone.set_event(&m.work(&format!("pass{pass}")));
    }
    let _outer = zone!(gpu, "outer");
    let mut batch = zone!(gpu, "batch");
    batch.set_event(&m.work("batch"));
    m.work("batch");
    batch.set_event(&m.work("batch"));
}

fn never_built() -> String {
    panic!("the name of an inactive zone was built")
}

struct Filter<T> {
    gpu: Arc<OpenCLCtx>,
    _pixel: T,
}

impl<T> Filter<T> {
    fn apply(&self, m: &Machine) {
        zone!(self.gpu, "method").set_event(&m.work("method"));
    }
}

fn here(gpu: &OpenCLCtx) -> OpenCLCtxScope<'_> {
    zone!(gpu, "returned")
}

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let m = Machine::open();
    let gpu = Arc::new(OpenCLCtx::new(&m.context, &m.device)?);
    gpu.set_name("GPU");
    options(&gpu, &m);
    Filter {
        gpu: gpu.clone(),
        _pixel: 0_u8,
    }
    .apply(&m);
    here(&gpu).set_event(&m.work("returned"));
    let closure = || zone!(gpu, "closure").set_event(&m.work("closure"));
    closure();
    m.finish();
    gpu.collect();

    std::thread::scope(|threads| {
        // Moving an `Arc` needs both `Send` and `Sync`.
        let (gpu, m) = (gpu.clone(), &m);
        threads.spawn(move || zone!(gpu, "thread").set_event(&m.work("thread")));
    });

    // SAFETY: the handles are live or null.
    let raw = unsafe {
        let raw = OpenCLCtx::from_raw(m.context.get(), m.device.id())?;
        raw.set_name("raw");
        let mut zone = zone!(raw, "handles");
        zone.set_raw_event(std::ptr::null_mut());
        zone.set_raw_event(m.work("handles").get());
        drop(zone);
        raw
    };
    m.finish();
    drop(m);
    drop((gpu, raw));
    let sizes = (size_of::<OpenCLCtx>(), size_of::<OpenCLCtxScope>());
    println!(
        "shown {}, empty {}",
        tracy_opencl::statistics().shown,
        sizes == (0, 0)
    );
    std::io::stdin().read_line(&mut String::new())?;
    Ok(())
}
