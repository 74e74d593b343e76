//! Splits a frame into items and undoes the delta coding of their times.

use anyhow::{Context, Result};

use super::{COMPACT_PROTOCOL, Kind, field, kinds};

/// The short forms of a zone's time each start where the shorter one ends.
const BIAS_32: i64 = 1 << 16;
const BIAS_64: i64 = BIAS_32 + (1 << 32);
const LONG_STRING_BIAS: usize = 1 << 8;

pub struct Item<'a> {
    pub kind: Kind,
    /// The fixed part, without the byte that gives the kind.
    pub body: &'a [u8],
    /// The string or blob that follows some kinds.
    pub payload: &'a [u8],
    /// The absolute value of a delta-coded time; 0 for kinds without one.
    pub time: i64,
}

impl Item<'_> {
    pub fn u16(&self, offset: usize) -> u16 {
        u16::from_le_bytes(field(self.body, offset))
    }

    pub fn u32(&self, offset: usize) -> u32 {
        u32::from_le_bytes(field(self.body, offset))
    }

    pub fn u64(&self, offset: usize) -> u64 {
        u64::from_le_bytes(field(self.body, offset))
    }

    pub fn i64(&self, offset: usize) -> i64 {
        i64::from_le_bytes(field(self.body, offset))
    }

    /// Blue, green and red bytes as 0xRRGGBB.
    pub fn color(&self, offset: usize) -> u32 {
        let [blue, green, red] = field(self.body, offset);
        u32::from_le_bytes([blue, green, red, 0])
    }

    /// The address that ends a Begin or a literal message.
    pub fn last_u64(&self) -> u64 {
        self.u64(self.body.len() - 8)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.payload).into()
    }
}

pub struct Items {
    kinds: Vec<(Kind, usize)>,
    compact: bool,
    thread_time: i64,
    serial_time: i64,
    gpu_time: i64,
}

fn take<'a>(frame: &mut &'a [u8], size: usize) -> Result<&'a [u8]> {
    frame
        .split_off(..size)
        .context("an item runs past the end of its frame")
}

impl Items {
    pub fn new(protocol: u32) -> Self {
        Self {
            kinds: kinds::table(protocol),
            compact: protocol >= COMPACT_PROTOCOL,
            thread_time: 0,
            serial_time: 0,
            gpu_time: 0,
        }
    }

    /// Takes one item off the front of `frame`.
    pub fn take<'a>(&mut self, frame: &mut &'a [u8]) -> Result<Item<'a>> {
        let index = take(frame, 1)?[0];
        let known = self.kinds.get(usize::from(index));
        let &(kind, size) = known.with_context(|| format!("unknown item kind {index}"))?;
        let body = take(frame, size)?;
        let payload = self.take_payload(kind, frame)?;
        let mut item = Item {
            kind,
            body,
            payload,
            time: 0,
        };
        item.time = self.absolute_time(&item);
        Ok(item)
    }

    fn take_payload<'a>(&self, kind: Kind, frame: &mut &'a [u8]) -> Result<&'a [u8]> {
        use Kind::*;
        let (width, bias) = match kind {
            SingleStringData8 | SecondStringData8 => (1, 0),
            SingleStringData | SecondStringData if self.compact => (2, LONG_STRING_BIAS),
            SingleStringData | SecondStringData => (2, 0),
            FrameImageData | SymbolCode | SourceCode => (4, 0),
            _ if kind >= StringData => (2, 0),
            _ => return Ok(&[]),
        };
        let mut length = [0; 4];
        length[..width].copy_from_slice(take(frame, width)?);
        take(frame, u32::from_le_bytes(length) as usize + bias)
    }

    fn absolute_time(&mut self, item: &Item) -> i64 {
        use Kind::*;
        let (clock, delta) = match item.kind {
            ThreadContext => {
                self.thread_time = 0;
                return 0;
            }
            ZoneBegin16 | ZoneBeginCallstack16 | ZoneEnd16 => {
                (&mut self.thread_time, item.u16(0).into())
            }
            ZoneBegin32 | ZoneBeginCallstack32 | ZoneEnd32 => {
                (&mut self.thread_time, i64::from(item.u32(0)) + BIAS_32)
            }
            ZoneBegin | ZoneBeginCallstack | ZoneEnd if self.compact && item.i64(0) >= 0 => {
                (&mut self.thread_time, item.i64(0).wrapping_add(BIAS_64))
            }
            ZoneBegin
            | ZoneBeginCallstack
            | ZoneEnd
            | ZoneBeginAllocSrcLoc
            | ZoneBeginAllocSrcLocCallstack
            | GpuZoneBegin
            | GpuZoneBeginCallstack
            | GpuZoneBeginAllocSrcLoc
            | GpuZoneBeginAllocSrcLocCallstack
            | GpuZoneEnd
            | FiberEnter
            | FiberLeave
            | SectionEnter
            | SectionLeave => (&mut self.thread_time, item.i64(0)),
            PlotDataInt | PlotDataFloat | PlotDataDouble => (&mut self.thread_time, item.i64(8)),
            LockWait | LockObtain | LockSharedWait | LockSharedObtain => {
                (&mut self.serial_time, item.i64(8))
            }
            LockRelease | LockSharedRelease => (&mut self.serial_time, item.i64(4)),
            kind if (MemAlloc..=MemDiscardCallstack).contains(&kind)
                || (GpuZoneBeginSerial..=GpuZoneEndSerial).contains(&kind) =>
            {
                (&mut self.serial_time, item.i64(0))
            }
            GpuTime => (&mut self.gpu_time, item.i64(0)),
            _ => return 0,
        };
        *clock = clock.wrapping_add(delta);
        *clock
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(mut frame: &[u8]) -> String {
        Items::new(83).take(&mut frame).err().unwrap().to_string()
    }

    #[test]
    fn an_unknown_kind_is_an_error() {
        assert_eq!(error_of(&[250]), "unknown item kind 250");
    }

    #[test]
    fn a_cut_item_is_an_error() {
        assert!(error_of(&[Kind::GpuTime as u8, 0, 0]).contains("past the end"));
    }
}
