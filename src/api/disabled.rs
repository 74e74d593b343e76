//! With profiling off, everything is empty and does nothing.

use super::handles::{cl_command_queue, cl_context, cl_device_id, cl_event};
use crate::{Error, Statistics};

#[doc(hidden)]
pub struct Site;

impl Site {
    pub const fn new(
        _: &'static str,
        _: fn() -> &'static str,
        _: &'static str,
        _: u32,
        _: u32,
    ) -> Self {
        Self
    }
}

pub type Deferred = (fn(()), (), ());

pub struct Context;

impl Context {
    #[inline]
    pub unsafe fn new(_: cl_context, _: cl_device_id) -> Result<Self, Error> {
        Ok(Self)
    }

    #[inline]
    pub fn set_name(&self, _: &str) {}

    #[inline]
    pub fn collect(&self) {}

    #[inline]
    pub fn is_wanted(&self) -> bool {
        false
    }

    #[inline]
    pub unsafe fn begin(
        &self,
        _: &'static Site,
        _: Option<&str>,
        _: cl_command_queue,
        _: u32,
    ) -> (Scope, Option<Deferred>) {
        (Scope, None)
    }

    #[inline]
    pub unsafe fn mark(&self, _: &Scope, _: cl_command_queue) {}
}

// So that `drop(gpu)` means the same to lints with profiling on and off.
impl Drop for Context {
    #[inline]
    fn drop(&mut self) {}
}

pub struct Scope;

impl Scope {
    pub const IDLE: Self = Self;

    #[inline]
    pub unsafe fn set_event(&self, _: cl_event) {}

    #[inline]
    pub fn end(&mut self) {}
}

#[inline]
pub fn statistics() -> Statistics {
    Statistics::default()
}
