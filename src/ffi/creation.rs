//! Makes a context from the tables that a C program hands over.

use std::sync::Once;
use std::time::Duration;

use live::bundled;
use live::client::Client;
use tables::{TracyCLClient, TracyCLLoader};
use timing::Loader;
use timing::driver::Handle;

use crate::Error;
use crate::context::Context;
use crate::engine::Started;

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
    let (own, loader) = unsafe {
        (
            wanted.map(|_| Client::from_table(client)),
            Loader::from_table(loader),
        )
    };
    let own = own.transpose().map_err(Error::Client)?;
    let start = || -> Result<Started, String> {
        match own {
            Some(client) => Ok((os::matching_tracy_rate(|| client), || {})),
            None => Ok((bundled::start_as_configured(leak_checker)?, || {
                bundled::finish(Duration::MAX);
            })),
        }
    };
    // SAFETY: the caller vouches for the handles.
    let context = unsafe {
        Context::new(
            (wanted, start),
            loader.ok_or(Error::NoPlatform)?,
            context,
            device,
        )
    }?;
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
