//! Each way of getting tracy-opencl, used by a small project outside the checkout.

mod cargo;
mod cmake;
mod dist;
mod files;
mod pkg_config;
mod support;
mod viewer_versions;
