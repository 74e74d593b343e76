//! The launcher and the layer from end to end: with the real server, on PoCL, and on the scripted
//! driver for what PoCL cannot do.
//!
//! `python3` needs the packages of `tests/requirements.txt`, and those of Perfetto's reader.

mod breakdown;
mod diverting;
mod endings;
mod files;
mod findings;
mod habits;
mod harm;
mod hiding;
mod idle;
mod inspecting;
mod joining;
mod kernels;
mod loading;
mod metrics;
mod overhead;
mod own_code;
mod page;
mod playback;
mod problems;
mod processes;
mod reader;
mod real_programs;
mod recording;
mod replay;
mod saving;
mod selection;
mod services;
mod showing;
mod stacks;
mod support;
mod transfers;
mod tuning;
mod viewers;
mod zones;
