//! Contexts.

use super::device::{Device, devices_of_type};
use crate::c_args::In;
use crate::handle::{Body, Handle, Kind, Ref};
use crate::{ClResult, require};
use opencl_sys::*;

pub struct Context {
    devices: Vec<Ref<Device>>,
    properties: Vec<isize>,
}

impl Body for Context {
    const KIND: Kind = Kind::Context;
    const INVALID: i32 = CL_INVALID_CONTEXT;
}

impl Context {
    pub(super) fn device_addresses(&self) -> Vec<usize> {
        self.devices.iter().map(Ref::address).collect()
    }
}

entry_points! {
    fn clCreateContext(properties: In<isize>, count: u32, devices: In<Handle<Device>>, _notify: usize, _data: usize) -> created {
        let devices = devices.items(count as usize).iter().map(|device| Ok(device.get()?.clone()));
        let devices = devices.collect::<ClResult<Vec<_>>>()?;
        require(!devices.is_empty(), CL_INVALID_VALUE)?;
        Ok(Handle::create(Context { devices, properties: properties.properties() }).address())
    }

    fn clCreateContextFromType(properties: In<isize>, wanted: u64, _notify: usize, _data: usize) -> created {
        let devices = devices_of_type(wanted)?.to_vec();
        Ok(Handle::create(Context { devices, properties: properties.properties() }).address())
    }

    fn clRetainContext(context: Handle<Context>) {
        context.retain()
    }

    fn clReleaseContext(context: Handle<Context>) {
        context.release()
    }

    fn clGetContextInfo(context: Handle<Context>, name: u32) -> info(reply) {
        let context = context.get()?;
        match name {
            CL_CONTEXT_REFERENCE_COUNT => reply.one(context.references()),
            CL_CONTEXT_NUM_DEVICES => reply.one(context.devices.len() as u32),
            CL_CONTEXT_DEVICES => reply.list(&context.device_addresses()),
            CL_CONTEXT_PROPERTIES => reply.list(&context.properties),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
