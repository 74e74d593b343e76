//! Finds a driver's prices, on queues of our own. A fill of four bytes costs what a kernel does, and needs no build.

use std::ptr::{null, null_mut};

use opencl_sys::{CL_MEM_READ_WRITE, CL_QUEUE_PROFILING_ENABLE};
use record::time::HostTime;

use crate::arguments::{Below, Ptr};
use crate::prices::Prices;

#[derive(Clone, Copy, Debug)]
pub enum Trial {
    /// A GPU's driver charges inside the enqueue call. This takes about 2 ms.
    Calls,
    /// A processor's charges little, and much of it on its own threads, so this takes longer.
    Batches,
}

#[derive(Clone, Copy)]
enum Command {
    Fill,
    FillWithEvent,
    Copy,
}

struct Bench {
    below: Below,
    plain: Ptr,
    profiling: Ptr,
    buffer: Ptr,
    deadline: HostTime,
}

impl Trial {
    pub const BATCHES_NS: u64 = 10_000_000;

    /// It gives up at the `deadline`, since it is then running beside the program's commands.
    ///
    /// # Safety
    /// Both handles must be live, and the device be of the context and have OpenCL 1.2.
    pub unsafe fn run(
        self,
        below: Below,
        context: Ptr,
        device: Ptr,
        deadline: HostTime,
    ) -> Option<Prices> {
        let (create_queue, release_queue) =
            (below.clCreateCommandQueue?, below.clReleaseCommandQueue?);
        let (create_buffer, release_buffer) = (below.clCreateBuffer?, below.clReleaseMemObject?);
        // SAFETY: the caller vouches for the handles. Each object is checked, and released once.
        unsafe {
            let queues @ [plain, profiling] = [0, CL_QUEUE_PROFILING_ENABLE]
                .map(|flags| create_queue(context, device, flags, null_mut()));
            let buffer = create_buffer(context, CL_MEM_READ_WRITE, 256, null_mut(), null_mut());
            let has_all = !buffer.is_null() && !queues.contains(&null_mut());
            let bench = has_all.then_some(Bench {
                below,
                plain,
                profiling,
                buffer,
                deadline,
            });
            let prices = bench.and_then(|bench| match self {
                Self::Calls => bench.compare_calls(),
                Self::Batches => bench.compare_batches(),
            });
            for queue in queues.into_iter().filter(|queue| !queue.is_null()) {
                release_queue(queue);
            }
            if !buffer.is_null() {
                release_buffer(buffer);
            }
            prices
        }
    }
}

impl Bench {
    /// Takes the quickest of a few batches of each kind.
    fn compare_calls(&self) -> Option<Prices> {
        let kinds = [
            (self.plain, Command::Fill),
            (self.plain, Command::FillWithEvent),
            (self.profiling, Command::FillWithEvent),
            (self.plain, Command::Copy),
            (self.profiling, Command::Copy),
        ];
        let mut quickest = kinds.map(|_| u64::MAX);
        for _ in 0..3 {
            for (&(queue, command), quickest) in kinds.iter().zip(&mut quickest) {
                *quickest = self.time::<8>(queue, command)?.0.min(*quickest);
            }
        }
        let [fill, with_event, with_times, copy, profiled_copy] = quickest;
        Some(Prices {
            event: with_event.saturating_sub(fill),
            event_with_times: with_times.saturating_sub(fill),
            bare_transfer: profiled_copy.saturating_sub(copy),
            bare_kernel: 0,
        })
    }

    /// Takes the median over many pairs, since the scheduler moves a batch by more than the price.
    fn compare_batches(&self) -> Option<Prices> {
        let mut excesses = [0; 31];
        for excess in &mut excesses {
            let time = |queue| Some(self.time::<32>(queue, Command::Fill)?.1);
            let plain = time(self.plain)?;
            *excess = time(self.profiling)?.saturating_sub(plain);
        }
        excesses.sort_unstable();
        Some(Prices::flat(excesses[excesses.len() / 2]))
    }

    /// What each of a batch takes to enqueue, and with the wait for them.
    fn time<const BATCH: usize>(&self, queue: Ptr, command: Command) -> Option<(u64, u64)> {
        let Self { below, buffer, .. } = *self;
        let (fill, copy) = (below.clEnqueueFillBuffer?, below.clEnqueueCopyBuffer?);
        let (finish, release) = (below.clFinish?, below.clReleaseEvent?);
        let (mut events, pattern, began) = ([null_mut(); BATCH], [0_u8; 4], os::now());
        // SAFETY: a bench's handles are live, and the driver copies the pattern.
        unsafe {
            let fill = |event| {
                fill(
                    queue,
                    buffer,
                    pattern.as_ptr().cast(),
                    4,
                    0,
                    4,
                    0,
                    null(),
                    event,
                )
            };
            let is_accepted = events.iter_mut().all(|event| {
                0 == match command {
                    Command::Fill => fill(null_mut()),
                    Command::FillWithEvent => fill(event),
                    Command::Copy => copy(queue, buffer, buffer, 0, 128, 4, 0, null(), null_mut()),
                }
            });
            let enqueued = os::now();
            finish(queue);
            let [calls_ns, all_ns] =
                [enqueued, os::now()].map(|time| time.since(began) / BATCH as u64);
            for event in events.into_iter().filter(|event| !event.is_null()) {
                release(event);
            }
            (is_accepted && os::now() < self.deadline).then_some((calls_ns, all_ns))
        }
    }
}
