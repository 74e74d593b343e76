//! The layer's state in this process, made at the first OpenCL call.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tracy_opencl::__layer::{Client, Engine, HostTime, VIEWER, now};
use tracy_opencl_outputs::timeline::Timeline;
use tracy_opencl_outputs::{Process, Reporter, Settings, Sink, say};

use crate::ending;
use crate::live::Live;

static LAYER: OnceLock<Option<Layer>> = OnceLock::new();

pub struct Layer {
    pub settings: Settings,
    pub process: Process,
    pub engine: &'static Engine,
    pub live: Option<Live>,
    pub reporter: Reporter,
    pub log: Option<Sink>,
    pub timeline: Option<Timeline>,
    /// When the program's first OpenCL call went ahead.
    pub began: HostTime,
}

impl Layer {
    /// `None` where calls just pass through, as in a forked child.
    #[inline]
    pub fn get() -> Option<&'static Self> {
        if Engine::is_forked() {
            return None;
        }
        LAYER.get().unwrap_or_else(Self::start_once).as_ref()
    }

    /// As [`Layer::get`], but it never starts the layer.
    pub fn if_started() -> Option<&'static Self> {
        LAYER.get().filter(|_| !Engine::is_forked())?.as_ref()
    }

    /// Nanoseconds since the first call, which is how the files count time.
    #[inline]
    pub fn elapsed(&self, time: HostTime) -> u64 {
        (time - self.began).max(0) as u64
    }

    /// Whether the log or the timeline wants a call that begins at `time`.
    #[inline]
    pub fn is_writing(&self, time: HostTime) -> bool {
        (self.log.is_some() || self.timeline.is_some())
            && self.settings.window.contains(self.elapsed(time))
    }

    pub fn has_viewer(&self) -> bool {
        self.engine.client.may_have_viewer()
    }

    /// Says something on stderr and to the viewer.
    pub fn warn(&self, text: &str) {
        say(text);
        self.warn_viewer(&format!("tracy-opencl: {text}"));
    }

    pub fn warn_viewer(&self, text: &str) {
        if self.has_viewer() {
            self.engine.client.warn(text);
        }
    }

    #[cold]
    fn start_once() -> &'static Option<Self> {
        let mut is_first = false;
        let layer = LAYER.get_or_init(|| {
            is_first = true;
            Self::start()
                .map_err(|error| say(format_args!("this process is not traced: {error}")))
                .ok()
        });
        if let Some(layer) = layer.as_ref().filter(|_| is_first) {
            ending::watch(layer);
        }
        layer
    }

    fn start() -> Result<Self, tracy_opencl::Error> {
        let (settings, errors) = Settings::from_env();
        errors.iter().for_each(say);
        let process = Process::current();
        let mut live = None;
        let engine = Engine::start(|| {
            let started = settings.live.then(|| Live::start(&settings)).transpose();
            let started = started.unwrap_or_else(|error| {
                say(format_args!("{process} has no live view: {error}"));
                None
            });
            let client;
            (live, client) = started.unzip();
            Ok((client.unwrap_or_else(Client::absent), || {}))
        })?;
        let reporter = Reporter::start(
            &settings,
            &process,
            live.as_ref().map(|live| live.address.port()),
        );
        if let Some(live) = &live {
            let viewer = VIEWER.to_string_lossy();
            say(format_args!(
                "{process} is live at {} for Tracy {viewer}",
                live.address
            ));
            if let Some(caveat) = selection(&settings) {
                live.describe(&format!(
                    "tracy-opencl: {caveat}, so sums of device zones are not totals"
                ));
            }
            if let Some(limit) = settings.wait {
                wait_for_viewer(engine, limit);
            }
        }
        let (log, timeline) = (
            Sink::log(&settings, &process),
            Timeline::open(&settings, &process),
        );
        Ok(Self {
            settings,
            process,
            engine,
            live,
            reporter,
            log,
            timeline,
            began: now(),
        })
    }
}

/// Says which commands are timed, unless all are.
pub fn selection(settings: &Settings) -> Option<String> {
    let sample = (settings.sample.get() > 1).then(|| format!("sampled 1 in {}", settings.sample));
    let kernels = settings
        .kernels
        .as_ref()
        .map(|_| "selected kernels only".to_owned());
    sample
        .into_iter()
        .chain(kernels)
        .reduce(|first, second| format!("{first}, {second}"))
}

fn wait_for_viewer(engine: &Engine, limit: Duration) {
    let began = Instant::now();
    let mut has_said_so = false;
    loop {
        if let Some(connection) = engine.client.connection() {
            // Otherwise the first enqueue call would have to sit this out.
            return std::thread::sleep(engine.client.replay_time_left(connection));
        }
        if began.elapsed() >= limit {
            return say(format_args!(
                "no viewer connected within {limit:?}; going on without one"
            ));
        }
        if !has_said_so && began.elapsed() > Duration::from_secs(1) {
            say(format_args!("waiting up to {limit:?} for a viewer"));
            has_said_so = true;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}
