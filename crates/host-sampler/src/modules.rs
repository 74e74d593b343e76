//! Which module an address lies in, and whose that is.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use framehop::{MayAllocateDuringUnwind, Unwinder, UnwinderNative};
use os::observe::Process;
use record::{Module, site};

use crate::image::Image;

/// How the names of the loader and of our layer begin.
const ENTRANCES: [&str; 2] = ["libOpenCL", "libtracy_opencl_layer"];
/// How those of drivers begin. Some serve OpenGL, Vulkan or CUDA too.
const DRIVERS: [&str; 15] = [
    "libpocl",
    "libnvidia-",
    "libcuda.so",
    "libamdocl",
    "libhsa-runtime",
    "libigdrcl",
    "libintelocl",
    "libcpu_device",
    "libtask_executor",
    "libRusticlOpenCL",
    "libMesaOpenCL",
    "libgallium",
    "liboclgrind",
    "libclvk",
    "libmali",
];
/// Intel's CPU driver has its threads from there, and so may the program.
const THREAD_POOL: &str = "libtbb";
/// The layer numbers modules from 1.
const FIRST_ID: u32 = 1 << 31;
/// How old the list may be, and how old while addresses turn out to be in no module.
const MAX_AGE: (Duration, Duration) = (Duration::from_secs(1), Duration::from_millis(50));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Program,
    /// The C library and the like, in which every thread begins.
    Runtime,
    Driver,
    /// The loader or our layer, through which OpenCL calls go.
    Entrance,
}

impl Owner {
    pub fn is_hosts(self) -> bool {
        matches!(self, Self::Program | Self::Runtime)
    }
}

/// An instruction.
#[derive(Clone, Debug)]
pub struct Place {
    pub module: Arc<Module>,
    /// Both are addresses in the module's file.
    pub address: u64,
    pub function: u64,
}

pub struct Loaded {
    /// From its header to the end of its code.
    pub addresses: Range<u64>,
    pub owner: Owner,
    path: PathBuf,
    /// It is read at the first need.
    image: Option<(Arc<Module>, Image)>,
}

#[derive(Default)]
pub struct Modules {
    /// Ascending.
    all: Vec<Loaded>,
    listed: Option<Instant>,
    /// The last address that was missing is in no module, as generated code is.
    has_loose_code: bool,
    count: u32,
    pub main_stack: Range<u64>,
    pub unwinder: UnwinderNative<Arc<[u8]>, MayAllocateDuringUnwind>,
}

fn owner_of(path: &Path) -> Owner {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if ENTRANCES.iter().any(|start| name.starts_with(start)) {
        Owner::Entrance
    } else if DRIVERS.iter().any(|start| name.starts_with(start)) {
        Owner::Driver
    } else if site::is_runtime(path) || name.starts_with(THREAD_POOL) {
        Owner::Runtime
    } else {
        Owner::Program
    }
}

impl Modules {
    pub fn refresh(&mut self, process: &Process) {
        self.list_if_older(MAX_AGE.0, process);
    }

    /// For an address that is known to be of code.
    pub fn expect_code(&mut self, address: u64, process: &Process) {
        if self.at(address).is_none() {
            let age = if self.has_loose_code {
                MAX_AGE.1
            } else {
                Duration::ZERO
            };
            self.list_if_older(age, process);
            self.has_loose_code = self.at(address).is_none();
        }
    }

    fn list_if_older(&mut self, age: Duration, process: &Process) {
        if self.listed.is_some_and(|listed| listed.elapsed() < age) {
            return;
        }
        self.listed = Some(Instant::now());
        let (mut now, mappings) = (Vec::<Loaded>::new(), process.mappings());
        // The last snapshots of a program that has ended still need its modules.
        if mappings.is_empty() {
            return;
        }
        for mapping in mappings {
            let (start, end) = (mapping.addresses.start, mapping.addresses.end);
            let (path, is_first) = (mapping.path, mapping.offset == 0);
            // A small module's code may lie in the same page of the file as its header.
            let is_same = |its: &&mut Loaded| {
                its.path == path && (!is_first || (mapping.is_code && its.addresses.is_empty()))
            };
            if path == Path::new("[stack]") {
                self.main_stack = start..end;
            } else if let Some(module) = now.last_mut().filter(is_same) {
                if mapping.is_code {
                    module.addresses.end = end;
                }
            } else if is_first && !path.as_os_str().is_empty() {
                now.push(Loaded {
                    addresses: start..if mapping.is_code { end } else { start },
                    owner: owner_of(&path),
                    path,
                    image: None,
                });
            }
        }
        now.retain(|module| !module.addresses.is_empty());
        for old in std::mem::replace(&mut self.all, now) {
            let new = self.index(old.addresses.start).map(|at| &mut self.all[at]);
            match new.filter(|new| new.addresses == old.addresses && new.path == old.path) {
                Some(new) => new.image = old.image,
                None => self.unwinder.remove_module(old.addresses.start),
            }
        }
    }

    fn index(&self, address: u64) -> Option<usize> {
        let index = self.all.partition_point(|its| its.addresses.end <= address);
        (self.all.get(index)?.addresses.start <= address).then_some(index)
    }

    pub fn at(&self, address: u64) -> Option<&Loaded> {
        Some(&self.all[self.index(address)?])
    }

    pub fn owner(&self, address: u64) -> Option<Owner> {
        Some(self.at(address)?.owner)
    }

    /// After this the unwinder knows the module at `address`.
    pub fn load(&mut self, address: u64, process: &Process) -> Option<&(Arc<Module>, Image)> {
        let index = self.index(address)?;
        let loaded = &mut self.all[index];
        Some(loaded.image.get_or_insert_with(|| {
            let (addresses, start) = (loaded.addresses.clone(), loaded.addresses.start);
            let (image, tables) = Image::read(process, start).unwrap_or_default();
            if let Some(tables) = tables {
                let module = framehop::Module::new(String::new(), addresses, start, tables);
                self.unwinder.add_module(module);
            }
            self.count += 1;
            let module = Module {
                id: FIRST_ID | self.count,
                path: loaded.path.clone(),
                build_id: image.build_id.clone(),
            };
            (module.into(), image)
        }))
    }

    pub fn function_at(&mut self, address: u64, process: &Process) -> Option<u64> {
        self.load(address, process)?.1.function_at(address)
    }

    /// `None` for code that has no file.
    pub fn place(&mut self, address: u64, process: &Process) -> Option<Place> {
        let (module, image) = self.load(address, process)?;
        let function = image.function_at(address).unwrap_or(address);
        module.path.is_absolute().then(|| Place {
            module: module.clone(),
            address: address.wrapping_sub(image.bias),
            function: function.wrapping_sub(image.bias),
        })
    }
}
