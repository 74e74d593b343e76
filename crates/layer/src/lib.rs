//! The loader layer: it traces OpenCL programs that nobody annotated.
//!
//! `calls` stands in for every OpenCL function. `call`, `objects` and `queues` make records of what
//! happens, `threads` hands them on, and `consumers` names the outputs that take them.

mod arguments;
mod budget;
mod build_callbacks;
mod building;
mod call;
mod calls;
mod collector;
mod consumers;
mod costs;
mod counted_calls;
mod counting;
mod devices;
mod enqueue;
mod entry;
mod forked_python;
mod hiding;
mod kernel_source;
mod kernels;
mod layer;
mod library;
mod life;
mod metrics;
mod names;
mod objects;
mod own_client;
mod prices;
mod profiling_switch;
mod program;
mod python;
mod queues;
mod sampling;
mod tariff;
mod threads;
mod transfers;
mod trial;
mod uploads;
mod viewing;
mod zone_names;
mod zones;

#[global_allocator]
static ALLOCATOR: os::Allocator = os::Allocator::new();
