//! A call that launches a kernel: whether it is saved, and what becomes of the save.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::CL_EVENT_COMMAND_QUEUE;
use os::locks::lock;
use saved::{Launch, Origin};
use timing::driver::{Event, info};

use super::blocks::Blocks;
use super::choice::{Chosen, MAX_VARIANTS};
use super::files::Files;
use super::numbers::array;
use super::plan::Plan;
use super::reading::Queue;
use super::save::Save;
use super::{Reason, Saver};
use crate::arguments::Ptr;
use crate::call::Call;
use crate::programs::Name;

struct Request<'a> {
    queue: usize,
    kernel: usize,
    /// The offset, the global size and the local size.
    sizes: [&'a [usize]; 3],
    waits: &'a [Ptr],
}

impl Request<'_> {
    /// From the arguments of `clEnqueueNDRangeKernel`, or of `clEnqueueTask`, which lacks the sizes.
    unsafe fn of(arguments: &[u64]) -> Option<Self> {
        let &[queue, kernel, ref sizes @ .., count, events, _] = arguments else {
            return None;
        };
        // SAFETY: each array is null or has that length.
        unsafe {
            Some(Self {
                queue: queue as usize,
                kernel: kernel as usize,
                sizes: match *sizes {
                    [count @ 1..=3, offset, global, local] => {
                        [offset, global, local].map(|its| array(its, count))
                    }
                    [] => [&[], &[1], &[1]],
                    _ => return None,
                },
                waits: array(events, count),
            })
        }
    }
}

/// A launch while its call is in the driver.
pub struct Launching {
    name: Arc<Name>,
    chosen: Option<(Chosen, Result<Save, Reason>)>,
}

impl Launching {
    pub unsafe fn begin(
        saver: &'static Saver,
        call: &Call,
        arguments: &[u64],
    ) -> Option<Box<Self>> {
        // SAFETY: see the module above.
        let request = unsafe { Request::of(arguments) }?;
        let name = call.layer.objects.kernel(request.kernel)?;
        let name = name.is_selected.then(|| Arc::clone(&name))?;
        let chosen = lock(&saver.choice).count(&name);
        // SAFETY: as above.
        let start = |chosen: &Chosen| unsafe {
            let mut save = plan(saver, call, chosen, &request)?;
            flush_others(call, &save.queue, request.waits)?;
            save.read_inputs(request.waits).map(|()| save)
        };
        let save = chosen.as_ref().map(start);
        let chosen = chosen.zip(save);
        Some(Box::new(Self { name, chosen }))
    }

    pub unsafe fn end(self, saver: &'static Saver, call: &Call, arguments: &[u64]) {
        if !call.has_succeeded() {
            let chosen = self.chosen.as_ref().map(|(chosen, _)| chosen);
            return lock(&saver.choice).take_back(&self.name, chosen);
        }
        let (Some((chosen, save)), &[.., place]) = (self.chosen, arguments) else {
            return;
        };
        let ours = call.submission.as_ref().and_then(|its| its.event.as_ref());
        // SAFETY: the driver has accepted the launch, and filled the place for an event if there is one.
        let late = save.and_then(|save| unsafe {
            let event = array(place, 1).first().copied().or(ours.map(Event::handle));
            save.read_outputs(event.unwrap_or(null_mut()))
        });
        match late {
            Ok(None) => {}
            Ok(Some(late)) => {
                saver.note_unsaved(&chosen, "it had not ended when the program did");
                saver.waiting.add(chosen, late);
            }
            Err(reason) => saver.skip(&chosen, &reason),
        }
    }
}

unsafe fn plan(
    saver: &'static Saver,
    call: &Call,
    chosen: &Chosen,
    request: &Request,
) -> Result<Save, Reason> {
    let sizes = |sizes: &[usize]| Vec::from_iter(sizes.iter().map(|&size| size as u64));
    let (name, [offset, global, local]) = (&chosen.name.name, request.sizes.map(sizes));
    if chosen.is_one_too_many {
        let cause = "programs have a kernel of that name; --launch can choose one";
        return Err(format!("more than {MAX_VARIANTS} {cause}"));
    } else if global.is_empty() || global.contains(&0) || local.contains(&0) {
        return Err("it has no work-items".into());
    }
    let known = call.layer.objects.queue(request.queue);
    let known = known.ok_or("its queue is not known")?;
    let given = lock(&saver.setup).kernels.get(&request.kernel).cloned();
    let given = given.unwrap_or_default();
    let untraced = "it is built in, or its program was made by a function that is not traced";
    let recipe = given.recipe.clone().ok_or(untraced)?;
    if let Some(name) = recipe.ambiguous_include() {
        return Err(format!(
            "it includes {name:?}, and drivers differ in which of several files of that name they take"
        ));
    }
    // SAFETY: the program holds the queue, which holds its device.
    let queue = unsafe { Queue::new(call.below, request.queue as Ptr, &known) }?;
    // SAFETY: as above.
    let device = unsafe { known.device.identity(call.below, false) }.unwrap_or_default();
    let mut plan = Plan {
        saver,
        call,
        kernel: request.kernel as Ptr,
        context: queue.context,
        blocks: Blocks::default(),
    };
    let process = &call.layer.header.process;
    let launch = Launch {
        version: saved::VERSION,
        kernel: name.text.clone(),
        global,
        local,
        offset,
        // SAFETY: the program holds the kernel.
        arguments: unsafe { plan.arguments(&name.text, &given, &recipe) }?,
        device: saved::Device {
            platform: device.platform,
            name: device.name,
            driver_version: device.driver_version,
        },
        origin: Origin {
            process: process.title().into(),
            host: process.hostname.clone(),
            pid: process.pid,
            program_id: chosen.program_id(),
            launch: chosen.number,
            stack: Some(call.stack).filter(|&stack| stack != 0),
            site: None,
        },
        ..Launch::default()
    };
    let files = Files::new(saver, name.shown(), launch, recipe, queue.device);
    Save::new(saver, queue, plan.blocks, files)
}

/// The program may have meant to flush the queues of the events only later.
unsafe fn flush_others(call: &Call, queue: &Queue, waits: &[Ptr]) -> Result<(), Reason> {
    for &event in waits {
        // SAFETY: the driver checks the event, as it will for the launch.
        let its = unsafe { info(queue.driver.get_event_info, event, CL_EVENT_COMMAND_QUEUE) };
        let its: usize = its.map_err(super::refused("clGetEventInfo"))?;
        let known = call.layer.objects.queue(its);
        if known.is_some_and(|known| !known.is_released.load(Relaxed)) {
            // SAFETY: the program holds it.
            unsafe { queue.flush(its as Ptr) };
        }
    }
    Ok(())
}
