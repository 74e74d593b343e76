//! Command queues. Each is a context of the engine, and hears from it when commands have finished.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use opencl_sys::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE};
use tracy_opencl::__layer::{GpuCtx, Observer, Outcome, lock};
use tracy_opencl_outputs::timeline::{Slice, Track};

use crate::devices::Device;
use crate::enqueue::Tag;
use crate::layer::{Layer, selection};
use crate::names::CommandName;
use crate::threads::Thread;

pub struct Queue {
    pub context: Arc<GpuCtx>,
    pub about: Arc<About>,
}

pub struct About {
    layer: &'static Layer,
    pub number: u32,
    pub device: Device,
    name: String,
    pub has_profiling: AtomicBool,
    /// Profiling is on for our sake alone.
    pub hides_profiling: AtomicBool,
    pub is_in_order: AtomicBool,
    /// The program's own list of properties, where the driver was given another.
    pub asked_properties: Option<Vec<u64>>,
    track: Mutex<Track>,
}

impl Queue {
    /// `asked` are the flags that the program gave, and `given` those that the queue has.
    pub fn new(
        layer: &'static Layer,
        device: Device,
        asked: u64,
        given: u64,
        asked_properties: Option<Vec<u64>>,
    ) -> Arc<Self> {
        static NEXT_NUMBER: AtomicU32 = AtomicU32::new(1);
        let number = NEXT_NUMBER.fetch_add(1, Relaxed);
        let mut name = format!("Queue {number} on {}", device.place());
        if let Some(selection) = selection(&layer.settings) {
            name += &format!(", {selection}");
        }
        Self::open(Arc::new(About {
            layer,
            number,
            device,
            has_profiling: (given & CL_QUEUE_PROFILING_ENABLE != 0).into(),
            hides_profiling: (given & !asked & CL_QUEUE_PROFILING_ENABLE != 0).into(),
            is_in_order: (given & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0).into(),
            asked_properties,
            track: Mutex::new(Track::new(name.clone())),
            name,
        }))
    }

    pub fn reopened(&self) -> Arc<Self> {
        Self::open(self.about.clone())
    }

    pub fn name(&self) -> &str {
        &self.about.name
    }

    fn open(about: Arc<About>) -> Arc<Self> {
        let (timing, observer) = (
            about.device.timing.clone(),
            Box::new(Recorder(about.clone())),
        );
        Arc::new(Self {
            context: GpuCtx::observed(about.layer.engine, timing, &about.name, observer),
            about,
        })
    }
}

struct Recorder(Arc<About>);

impl Observer for Recorder {
    fn finished(&self, commands: &[Outcome]) {
        let About {
            layer,
            device,
            track,
            ..
        } = &*self.0;
        let mut state = lock(&Thread::current().state);
        for command in commands {
            let tag = Tag::unpack(command.tag);
            let timing = match command.timing {
                Ok(timing) => timing,
                Err(cause) => {
                    state.tallies.count_untimed(cause);
                    continue;
                }
            };
            let duration_ns = timing.span.length() as u64;
            let tally = state
                .tallies
                .commands
                .entry((device.number, tag.name))
                .or_default()
                .part(tag.is_first);
            tally.time.record(duration_ns);
            if let Some(waited) = timing.waited_ns {
                tally.wait.record(waited);
            }
            if let (Some(timeline), arrow @ Some(_)) = (&layer.timeline, tag.arrow)
                && let Some(name) = CommandName::numbered(tag.name).filter(|_| timeline.is_open())
            {
                // Perfetto draws no arrow to a command that starts together with its call.
                let start_ns = layer.elapsed(timing.span.start) + 1;
                let slice = Slice {
                    name: name.text,
                    start_ns,
                    duration_ns,
                    arrow,
                    ..Slice::default()
                };
                timeline.device_slice(&mut state.timeline, &mut lock(track), &slice);
            }
        }
        state.flush_timeline_if_full(layer);
        if let Some(live) = &layer.live {
            let finished = commands.len() as i64;
            let left = live.add_in_flight(-finished);
            if finished > 1 {
                live.plot_in_flight(left + finished);
            }
            live.plot_in_flight(left);
        }
    }

    #[inline]
    fn is_in_order(&self) -> bool {
        self.0.is_in_order.load(Relaxed)
    }
}
