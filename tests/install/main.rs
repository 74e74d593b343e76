//! Each way of getting tracy-opencl, used by a small project outside the checkout.

mod cargo;
mod cargo_install;
mod cmake;
mod dist;
mod files;
mod pip;
mod pkg_config;
mod python;
mod support;
mod viewer_versions;
