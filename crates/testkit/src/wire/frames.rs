//! The LZ4 frames that carry the items.

use anyhow::{Context, Result, ensure};

use super::field;

const MAX_PLAIN: usize = 256 * 1024;
const MAX_PACKED: usize = MAX_PLAIN + MAX_PLAIN / 255 + 16;
/// How far back into earlier frames a match can point.
const WINDOW: usize = 64 * 1024;
const HEADER: usize = 4;

#[derive(Default)]
pub struct Frames {
    received: Vec<u8>,
    consumed: usize,
    history: Vec<u8>,
    plain: Vec<u8>,
}

pub struct Frame<'a> {
    /// As it was sent, header included.
    pub raw: &'a [u8],
    pub plain: &'a [u8],
}

impl Frames {
    pub fn push(&mut self, bytes: &[u8]) {
        self.received.drain(..std::mem::take(&mut self.consumed));
        self.received.extend_from_slice(bytes);
    }

    /// The next frame, once all of it has been pushed.
    pub fn pop(&mut self) -> Result<Option<Frame<'_>>> {
        let rest = &self.received[self.consumed..];
        if rest.len() < HEADER {
            return Ok(None);
        }
        let size = u32::from_le_bytes(field(rest, 0)) as usize;
        ensure!(
            size <= MAX_PACKED,
            "a frame claims {size} bytes, more than Tracy allows"
        );
        let Some(raw) = rest.get(..HEADER + size) else {
            return Ok(None);
        };
        self.consumed += raw.len();
        self.plain.resize(MAX_PLAIN, 0);
        let size = lz4_flex::block::decompress_into_with_dict(
            &raw[HEADER..],
            &mut self.plain,
            &self.history,
        )
        .context("a frame is not valid LZ4")?;
        let plain = &self.plain[..size];
        self.history.extend_from_slice(plain);
        if self.history.len() > 2 * WINDOW {
            self.history.drain(..self.history.len() - WINDOW);
        }
        Ok(Some(Frame { raw, plain }))
    }
}
