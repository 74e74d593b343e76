//! What the timeline shows in each situation of `docs/reference/guarantees.md`, from C to the real server.
//!
//! Each module has a C program of the same name. Tests with `real_driver` in their path run on the
//! loader's first device, and the others on the scripted driver.

mod bad_input;
mod clocks;
mod constructors;
mod cost;
mod drivers;
mod faults;
mod lifetime;
mod overlap;
mod random;
mod rows;
mod shapes;
mod soak;
mod stuck_driver;
mod support;
mod thread_id;
mod viewers;
mod volume;
mod wall_clock;
