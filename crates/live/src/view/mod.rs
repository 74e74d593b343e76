//! Shows records in a Tracy client: calls, commands, the program's zones, memory and plots.

mod calls;
mod commands;
mod host;
mod memory;
mod metrics;
mod names;
mod process;
mod stacks;
mod thread;
mod zones;

pub use process::View;
pub use thread::ThreadView;
