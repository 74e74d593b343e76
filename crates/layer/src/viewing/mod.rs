//! Starts the live view, in the program's own client or in ours.

mod own_client;

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use live::bundled;
use live::view::View;
use os::{HOW_TO_EXPORT, LeakChecker, say};
use record::Header;
use settings::Settings;

pub use own_client::{AtExit, OwnClient};

/// With the address at which it listens, if that is ours to know. It says why if there is none.
pub fn start(
    settings: &Settings,
    header: &Header,
    own: OwnClient,
    leak_checker: LeakChecker,
) -> Option<(View, Option<SocketAddr>)> {
    // A client cannot be started twice, and none runs in a forked child.
    static WAS_STARTED: AtomicBool = AtomicBool::new(false);
    let process = &header.process;
    let caveat = record::viewer::caveat(header).map(|caveat| {
        let calls = match header.is_sampled() {
            true => ", and launches that were left out have no CPU zone",
            false => "",
        };
        format!("tracy-opencl: {caveat}{calls}")
    });
    let start = || {
        if WAS_STARTED.swap(true, Relaxed) {
            return Err("it was forked after its parent had started Tracy's client. All other outputs have it".into());
        }
        let mut port = settings.port;
        if settings.join {
            match join(own, caveat.clone()) {
                Ok(view) => return Ok((view, None)),
                Err(cause) => say!("{process} gets a Tracy client of ours, since {cause}"),
            }
            // That is where the library's client would have listened.
            if matches!(own, OwnClient::OnlyLibrary) {
                let asked = std::env::var("TRACY_PORT").unwrap_or_default();
                port = asked.parse().unwrap_or(port);
            }
        }
        let listener = bundled::listen(settings.listen, port..=u16::MAX)?;
        let address = listener.local_addr().map_err(|error| error.to_string())?;
        View::start(listener, settings.viewer_buffer, leak_checker, caveat)
            .map(|view| (view, Some(address)))
    };
    let tell = |error| say!("{process} has no live view: {error}");
    start().map_err(tell).ok()
}

fn join(own: OwnClient, caveat: Option<String>) -> Result<View, String> {
    match own {
        // SAFETY: the table is of one client, which stays loaded.
        OwnClient::Found(table) => unsafe { View::join(&table, caveat) }
            .map_err(|cause| format!("its own cannot be joined: {cause}")),
        OwnClient::NotConstructed => {
            Err("it calls OpenCL before its own has been constructed".into())
        }
        OwnClient::Hidden => Err(format!(
            "its own does not export its functions: {HOW_TO_EXPORT}"
        )),
        OwnClient::OnlyLibrary | OwnClient::Absent => Err(format!(
            "--join found none in it. If it has one, {HOW_TO_EXPORT}"
        )),
    }
}

pub fn wait_for_viewer(view: &View, limit: Duration) {
    let (began, client) = (Instant::now(), &view.tracy.client);
    let mut has_said_so = false;
    if client.current_run().is_none() {
        return say("--wait holds nothing, since the program has not started its Tracy client yet");
    }
    while !client.may_have_viewer() {
        if began.elapsed() >= limit {
            return say!("no viewer connected within {limit:?}; going on without one");
        }
        if began.elapsed() > Duration::from_secs(1) && !std::mem::replace(&mut has_said_so, true) {
            say!("waiting up to {limit:?} for a viewer");
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    // Otherwise the first enqueue call would have to sit this out.
    client.wait_for_replay();
    view.update();
}
