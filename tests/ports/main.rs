//! The product on other systems. `run.sh` sets one up, and runs its module here.

mod aarch64;
mod android;
mod macos;
mod support;
mod unprofiled;
mod windows;
