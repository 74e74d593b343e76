//! The layer's state in a process, made at the first OpenCL call.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use live::bundled;
use live::view::View;
use os::{LeakChecker, say};
use outputs::{Reporter, Settings, job};
use record::Header;
use record::time::HostTime;
use timing::Pass;

use crate::consumers::Outputs;
use crate::devices::Devices;
use crate::names::Names;
use crate::objects::Objects;
use crate::queues::Queues;
use crate::threads::Threads;
use crate::transfers::Maps;

pub struct Layer {
    pub settings: Settings,
    pub header: Header,
    /// When the program's first OpenCL call went ahead.
    pub began: HostTime,
    pub reporter: Reporter,
    pub outputs: &'static Outputs,
    pub threads: &'static Threads,
    pub queues: Queues,
    pub objects: Objects,
    pub devices: Devices,
    pub names: Names,
    pub maps: Maps,
    /// The addresses of what each build's callback needs. A leak checker finds them here.
    pub builds: Mutex<Vec<usize>>,
    /// The program has done more than ask about platforms and devices.
    pub has_objects: AtomicBool,
    /// The next checkpoint after a wait is due when a thread has submitted this many commands.
    next_checkpoint: AtomicU64,
}

impl Layer {
    pub fn start(leak_checker: LeakChecker) -> Self {
        let (settings, errors) = Settings::from_env();
        errors.iter().for_each(say);
        let header = settings.header(job::this_process());
        let process = &header.process;
        let live = settings
            .live
            .then(|| start_view(&settings, &header, leak_checker));
        let live = live.and_then(|live| {
            live.map_err(|error| say(format_args!("{process} has no live view: {error}")))
                .ok()
        });
        let reporter = Reporter::start(
            &settings,
            &header,
            live.as_ref().map(|(_, address)| address.port()),
        );
        if let Some((view, address)) = &live {
            say(format_args!(
                "{process} is live at {address} for Tracy {}",
                bundled::VIEWER.to_string_lossy()
            ));
            settings.wait.inspect(|&limit| wait_for_viewer(view, limit));
        }
        let began = os::now();
        let outputs = Box::leak(Box::new(Outputs::open(
            &settings,
            &header,
            live.map(|(view, _)| view),
            began,
        )));
        let threads = Box::leak(Box::new(Threads::new(outputs)));
        Self {
            began,
            reporter,
            outputs,
            threads,
            queues: Queues::new(threads, header.selection()),
            objects: Objects::new(),
            devices: Devices::default(),
            names: Names::new(settings.kernels.clone()),
            maps: Maps::default(),
            builds: Mutex::default(),
            has_objects: false.into(),
            next_checkpoint: 1.into(),
            settings,
            header,
        }
    }

    /// Saves what would otherwise die with the process.
    pub fn checkpoint(&self) {
        // A signal handler that calls `exit` would wait for ever for the summary's lock.
        os::uninterrupted(|| {
            self.threads.flush_timeline(false);
            self.reporter
                .checkpoint(os::now().since(self.began), |news| {
                    _ = self.threads.gather(news, false)
                });
        });
    }

    /// A thread that has submitted `commands` so far has waited. A short-lived worker may now call
    /// `_exit`, so each fourfold growth gets a checkpoint: ten in a million commands.
    #[inline]
    pub fn after_wait(&self, commands: u64) {
        if commands >= self.next_checkpoint.load(Relaxed) {
            self.next_checkpoint.fetch_max(commands * 4, Relaxed);
            self.checkpoint();
        }
    }

    /// Releases the events of all finished commands, which may hold references to other objects.
    pub fn let_go_of_finished(&self) {
        os::locks::guarded(|| self.queues.collect(Pass::Thorough));
    }
}

fn start_view(
    settings: &Settings,
    header: &Header,
    leak_checker: LeakChecker,
) -> Result<(View, std::net::SocketAddr), String> {
    // The client cannot be started twice.
    static WAS_STARTED: AtomicBool = AtomicBool::new(false);
    if WAS_STARTED.swap(true, Relaxed) {
        return Err(
            "it was forked after its parent had started Tracy's client. All other outputs have it"
                .into(),
        );
    }
    let listener = bundled::listen(settings.listen, settings.port..=u16::MAX)?;
    let address = listener.local_addr().map_err(|error| error.to_string())?;
    let caveat = header.selection().map(|selection| {
        format!("tracy-opencl: {selection}, so sums of device zones are not totals")
    });
    Ok((
        View::start(
            listener,
            settings.viewer_buffer,
            leak_checker,
            caveat.as_deref(),
        )?,
        address,
    ))
}

fn wait_for_viewer(view: &View, limit: Duration) {
    let (began, client) = (Instant::now(), &view.tracy.client);
    let mut has_said_so = false;
    while client.connection().is_none() {
        if began.elapsed() >= limit {
            return say(format_args!(
                "no viewer connected within {limit:?}; going on without one"
            ));
        }
        if began.elapsed() > Duration::from_secs(1) && !std::mem::replace(&mut has_said_so, true) {
            say(format_args!("waiting up to {limit:?} for a viewer"));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    // Otherwise the first enqueue call would have to sit this out.
    client.wait_for_replay();
    view.greet();
}
