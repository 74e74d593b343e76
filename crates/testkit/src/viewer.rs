//! One connection to a client.

use std::{
    io::Write,
    net::{Ipv4Addr, Shutdown, TcpStream},
    sync::{Arc, atomic::Ordering::Relaxed},
    thread::JoinHandle,
};

use anyhow::{Context, Result, anyhow, ensure};

use crate::{
    Options, Trace,
    process::lock,
    pump::{self, Shared},
    record::Recorder,
    server::Server,
    wait::Deadline,
    wire::{self, Welcome},
};

/// A viewer that is connected to a client, with or without the real server behind it.
///
/// Ending it requires the server to exit well and save its capture. The rules are left to
/// [`Trace::check_rules`] and [`Trace::check_complete`]. Dropping it kills its server.
pub struct Viewer {
    shared: Arc<Shared>,
    client: TcpStream,
    pump: Option<JoinHandle<Result<()>>>,
    server: Option<Server>,
    deadline: Deadline,
}

impl Viewer {
    /// Connects to the client on that loopback port, waiting until it listens.
    pub fn attach(port: u16, options: &Options) -> Result<Self> {
        Self::connect(
            port,
            options,
            Deadline::after(options.time_limit),
            || Ok(()),
        )
    }

    pub(crate) fn connect(
        port: u16,
        options: &Options,
        deadline: Deadline,
        mut may_yet_listen: impl FnMut() -> Result<()>,
    ) -> Result<Self> {
        let start = |binary: std::path::PathBuf| {
            Server::start(&binary, options.tracy, options.output.as_deref(), deadline)
        };
        let (server, mut link) = options.server_binary()?.map(start).transpose()?.unzip();
        let mut client = deadline.wait_for(&format!("a client on port {port}"), || {
            match TcpStream::connect((Ipv4Addr::LOCALHOST, port)) {
                // A socket that draws the very port that it calls connects to itself.
                Ok(client) if client.local_addr()?.port() != port => Ok(Some(client)),
                _ => may_yet_listen().map(|()| None),
            }
        })?;
        let protocol = options.tracy.protocol();
        client.set_nodelay(true)?;
        client.set_read_timeout(Some(deadline.remaining()))?;
        client.write_all(&wire::greeting(protocol))?;
        let welcome = Welcome::read(&mut client, protocol)?;
        if let Some(link) = &mut link {
            link.write_all(&welcome.raw)?;
        }
        let shared = Arc::new(Shared {
            recorder: Recorder::new(welcome, protocol, options.keep_zones).into(),
            stalled: false.into(),
            leaving: false.into(),
        });
        let pump = Some(pump::start(client.try_clone()?, link, shared.clone())?);
        Ok(Self {
            shared,
            client,
            pump,
            server,
            deadline,
        })
    }

    /// Whether the real server is behind this viewer.
    pub fn has_server(&self) -> bool {
        self.server.is_some()
    }

    /// The trace so far. A name that the client has yet to send reads `???`.
    pub fn trace(&self) -> Trace {
        lock(&self.shared.recorder).snapshot()
    }

    /// Waits until the trace so far has all its names and meets `condition`, and returns it.
    pub fn wait_until(&self, mut condition: impl FnMut(&Trace) -> bool) -> Result<Trace> {
        let met = self.deadline.wait_for("a condition on the trace", || {
            let ended = self.has_ended();
            let recorder = lock(&self.shared.recorder);
            let trace = (ended || Shared::has_all_names(&recorder)).then(|| recorder.snapshot());
            drop(recorder);
            let met = trace.filter(&mut condition);
            ensure!(
                met.is_some() || !ended,
                "the connection ended before the condition held"
            );
            Ok(met)
        });
        met.with_context(|| format!("the trace so far:\n{:.2000}", self.trace().tree()))
    }

    /// Stops reading, so that the client's socket fills up.
    pub fn stall(&self) {
        self.shared.stalled.store(true, Relaxed);
    }

    /// Reads again after [`stall`](Self::stall).
    pub fn resume(&self) {
        self.shared.stalled.store(false, Relaxed);
    }

    /// Leaves while the program runs on, as soon as the names seen so far have come.
    pub fn disconnect(self) -> Result<Trace> {
        self.shared.leaving.store(true, Relaxed);
        self.finish()
    }

    /// Reads until the client ends the connection.
    pub fn finish(mut self) -> Result<Trace> {
        self.resume();
        let ended = self.wait_for_end();
        let trace = self.trace();
        match (ended, trace.check_rules()) {
            (Ok(()), _) => Ok(trace),
            (Err(error), Ok(())) => Err(error),
            (Err(error), Err(broken)) => Err(error.context(broken)),
        }
    }

    fn has_ended(&self) -> bool {
        self.pump.as_ref().is_none_or(JoinHandle::is_finished)
    }

    fn wait_for_end(&mut self) -> Result<()> {
        self.deadline
            .wait_for("the stream to end", || Ok(self.has_ended().then_some(())))?;
        if let Some(pump) = self.pump.take() {
            pump.join()
                .map_err(|_| anyhow!("the stream's reader panicked"))??;
        }
        self.server
            .take()
            .map_or(Ok(()), |server| server.finish(self.deadline))
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.client.shutdown(Shutdown::Both).ok();
        self.resume();
    }
}
