//! C and C++ programs, built outside the checkout and run on the machine's OpenCL driver.

mod bundled;
mod checks;
mod compilers;
mod drop_in;
mod late_viewer;
mod macros;
mod manual;
mod modules;
mod own_client;
mod project;
mod queue_zones;
mod samples;
mod two_headers;
