//! `report --serve` and `report --capture`: recordings, as one trace in Tracy.

mod saving;
mod sending;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use os::say;
use playback::{VIEWERS, ViewerError};
use settings::DEFAULT_PORT;

use crate::cli::ReportOptions;
use crate::stored::Inputs;
use saving::Saver;
use sending::Playlist;
pub use sending::Recorded;

/// The viewers that the options ask for.
pub struct Viewers {
    listener: Option<TcpListener>,
    saver: Option<Saver>,
}

impl Viewers {
    /// It refuses what it can before the recordings are replayed, which may take long.
    pub fn prepare(options: &ReportOptions, inputs: &Inputs) -> Result<Option<Self>> {
        if !options.serve && options.capture.is_none() {
            return Ok(None);
        }
        ensure!(
            inputs.summaries == 0,
            "--serve and --capture need recordings, and a summary holds only totals: use `run --record`"
        );
        Ok(Some(Self {
            listener: options.serve.then(|| listen(options)).transpose()?,
            saver: options.capture.as_ref().map(Saver::new).transpose()?,
        }))
    }

    /// `folder` is the temporary one in which the report's outputs claim their names.
    pub fn show(self, recordings: &[Recorded<'_>], folder: Option<&Path>) -> Result<()> {
        let playlist = Playlist::survey(recordings)?;
        if let Some((saver, folder)) = self.saver.zip(folder) {
            saver.save(&playlist, folder).context("no capture")?;
        }
        self.listener
            .map_or(Ok(()), |listener| serve(&listener, &playlist))
    }
}

fn listen(options: &ReportOptions) -> Result<TcpListener> {
    let address = options.listen.unwrap_or(Ipv4Addr::LOCALHOST.into());
    let ports = options
        .port
        .map_or(DEFAULT_PORT..=u16::MAX, |port| port..=port);
    for port in ports.clone() {
        match TcpListener::bind((address, port)) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => {}
            bound => {
                return bound.with_context(|| format!("cannot listen on port {port} of {address}"));
            }
        }
    }
    let port = ports.start();
    bail!(
        "port {port} is in use on {address}: choose another --port, or leave it out to take a free one"
    )
}

/// Ends once a viewer has had the whole trace, as a program would.
fn serve(listener: &TcpListener, playlist: &Playlist<'_>) -> Result<()> {
    let (address, versions) = (listener.local_addr()?, VIEWERS.join(", "));
    say!("connect a Tracy viewer ({versions}) to {address}");
    loop {
        let socket = match listener.accept() {
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => continue,
            accepted => accepted.context("cannot accept a viewer")?.0,
        };
        match playlist
            .send(socket)
            .map_err(anyhow::Error::downcast::<ViewerError>)
        {
            Ok(()) => break,
            Err(Ok(cause)) => say!("{cause}. Waiting for another on {address}"),
            Err(Err(error)) => return Err(error),
        }
    }
    say("the viewer has the whole trace");
    Ok(())
}
