//! Runs a kernel of ours on a device, as a saved launch that has no arguments of its own.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use replay::{Device, Session};
use saved::{Folder, Launch, Part, Program};

/// `source` defines the kernel `own`. Each trial gives it its buffers, and `folder` is an empty one.
pub fn open(replayer: Command, device: &Device, source: &str, folder: &Path) -> Result<Session> {
    let part = Part {
        file: "own.cl".into(),
        ..Part::default()
    };
    fs::write(folder.join(&part.file), source)?;
    let launch = Launch {
        version: saved::VERSION,
        kernel: "own".into(),
        global: vec![1],
        program: Program {
            parts: vec![part],
            link_options: None,
        },
        finished: true,
        device: device.identity.clone(),
        ..Launch::default()
    };
    Folder {
        path: folder.into(),
        launch,
    }
    .write_manifest()?;
    Ok(Session::open(replayer, folder, None)?)
}
