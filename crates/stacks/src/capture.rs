//! Gives each stack a number.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use os::locks::lock;
use os::unwind::{LoadedModule, LoadedModules, Walker};
use record::Stack;
use rustc_hash::FxHashMap;

use crate::naming::{Namer, Unnamed};
use crate::python::{Frames, Python};
use crate::site;

const MAX_STACKS: u32 = 100_000;
/// More than there are of our own frames.
const OWN_FRAMES: usize = 8;

pub struct Stacks {
    python: Option<Python>,
    tell: Arc<dyn Fn(&Stack) + Send + Sync>,
    namer: Namer,
    /// A leaf.
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// By the return addresses, and then the code and the line of each Python frame.
    ids: FxHashMap<Box<[u64]>, u32>,
    count: u32,
    modules: Arc<LoadedModules>,
    /// Once one of these is unloaded, an address may mean something else.
    used: Vec<LoadedModule>,
}

struct OfThread {
    walker: Walker,
    modules: Arc<LoadedModules>,
    key: Vec<u64>,
}

thread_local! {
    static OF_THREAD: RefCell<Option<OfThread>> = const { RefCell::new(None) };
}

impl Stacks {
    /// `tell` is called with no lock held.
    pub fn new(python: Option<Python>, tell: impl Fn(&Stack) + Send + Sync + 'static) -> Self {
        let tell = Arc::new(tell);
        Self {
            python,
            namer: Namer::start(tell.clone()),
            tell,
            known: Mutex::default(),
        }
    }

    /// The id of the calling thread's stack, or zero. It may take Python's lock, so hold no other.
    #[inline(never)]
    pub fn here(&self) -> u32 {
        let new = || OfThread {
            walker: os::uninterrupted(Walker::for_this_thread),
            modules: Arc::default(),
            key: Vec::new(),
        };
        // Python's collector may run a finalizer that calls OpenCL while we are here.
        let found = OF_THREAD
            .try_with(|its| Some(self.of(its.try_borrow_mut().ok()?.get_or_insert_with(new))));
        found.ok().flatten().unwrap_or(0)
    }

    /// Waits until every stack so far has been told with its names.
    pub fn finish(&self) {
        self.namer.catch_up();
    }

    #[inline(always)]
    fn of(
        &self,
        OfThread {
            walker,
            modules,
            key,
        }: &mut OfThread,
    ) -> u32 {
        key.clear();
        let mut walk = |modules: &_| walker.walk(modules, Stack::MAX_FRAMES + OWN_FRAMES, key);
        if !(0..4).any(|attempt| {
            if attempt > 0 {
                *modules = self.newer_than(modules);
            }
            walk(modules)
        }) {
            return 0;
        }
        let ours = modules
            .at(Self::here as *const () as u64)
            .map_or(0..0, |ours| ours.addresses.clone());
        key.retain(|address| !ours.contains(address));
        let frames = self.python.as_ref().and_then(|python| {
            let interpreter = &modules.at(python.address())?.addresses;
            let inside = key
                .iter()
                .position(|address| interpreter.contains(address))?;
            let caller = key[..inside]
                .last()
                .and_then(|&address| modules.at(address));
            let frames = python
                .frames(|| caller.is_some_and(|module| site::is_python_binding(&module.path)))?;
            key.truncate(inside);
            Some(frames)
        });
        let native = key.len();
        frames.as_ref().inspect(|frames| frames.add_to(key));
        let id = lock(&self.known).ids.get(&key[..]).copied();
        id.unwrap_or_else(|| os::uninterrupted(|| self.add(modules, key, native, frames)))
    }

    #[cold]
    fn newer_than(&self, modules: &Arc<LoadedModules>) -> Arc<LoadedModules> {
        let shared = lock(&self.known).modules.clone();
        if !Arc::ptr_eq(&shared, modules) && !shared.all.is_empty() {
            return shared;
        }
        let now = Arc::new(os::uninterrupted(LoadedModules::now));
        let mut known = lock(&self.known);
        if known
            .used
            .iter()
            .any(|module| now.at(module.addresses.start) != Some(module))
        {
            known.ids.clear();
            known.used.clear();
        }
        known.modules = now.clone();
        now
    }

    #[cold]
    fn add(
        &self,
        modules: &LoadedModules,
        key: &[u64],
        native: usize,
        frames: Option<Frames<'_>>,
    ) -> u32 {
        // A return address may lie on the line after its call.
        let place = |&address: &u64| {
            modules
                .at(address)
                .map(|module| (module, address.wrapping_sub(module.bias + 1)))
        };
        let places: Vec<_> = key[..native].iter().filter_map(place).collect();
        let mut known = lock(&self.known);
        known.count = known.count.saturating_add(1);
        let id = known.count;
        if id > MAX_STACKS {
            drop(known);
            if id == MAX_STACKS + 1 {
                os::say(format_args!(
                    "calls from further stacks have none, since there are {MAX_STACKS} different ones already"
                ));
            }
            return 0;
        }
        known.ids.insert(key.into(), id);
        for &(module, _) in &places {
            if !known.used.contains(module) {
                known.used.push(module.clone());
            }
        }
        drop(known);
        let stack = Unnamed {
            id,
            native: places
                .into_iter()
                .map(|(module, address)| (module.path.clone(), address))
                .collect(),
            python: frames
                .map(|frames| frames.named(&key[native..]))
                .unwrap_or_default(),
        };
        (self.tell)(&stack.with_addresses());
        self.namer.add(stack);
        id
    }
}
