//! The launch on its device, and one trial of it.

use std::path::PathBuf;
use std::ptr::null;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cl3::command_queue::{enqueue_nd_range_kernel, finish};
use cl3::event::*;
use cl3::kernel::*;
use saved::{Folder, Value};

use super::arguments::Arguments;
use super::cuda::Cuda;
use super::extra;
use super::memory::{Memory, Storage};
use super::opencl::{Handle, Owned, Queue, Status, event, sizes};
use super::outputs::{Outputs, element_of};
use super::programs::{Builder, Change};
use crate::messages::Step;
use crate::pointers::Addresses;
use crate::trial::{Check, Outcome, Trial};

const KEPT_BUILDS: usize = 8;

pub struct Runner {
    folder: Folder,
    scratch: PathBuf,
    queue: Queue,
    memory: Vec<Memory>,
    addresses: Addresses,
    arguments: Arguments,
    kernels: Vec<(Change, Owned)>,
    has_run: bool,
}

impl Runner {
    pub fn new(folder: Folder, device: Handle, scratch: PathBuf) -> Result<Self> {
        let (queue, mut memory, mut addresses) =
            (Queue::new(device)?, Vec::new(), Addresses::default());
        let name = |about: &saved::Memory| format!("cannot load {:?}", about.before);
        for (index, about) in folder.launch.memory.iter().enumerate() {
            let made = Memory::new(&queue, &folder, index).with_context(|| name(about))?;
            if let (Some(saved), Storage::Pointer(present, _)) = (about.address, &made.storage) {
                addresses.all.push((saved, *present as u64, about.bytes));
            }
            memory.push(made);
        }
        for its in &mut memory {
            its.restore(&queue, &folder, &addresses)
                .with_context(|| name(&its.about))?;
        }
        Ok(Self {
            arguments: Arguments::new(&queue, &folder.launch, &memory, &addresses)?,
            folder,
            scratch,
            queue,
            memory,
            addresses,
            kernels: Vec::new(),
            has_run: false,
        })
    }

    /// Calls `begin` before each step.
    pub fn run(&mut self, trial: &Trial, begin: &dyn Fn(Step)) -> Result<Outcome> {
        begin(Step::Building);
        let kernel = self.kernel(trial)?;
        let extra = trial
            .extra
            .iter()
            .map(|its| extra::zeroed(&self.queue, its));
        let extra = extra.collect::<Result<Vec<_>>>()?;
        self.arguments
            .give_to(kernel, &self.folder.launch, &extra)?;
        let local = trial.local.as_ref().unwrap_or(&self.folder.launch.local);
        let cuda = (trial.cuda.as_ref())
            .map(|source| Cuda::new(&self.queue, &self.folder, kernel, local, source));
        let (cuda, mut outcome) = (cuda.transpose()?, Outcome::default());
        if let Some(check) = trial.check {
            outcome.checked_ns = Some(self.launch(kernel, cuda.as_ref(), trial, begin)?);
            begin(Step::Checking);
            self.check(kernel, check, &mut outcome)?;
            for (buffer, about) in extra.iter().zip(&trial.extra) {
                extra::store(&self.queue, buffer, about)?;
            }
        }
        let (times, began) = (&mut outcome.times_ns, Instant::now());
        while times.len() < trial.repeats as usize
            && (times.is_empty() || began.elapsed() < trial.budget)
        {
            times.push(self.launch(kernel, cuda.as_ref(), trial, begin)?);
        }
        let ask = |property| {
            sizes(get_kernel_work_group_data(
                kernel,
                self.queue.device,
                property,
            ))
        };
        outcome.max_group = ask(CL_KERNEL_WORK_GROUP_SIZE).pop().unwrap_or(0);
        outcome.group_multiple = ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
            .pop()
            .unwrap_or(0);
        outcome.required_local = ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        outcome.required_local.retain(|&size| size > 0);
        Ok(outcome)
    }

    fn kernel(&mut self, trial: &Trial) -> Result<Handle> {
        let change = Change {
            source: trial.source.clone(),
            options: trial.options.clone(),
            wants_lines: trial.cuda.is_some(),
        };
        if let Some((_, kernel)) = self.kernels.iter().find(|its| its.0 == change) {
            return Ok(kernel.0);
        }
        let lacks_type = |its: &saved::Argument| {
            matches!(its.value, Value::Buffer { .. } | Value::Pointer { .. })
                && element_of(&self.folder, &its.type_name).is_none()
        };
        let builder = Builder {
            queue: &self.queue,
            folder: &self.folder,
            scratch: &self.scratch,
            wants_types: self.folder.launch.arguments.iter().any(lacks_type),
        };
        let kernel = builder.kernel(&change)?;
        self.kernels.truncate(KEPT_BUILDS - 1);
        self.kernels.insert(0, (change, kernel));
        Ok(self.kernels[0].1.0)
    }

    /// Restores the inputs, runs the kernel, and returns the device's time.
    fn launch(
        &mut self,
        kernel: Handle,
        cuda: Option<&Cuda>,
        trial: &Trial,
        begin: &dyn Fn(Step),
    ) -> Result<u64> {
        begin(Step::Loading);
        let (launch, queue) = (&self.folder.launch, self.queue.handle.0);
        for memory in (self.memory.iter_mut()).filter(|its| its.is_written && self.has_run) {
            memory.restore(&self.queue, &self.folder, &self.addresses)?;
        }
        finish(queue).of("clFinish")?;

        let global = trial.global.as_ref().unwrap_or(&launch.global);
        let (local, count) = (trial.local.as_ref().unwrap_or(&launch.local), global.len());
        ensure!(
            local.is_empty() || local.len() == count,
            "the local size needs as many numbers as the global size, which has {count}"
        );
        let arrays = [&launch.offset, global, local]
            .map(|sizes| Vec::from_iter(sizes.iter().map(|&size| size as usize)));
        let [offset, global, local] = arrays
            .each_ref()
            .map(|its| if its.is_empty() { null() } else { its.as_ptr() });
        begin(Step::Running);
        self.has_run = true;
        if let Some(cuda) = cuda {
            return cuda
                .launch(&self.queue, &self.memory)
                .inspect_err(|_| begin(Step::Failed));
        }
        // SAFETY: each array is null or has that many sizes.
        let launched = unsafe {
            enqueue_nd_range_kernel(
                queue,
                kernel,
                count as u32,
                offset,
                global,
                local,
                0,
                null(),
            )
        };
        let launched = event(launched, "clEnqueueNDRangeKernel")?;
        (wait_for_events(&[launched.0]).and_then(|()| finish(queue)))
            .inspect_err(|_| begin(Step::Failed))
            .of("the kernel failed: waiting for it")?;
        let stamp = |which| {
            get_event_profiling_info(launched.0, which)
                .map(u64::from)
                .of("clGetEventProfilingInfo")
        };
        Ok(stamp(CL_PROFILING_COMMAND_END)?.saturating_sub(stamp(CL_PROFILING_COMMAND_START)?))
    }

    fn check(&mut self, kernel: Handle, check: Check, outcome: &mut Outcome) -> Result<()> {
        outcome.is_checked = self.folder.launch.finished;
        let outputs = Outputs {
            queue: &self.queue,
            folder: &self.folder,
            addresses: &self.addresses,
            kernel,
            check,
        };
        for (index, memory) in (self.memory.iter_mut().enumerate()).filter(|_| outcome.is_checked) {
            if let Some(comparison) = outputs.compare(index, memory)? {
                memory.is_written = true;
                outcome
                    .differences
                    .extend(comparison.conclude(memory.about.bytes));
            }
        }
        Ok(())
    }
}
