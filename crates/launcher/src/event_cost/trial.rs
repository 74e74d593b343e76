//! The measurement. A fill of four bytes costs what a kernel does, and needs no build.

#![allow(unsafe_code)]

use std::ptr::{null, null_mut};

use anyhow::{Context as _, Result, anyhow, ensure};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, Device};
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::platform::{Platform, get_platforms};
use record::EventCost;

#[derive(Clone, Copy)]
enum Command {
    Fill,
    FillWithEvent,
    Copy,
}

struct Trial {
    plain: CommandQueue,
    profiling: CommandQueue,
    buffer: Buffer<u8>,
}

/// On the first device of those names whose UUID is wanted.
pub fn run(platform: &str, name: &str, is_wanted: impl Fn(&[u8]) -> bool) -> Result<EventCost> {
    let mut platforms = get_platforms()?;
    platforms.retain(|its| its.name().is_ok_and(|its| its.trim() == platform));
    let devices_of = |its: &Platform| its.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
    let mut devices = platforms.iter().flat_map(devices_of).map(Device::new);
    let is_it = |its: &Device| {
        its.name().is_ok_and(|its| its.trim() == name)
            && is_wanted(&its.uuid_khr().unwrap_or_default())
    };
    let device = devices.find(is_it).context("there is no such device")?;
    let context = Context::from_device(&device)?;
    let trial = Trial {
        plain: CommandQueue::create_default(&context, 0)?,
        profiling: CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?,
        // SAFETY: no memory of the host is given.
        buffer: unsafe { Buffer::create(&context, CL_MEM_READ_WRITE, 256, null_mut()) }?,
    };
    match device.dev_type()? & CL_DEVICE_TYPE_CPU {
        0 => trial.compare_calls(),
        _ => trial.compare_batches(),
    }
}

impl Trial {
    /// A GPU's driver takes its time inside the enqueue call. This takes the quickest of a few batches of each kind.
    fn compare_calls(&self) -> Result<EventCost> {
        let kinds = [
            (&self.plain, Command::Fill),
            (&self.plain, Command::FillWithEvent),
            (&self.profiling, Command::FillWithEvent),
            (&self.plain, Command::Copy),
            (&self.profiling, Command::Copy),
        ];
        let mut quickest = kinds.map(|_| u64::MAX);
        for _ in 0..20 {
            for (&(queue, command), quickest) in kinds.iter().zip(&mut quickest) {
                *quickest = self.time::<8>(queue, command)?.0.min(*quickest);
            }
        }
        let [fill, with_event, timed, copy, profiled_copy] = quickest;
        Ok(EventCost {
            event_ns: with_event.saturating_sub(fill),
            timed_ns: timed.saturating_sub(fill),
            profiled_transfer_ns: profiled_copy.saturating_sub(copy),
            profiled_kernel_ns: 0,
        })
    }

    /// A CPU's takes little, and much of it on its own threads. This takes the median over many pairs,
    /// since the scheduler moves a batch by more than that.
    fn compare_batches(&self) -> Result<EventCost> {
        let mut excesses = [0; 101];
        for excess in &mut excesses {
            let plain = self.time::<32>(&self.plain, Command::Fill)?.1;
            let profiled = self.time::<32>(&self.profiling, Command::Fill)?.1;
            *excess = profiled.saturating_sub(plain);
        }
        excesses.sort_unstable();
        Ok(EventCost::flat(excesses[excesses.len() / 2]))
    }

    /// What each of a batch takes to enqueue, and with the wait for them. opencl3 would ask for an event for each.
    fn time<const BATCH: usize>(
        &self,
        queue: &CommandQueue,
        command: Command,
    ) -> Result<(u64, u64)> {
        let loader = cl3::load_library()
            .as_ref()
            .map_err(|error| anyhow!("{error}"))?;
        let (handle, buffer, zeros) = (queue.get(), self.buffer.get(), [0_u8; 4]);
        let (pattern, no_waits) = (zeros.as_ptr().cast(), null());
        let (mut events, began) = ([null_mut(); BATCH], os::now());
        let fill = |event| {
            loader.clEnqueueFillBuffer(handle, buffer, pattern, 4, 0, 4, 0, no_waits, event)
        };
        let copy = |event| {
            loader.clEnqueueCopyBuffer(handle, buffer, buffer, 0, 128, 4, 0, no_waits, event)
        };
        for event in &mut events {
            let status = match command {
                Command::Fill => fill(null_mut()),
                Command::FillWithEvent => fill(event),
                Command::Copy => copy(null_mut()),
            };
            ensure!(status == Some(0), "the driver refuses a command");
        }
        let enqueued = os::now();
        queue.finish()?;
        let [calls_ns, all_ns] = [enqueued, os::now()].map(|time| time.since(began) / BATCH as u64);
        for event in events.into_iter().filter(|event| !event.is_null()) {
            drop(Event::new(event));
        }
        Ok((calls_ns, all_ns))
    }
}
