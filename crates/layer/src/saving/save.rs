//! One launch that is being saved: its memory is read, it runs, and its memory is read again.
//!
//! Each piece is written as soon as it has come, so little is held. But no wait is without a limit, since the
//! launch may depend on something that the program has yet to do. The save is then *late*: the rest of the reads
//! are only enqueued, and their bytes wait in memory until a later call finds that the kernel has ended.

use std::collections::VecDeque;
use std::ptr::{NonNull, null};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use opencl_sys::CL_EVENT_COMMAND_QUEUE;
use os::locks::lock;
use saved::{Launch, Origin};
use timing::driver::{Event, info};

use super::blocks::{Blocks, Place};
use super::choice::{Chosen, MAX_VARIANTS};
use super::files::Files;
use super::plan::Plan;
use super::reading::{Queue, Reading, has_ended};
use super::{Reason, Saver};
use crate::arguments::{EventOut, Ptr, items};
use crate::call::Call;
use crate::programs::Name;

const PIECE: usize = 8 << 20;
pub const PATIENCE: Duration = Duration::from_secs(10);

/// The arguments of a call that launches a kernel.
pub struct Request {
    queue: Ptr,
    kernel: Ptr,
    /// The offset, the global size and the local size.
    sizes: [Vec<u64>; 3],
    waits: (u32, *const Ptr),
}

impl Request {
    pub unsafe fn of(arguments: &[u64]) -> Option<Self> {
        let (queue, kernel, sizes, count, events) = match *arguments {
            [
                queue,
                kernel,
                dimensions @ 1..=3,
                offset,
                global,
                local,
                count,
                events,
                _,
            ] => {
                // SAFETY: each array is null or has that many sizes.
                let read = |array| unsafe { items(array as *const usize, dimensions as usize) };
                let sizes = [offset, global, local]
                    .map(|array| read(array).iter().map(|&size| size as u64).collect());
                (queue, kernel, sizes, count, events)
            }
            [queue, kernel, count, events, _] => {
                (queue, kernel, [vec![], vec![1], vec![1]], count, events)
            }
            _ => return None,
        };
        let (queue, kernel, waits) = (queue as Ptr, kernel as Ptr, (count as u32, events as _));
        Some(Self {
            queue,
            kernel,
            sizes,
            waits,
        })
    }
}

/// A launch while its call is in the driver.
pub struct Launching {
    name: Arc<Name>,
    chosen: Option<(Chosen, Result<Save, Reason>)>,
}

impl Launching {
    pub unsafe fn begin(saver: &'static Saver, call: &Call, request: Request) -> Option<Box<Self>> {
        let name = call.layer.objects.kernel(request.kernel as usize);
        let name = Arc::clone(&*name.filter(|name| name.is_selected)?);
        let chosen = lock(&saver.choice).count(&name);
        let chosen = chosen.map(|chosen| {
            // SAFETY: see the module above.
            let save = unsafe { Save::begin(saver, call, &chosen, request) };
            (chosen, save)
        });
        Some(Box::new(Self { name, chosen }))
    }

    pub unsafe fn end(self, saver: &'static Saver, call: &Call, event: EventOut) {
        if !call.has_succeeded() {
            let mut choice = lock(&saver.choice);
            choice.take_back(&self.name);
            self.chosen
                .as_ref()
                .map(|(chosen, _)| choice.try_again(chosen));
            // The save releases events, which may call the program back.
            return drop(choice);
        }
        let Some((chosen, save)) = self.chosen else {
            return;
        };
        // SAFETY: the driver has accepted the launch.
        match save.and_then(|save| unsafe { save.read_outputs(event) }) {
            Ok(None) => {}
            Ok(Some(late)) => {
                saver.note_unsaved(&chosen, "it had not ended when the program did");
                saver.waiting.add(chosen, late);
            }
            Err(reason) => saver.skip(&chosen, &reason),
        }
    }
}

pub struct Save {
    pub saver: &'static Saver,
    pub queue: Queue,
    blocks: Blocks,
    files: Files,
    pieces: VecDeque<Piece>,
    has_launched: bool,
    is_late: bool,
}

struct Piece {
    block: usize,
    start: usize,
    is_output: bool,
    reading: Reading,
}

impl Save {
    /// Reads the inputs.
    unsafe fn begin(
        saver: &'static Saver,
        call: &Call,
        chosen: &Chosen,
        request: Request,
    ) -> Result<Self, Reason> {
        let waits = request.waits;
        // SAFETY: see the module above.
        unsafe {
            let mut save = Self::plan(saver, call, chosen, request)?;
            let ready = save.queue.marker(waits.0, waits.1)?;
            // The driver has accepted the list. The program may have meant to flush those queues later.
            for &event in items(waits.1, waits.0 as usize) {
                let queue = info::<usize>(
                    save.queue.driver.get_event_info,
                    event,
                    CL_EVENT_COMMAND_QUEUE,
                );
                queue
                    .into_iter()
                    .filter(|&its| its != 0)
                    .for_each(|its| save.queue.flush(its as Ptr));
            }
            save.is_late = !has_ended(&ready, save.patience())?;
            save.read(&ready)?;
            if !save.is_late {
                // A kernel that brings its program down can still be replayed.
                save.write_manifest(false)?;
            }
            save.has_launched = true;
            Ok(save)
        }
    }

