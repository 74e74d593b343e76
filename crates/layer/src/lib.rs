//! The loader layer: it intercepts, times and records the OpenCL calls of programs that nobody annotated.
//!
//! `functions` stands in for every OpenCL function, and `hooks` do what is particular to one. A `call`
//! becomes a record, which `threads` hand to the `reader` and to the live view. `queues` time the
//! commands that `sampling` has chosen. `life` starts and ends it all. A loader reaches the layer through
//! `entry`, or through `diverting` if it ignores layers.

mod applying;
mod arguments;
mod boundary;
mod call;
mod devices;
mod diverting;
mod entry;
mod functions;
mod hooks;
mod layer;
mod library;
mod life;
mod objects;
mod programs;
mod python;
mod queues;
mod reader;
mod sampling;
mod saving;
mod threads;
mod transfers;
mod viewing;
mod zones;
