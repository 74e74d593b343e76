//! The layer's state in a process, made at the first OpenCL call.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, Once};

use live::bundled;
use os::locks::lock;
use os::{LeakChecker, say};
use outputs::settings::SettingError;
use outputs::{Reporter, Settings, job};
use record::time::HostTime;
use record::{Header, Record, Stack};
use stacks::{Python, Stacks};
use timing::Pass;

use crate::budget::Budget;
use crate::consumers::Outputs;
use crate::devices::Devices;
use crate::metrics::Metrics;
use crate::names::Names;
use crate::objects::Objects;
use crate::own_client::OwnClient;
use crate::queues::Queues;
use crate::threads::Threads;
use crate::transfers::Maps;
use crate::uploads::Uploads;
use crate::viewing;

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
    pub stacks: Option<Stacks>,
    pub uploads: Option<Uploads>,
    pub metrics: Metrics,
    pub budget: Option<Budget>,
    /// The addresses of what each build's callback needs. A leak checker finds them here.
    pub builds: Mutex<Vec<usize>>,
    /// The program has done more than ask about platforms and devices.
    pub has_objects: AtomicBool,
    /// No queue's profiling is switched off any more.
    pub keeps_profiling: AtomicBool,
    /// The next checkpoint after a wait is due when a thread has submitted this many commands.
    next_checkpoint: AtomicU64,
    second_trace: Once,
}

/// What the layer starts from. Finding it takes the dynamic linker's lock.
pub struct Surroundings {
    settings: (Settings, Vec<SettingError>),
    own_client: Option<OwnClient>,
    leak_checker: LeakChecker,
    python: Option<Python>,
}

impl Surroundings {
    pub fn find() -> Self {
        let settings = Settings::from_env();
        let own_client = settings.0.live.then(|| OwnClient::find(settings.0.join));
        Self {
            python: settings.0.stacks.then(Python::find).flatten(),
            settings,
            own_client,
            leak_checker: LeakChecker::find(),
        }
    }
}

impl Layer {
    pub fn start(
        Surroundings {
            settings: (settings, errors),
            own_client,
            leak_checker,
            python,
        }: Surroundings,
    ) -> Self {
        errors.iter().for_each(say);
        let header = settings.header(job::this_process());
        let live = own_client.and_then(|own| viewing::start(&settings, &header, own, leak_checker));
        let port = live
            .as_ref()
            .and_then(|(_, address)| address.map(|address| address.port()));
        let (reporter, process) = (Reporter::start(&settings, &header, port), &header.process);
        let second_trace = Once::new();
        if let Some((view, address)) = &live {
            match address {
                Some(address) => say(format_args!(
                    "{process} is live at {address} for Tracy {}",
                    bundled::VIEWER.to_string_lossy()
                )),
                None => say(format_args!("{process} is live in its own Tracy client")),
            }
            if matches!(own_client, Some(OwnClient::Hidden)) && !settings.join {
                second_trace.call_once(|| tell_of_second_trace(&header, &settings));
            }
            settings
                .wait
                .inspect(|&limit| viewing::wait_for_viewer(view, limit));
        }
        let began = os::now();
        let outputs = Box::leak(Box::new(Outputs::open(
            &settings,
            &header,
            live.map(|(view, _)| view),
            began,
        )));
        let threads = &*Box::leak(Box::new(Threads::new(outputs)));
        let tell = |stack: &Stack| {
            threads.current().emit(&Record::Stack(stack));
            crate::threads::note_work();
        };
        Self {
            began,
            reporter,
            outputs,
            threads,
            queues: Queues::new(threads, &header),
            objects: Objects::new(),
            devices: Devices::new(header.budget_ppm > 0),
            names: Names::new(settings.kernels.clone()),
            maps: Maps::default(),
            stacks: settings.stacks.then(|| Stacks::new(python, tell)),
            uploads: settings.hash_transfers.then(Uploads::default),
            metrics: Metrics::default(),
            budget: Budget::new(header.budget_ppm, began),
            builds: Mutex::default(),
            has_objects: false.into(),
            keeps_profiling: false.into(),
            next_checkpoint: 1.into(),
            second_trace,
            settings,
            header,
        }
    }

    pub fn tell_of_second_trace(&self) {
        if self.outputs.view.is_some() {
            self.second_trace
                .call_once(|| tell_of_second_trace(&self.header, &self.settings));
        }
    }

    /// Saves what would otherwise die with the process. Unless it `concludes`, the breakdown stays as it was.
    pub fn checkpoint(&self, concludes: bool) {
        // A signal handler that calls `exit` would wait for ever for the summary's lock.
        os::uninterrupted(|| {
            self.threads.flush_timeline(false);
            self.outputs
                .timeline
                .as_ref()
                .inspect(|timeline| timeline.catch_up(os::now()));
            self.reporter
                .checkpoint(os::now().since(self.began), |news, is_stored| {
                    // Our own thread does what takes long, so that the program's need not.
                    if self.threads.gather(news, false) && os::background::is_our_thread() {
                        self.outputs.analysis.catch_up();
                        let excerpts = lock(&self.outputs.excerpts).clone();
                        excerpts.iter().for_each(|excerpt| excerpt.catch_up());
                    }
                    if is_stored && concludes {
                        self.outputs.analysis.conclude(news, None);
                    }
                });
        });
    }

    /// A thread that has submitted `commands` so far has waited. A short-lived worker may now call
    /// `_exit`, so each fourfold growth gets a checkpoint: ten in a million commands.
    #[inline]
    pub fn needs_checkpoint(&self, commands: u64) -> bool {
        let is_due = commands >= self.next_checkpoint.load(Relaxed);
        if is_due {
            self.next_checkpoint.fetch_max(commands * 4, Relaxed);
        }
        is_due
    }

    /// Releases the events of all finished commands, which may hold references to other objects.
    pub fn let_go_of_finished(&self) {
        os::locks::guarded(|| self.queues.collect(Pass::Thorough));
    }
}

fn tell_of_second_trace(Header { process, .. }: &Header, settings: &Settings) {
    let remedy = match settings.join {
        true => "--join needs that client to be there at the first OpenCL call",
        false => "for one, use `tracy-opencl run --join`",
    };
    say(format_args!(
        "{process} has a Tracy client of its own too, so there are two traces; {remedy}"
    ));
}
