//! The three buffers that the rewritten kernel fills: where each thing lies in them, and reading them back.
//!
//! The *records* hold spare memory, the faults of each site, and the counters. The *map* has a bit for each byte
//! that was read, and then for each that was written. The *traces* are the counts and the events of some work-items.

use std::ops::Range;

use itertools::Itertools;

use crate::plan::Plan;

/// The most that one access may take in global memory, and in local or constant memory.
pub const LARGE_SPARE: u64 = 64 << 10;
pub const SMALL_SPARE: u64 = 1024;
/// Work-items add their counts to one of so many sets, so that they seldom wait for each other.
const STRIPES: usize = 256;
const FAULT_WORDS: usize = 8;
const NOWHERE: u64 = (1 << 40) - 1;

/// Which work-items are traced.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub groups: usize,
    /// The first so many of each group.
    pub items: usize,
    /// How many events each of them has room for.
    pub length: usize,
    /// In the place of groups from all over the launch.
    pub only_group: Option<u32>,
    /// Rows of so many work-items stand for groups, where the device's own choice says nothing of a GPU's.
    pub row: Option<usize>,
}

pub struct Layout<'a> {
    pub plan: &'a Plan,
    pub sampling: Sampling,
}

/// The accesses of one site that were outside their object.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fault {
    pub count: u64,
    pub bytes_past: u64,
    pub bytes_before: u64,
    /// The first work-item, counted along the rows.
    pub item: u64,
    pub object: usize,
    /// Some went to memory that is no argument, but may be the kernel's all the same.
    pub is_unfollowed: bool,
}

pub struct Records {
    /// Of each block.
    pub executions: Vec<u64>,
    /// A group that has executed it.
    pub groups: Vec<u32>,
    pub measured_bytes: Vec<u64>,
    pub faults: Vec<Fault>,
}

pub struct Map(Vec<u8>);

/// An event's code, and the position of an access that has one.
pub type Step = (usize, Option<u64>);

/// The events of one work-item.
#[derive(Clone, Copy)]
pub struct Trace<'a> {
    totals: &'a [[u8; 8]],
    words: &'a [[u8; 8]],
    /// It had no room for more.
    pub is_cut: bool,
}

