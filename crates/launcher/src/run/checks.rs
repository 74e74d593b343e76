//! What is better refused before the program starts than found out after it ends.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use os::is_stream;
use record::text::escape_path;
use recording::Origin;
use settings::LogTarget;
use settings::{FilePattern, Settings, job};

/// Every output can be written. Nothing is created or changed.
pub fn outputs(
    settings: &Settings,
    capture: Option<&FilePattern>,
    page: Option<&FilePattern>,
) -> Result<()> {
    let log = match &settings.log {
        Some(LogTarget::File(pattern)) => Some(pattern),
        _ => None,
    };
    let outputs = [
        ("summary", settings.summary.as_ref()),
        ("timeline", settings.timeline.as_ref()),
        ("log", log),
        ("capture", capture),
        ("page", page),
    ];
    let (process, here) = (
        job::this_process(),
        std::env::current_dir().unwrap_or_default(),
    );
    let mut files = Vec::new();
    for (what, pattern) in outputs {
        let Some(path) = pattern.map(|pattern| here.join(pattern.expand(&process))) else {
            continue;
        };
        let shown = escape_path(&path);
        writable(&path).with_context(|| format!("cannot write the {what} to {shown}"))?;
        if is_stream(&path) {
            // The capture tool deletes its output before it writes it.
            ensure!(
                what != "capture",
                "cannot write the capture to {shown}: it must be a regular file"
            );
        } else if let Some((other, _)) = files.iter().find(|(_, other)| *other == path) {
            bail!("the {other} and the {what} cannot both go to {shown}");
        }
        files.push((what, path));
    }
    Ok(())
}

/// Makes the recording's folder ready. It removes an earlier recording, so it comes last.
pub fn recording(settings: &Settings) -> Result<()> {
    let Some(folder) = &settings.record else {
        return Ok(());
    };
    let (header, run, job) = (
        settings.header(job::this_process()),
        settings.run_name(),
        job::name(),
    );
    recording::folder::prepare(
        folder,
        &Origin {
            header,
            run,
            job,
            ..Origin::default()
        },
    )
    .and_then(|()| os::launch::may_write(folder))
    .with_context(|| format!("cannot record in {}", escape_path(folder)))
}

fn writable(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(_) if is_stream(path) => os::launch::may_write(path),
        Ok(_) => std::fs::OpenOptions::new().write(true).open(path).map(drop),
        Err(error)
            if error.kind() != io::ErrorKind::NotFound || path.to_string_lossy().ends_with('/') =>
        {
            Err(error)
        }
        Err(_) if !path.with_file_name("").exists() => {
            Err(io::Error::other("its folder does not exist"))
        }
        Err(_) => tempfile::tempfile_in(path.with_file_name(""))
            .map(drop)
            .map_err(|error| error.kind().into()),
    }
}

/// The address is this machine's, and a port that the user named is free.
pub fn listening(settings: &Settings, port_is_explicit: bool) -> Result<()> {
    if !settings.live {
        return Ok(());
    }
    // Ranks share one --port and count up from it, so a sibling may rightly hold it already.
    let port = if port_is_explicit && !job::has_sibling_ranks() {
        settings.port
    } else {
        0
    };
    match TcpListener::bind(SocketAddr::new(settings.listen, port)) {
        Ok(_) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => {
            bail!(
                "port {port} is in use on {}: choose another --port, or leave it out to take a free one",
                settings.listen
            )
        }
        Err(error) if port == 0 => bail!(
            "cannot listen on {}: {error}; change --listen, or use --no-live",
            settings.listen
        ),
        Err(error) => bail!(
            "cannot listen on port {port} of {}: {error}",
            settings.listen
        ),
    }
}
