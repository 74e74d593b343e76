//! Whether the fields of `launch.json` agree with each other. Replay relies on all of this.

use crate::element::Element;
use crate::image::Shape;
use crate::launch::{Launch, Memory, MemoryKind, PartKind, Program, Value};
use crate::source::is_inside;

macro_rules! require {
    ($condition:expr, $($cause:tt)*) => {
        if !$condition {
            return Err(format!($($cause)*));
        }
    };
}

pub fn check(launch: &Launch) -> Result<(), String> {
    let is_name = !launch.kernel.is_empty() && !launch.kernel.contains('\0');
    require!(is_name, "`kernel` is not a name");
    check_sizes(launch)?;
    check_program(&launch.program)?;
    for (index, argument) in launch.arguments.iter().enumerate() {
        check_value(&argument.value, launch)
            .map_err(|cause| format!("argument {index}: {cause}"))?;
    }
    for (index, memory) in launch.memory.iter().enumerate() {
        check_memory(index, memory, launch).map_err(|cause| format!("memory {index}: {cause}"))?;
    }
    Ok(())
}

fn check_sizes(launch: &Launch) -> Result<(), String> {
    let count = launch.global.len();
    require!(
        (1..=3).contains(&count),
        "`global` has {count} sizes, and needs 1 to 3"
    );
    for (name, sizes) in [("local", &launch.local), ("offset", &launch.offset)] {
        let found = sizes.len();
        require!(
            found == 0 || found == count,
            "`{name}` has {found} sizes, but `global` has {count}"
        );
    }
    for (name, sizes) in [("global", &launch.global), ("local", &launch.local)] {
        require!(!sizes.contains(&0), "`{name}` has a size of 0");
    }
    Ok(())
}

fn check_program(program: &Program) -> Result<(), String> {
    let (count, link_options) = (program.parts.len(), program.link_options.as_ref());
    require!(count > 0, "the program has no parts");
    require!(
        count == 1 || link_options.is_some(),
        "a program of {count} parts needs `link_options`"
    );
    let mut options = (program.parts.iter().map(|part| &part.options)).chain(link_options);
    require!(
        !options.any(|its| its.contains('\0')),
        "the options hold a null character"
    );
    for part in &program.parts {
        for name in part.includes.keys() {
            require!(
                is_inside(name),
                "the included name {name:?} leads out of the folder"
            );
        }
        for (id, value) in &part.constants {
            require!(part.kind == PartKind::Il, "only an IL has `constants`");
            Element::Hex
                .parse(value)
                .map_err(|cause| format!("constant {id}: {cause}"))?;
        }
    }
    Ok(())
}

fn check_value(value: &Value, launch: &Launch) -> Result<(), String> {
    match value {
        Value::Plain { element, value } => {
            require!(!element.parse(value)?.is_empty(), "it has no value")
        }
        Value::Local { bytes } | Value::Buffer { bytes, .. } => {
            require!(*bytes > 0, "it has 0 bytes")
        }
        _ => {}
    }
    let Some((index, offset)) = value.place() else {
        return Ok(());
    };
    let memory = (launch.memory.get(index)).ok_or_else(|| format!("there is no memory {index}"))?;
    let (fits, bytes) = match value {
        Value::Buffer { bytes, .. } => (memory.kind == MemoryKind::Buffer, *bytes),
        Value::Image { image, .. } => {
            require!(image.bytes() > 0, "the image has a size of 0");
            let used = match image.shape {
                Shape::CL_MEM_OBJECT_IMAGE1D | Shape::CL_MEM_OBJECT_IMAGE1D_BUFFER => 1,
                Shape::CL_MEM_OBJECT_IMAGE2D | Shape::CL_MEM_OBJECT_IMAGE1D_ARRAY => 2,
                _ => 3,
            };
            let has_extra = image.size[used..].iter().any(|&size| size != 1);
            require!(
                !has_extra,
                "the sizes that its shape does not use must be 1"
            );
            let needs_buffer =
                image.shape == Shape::CL_MEM_OBJECT_IMAGE1D_BUFFER || image.row_pitch.is_some();
            let kind = if needs_buffer {
                MemoryKind::Buffer
            } else {
                MemoryKind::Image
            };
            (memory.kind == kind, image.bytes())
        }
        _ => (memory.kind.has_address(), 0),
    };
    require!(fits, "memory {index} is of another kind");
    let (end, room) = (offset.saturating_add(bytes), memory.bytes);
    require!(
        end <= room,
        "it ends at byte {end}, but memory {index} has {room}"
    );
    let is_whole = memory.kind != MemoryKind::Image || bytes == room;
    require!(
        is_whole,
        "the image has {bytes} bytes, but memory {index} has {room}"
    );
    Ok(())
}

fn check_memory(index: usize, memory: &Memory, launch: &Launch) -> Result<(), String> {
    require!(memory.bytes > 0, "it has 0 bytes");
    let has_address = memory.address.is_some();
    require!(
        has_address == memory.kind.has_address(),
        "SVM and USM have an `address`, and nothing else has"
    );
    let end = memory.address.unwrap_or(0).checked_add(memory.bytes);
    require!(end.is_some(), "its `address` is too high");
    let mut images = launch
        .arguments
        .iter()
        .filter_map(|argument| match &argument.value {
            Value::Image { memory, image, .. } if *memory == index => Some(image),
            _ => None,
        });
    if memory.kind == MemoryKind::Image {
        let first = images.next().ok_or("no argument describes this image")?;
        require!(
            images.all(|other| other == first),
            "its arguments describe different images"
        );
    }
    Ok(())
}
