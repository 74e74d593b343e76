//! What all threads of a view share.
//!
//! The bundled client is never torn down. The program's own is: at exit, and with a manual lifetime
//! at any moment. So it is not called once the view has let go of it, nor in that case by our own threads.

use std::ffi::CStr;
use std::net::TcpListener;
use std::num::NonZeroU32;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};

use os::locks::{lock, lock_patiently};
use record::Timing;
use record::viewer::{BYTES_MOVED, IN_FLIGHT};
use tables::TracyCLClient;

use super::commands::Queues;
use super::host::Host;
use super::memory::Blocks;
use super::metrics::Metrics;
use super::stacks::Stacks;
use crate::bundled;
use crate::client::{Client, LACKS_FUNCTIONS};
use crate::notices::Audience;
use crate::shedding::{ITEM_BYTES, Load};
use crate::tracy::Tracy;

/// A queue's number, and commands of it that are over, by id.
pub(super) type TimedCommands = (u32, Vec<(u64, Option<Timing>)>);

pub struct View {
    pub tracy: Tracy,
    /// The client is the program's own.
    pub is_joined: bool,
    pub(super) host: Host,
    pub(super) queues: Queues,
    pub(super) blocks: Blocks,
    pub(super) stacks: Stacks,
    pub(super) metrics: Metrics,
    pub(super) in_flight: AtomicI64,
    pub(super) bytes_moved: AtomicI64,
    /// What our own threads have found, and must leave to one of the program's.
    pub(super) delegated: Mutex<Vec<TimedCommands>>,
    pub(super) is_update_due: AtomicBool,
    /// Held while the view is updated. It has the caveat, until that has been sent.
    updating: Mutex<Option<String>>,
    /// The viewer that has been told how things stand.
    initialized_viewer: AtomicU64,
    is_closed: AtomicBool,
    has_let_go: AtomicBool,
}

impl View {
    /// Starts the bundled client. Every viewer gets the `caveat`, in its information window.
    pub fn start(
        listener: TcpListener,
        buffer: Option<NonZeroU32>,
        leak_checker: os::LeakChecker,
        caveat: Option<String>,
    ) -> Result<Self, String> {
        let (table, with_stack) = (::client::table(), ::client::zone_begin_with_stack());
        // SAFETY: these are the functions of the client that is linked in.
        let host = unsafe { Host::from_table(&table, with_stack) }.ok_or(LACKS_FUNCTIONS)?;
        ::client::serve_no_files();
        let client = bundled::start(listener, buffer, leak_checker)?;
        Ok(Self::new(client, host, false, caveat))
    }

    /// Uses the program's own client, which must be kept loaded.
    ///
    /// # Safety
    /// As for [`Client::from_table`].
    pub unsafe fn join(table: &TracyCLClient, caveat: Option<String>) -> Result<Self, String> {
        // Its own call stacks are not asked for: its symbol thread can crash while the program exits.
        // SAFETY: the caller vouches for the table.
        let (client, host) = unsafe { (Client::from_table(table)?, Host::from_table(table, None)) };
        let host = host.ok_or(LACKS_FUNCTIONS)?;
        if !os::claim(client.address()) {
            return Err("a copy of tracy-opencl's library uses it already".into());
        }
        let client = os::matching_tracy_rate(|| client);
        Ok(Self::new(client, host, true, caveat))
    }

    fn new(client: Client, host: Host, is_joined: bool, caveat: Option<String>) -> Self {
        let view = Self {
            tracy: Tracy::new(client, Audience::LauncherUser),
            updating: Mutex::new(caveat),
            is_joined,
            host,
            queues: Queues::default(),
            blocks: Blocks::default(),
            stacks: Stacks::default(),
            metrics: Metrics::default(),
            in_flight: 0.into(),
            bytes_moved: 0.into(),
            delegated: Mutex::default(),
            is_update_due: false.into(),
            initialized_viewer: 0.into(),
            is_closed: false.into(),
            has_let_go: false.into(),
        };
        view.update();
        view
    }

    /// Whether [`Record::Calling`](record::Record::Calling) would be of use.
    #[inline]
    pub fn has_viewer(&self) -> bool {
        !self.is_closed() && self.tracy.client.is_recording()
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    pub(super) fn may_call_client(&self) -> bool {
        !self.is_joined || !(self.has_let_go.load(Relaxed) || self.is_excluded_thread())
    }

    /// Such a client may be shut down between any two calls, so only the program's threads call it.
    pub fn has_manual_lifetime(&self) -> bool {
        self.tracy.client.has_manual_lifetime()
    }

    fn is_excluded_thread(&self) -> bool {
        self.has_manual_lifetime() && os::background::is_our_thread()
    }

    /// Call it a few times a second.
    pub fn update(&self) {
        if self.is_excluded_thread() {
            return self.is_update_due.store(true, Relaxed);
        }
        let mut caveat = lock(&self.updating);
        if !self.is_closed() && self.tracy.client.current_run().is_some() {
            caveat.take().inspect(|text| self.host.add_app_info(text));
            self.initialize_viewer();
            self.queues.update(&self.tracy);
            self.metrics.plot(|name, value| {
                if self.plot(name, value) {
                    self.tracy.client.account(Load::Calls, ITEM_BYTES);
                }
            });
            self.tracy.update();
        }
    }

    /// Tells a new viewer how to draw the plots, and of the memory that was allocated before it came.
    fn initialize_viewer(&self) {
        if let Some(viewer) = self.tracy.client.connection()
            && self.initialized_viewer.swap(viewer.get(), Relaxed) != viewer.get()
        {
            self.host.configure_plot(IN_FLIGHT, false);
            self.host.configure_plot(BYTES_MOVED, true);
            self.blocks.tell_all(&self.tracy.client, &self.host);
        }
    }

    /// Sends nothing new from now on, so that threads that go on cannot keep the viewer waiting.
    pub fn close(&self) {
        let _updating = lock_patiently(&self.updating);
        if !self.is_closed.swap(true, Relaxed) && !self.is_excluded_thread() {
            self.queues.close(&self.tracy);
            self.tracy.finish();
        }
    }

    /// After [`View::close`]: not even the zones of calls that are under way are ended any more.
    pub fn let_go(&self) {
        self.has_let_go.store(true, Relaxed);
    }

    /// Call it at the end, whether or not a viewer is still there.
    pub fn tell_what_was_left_out(&self) {
        self.tracy.tell_what_was_left_out();
    }

    /// Returns whether the client was given the point.
    pub(super) fn plot(&self, name: &'static CStr, value: i64) -> bool {
        let is_sent = self.has_viewer() && !self.tracy.client.shedding.sheds(Load::Calls);
        if is_sent {
            self.host.plot(name, value);
        }
        is_sent
    }
}
