//! How a program is run and watched.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result};

use crate::{Tracy, find_server};

#[derive(Clone, Debug)]
enum ServerChoice {
    Found,
    Binary(PathBuf),
    Standalone,
}

/// Settings for a [`Program`](crate::Program) and its [`Viewer`](crate::Viewer)s.
///
/// The default is Tracy 0.15, its real server, whole zone trees and a limit of two minutes.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) tracy: Tracy,
    pub(crate) keep_zones: bool,
    pub(crate) time_limit: Duration,
    pub(crate) output: Option<PathBuf>,
    pub(crate) port: Option<u16>,
    server: ServerChoice,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tracy: Tracy::default(),
            keep_zones: true,
            time_limit: Duration::from_secs(120),
            output: None,
            port: None,
            server: ServerChoice::Found,
        }
    }
}

impl Options {
    pub fn new() -> Self {
        Self::default()
    }

    /// The client's version. Only the default one has a packaged server, so for an older one the
    /// kit is the viewer, until [`server`](Self::server) names one.
    pub fn tracy(self, tracy: Tracy) -> Self {
        let server = match self.server {
            ServerChoice::Found if tracy != Tracy::default() => ServerChoice::Standalone,
            chosen => chosen,
        };
        Self {
            tracy,
            server,
            ..self
        }
    }

    /// Uses no real server: the kit is the viewer, and nothing is saved.
    pub fn standalone(self) -> Self {
        Self {
            server: ServerChoice::Standalone,
            ..self
        }
    }

    /// Uses this capture server.
    pub fn server(self, binary: impl Into<PathBuf>) -> Self {
        Self {
            server: ServerChoice::Binary(binary.into()),
            ..self
        }
    }

    /// Checks every rule but keeps no zones, plot points or allocations, only totals and messages.
    ///
    /// The real server still keeps everything, so add [`standalone`](Self::standalone) to bound memory.
    pub fn counting(self) -> Self {
        Self {
            keep_zones: false,
            ..self
        }
    }

    /// How long after its start a wait on the program or a viewer fails.
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Has the server save its capture there, not in a temporary directory.
    pub fn output(self, capture: impl Into<PathBuf>) -> Self {
        Self {
            output: Some(capture.into()),
            ..self
        }
    }

    /// Expects the client on a port that it learns some other way, so `TRACY_PORT` is not set.
    pub fn port(self, port: u16) -> Self {
        Self {
            port: Some(port),
            ..self
        }
    }

    pub(crate) fn server_binary(&self) -> Result<Option<PathBuf>> {
        match &self.server {
            ServerChoice::Found => Ok(Some(
                find_server(self.tracy)?.context("there is no Tracy server")?,
            )),
            ServerChoice::Binary(binary) => Ok(Some(binary.clone())),
            ServerChoice::Standalone => Ok(None),
        }
    }
}
