//! Turns the tables that a C program hands over into the engine's own.

use std::sync::Once;
use std::time::Duration;

use live::bundled;
use live::client::{Client, GpuCalls, Messages, Viewers};
use timing::ContextCalls;
use timing::driver::{Driver, Handle};

use super::{TRACY_OPENCL_MODULE_ON_DEMAND, TracyCLClient, TracyCLFunction, TracyCLLoader};
use crate::Error;
use crate::engine::{Context, Started};

/// # Safety
/// The tables must hold the functions that their fields name, and each handle be null or live.
pub unsafe fn create_context(
    client: &TracyCLClient,
    loader: &TracyCLLoader,
    context: Handle,
    device: Handle,
) -> Result<Context, Error> {
    static TELL_OF_SECOND_CLIENT: Once = Once::new();
    // SAFETY: the caller vouches for the tables.
    let (own, functions) = unsafe {
        (
            own_client(client).map_err(Error::Client)?,
            opencl_functions(loader),
        )
    };
    let (wanted, leak_checker) = (own.as_ref().map(Client::address), os::LeakChecker::find());
    let start = || -> Result<Started, String> {
        match own {
            Some(client) => Ok((os::matching_tracy_rate(|| client), || {})),
            None => Ok((bundled::start_as_configured(leak_checker)?, || {
                bundled::finish(Duration::MAX);
            })),
        }
    };
    // SAFETY: the caller vouches for the handles.
    let context =
        unsafe { Context::new(start, functions.ok_or(Error::NoPlatform)?, context, device) }?;
    if wanted.is_some_and(|wanted| wanted != context.gpu.tracy.client.address()) {
        TELL_OF_SECOND_CLIENT.call_once(|| {
            os::say(
                "this process has two Tracy clients, and device zones go to the one in use when the \
                 first context was created; share one client, and link its host with -rdynamic",
            );
        });
    }
    Ok(context)
}

/// `None` if the program has no client.
unsafe fn own_client(table: &TracyCLClient) -> Result<Option<Client>, String> {
    if table.emit_gpu_new_context_serial.is_none() {
        return Ok(None);
    }
    let module_is_on_demand = table.flags & TRACY_OPENCL_MODULE_ON_DEMAND != 0;
    // SAFETY: each field holds the function that it is named after.
    unsafe {
        let viewers = match (table.only_on_demand.is_some(), module_is_on_demand) {
            (false, false) => Viewers::One,
            (true, true) => (typed(table.emit_zone_text_fmt).map(Viewers::Guessed))
                .or(typed(table.connection_id).map(Viewers::Counted))
                .ok_or(String::from(
                    "on-demand Tracy 0.13 can tell one viewer from the next only in C++; create the \
                     context in a C++ file that can include Tracy.hpp, or use Tracy 0.14 or later",
                ))?,
            (true, false) => return Err(String::from("Tracy's client was built with TRACY_ON_DEMAND, and this module without; define it for both")),
            (false, true) => return Err(String::from("this module was built with TRACY_ON_DEMAND, and Tracy's client without; define it for both")),
        };
        let messages = typed(table.emit_log_string)
            .map(Messages::Log)
            .or(typed(table.emit_message_c).map(Messages::Colored));
        let (gpu, messages) = gpu_calls(table).zip(messages).ok_or(String::from(
            "the program's Tracy client lacks functions that are needed; use Tracy 0.13.1 or later",
        ))?;
        Client::new(gpu, messages, viewers, typed(table.profiler_started)).map(Some)
    }
}

unsafe fn gpu_calls(table: &TracyCLClient) -> Option<GpuCalls> {
    // SAFETY: each field holds the function that it is named after.
    unsafe {
        Some(GpuCalls {
            new_context: typed(table.emit_gpu_new_context_serial)?,
            context_name: typed(table.emit_gpu_context_name_serial)?,
            zone_begin: typed(table.emit_gpu_zone_begin_serial)?,
            zone_begin_call_stack: typed(table.emit_gpu_zone_begin_callstack_serial)?,
            zone_end: typed(table.emit_gpu_zone_end_serial)?,
            time: typed(table.emit_gpu_time_serial)?,
            time_sync: typed(table.emit_gpu_time_sync_serial)?,
            connected: typed(table.connected)?,
        })
    }
}

unsafe fn opencl_functions(table: &TracyCLLoader) -> Option<(Driver, ContextCalls)> {
    // SAFETY: each field holds the function that it is named after.
    unsafe {
        let driver = Driver {
            retain_event: typed(table.retain_event)?,
            release_event: typed(table.release_event)?,
            get_event_info: typed(table.get_event_info)?,
            get_event_profiling_info: typed(table.get_event_profiling_info)?,
        };
        let calls = ContextCalls {
            get_platform_ids: typed(table.get_platform_ids)?,
            get_device_info: typed(table.get_device_info)?,
            get_platform_info: typed(table.get_platform_info),
            get_context_info: typed(table.get_context_info)?,
            retain_context: typed(table.retain_context)?,
            release_context: typed(table.release_context)?,
            create_queue: typed(table.create_command_queue)?,
            release_queue: typed(table.release_command_queue)?,
            flush: typed(table.flush)?,
            create_buffer: typed(table.create_buffer)?,
            release_buffer: typed(table.release_mem_object)?,
            enqueue_write: typed(table.enqueue_write_buffer)?,
            enqueue_marker: typed(table.enqueue_marker_with_wait_list),
            create_user_event: typed(table.create_user_event),
            set_user_event: typed(table.set_user_event_status),
        };
        Some((driver, calls))
    }
}

/// # Safety
/// `F` must be the type of the function.
unsafe fn typed<F>(function: TracyCLFunction) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<TracyCLFunction>()) };
    // SAFETY: the caller vouches for the type.
    function.map(|function| unsafe { std::mem::transmute_copy(&function) })
}