impl Layout<'_> {
    fn counters(&self) -> usize {
        self.plan.blocks.len() + self.plan.measured_sites + 1
    }

    /// In words: where the faults, the groups and the counts start, and where they end.
    fn starts(&self) -> [usize; 4] {
        let faults = 2 * LARGE_SPARE as usize / 4;
        let groups = faults + FAULT_WORDS * self.plan.sites.len();
        let counts = groups + self.counters();
        [
            faults,
            groups,
            counts,
            counts + 2 * STRIPES * self.counters(),
        ]
    }

    fn map_words(&self) -> u64 {
        self.plan.positions / 32 + 1
    }

    /// Of the records, the map and the traces.
    pub fn bytes(&self) -> [u64; 3] {
        let Sampling {
            groups,
            items,
            length,
            ..
        } = self.sampling;
        [
            4 * self.starts()[3] as u64,
            8 * self.map_words(),
            (8 * groups * items * (self.plan.blocks.len() + length)) as u64,
        ]
    }

    /// `runtime.cl`, with the macros that it needs.
    pub fn runtime(&self) -> String {
        let (plan, sampling, [faults, groups, counts, _]) =
            (self.plan, self.sampling, self.starts());
        let numbers = [
            ("BLOCKS", plan.blocks.len()),
            ("COUNTERS", self.counters()),
            ("OBJECTS", plan.objects.len() + 1),
            ("LARGE_SPARE", LARGE_SPARE as usize),
            ("SMALL_SPARE", SMALL_SPARE as usize),
            ("FAULTS_AT", faults),
            ("GROUPS_AT", groups),
            ("COUNTS_AT", counts),
            ("MAP_WORDS", self.map_words() as usize),
            ("SAMPLED_GROUPS", sampling.groups),
            ("SAMPLED_ITEMS", sampling.items),
            ("TRACE_LENGTH", sampling.length),
            ("ROWS_ARE_GROUPS", sampling.row.unwrap_or(0)),
        ];
        let only_group = sampling
            .only_group
            .map(|group| ("ONLY_GROUP", group as usize));
        let numbers = numbers.into_iter().chain(only_group);
        let numbers = numbers
            .map(|(name, value)| format!("#define TOCL_{name} {value}\n"))
            .join("");
        let positions = plan
            .objects
            .iter()
            .map(|its| its.positions.start)
            .chain([0])
            .join(", ");
        format!(
            "{numbers}#define TOCL_POSITIONS {positions}\n{}",
            include_str!("runtime.cl")
        )
    }

    pub fn records(&self, bytes: &[u8]) -> Records {
        let words = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect_vec();
        let wide = |pair: &[u32]| u64::from(pair[0]) | u64::from(pair[1]) << 32;
        let [faults, groups, counts, _] = self.starts();
        let mut executions = vec![0_u64; self.counters()];
        for (index, pair) in (0..self.counters()).cycle().zip(words[counts..].chunks(2)) {
            executions[index] = executions[index].saturating_add(wide(pair));
        }
        let fault = |words: &[u32]| Fault {
            count: wide(words),
            bytes_past: words[2].into(),
            bytes_before: words[3].into(),
            item: (!words[4]).into(),
            object: words[5] as usize,
            is_unfollowed: words[6] != 0,
        };
        Records {
            measured_bytes: executions.split_off(self.plan.blocks.len()),
            executions,
            groups: words[groups..counts].into(),
            faults: words[faults..groups]
                .chunks(FAULT_WORDS)
                .map(fault)
                .collect(),
        }
    }

    /// Those of the work-items of each group that was sampled.
    pub fn traces<'a>(&self, bytes: &'a [u8]) -> Vec<Vec<Trace<'a>>> {
        let Sampling { items, length, .. } = self.sampling;
        let trace = |words: &'a [[u8; 8]]| {
            let (totals, words) = words.split_at(self.plan.blocks.len());
            let used = words.partition_point(|&word| word != [0; 8]);
            (used > 0).then_some(Trace {
                totals,
                words: &words[..used],
                is_cut: used == length,
            })
        };
        let room = self.plan.blocks.len() + length;
        let groups = bytes.as_chunks().0.chunks(items * room);
        let groups = groups.map(|group| group.chunks(room).map_while(trace).collect_vec());
        groups.filter(|group| !group.is_empty()).collect()
    }
}

impl Map {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// How many bytes were read, how many written, and how many either.
    pub fn distinct(&self) -> [u64; 3] {
        let (read, written) = self.0.split_at(self.0.len() / 2);
        let either = read
            .iter()
            .zip(written)
            .map(|(read, written)| u64::from((read | written).count_ones()));
        [ones(read), ones(written), either.sum()]
    }

    /// About how many of these were written.
    pub fn written(&self, positions: &Range<u64>) -> u64 {
        let bytes = positions.start as usize / 8..positions.end.div_ceil(8) as usize;
        self.0[self.0.len() / 2..].get(bytes).map_or(0, ones)
    }
}

fn ones(bytes: &[u8]) -> u64 {
    bytes.iter().map(|byte| u64::from(byte.count_ones())).sum()
}

impl Trace<'_> {
    /// How often the work-item has executed a block, also after its trace was full.
    pub fn executions(&self, block: usize) -> u64 {
        u64::from_le_bytes(self.totals[block])
    }

    pub fn step(&self, index: usize) -> Option<Step> {
        let word = u64::from_le_bytes(*self.words.get(index)?);
        Some((
            (word >> 40) as usize,
            Some(word & NOWHERE).filter(|&its| its != NOWHERE),
        ))
    }
}
