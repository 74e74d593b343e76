//! How `tracy-client`'s client was built, as the linker saw it.

use tables::{TracyCLClient, TracyCLFunction};

use crate::launcher;

pub const TOO_OLD: &str = "on-demand Tracy 0.13 cannot tell one viewer from the next, nor can an older one; \
                           update tracy-client to 0.18.5 or later, or switch `ondemand` off";

pub fn only_on_demand() -> TracyCLFunction {
    os::linked_client().only_on_demand
}

pub fn emit_zone_text_fmt() -> TracyCLFunction {
    os::linked_client().emit_zone_text_fmt
}

os::on_load!(offer);

extern "C" fn offer() {
    let profiler_started = os::linked_client().profiler_started;
    os::locks::guarded(|| {
        launcher::offer_client(&TracyCLClient {
            profiler_started,
            ..super::table()
        })
    });
}
