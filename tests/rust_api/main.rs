//! Cargo projects that depend on the crate, built outside the checkout and run on the machine's driver.

mod bad_input;
#[path = "../c_api/checks.rs"]
mod checks;
mod feature_off;
mod features;
mod lines;
mod manual;
mod neighbours;
mod project;
#[path = "../c_api/samples.rs"]
mod samples;
mod zones;