    unsafe fn plan(
        saver: &'static Saver,
        call: &Call,
        chosen: &Chosen,
        request: Request,
    ) -> Result<Self, Reason> {
        let (name, [offset, global, local]) = (&chosen.name.name, request.sizes);
        if chosen.is_one_too_many {
            return Err(format!(
                "more than {MAX_VARIANTS} programs have a kernel of that name; --launch can choose one"
            ));
        } else if global.is_empty() || global.contains(&0) || local.contains(&0) {
            return Err("it has no work-items".into());
        }
        let known = call
            .layer
            .objects
            .queue(request.queue as usize)
            .ok_or("its queue is not known")?;
        let given = lock(&saver.setup)
            .kernels
            .get(&(request.kernel as usize))
            .cloned()
            .unwrap_or_default();
        let recipe = given
            .recipe
            .clone()
            .ok_or("it is built in, or its program was made by a function that is not traced")?;
        // SAFETY: the program holds the queue and the kernel.
        let (queue, device) = unsafe {
            (
                Queue::new(call.below, request.queue, &known)?,
                known.device.identity(call.below, false).unwrap_or_default(),
            )
        };
        let mut plan = Plan {
            saver,
            call,
            kernel: request.kernel,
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
            // SAFETY: as above.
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
        let mut save = Self {
            saver,
            queue,
            blocks: plan.blocks,
            files: Files::new(saver, name.shown(), launch, recipe, queue.device),
            pieces: VecDeque::new(),
            has_launched: false,
            is_late: false,
        };
        save.make_room().map(|()| save)
    }

    /// Returns the save with the kernel's event if it is late.
    unsafe fn read_outputs(mut self, event: EventOut) -> Result<Option<(Self, Event)>, Reason> {
        // SAFETY: the place is null or has been filled, and the program's call has not returned.
        unsafe {
            let own = event.as_ref().and_then(|&event| NonNull::new(event));
            let own = own.and_then(|event| Event::retain(self.queue.driver, event).ok());
            let ended = own.map_or_else(|| self.queue.marker(0, null()), Ok)?;
            self.queue.flush(self.queue.handle as Ptr);
            self.is_late = self.is_late || !has_ended(&ended, self.patience())?;
            self.read(&ended)?;
            match self.is_late {
                true => Ok(Some((self, ended))),
                false => self.write_manifest(true).map(|()| None),
            }
        }
    }

    /// Stores what has come of a late save. Returns whether that was all.
    pub fn finish(&mut self, patience: Duration) -> Result<bool, Reason> {
        match self.store(patience)? {
            true => self.write_manifest(true).map(|()| true),
            false => Ok(false),
        }
    }

    /// A user event is the usual reason for a launch that does not start. Being late costs only memory, on a queue that allows it.
    fn patience(&self) -> Duration {
        match self.saver.user_events.load(Relaxed) {
            ..=0 => PATIENCE,
            _ if self.queue.is_in_order => Duration::from_millis(20),
            _ => Duration::from_millis(500),
        }
    }

    unsafe fn read(&mut self, after: &Event) -> Result<(), Reason> {
        let (mut block, mut start) = (0, 0);
        // Blocks are added as pointers to them are found.
        while let Some(its) = self.blocks.0.get(block) {
            if self.is_late && !self.has_launched && !self.queue.is_in_order {
                break;
            }
            let left = its.about.bytes as usize - start;
            let length = if matches!(its.place, Place::Image(..)) {
                left
            } else {
                left.min(PIECE)
            };
            // SAFETY: the program's call has not returned.
            let reading = unsafe { self.queue.read(its, start, length, after) }?;
            let is_output = self.has_launched;
            self.pieces.push_back(Piece {
                block,
                start,
                is_output,
                reading,
            });
            self.is_late = self.is_late || !self.store(PATIENCE)?;
            (block, start) = if length < left {
                (block, start + length)
            } else {
                (block + 1, 0)
            };
        }
        // Only a barrier would keep the kernel behind our reads there, and that may hold up what the program waits for.
        match self.is_late && !self.has_launched && !self.queue.is_in_order {
            true => Err(
                "it was waiting for a user event or a long command, on an out-of-order queue"
                    .into(),
            ),
            false => Ok(()),
        }
    }

    /// Writes the pieces that come in time. Returns whether those were all.
    fn store(&mut self, patience: Duration) -> Result<bool, Reason> {
        while let Some(piece) = self.pieces.front()
            && has_ended(&piece.reading.event, patience)?
            && let Some(piece) = self.pieces.pop_front()
        {
            let (about, bytes) = (&mut self.blocks.0[piece.block].about, &piece.reading.bytes);
            if piece.is_output {
                self.files.add_output(about, piece.start, bytes)?;
                continue;
            }
            self.files.add_input(about, bytes)?;
            let (reached, known) = (
                lock(&self.saver.setup)
                    .allocations
                    .mentioned_in(bytes, self.queue.context),
                self.blocks.0.len(),
            );
            reached
                .into_iter()
                .for_each(|its| _ = self.blocks.add_allocation(its, ""));
            if self.has_launched && self.blocks.0.len() > known {
                return Err(
                    "it was waiting for a user event, and its memory points to further memory"
                        .into(),
                );
            }
            self.make_room()?;
        }
        Ok(self.pieces.is_empty())
    }

    /// The kernel may change all of its memory.
    fn make_room(&mut self) -> Result<(), Reason> {
        self.files
            .make_room(self.blocks.0.iter().map(|its| 2 * its.about.bytes).sum())
    }

    fn write_manifest(&mut self, finished: bool) -> Result<(), Reason> {
        let memory = self.blocks.0.iter().map(|its| its.about.clone()).collect();
        self.files.write_manifest(memory, finished)
    }
}
