//! Reads back what a launch has left in a memory, and finds how it differs from what was saved.

use anyhow::Result;
use cl3::kernel::{CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_NAME, get_kernel_arg_data};
use saved::{Element, Folder, Value};

use super::arguments::label;
use super::memory::Memory;
use super::opencl::{Handle, Queue, text};
use crate::comparison::{Comparison, View};
use crate::pointers::Addresses;
use crate::trial::Check;

pub struct Outputs<'a> {
    pub queue: &'a Queue,
    pub folder: &'a Folder,
    pub addresses: &'a Addresses,
    pub kernel: Handle,
    pub check: Check,
}

/// What a type of the saved kernel is made of.
pub fn element_of(folder: &Folder, type_name: &str) -> Option<Element> {
    let part = folder.main_part();
    Element::of_type(type_name)
        .or_else(|| folder.source(part).ok()?.element(type_name, &part.options))
}

impl Outputs<'_> {
    /// `None` if every byte is the same.
    pub fn compare(&self, index: usize, memory: &Memory) -> Result<Option<Comparison>> {
        let file = memory.about.after.as_ref().unwrap_or(&memory.about.before);
        let (mut found, mut comparison) = (Vec::new(), None);
        memory.each_piece(self.folder, file, |start, saved| {
            found.resize(saved.len(), 0);
            memory.transfer(self.queue, start, &mut found, false)?;
            if found == saved {
                return Ok(());
            }
            self.addresses.to_saved(&mut found, saved);
            if comparison.is_none()
                && let Some(first) = found.iter().zip(&*saved).position(|(new, old)| new != old)
            {
                let view = self.view(index, start + first as u64);
                let magnitude = self.magnitude(memory, file, view.element)?;
                comparison = Some(Comparison::new(view, self.check.tolerance, magnitude));
            }
            comparison
                .iter_mut()
                .for_each(|its| its.add(start, saved, &found));
            Ok(())
        })?;
        Ok(comparison)
    }

    /// That of the largest saved number, where a tolerance needs it.
    fn magnitude(&self, memory: &Memory, file: &str, element: Element) -> Result<f64> {
        let mut largest = 0.0;
        if self.check.tolerance > 0.0 && element.is_floating_point() {
            memory.each_piece(self.folder, file, |_, saved| {
                let numbers = saved
                    .chunks(element.size())
                    .filter_map(|its| element.number(its));
                largest = numbers
                    .map(f64::abs)
                    .filter(|its| its.is_finite())
                    .fold(largest, f64::max);
                Ok(())
            })?;
        }
        Ok(largest)
    }

    /// That of the argument which starts nearest before that byte.
    fn view(&self, memory: usize, byte: u64) -> View {
        let arguments = self.folder.launch.arguments.iter().enumerate();
        let covering = arguments.filter_map(|(index, argument)| {
            let (its_memory, offset) = argument.value.place()?;
            let is_past =
                matches!(argument.value, Value::Buffer { bytes, .. } if byte >= offset + bytes);
            (its_memory == memory && offset <= byte && !is_past)
                .then_some((index, argument, offset))
        });
        let Some((index, argument, offset)) = covering.max_by_key(|its| its.2) else {
            return View {
                argument: format!("memory {memory}"),
                offset: 0,
                element: self.check.element.unwrap_or(Element::Hex),
                is_assumed: true,
                image: None,
            };
        };
        let ask = |property| text(get_kernel_arg_data(self.kernel, index as u32, property));
        let declared = || {
            element_of(self.folder, &argument.type_name)
                .or_else(|| element_of(self.folder, &ask(CL_KERNEL_ARG_TYPE_NAME)))
        };
        let (image, declared) = match argument.value {
            Value::Image { image, .. } => (Some(image), Some(image.element())),
            _ => (None, declared()),
        };
        let is_untyped = matches!(declared, None | Some(Element::Char | Element::Uchar));
        let assumed = self.check.element.filter(|_| is_untyped && image.is_none());
        let element = assumed.or(declared);
        let name = Some(argument.name.clone()).filter(|name| !name.is_empty());
        View {
            argument: label(index, &name.unwrap_or_else(|| ask(CL_KERNEL_ARG_NAME))),
            offset,
            element: (element.filter(|its| offset % its.size() as u64 == 0))
                .unwrap_or(Element::Hex),
            is_assumed: assumed.is_some(),
            image,
        }
    }
}
