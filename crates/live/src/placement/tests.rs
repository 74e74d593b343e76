//! Placement, driven as a track drives it, against a model of the server.

mod bench;
mod examples;
mod programs;
mod saturated;
mod server;
