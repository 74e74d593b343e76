//! An ELF module, read from the program's memory. Its file may be gone, and the kernel's own module has none.

use std::ops::Range;
use std::sync::Arc;

use framehop::ExplicitModuleSectionInfo;
use os::observe::Process;

use crate::memory::bytes;

const MAGIC_OF_64_BITS: &[u8] = b"\x7fELF\x02";
const SEGMENT_HEADER: usize = 56;
const LOAD: u32 = 1;
const NOTE: u32 = 4;
const FRAME_INDEX: u32 = 0x6474_e550;
/// All linkers write it: a distance of four bytes to `.eh_frame`, a count, and pairs of such distances.
const USUAL_INDEX: [u8; 4] = [1, 0x1b, 0x03, 0x3b];
const MAX_TABLE: u64 = 64 << 20;

#[derive(Default)]
pub struct Image {
    /// An address, less this, is the one in the file.
    pub bias: u64,
    pub build_id: Vec<u8>,
    /// `.eh_frame_hdr`, and its address.
    index: (Arc<[u8]>, u64),
}

pub type Tables = ExplicitModuleSectionInfo<Arc<[u8]>>;

fn array<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

/// The kind of each, and its addresses in the file.
fn segments(process: &Process, start: u64) -> Option<Vec<(u32, Range<u64>)>> {
    let header = bytes(process, start, 64).filter(|its| its.starts_with(MAGIC_OF_64_BITS))?;
    let offset = u64::from_ne_bytes(array(&header, 32)?);
    let length = u64::from(u16::from_ne_bytes(array(&header, 56)?)) * SEGMENT_HEADER as u64;
    let headers = bytes(process, start.checked_add(offset)?, length)?;
    let segment = |header: &[u8]| {
        let word = |at| array(header, at).map(u64::from_ne_bytes);
        let addresses = word(16)?..word(16)?.checked_add(word(32)?)?;
        Some((u32::from_ne_bytes(array(header, 0)?), addresses))
    };
    headers.chunks(SEGMENT_HEADER).map(segment).collect()
}

impl Image {
    /// Its header is at `start`. It comes with its unwind tables, if it has any.
    pub fn read(process: &Process, start: u64) -> Option<(Self, Option<Tables>)> {
        let segments = segments(process, start)?;
        let of_kind = |kind| {
            let all = segments.iter().filter(move |its| its.0 == kind);
            all.map(|its| its.1.clone())
        };
        let base = of_kind(LOAD).next()?.start;
        let bias = start.wrapping_sub(base);
        let content = |range: &Range<u64>| {
            let length = (range.end - range.start).min(MAX_TABLE);
            bytes(process, bias.wrapping_add(range.start), length)
        };
        let build_id = |notes| Some(os::unwind::build_id_among(&content(&notes)?)?.to_vec());
        let mut image = Self {
            bias,
            build_id: of_kind(NOTE).find_map(build_id).unwrap_or_default(),
            ..Self::default()
        };
        let tables = of_kind(FRAME_INDEX).next().and_then(|index_at| {
            let index = content(&index_at).filter(|its| its.starts_with(&USUAL_INDEX))?;
            let distance = i32::from_ne_bytes(array(&index, 4)?);
            let first = index_at.start.wrapping_add_signed(4 + i64::from(distance));
            let frames = first..of_kind(LOAD).find(|its| its.contains(&first))?.end;
            image.index = (index.into(), bias.wrapping_add(index_at.start));
            Some(Tables {
                base_svma: base,
                eh_frame_hdr: Some(image.index.0.clone()),
                eh_frame_hdr_svma: Some(index_at),
                eh_frame: Some(content(&frames)?.into()),
                eh_frame_svma: Some(frames),
                ..Tables::default()
            })
        });
        Some((image, tables))
    }

    /// Where the function begins that holds `address`. That needs no symbols.
    pub fn function_at(&self, address: u64) -> Option<u64> {
        let (index, origin) = &self.index;
        let entries = index.get(12..)?.as_chunks::<8>().0;
        let start = |&[a, b, c, d, ..]: &[u8; 8]| {
            origin.wrapping_add_signed(i32::from_ne_bytes([a, b, c, d]).into())
        };
        let after = entries.partition_point(|entry| start(entry) <= address);
        entries.get(after.checked_sub(1)?).map(start)
    }
}
