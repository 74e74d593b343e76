//! Prints one figure about the library's memory, for `tests/memory.rs`.

mod counting;

use std::time::Duration;
use std::{env, error::Error, io, ptr, thread};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use opencl3::kernel::Kernel;
use opencl3::program::Program;
use opencl3::types::cl_event;
use tracy_opencl::{OpenCLCtx, statistics, zone};

use counting::{allocations, live_bytes};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SETTLING_ZONES: u64 = 50;
const STEADY_SPELLS: usize = 4;
const STEADY_ROUNDS: usize = 5_000;
/// What an idle context is given time to shrink to.
const IDLE_BYTES: usize = 1 << 20;

struct Work {
    queue: CommandQueue,
    kernel: Kernel,
    context: Context,
}

impl Work {
    fn new(device: &Device) -> Result<Self> {
        let context = Context::from_device(device)?;
        let program = Program::create_and_build_from_source(&context, "kernel void k() {}", "")?;
        Ok(Self {
            queue: CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?,
            kernel: Kernel::create(&program, "k")?,
            context,
        })
    }

    fn launch(&self, after: &[cl_event]) -> Result<Event> {
        let (kernel, none) = (self.kernel.get(), ptr::null());
        // SAFETY: the kernel has no arguments, and the size is for one dimension.
        Ok(unsafe { (self.queue).enqueue_nd_range_kernel(kernel, 1, none, &1, none, after) }?)
    }

    fn submit(&self, gpu: &OpenCLCtx, shape: &str, round: usize) -> Result<()> {
        match shape {
            "plain" => zone!(gpu, "zone").set_event(&self.launch(&[])?),
            "nested" => {
                let _outer = zone!(gpu, "outer");
                self.submit(gpu, "plain", round)?;
            }
            "two-events" => {
                let mut zone = zone!(gpu, "zone");
                zone.set_event(&self.launch(&[])?);
                zone.set_event(&self.launch(&[])?);
            }
            "named" => zone!(gpu, ["a", "b", "c"][round % 3]).set_event(&self.launch(&[])?),
            _ => return Err(format!("no shape is called {shape}").into()),
        }
        Ok(())
    }

    fn run(&self, gpu: &OpenCLCtx, shape: &str, rounds: usize, per_wait: usize) -> Result<()> {
        for round in 1..=rounds {
            self.submit(gpu, shape, round)?;
            if round % per_wait == 0 {
                self.queue.finish()?;
                gpu.collect();
            }
        }
        Ok(())
    }

    /// The most bytes that `count` blocked zones add, before or after a Collect.
    fn pending_bytes(&self, gpu: &OpenCLCtx, count: usize) -> Result<usize> {
        let gate = Event::new(create_user_event(self.context.get()).map_err(status)?);
        let before = live_bytes();
        zone!(gpu, "zone").set_event(&self.launch(&[gate.get()])?);
        (1..count).try_for_each(|round| self.submit(gpu, "plain", round))?;
        let submitted = live_bytes();
        gpu.collect();
        let most = submitted.max(live_bytes());
        set_user_event_status(gate.get(), CL_COMPLETE).map_err(status)?;
        self.queue.finish()?;
        Ok(most.saturating_sub(before))
    }
}

fn wait_a_while_for(condition: impl Fn() -> bool) {
    for _ in (0..500).take_while(|_| !condition()) {
        thread::sleep(Duration::from_millis(20));
    }
}

fn status(code: i32) -> String {
    format!("OpenCL error {code}")
}

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL)?;
    let device = Device::new(*devices.first().ok_or("there is no device")?);
    let work = Work::new(&device)?;
    // Stdin closes once the viewer has connected.
    io::read_to_string(io::stdin())?;

    let at_start = live_bytes();
    let gpu = OpenCLCtx::new(&work.context, &device)?;
    // A young context holds zones back until it knows its clock's rate.
    for _ in 0..SETTLING_ZONES {
        work.run(&gpu, "plain", 1, 1)?;
        thread::sleep(Duration::from_millis(20));
    }
    wait_a_while_for(|| statistics().shown == SETTLING_ZONES);
    let figure = match arguments[..] {
        ["idle", zones, per_wait] => {
            work.run(&gpu, "plain", zones.parse()?, per_wait.parse()?)?;
            wait_a_while_for(|| live_bytes() - at_start < IDLE_BYTES);
            live_bytes() - at_start
        }
        ["pending", count] => work.pending_bytes(&gpu, count.parse()?)?,
        ["allocations", shape, per_wait] => {
            // Buffers grow in the first spell, and in any where a stalled background thread holds them.
            let mut fewest = usize::MAX;
            for _ in 0..STEADY_SPELLS {
                let before = allocations();
                work.run(&gpu, shape, STEADY_ROUNDS, per_wait.parse()?)?;
                fewest = fewest.min(allocations() - before);
            }
            fewest
        }
        _ => return Err(format!("cannot measure {arguments:?}").into()),
    };
    println!("{figure}");
    Ok(())
}
