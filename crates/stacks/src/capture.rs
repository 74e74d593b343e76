//! Gives each stack a number.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use os::locks::{calling_out, lock};
use os::unwind::{LoadedModule, LoadedModules, Registers, Walker};
use record::{Frame, Module, RawStack, Stack};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::python::{Code, Frames, Python, is_binding};

const MAX_STACKS: u32 = 100_000;
/// More than there are of our own frames.
const OWN_FRAMES: usize = 8;
/// Python's code is let go when so much is held.
const MAX_HELD_CODE: usize = 4096;

pub struct Stacks {
    python: Option<Python>,
    /// A leaf.
    known: Mutex<Known>,
}

#[derive(Default)]
pub struct Found {
    /// Zero if there is none.
    pub id: u32,
    /// The system's unwinder can walk it safely too.
    pub is_sound: bool,
    /// The first time.
    pub new: Option<RawStack>,
    pub has_new_module: bool,
}

#[derive(Default)]
struct Known {
    /// By a hash of the return addresses, and of the name and the line of each Python frame.
    ids: FxHashMap<u64, u32>,
    count: u32,
    modules: Arc<LoadedModules>,
    /// Once one of these is unloaded, an address may mean something else.
    used: Vec<(LoadedModule, Arc<Module>)>,
    module_count: u32,
    /// By address, with a hash of its name and file. While it is held, no other code gets that address.
    code: FxHashMap<u64, (Code, u64)>,
}

struct OfThread {
    walker: Walker,
    modules: Arc<LoadedModules>,
    key: Vec<u64>,
    bytes: Vec<u8>,
}

thread_local! {
    static OF_THREAD: RefCell<Option<OfThread>> = const { RefCell::new(None) };
}

impl Stacks {
    pub fn new(python: Option<Python>) -> Self {
        Self {
            python,
            known: Mutex::default(),
        }
    }

    /// The calling thread's. It may take Python's lock, so hold no other.
    pub fn find(&self, from: Registers) -> Found {
        let new = || {
            let (modules, key, bytes) = Default::default();
            OfThread {
                walker: os::uninterrupted(Walker::for_this_thread),
                modules,
                key,
                bytes,
            }
        };
        // Python's collector may run a finalizer that calls OpenCL while we are here.
        let found = OF_THREAD
            .try_with(|its| self.of(from, its.try_borrow_mut().ok()?.get_or_insert_with(new)));
        found.ok().flatten().unwrap_or_default()
    }

    fn of(&self, from: Registers, thread: &mut OfThread) -> Option<Found> {
        let (modules, key, bytes) = (&mut thread.modules, &mut thread.key, &mut thread.bytes);
        (0..4).find(|&attempt| {
            if attempt > 0 {
                *modules = self.newer_than(modules);
            }
            modules.is_current()
        })?;
        key.clear();
        let depth = Stack::MAX_FRAMES + OWN_FRAMES;
        let is_sound = thread.walker.walk(from, modules, depth, key);
        let ours = modules.at(Self::find as *const () as u64);
        let ours = ours.map_or(0..0, |ours| ours.addresses.clone());
        key.retain(|address| !ours.contains(address));
        let frames = self.python.as_ref().and_then(|python| {
            let interpreter = &modules.at(python.address())?.addresses;
            let inside = key.iter().position(|at| interpreter.contains(at))?;
            let caller = key[..inside].last().and_then(|&at| modules.at(at));
            let is_in_binding = || caller.is_some_and(|module| is_binding(&module.path));
            let frames = calling_out(|| python.frames(is_in_binding))?;
            key.truncate(inside);
            Some(frames)
        });
        let native = key.len();
        if let Some(frames) = &frames {
            calling_out(|| frames.add_to(key));
        }
        bytes.clear();
        bytes.extend(key[..native].iter().flat_map(|word| word.to_ne_bytes()));
        if let Some(frames) = &frames {
            self.add_names(frames, key[native..].as_chunks().0, bytes);
        }
        let hash = xxh3_64(bytes);
        let (known, modules_before) = {
            let known = lock(&self.known);
            (known.ids.get(&hash).copied(), known.module_count)
        };
        let add = || self.add(hash, modules, key.split_at(native), frames);
        let new = known.is_none().then(|| os::uninterrupted(add)).flatten();
        let mut new_frames = new.iter().flat_map(|new| &new.native);
        let has_new_module = new_frames.any(|(module, _)| module.id > modules_before);
        Some(Found {
            id: known.or(new.as_ref().map(|new| new.id))?,
            is_sound,
            new,
            has_new_module,
        })
    }

