//! A program that uses `profiling`.

mod device;

fn main() {
    let _client = profiling::tracy_client::Client::start();
    let m = device::Machine::open();
    let gpu = tracy_opencl::OpenCLCtx::new(&m.context, &m.device).unwrap();
    gpu.set_name("GPU");
    {
        profiling::scope!("submit");
        tracy_opencl::zone!(gpu, "copy").set_event(&m.work("copy"));
    }
    m.finish();
}
