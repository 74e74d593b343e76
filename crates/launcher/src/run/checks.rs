//! What is better refused before the program starts than found out after it ends.

use std::io;
use std::net::TcpListener;
use std::path::Path;

use anyhow::{Context, Result, bail};
use os::is_stream;
use record::text::escape_path;
use recording::Origin;
use settings::{FilePattern, LogTarget, Settings, job};

/// Every output can be written. Nothing is created or changed.
pub fn outputs(
    settings: &Settings,
    capture: Option<&FilePattern>,
    page: Option<&FilePattern>,
) -> Result<()> {
    let outputs = [
        ("summary", settings.summary.as_ref()),
        ("timeline", settings.timeline.as_ref()),
        ("log", settings.log.as_ref().and_then(LogTarget::file)),
        ("capture", capture),
        ("page", page),
    ];
    let process = job::this_process();
    let here = std::env::current_dir().unwrap_or_default();
    let mut files = Vec::new();
    for (what, pattern) in outputs {
        let Some(path) = pattern.map(|pattern| here.join(pattern.expand(&process))) else {
            continue;
        };
        let shown = escape_path(&path);
        writable(&path).with_context(|| format!("cannot write the {what} to {shown}"))?;
        if is_stream(&path) {
            // The capture tool deletes its output before it writes it.
            if what == "capture" {
                bail!("cannot write the capture to {shown}: it must be a regular file");
            }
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
    let origin = Origin {
        header: settings.header(job::this_process()),
        run: settings.run_name(),
        job: job::name(),
        ..Origin::default()
    };
    recording::folder::prepare(folder, &origin)
        .and_then(|()| os::launch::may_write(folder))
        .with_context(|| format!("cannot record in {}", escape_path(folder)))
}

pub fn writable(path: &Path) -> io::Result<()> {
    let folder = path.with_file_name("");
    let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    match path.metadata() {
        Ok(_) if is_stream(path) => os::launch::may_write(path),
        Ok(_) => std::fs::OpenOptions::new().write(true).open(path).map(drop),
        Err(error) if error.kind() != io::ErrorKind::NotFound || names_folder => Err(error),
        Err(_) if !folder.exists() => Err(io::Error::other("its folder does not exist")),
        Err(_) => tempfile::tempfile_in(folder)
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
    let must_be_free = port_is_explicit && !job::has_sibling_ranks();
    let port = if must_be_free { settings.port } else { 0 };
    let address = settings.listen;
    let Err(error) = TcpListener::bind((address, port)) else {
        return Ok(());
    };
    match error.kind() {
        io::ErrorKind::AddrInUse => bail!(
            "port {port} is in use on {address}: choose another --port, or leave it out to take a free one"
        ),
        _ if port == 0 => {
            bail!("cannot listen on {address}: {error}; change --listen, or use --no-live")
        }
        _ => bail!("cannot listen on port {port} of {address}: {error}"),
    }
}
