//! The program's memory, as it was at one look.

use os::observe::Process;
use rustc_hash::FxHashMap;

const PAGE: u64 = 4096;
const KEPT_PAGES: u64 = 3;

#[derive(Default)]
struct Pages(FxHashMap<u64, Option<Box<[u8]>>>);

impl Pages {
    fn known<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let page = self.0.get(&(address - address % PAGE))?.as_ref()?;
        page[(address % PAGE) as usize..].first_chunk().copied()
    }

    fn read<const N: usize>(&mut self, address: u64, process: &Process) -> Option<[u8; N]> {
        let start = address - address % PAGE;
        let read = || bytes(process, start, PAGE).map(Vec::into_boxed_slice);
        self.0.entry(start).or_insert_with(read);
        self.known(address)
    }
}

pub struct Memory {
    pub process: Process,
    pages: Pages,
    /// As they were at the last look, and as they are some microseconds after this one.
    earlier: Pages,
    later: Pages,
}

impl Memory {
    pub fn new(process: Process) -> Self {
        let (pages, earlier, later) = Default::default();
        Self {
            process,
            pages,
            earlier,
            later,
        }
    }

    /// Begins the next look.
    pub fn refresh(&mut self) {
        std::mem::swap(&mut self.pages, &mut self.earlier);
        self.pages.0.clear();
        self.later.0.clear();
    }

    /// Reads the innermost frames of a stack now, so that they can be unwound at leisure.
    pub fn keep_stack(&mut self, top: u64) {
        let pages = (0..KEPT_PAGES).map(|page| top.saturating_add(page * PAGE));
        pages
            .map_while(|address| self.array::<1>(address))
            .for_each(drop);
    }

    /// `address` is aligned, or else this fails at the end of a page.
    pub fn array<const N: usize>(&mut self, address: u64) -> Option<[u8; N]> {
        self.pages.read(address, &self.process)
    }

    pub fn word(&mut self, address: u64) -> Option<u64> {
        self.array(address).map(u64::from_ne_bytes)
    }

    /// The word at `offset` in what `pointer` points to, unless that is null.
    pub fn field(&mut self, pointer: u64, offset: u64) -> Option<u64> {
        self.word(pointer.checked_add(offset).filter(|_| pointer != 0)?)
    }

    /// Whether the last look saw another word there.
    pub fn has_changed(&mut self, address: u64) -> bool {
        let now = self.array::<8>(address);
        (self.earlier.known(address)).is_some_and(|before| Some(before) != now)
    }

    /// Whether the word has changed since this look first read it.
    pub fn is_changing(&mut self, address: u64) -> bool {
        self.array::<8>(address) != self.later.read(address, &self.process)
    }
}

pub fn bytes(process: &Process, address: u64, length: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    process.read(address, &mut bytes).then_some(bytes)
}
