//! Turns what a kernel has been given into saved arguments, and the blocks of memory that those reach.

use opencl_sys::*;
use os::locks::lock;
use record::ObjectKind;
use saved::{Element, Sampler, Source, Value};
use timing::driver::{info, list, text_in};

use super::blocks::{Blocks, Object, Span};
use super::numbers::kind_of;
use super::recipes::{Content, Recipe};
use super::setup::{Argument, Kernel};
use super::{Reason, Saver, offered, refused};
use crate::arguments::{Below, Ptr};
use crate::call::Call;

pub struct Plan<'a> {
    pub saver: &'a Saver,
    pub call: &'a Call,
    pub kernel: Ptr,
    pub context: usize,
    pub blocks: Blocks,
}

impl Plan<'_> {
    pub unsafe fn arguments(
        &mut self,
        name: &str,
        given: &Kernel,
        recipe: &Recipe,
    ) -> Result<Vec<saved::Argument>, Reason> {
        let below = self.call.below;
        // SAFETY: it is read as its own type.
        let count = unsafe {
            info::<u32>(
                offered(below.clGetKernelInfo)?,
                self.kernel,
                CL_KERNEL_NUM_ARGS,
            )
        };
        let count = count.map_err(refused("clGetKernelInfo"))?;
        let sources = recipe.parts.iter().filter_map(|part| match &part.content {
            Content::Source(_, source) => {
                Some((&**source, &*part.options, source.parameters(name)))
            }
            _ => None,
        });
        let no_source = Source::default();
        let (source, options, declared) = sources
            .max_by_key(|its| its.2.is_some())
            .unwrap_or((&no_source, "", None));
        let declared = declared
            .filter(|all| all.len() == count as usize)
            .unwrap_or_default();

        let about = |index: u32| move |cause| format!("argument {index} cannot be read: {cause}");
        let mut objects = Vec::new();
        for index in 0..count {
            // SAFETY: see the module above.
            objects
                .push(unsafe { self.object(given.arguments.get(&index)) }.map_err(about(index))?);
        }
        let spans = Vec::from_iter(objects.iter().flatten().filter_map(Object::span).cloned());
        let mut arguments = Vec::new();
        for ((&index, argument), object) in given.arguments.iter().zip(objects) {
            // SAFETY: as above.
            let told = [CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_NAME]
                .map(|its| text_in(&unsafe { self.ask(index, its) }));
            let (name, type_name) = match declared.get(index as usize) {
                Some(declared) if told[0].is_empty() => declared.clone(),
                _ => told.into(),
            };
            let value = match (object, argument) {
                (Some(object), _) => Ok(self.memory(object, &spans, &name)),
                (_, Argument::Bytes(bytes)) => {
                    self.plain(bytes, &type_name, source.element(&type_name, options))
                }
                // SAFETY: as above.
                _ => unsafe { self.other(index, argument, &name) },
            };
            let value = value.map_err(about(index))?;
            arguments.push(saved::Argument {
                name,
                type_name,
                value,
            });
        }
        // The list may still name what has been freed.
        for &pointer in given.reachable.values().flatten() {
            let _ = self.pointer(pointer, "");
        }
        Ok(arguments)
    }

    /// Empty where the driver does not tell.
    unsafe fn ask(&self, index: u32, name: u32) -> Vec<u8> {
        // SAFETY: the driver writes at most the size that it is given.
        let ask = |get: unsafe extern "C" fn(_, _, _, _, _, _) -> _| unsafe {
            list(|size, to, needed| get(self.kernel, index, name, size, to, needed)).ok()
        };
        self.call
            .below
            .clGetKernelArgInfo
            .and_then(ask)
            .unwrap_or_default()
    }

    /// What an argument is, if it is a memory object.
    unsafe fn object(&self, argument: Option<&Argument>) -> Result<Option<Object>, Reason> {
        let argument = argument.ok_or("it was set by a function that is not traced")?;
        let &Argument::Object(kind, handle) = argument else {
            return Ok(None);
        };
        if kind_of(self.call, handle) != Some(kind) {
            return Err("the program has released it".into());
        }
        // SAFETY: the program holds it.
        (kind == ObjectKind::Memory)
            .then(|| unsafe { Object::of(self.call.below, handle) })
            .transpose()
    }

    fn memory(&mut self, object: Object, spans: &[Span], name: &str) -> Value {
        let (span, image) = match object {
            Object::Image(handle, flags, image) => {
                let memory = self.blocks.add_image(handle, flags, &image, name);
                return Value::Image {
                    memory,
                    offset: 0,
                    image,
                };
            }
            Object::ImageOverBuffer(span, image) => (span, Some(image)),
            Object::Buffer(span) => (span, None),
        };
        let ((memory, offset), bytes) = (
            self.blocks.add_span(&span, spans, name),
            span.range.len() as u64,
        );
        match image {
            Some(image) => Value::Image {
                memory,
                offset,
                image,
            },
            None => Value::Buffer {
                memory,
                offset,
                bytes,
            },
        }
    }

    fn plain(
        &mut self,
        bytes: &[u8],
        type_name: &str,
        element: Option<Element>,
    ) -> Result<Value, Reason> {
        if type_name.ends_with('*') || type_name.starts_with("image") && type_name.ends_with("_t") {
            let is_null = bytes.iter().all(|&byte| byte == 0);
            return is_null
                .then_some(Value::Null)
                .ok_or("it was made by a function that is not traced".into());
        }
        let reached = lock(&self.saver.setup)
            .allocations
            .mentioned_in(bytes, self.context);
        reached
            .into_iter()
            .for_each(|its| _ = self.blocks.add_allocation(its, ""));
        let (element, value) = element.unwrap_or(Element::Hex).spell(bytes);
        Ok(Value::Plain { element, value })
    }

    fn pointer(&mut self, pointer: usize, name: &str) -> Result<Value, Reason> {
        let allocation = lock(&self.saver.setup)
            .allocations
            .around(pointer, self.context)
            .cloned();
        let allocation =
            allocation.ok_or("it points to the host's own memory, whose extent is not known")?;
        let offset = (pointer - allocation.address) as u64;
        let memory = self.blocks.add_allocation(allocation, name);
        Ok(Value::Pointer { memory, offset })
    }

    unsafe fn other(
        &mut self,
        index: u32,
        argument: &Argument,
        name: &str,
    ) -> Result<Value, Reason> {
        let spaces = [CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_CONSTANT];
        // SAFETY: see the module above.
        let space = unsafe { self.ask(index, CL_KERNEL_ARG_ADDRESS_QUALIFIER) };
        let is_buffer = spaces.iter().any(|its| space == its.to_ne_bytes());
        match *argument {
            Argument::Pointer(0) => Ok(Value::Null),
            Argument::Pointer(pointer) => self.pointer(pointer, name),
            Argument::Size(_) if is_buffer => Ok(Value::Null),
            Argument::Size(bytes) => Ok(Value::Local {
                bytes: bytes as u64,
            }),
            // SAFETY: as above.
            Argument::Object(ObjectKind::Sampler, handle) => unsafe {
                sampler(self.call.below, handle as Ptr)
            },
            _ => Err("it is a device queue".into()),
        }
    }
}

unsafe fn sampler(below: Below, handle: Ptr) -> Result<Value, Reason> {
    let get = offered(below.clGetSamplerInfo)?;
    // SAFETY: each property is read as its own type.
    let of = |name| unsafe { info::<u32>(get, handle, name) }.map_err(refused("clGetSamplerInfo"));
    let unknown = |code| format!("it is a sampler of an unknown kind, {code:#x}");
    let sampler = Sampler {
        normalized: of(CL_SAMPLER_NORMALIZED_COORDS)? != 0,
        addressing: of(CL_SAMPLER_ADDRESSING_MODE)?
            .try_into()
            .map_err(unknown)?,
        filter: of(CL_SAMPLER_FILTER_MODE)?.try_into().map_err(unknown)?,
    };
    Ok(Value::Sampler { sampler })
}
