//! The layer's state in a process, made at the first OpenCL call.

use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::AtomicBool;

use live::bundled;
use live::view::View;
use os::{LeakChecker, say};
use record::Header;
use recording::Origin;
use recording::channel::{Greeting, Sender};
use settings::{LogTarget, Settings, job};
use stacks::{Python, Stacks};
use timing::Pass;

use crate::applying::Applying;
use crate::devices::Devices;
use crate::objects::Objects;
use crate::programs::Names;
use crate::queues::Queues;
use crate::sampling::Sampling;
use crate::threads::Threads;
use crate::transfers::{Hashing, Maps};
use crate::viewing::{AtExit, OwnClient};
use crate::{reader, viewing};

pub struct Layer {
    pub settings: Settings,
    pub header: Header,
    pub sender: Sender,
    pub view: Option<&'static View>,
    /// On Windows, where each module has its own, that of the module which has the program's client.
    pub programs_at_exit: Option<AtExit>,
    pub threads: &'static Threads,
    pub sampling: &'static Sampling,
    pub queues: Queues,
    pub objects: Objects,
    pub devices: Devices,
    pub names: Names,
    pub maps: Maps,
    pub applying: Option<Applying>,
    pub stacks: Option<Stacks>,
    pub hashing: Option<Hashing>,
    /// The program has done more than ask about platforms and devices.
    pub has_objects: AtomicBool,
    second_trace: Once,
}

/// What the layer starts from. Finding it takes the dynamic linker's lock.
pub struct Surroundings {
    settings: (Settings, Vec<String>),
    reader: Option<PathBuf>,
    own_client: Option<OwnClient>,
    leak_checker: LeakChecker,
    python: Option<Python>,
}

impl Surroundings {
    pub fn find() -> Self {
        let (settings, errors) = Settings::from_env();
        Self {
            reader: reader::find(&settings),
            own_client: settings.live.then(|| OwnClient::find(settings.join)),
            leak_checker: LeakChecker::find(),
            python: settings.stacks.then(Python::find).flatten(),
            settings: (settings, errors),
        }
    }
}

impl Layer {
    /// It says why if there is nowhere to put records.
    pub fn start(found: Surroundings) -> Option<Self> {
        let ((settings, errors), own_client) = (found.settings, found.own_client);
        errors.iter().for_each(say);
        let header = settings.header(job::this_process());
        let live =
            own_client.and_then(|own| viewing::start(&settings, &header, own, found.leak_checker));
        let (view, address) = live.unzip();
        let view = view.map(|view| &*Box::leak(Box::new(view)));
        let (address, process) = (address.flatten(), &header.process);
        let greeting = Greeting {
            origin: Origin {
                header: header.clone(),
                clock: os::clock_id(),
                clock_rate: os::clock_rate(),
                run: settings.run_name(),
                job: job::name(),
                ..Origin::default()
            },
            has_view: view.is_some(),
            port: address.map(|address| address.port()),
            python: found.python.as_ref().and_then(Python::interpreter),
        };
        // Before the wait for a viewer, since `--capture` hears of the port through the reader.
        let sender = reader::connect(found.reader.as_deref(), &settings, &greeting);
        let tell = |error| say!("{process} is not traced: {error}");
        let sender = sender.map_err(tell).ok()?;
        let second_trace = Once::new();
        if let Some(view) = view {
            let version = bundled::VIEWER.to_string_lossy();
            match address {
                Some(address) => say!("{process} is live at {address} for Tracy {version}"),
                None => say!("{process} is live in its own Tracy client"),
            }
            if matches!(own_client, Some(OwnClient::Hidden)) && !settings.join {
                second_trace.call_once(|| tell_of_second_trace(&header, &settings));
            }
            settings
                .wait
                .inspect(|&limit| viewing::wait_for_viewer(view, limit));
        }
        let began = os::now();
        sender.begin(began);
        let log = (settings.log == Some(LogTarget::Stderr))
            .then(|| log::Lines::new(began, settings.window));
        let threads = &*Box::leak(Box::new(Threads::new(sender.clone(), view, log)));
        let sampling = Sampling::new(&header, settings.allows_counting(), began);
        let sampling = &*Box::leak(Box::new(sampling));
        Some(Self {
            sender,
            view,
            programs_at_exit: own_client.and_then(OwnClient::at_exit),
            threads,
            sampling,
            queues: Queues::new(threads, sampling, &header),
            objects: Objects::new(),
            devices: Devices::default(),
            names: Names::new(settings.kernels.clone()),
            maps: Maps::default(),
            applying: settings.apply.as_deref().and_then(Applying::read),
            stacks: settings.stacks.then(|| Stacks::new(found.python)),
            hashing: settings.hash_transfers.then(Hashing::default),
            has_objects: false.into(),
            second_trace,
            settings,
            header,
        })
    }

    /// Whether [`Record::Calling`](record::Record::Calling) would be of use.
    #[inline]
    pub fn has_viewer(&self) -> bool {
        self.view.is_some_and(View::has_viewer)
    }

    pub fn tell_of_second_trace(&self) {
        if self.view.is_some() {
            self.second_trace
                .call_once(|| tell_of_second_trace(&self.header, &self.settings));
        }
    }

    /// Releases the events of all finished commands, which may hold references to other objects.
    pub fn release_finished(&self) {
        self.queues.collect(Pass::Thorough);
    }
}

fn tell_of_second_trace(Header { process, .. }: &Header, settings: &Settings) {
    let remedy = match settings.join {
        true => "--join needs that client to be there at the first OpenCL call",
        false => "for one, use `tracy-opencl run --join`",
    };
    say!("{process} has a Tracy client of its own too, so there are two traces; {remedy}");
}
