//! Makes a context from the tables that a C program hands over.

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::sync::{Mutex, Once};
use std::time::Duration;

use live::bundled;
use live::client::Client;
use tables::{TracyCLClient, TracyCLLoader, typed};
use timing::Loader;
use timing::driver::Handle;

use crate::Error;
use crate::context::Context;
use crate::engine::{self, Started};

type AtExit = extern "C" fn(extern "C" fn()) -> c_int;

/// # Safety
/// The tables must hold the functions that their fields name, and each handle be null or live.
pub unsafe fn create_context(
    client: &TracyCLClient,
    loader: &TracyCLLoader,
    context: Handle,
    device: Handle,
) -> Result<Context, Error> {
    static TELL_OF_SECOND_CLIENT: Once = Once::new();
    let (wanted, leak_checker) = (client.address(), os::LeakChecker::find());
    // SAFETY: the caller vouches for the tables.
    let own = wanted.map(|_| unsafe { Client::from_table(client) });
    let own = own.transpose().map_err(Error::Client)?;
    let start = || -> Result<Started, String> {
        match own {
            Some(client) => Ok((os::matching_tracy_rate(|| client), || {})),
            None => Ok((bundled::start_as_configured(leak_checker)?, finish_bundled)),
        }
    };
    // SAFETY: as above.
    let loader = unsafe { Loader::from_table(loader) }.ok_or(Error::NoPlatform)?;
    // SAFETY: the caller vouches for the handles.
    let context = unsafe { Context::new((wanted, start), loader, context, device) }?;
    // SAFETY: that is the function's type.
    if let Some(at_exit) = unsafe { typed::<AtExit>(client.at_exit) } {
        stop_with(at_exit);
    }
    context.with(|gpu| {
        if wanted.is_some_and(|wanted| wanted != gpu.tracy.client.address()) {
            TELL_OF_SECOND_CLIENT.call_once(|| {
                os::say(
                    "this process has two Tracy clients, and device zones go to the one in use when the \
                     first context was created; share one client, and link its host with -rdynamic",
                );
            });
        }
    });
    Ok(context)
}

fn finish_bundled() {
    if os::is_too_late() {
        os::say("a viewer may lack the last zones, since Windows ended the client's threads first");
    } else {
        bundled::finish(Duration::MAX);
    }
}

/// Has the engine stop among the exit handlers of each module that creates a context. The first does it.
fn stop_with(at_exit: AtExit) {
    static KNOWN: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
    if os::locks::lock(&KNOWN).insert(at_exit as usize) {
        // Unloading the module would run them too.
        os::keep_loaded(at_exit as *const _);
        at_exit(engine::stop_at_exit);
    }
}