    /// pyopencl generates new code for each `program.kernel(...)`, so code is told apart by its name and not by its address.
    fn add_names(&self, frames: &Frames<'_>, python: &[[u64; 2]], bytes: &mut Vec<u8>) {
        let mut known = lock(&self.known);
        for &[code, line] in python {
            let name = match known.code.get(&code) {
                Some(&(_, name)) => name,
                None => {
                    let is_full = known.code.len() >= MAX_HELD_CODE;
                    let released = is_full.then(|| std::mem::take(&mut known.code));
                    drop(known);
                    let (held, name) = calling_out(|| {
                        released
                            .into_iter()
                            .flatten()
                            .for_each(|(_, (code, _))| frames.release(code));
                        (frames.hold(code), name_of(&frames.named(&[code, 0])))
                    });
                    known = lock(&self.known);
                    known.code.insert(code, (held, name));
                    name
                }
            };
            bytes.extend([name, line].iter().flat_map(|word| word.to_ne_bytes()));
        }
    }

    #[cold]
    fn newer_than(&self, modules: &Arc<LoadedModules>) -> Arc<LoadedModules> {
        let shared = lock(&self.known).modules.clone();
        if !Arc::ptr_eq(&shared, modules) && !shared.all.is_empty() {
            return shared;
        }
        let now = Arc::new(os::uninterrupted(LoadedModules::now));
        let mut known = lock(&self.known);
        // Without a build id, a file that was rebuilt may look just as it did.
        let has_unloaded = now.unloaded != known.modules.unloaded;
        let is_gone = |(module, _): &mut (LoadedModule, _)| {
            now.at(module.addresses.start) != Some(module)
                || (has_unloaded && module.build_id.is_empty())
        };
        if known.used.extract_if(.., is_gone).count() > 0 {
            known.ids.clear();
        }
        known.modules = now.clone();
        now
    }

    #[cold]
    fn add(
        &self,
        hash: u64,
        modules: &LoadedModules,
        (native, python): (&[u64], &[u64]),
        frames: Option<Frames<'_>>,
    ) -> Option<RawStack> {
        let mut known = lock(&self.known);
        known.count = known.count.saturating_add(1);
        let id = known.count;
        if id > MAX_STACKS {
            drop(known);
            if id == MAX_STACKS + 1 {
                os::say!(
                    "calls from further stacks have none, since there are {MAX_STACKS} different ones already"
                );
            }
            return None;
        }
        known.ids.insert(hash, id);
        // A return address may lie on the line after its call.
        let mut place = |&address: &u64| {
            let module = modules.at(address)?;
            Some((known.module(module), address.wrapping_sub(module.bias + 1)))
        };
        let native = native.iter().filter_map(&mut place).collect();
        drop(known);
        let python = calling_out(|| frames.map(|frames| frames.named(python)));
        Some(RawStack {
            id,
            native,
            python: python.unwrap_or_default(),
        })
    }
}

/// A file in angle brackets is generated, and may have a serial number in its name.
fn name_of(frames: &[Frame]) -> u64 {
    let text = |frame: &Frame| {
        let file = if frame.file.starts_with('<') {
            ""
        } else {
            &frame.file
        };
        format!("{} {file}", frame.function)
    };
    xxh3_64(String::from_iter(frames.iter().map(text)).as_bytes())
}

impl Known {
    fn module(&mut self, loaded: &LoadedModule) -> Arc<Module> {
        if let Some((_, module)) = self.used.iter().find(|(its, _)| its == loaded) {
            return module.clone();
        }
        self.module_count += 1;
        let module = Arc::new(Module {
            id: self.module_count,
            path: loaded.path.clone(),
            build_id: loaded.build_id.clone(),
        });
        self.used.push((loaded.clone(), module.clone()));
        module
    }
}
