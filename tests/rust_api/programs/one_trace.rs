//! A program with `tracing` spans, zones of ours, and commands that it never annotated.

mod device;

use tracing_subscriber::layer::SubscriberExt;
use tracy_opencl::{OpenCLCtx, queue_zone, timed};

fn main() {
    let subscriber = tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default());
    tracing::subscriber::set_global_default(subscriber).unwrap();
    let m = device::Machine::open();
    let gpu = OpenCLCtx::new(&m.context, &m.device).unwrap();
    {
        let _frame = tracing::info_span!("frame").entered();
        let event = timed!(gpu, "first", Ok::<_, ()>(m.work("first")));
        assert!(event.is_ok());
        let _solve = queue_zone!(gpu, std::sync::Arc::new(&m.queue), "solve", color = 0x102030);
        m.work("solve");
        m.work("solve");
    }
    m.finish();
}
