//! The outputs, and each thread's part of them. A new output is added here, and nowhere else in the layer.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use analysis::{Analysis, Excerpt, Scope, ThreadAnalysis, ThreadExcerpt};
use live::view::{ThreadView, View};
use os::locks::lock;
use os::say;
use outputs::log::{Log, ThreadLog};
use outputs::timeline::{Place, ThreadTimeline, Timeline};
use outputs::{Settings, Sink, job};
use record::text::escape_path;
use record::time::HostTime;
use record::{Consumer, Header, Record};
use recording::{Origin, Recorder, ThreadRecorder, folder};

pub struct Outputs {
    pub analysis: Analysis,
    /// Those that Python has begun and not yet taken.
    pub excerpts: Mutex<Vec<Arc<Excerpt>>>,
    pub view: Option<View>,
    pub recorder: Option<Recorder>,
    pub log: Option<Log>,
    pub timeline: Option<Timeline>,
}

impl Outputs {
    /// Says why if one cannot be opened. Their times count from `began`.
    pub fn open(settings: &Settings, header: &Header, view: Option<View>, began: HostTime) -> Self {
        let (process, run, window) = (&header.process, settings.run.as_ref(), settings.window);
        let log = settings
            .log
            .as_ref()
            .and_then(|target| Sink::log(target, process, run).map_err(say).ok());
        let timeline = settings
            .timeline
            .as_ref()
            .and_then(|file| Sink::claim(file, process, run).map_err(say).ok());
        let place = Place {
            pid: process.pid,
            index: (0, 1),
            began,
            clock_rate: 0.0,
            uses_wall_clock: false,
            window,
        };
        Self {
            analysis: Analysis::new(
                header,
                Scope {
                    began,
                    ..Scope::default()
                },
            ),
            excerpts: Mutex::default(),
            view,
            recorder: open_recorder(settings, header, began),
            log: log.map(|sink| Log {
                sink,
                began,
                window,
            }),
            timeline: timeline.map(|sink| Timeline::new(Arc::new(sink), header, place)),
        }
    }

    #[inline]
    pub fn has_viewer(&self) -> bool {
        self.view.as_ref().is_some_and(View::has_viewer)
    }

    /// Whether any file has the calls one by one, and not only their sums.
    #[inline]
    pub fn stores_calls(&self) -> bool {
        self.recorder.is_some() || self.log.is_some() || self.timeline.is_some()
    }

    /// A file must have a command once the program has waited for it, and such a client may be shut down next.
    #[inline]
    pub fn can_wait_for_times(&self) -> bool {
        !self.stores_calls() && !self.view.as_ref().is_some_and(View::has_manual_lifetime)
    }
}

fn open_recorder(settings: &Settings, header: &Header, began: HostTime) -> Option<Recorder> {
    let path = settings.record.as_ref()?;
    let unix = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let origin = Origin {
        header: header.clone(),
        began_ns: began.0,
        began_unix_ns: unix.as_nanos() as i64 - (os::now() - began),
        clock: os::clock_id(),
        clock_rate: os::clock_rate(),
        run: settings.run_name(),
        job: job::name(),
    };
    // A launcher has prepared the folder for all its processes.
    let prepared = if settings.run.is_some() {
        Ok(())
    } else {
        folder::prepare(path, &origin)
    };
    let recorder = prepared.and_then(|()| folder::create(path, &origin));
    recorder
        .map_err(|error| {
            say(format_args!(
                "cannot record in {}: {error}",
                escape_path(path)
            ))
        })
        .ok()
}

/// The consumers that only write to memory.
pub struct InMemory {
    pub analysis: ThreadAnalysis<&'static Analysis>,
    pub excerpts: Vec<ThreadExcerpt>,
    pub view: Option<ThreadView>,
    recorder: Option<ThreadRecorder<'static>>,
}

/// Those that can be held up by a pipe, which must not hold up the summary.
pub struct InFiles {
    log: Option<ThreadLog<'static>>,
    pub timeline: Option<ThreadTimeline<'static>>,
}

impl InMemory {
    pub fn new(outputs: &'static Outputs) -> Self {
        Self {
            analysis: ThreadAnalysis::new(&outputs.analysis),
            excerpts: lock(&outputs.excerpts)
                .iter()
                .map(ThreadExcerpt::new)
                .collect(),
            view: outputs.view.as_ref().map(ThreadView::new),
            recorder: outputs.recorder.as_ref().map(ThreadRecorder::new),
        }
    }

    /// The summary is being made, and the recording must hold no more than it.
    pub fn stop_recording(&mut self) {
        self.recorder = None;
    }
}

impl InFiles {
    pub fn new(outputs: &'static Outputs) -> Option<Self> {
        let (log, timeline) = (
            outputs.log.as_ref().map(ThreadLog::new),
            outputs.timeline.as_ref().map(ThreadTimeline::new),
        );
        (log.is_some() || timeline.is_some()).then_some(Self { log, timeline })
    }
}

impl Consumer for InMemory {
    #[inline(always)]
    fn consume(&mut self, record: &Record<'_>) {
        self.view.consume(record);
        self.analysis.consume(record);
        self.recorder.consume(record);
        self.excerpts
            .iter_mut()
            .for_each(|excerpt| excerpt.consume(record));
    }

    #[inline]
    fn pause(&mut self) {
        self.view.pause();
    }
}

impl Consumer for InFiles {
    fn consume(&mut self, record: &Record<'_>) {
        self.log.consume(record);
        self.timeline.consume(record);
    }
}
