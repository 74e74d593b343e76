//! What a file that begins in the middle of a run must be told of the time before.

use std::collections::BTreeMap;

use record::time::HostTime;
use record::{
    Call, Code, DeviceIdentity, EventCost, Frame, ObjectKind, Record, SampledFrame, Stack, Usage,
};

use super::objects::Live;
use super::owned::{Announcement, Copier, OwnedKernel};
use super::recent::Recent;

#[derive(Default)]
pub struct Carried {
    /// By index.
    streams: Vec<Stream>,
    /// These four are by id.
    devices: BTreeMap<u32, DeviceIdentity>,
    event_costs: BTreeMap<u32, EventCost>,
    stacks: Recent<u32, Stack>,
    /// Each is told only once, so none may be forgotten. The reader limits their number.
    sampled_frames: BTreeMap<u32, SampledFrame>,
    /// By file and line, the text and whether it is a wrapper's.
    code: Recent<(String, u32), (String, bool)>,
    /// By the ids of the name and the device.
    kernels: Recent<(u32, u32), OwnedKernel>,
    applied: Vec<record::Applied>,
    live: Live,
    lost: u64,
    copier: Copier,
}

#[derive(Default)]
struct Stream {
    thread: Option<(u32, String)>,
    usage: Option<Usage>,
    announced: Vec<Announcement>,
}

impl Carried {
    pub fn add(&mut self, stream: usize, record: &Record<'_>) {
        if self.streams.len() <= stream {
            self.streams.resize_with(stream + 1, Stream::default);
        }
        let Stream {
            thread,
            usage,
            announced,
        } = &mut self.streams[stream];
        match *record {
            Record::Thread(id, name) => (*thread, *usage) = (Some((id, name.into())), None),
            Record::Usage(last) => *usage = Some(last),
            Record::Made(object) => {
                if object.kind == ObjectKind::Queue {
                    self.live.out_of_order.remove(&object.handle);
                }
                announced.push(Announcement::Made(object))
            }
            Record::Released(object) => announced.push(Announcement::Released(object)),
            Record::Region(region) => announced.push(Announcement::Region(region)),
            Record::Waits(events) => announced.push(Announcement::Waits(events.into())),
            Record::ProgramText(it) => {
                announced.push(Announcement::ProgramText(it.id, it.hash, it.source.into()))
            }
            Record::OutOfOrder(queue) => _ = self.live.out_of_order.insert(queue),
            Record::Call(call) => {
                self.live.add_call(call, announced, &mut self.copier);
                announced.clear();
                self.note_uses(call);
            }
            Record::Code(it) => {
                let (place, bytes) = ((it.file.into(), it.line), it.file.len() + it.text.len());
                (self.code).insert(place, (it.text.into(), it.is_wrapper), bytes);
            }
            Record::Timed(command) => self.live.add_time(command, &mut self.copier),
            Record::Applied(it) => self.applied.push(it.clone()),
            Record::Device(it) => _ = self.devices.insert(it.device.id, it.clone()),
            Record::EventCost(device, &cost) => _ = self.event_costs.insert(device, cost),
            Record::RawStack(stack) => self.add_stack(stack.with_addresses()),
            Record::Stack(stack) => self.add_stack(stack.clone()),
            Record::SampledFrame(it) => _ = self.sampled_frames.insert(it.id, it.clone()),
            Record::Kernel(it) => {
                let key = (it.name.id, it.queue.device.id);
                (self.kernels).insert(key, self.copier.kernel(it), it.source.len());
            }
            // What is known of the live objects may be wrong from then on.
            Record::Lost(records) => {
                self.lost = self.lost.saturating_add(records);
                self.live.has_lost_records = true;
            }
            // These tell only of their own moment.
            Record::Counted(_)
            | Record::Unreturned(_)
            | Record::Built(_)
            | Record::CacheMiss(_)
            | Record::Gap
            | Record::Tracing(_)
            | Record::Cost(_)
            | Record::Sample(_)
            | Record::ThreadSample(_)
            | Record::Profile(_)
            | Record::Zone(_)
            | Record::TimedAgain(_)
            | Record::QueueClosed(_) => {}
            // These are never stored.
            Record::ThreadEnded
            | Record::Calling(_)
            | Record::Returned(_)
            | Record::Opening(_)
            | Record::Given { .. }
            | Record::Warning(_) => {}
        }
    }

    /// For a file that begins `at` that time.
    pub fn tell(&mut self, at: HostTime, mut tell: impl FnMut(&Record<'_>)) {
        (self.devices.values()).for_each(|device| tell(&Record::Device(device)));
        (self.applied.iter()).for_each(|applied| tell(&Record::Applied(applied)));
        for (&device, cost) in &self.event_costs {
            tell(&Record::EventCost(device, cost));
        }
        for (&(ref file, line), &(ref text, is_wrapper)) in self.code.iter() {
            tell(&Record::Code(&Code {
                file,
                line,
                text,
                is_wrapper,
            }));
        }
        (self.stacks.iter()).for_each(|(_, stack)| tell(&Record::Stack(stack)));
        (self.sampled_frames.values()).for_each(|frame| tell(&Record::SampledFrame(frame)));
        (self.kernels.iter()).for_each(|(_, kernel)| kernel.tell(&mut tell));
        self.live.tell(at, &mut |record: &Record<'_>| {
            if let Record::Call(call) = record {
                self.stacks.touch(&call.stack);
            }
            tell(record)
        });
        if let lost @ 1.. = self.lost.saturating_add(self.live.forgotten) {
            tell(&Record::Lost(lost));
        }
        tell(&Record::Gap);
    }

    /// What that stream's next records rest on.
    pub fn tell_of_stream(&self, stream: usize, mut tell: impl FnMut(&Record<'_>)) {
        let Some(Stream {
            thread,
            usage,
            announced,
        }) = self.streams.get(stream)
        else {
            return;
        };
        if let Some((id, name)) = thread {
            tell(&Record::Thread(*id, name));
        }
        usage.inspect(|&usage| tell(&Record::Usage(usage)));
        announced.iter().for_each(|its| its.tell(&mut tell));
    }

    fn add_stack(&mut self, stack: Stack) {
        if stack.has_names || !self.stacks.touch(&stack.id) {
            let bytes = |its: &Frame| size_of::<Frame>() + its.function.len() + its.file.len();
            let bytes = stack.frames.iter().map(bytes).sum();
            self.stacks.insert(stack.id, stack, bytes);
        }
    }

    fn note_uses(&mut self, call: &Call<'_>) {
        if call.stack != 0 {
            self.stacks.touch(&call.stack);
        }
        if let Some(its) = &call.command {
            self.kernels.touch(&(its.name.id, its.queue.device.id));
        }
    }
}
