//! A program that started `tracy-client` itself, and has `tracing` spans too.

mod device;

use tracing_subscriber::layer::SubscriberExt;

fn main() {
    let _client = tracy_client::Client::start();
    let subscriber = tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default());
    tracing::subscriber::set_global_default(subscriber).unwrap();
    let m = device::Machine::open();
    let gpu = tracy_opencl::OpenCLCtx::new(&m.context, &m.device).unwrap();
    gpu.set_name("GPU");
    {
        let _frame = tracing::info_span!("frame").entered();
        let _submit = tracy_client::span!("submit");
        tracy_opencl::zone!(gpu, "copy").set_event(&m.work("copy"));
    }
    drop(tracy_opencl::zone!(gpu, "forgotten"));
    m.finish();
}
