//! The loader layer: it traces OpenCL programs that nobody annotated.
//!
//! `calls` stands in for every OpenCL function. Host calls are recorded by `call`, commands go
//! through `enqueue` to the library's engine, and `layer` owns the outputs.

#![cfg(feature = "tracy-0-15")]

mod allocator;
mod arguments;
mod call;
mod calls;
mod devices;
mod ending;
mod enqueue;
mod entry;
mod hiding;
mod info_names;
mod layer;
mod live;
mod names;
mod objects;
mod polls;
mod queues;
mod recent;
mod sampling;
mod signals;
mod tallies;
mod threads;
