//! The compression of a `.tracy` file: blocks that take turns among several zstd streams.

use std::io::{self, BufRead, Cursor, Read};

use anyhow::{Result, ensure};
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

const MAGIC: [u8; 4] = [b't', b'r', 253, b'P'];
const ZSTD: u8 = 1;
const BLOCK: usize = 64 * 1024;

pub struct Blocks<R> {
    file: R,
    streams: Vec<Decoder<'static>>,
    turn: usize,
    block: Cursor<Vec<u8>>,
}

impl<R: BufRead> Blocks<R> {
    pub fn new(mut file: R) -> Result<Self> {
        let mut header = [0; 6];
        file.read_exact(&mut header)?;
        let [magic @ .., compression, streams] = header;
        ensure!(
            magic == MAGIC && compression == ZSTD && streams > 0,
            "not a file from tracy-capture"
        );
        let streams = (0..streams)
            .map(|_| Decoder::new())
            .collect::<Result<_, _>>()?;
        Ok(Self {
            file,
            streams,
            turn: 0,
            block: Cursor::default(),
        })
    }

    fn next_block(&mut self) -> io::Result<()> {
        let mut size = [0; 4];
        self.file.read_exact(&mut size)?;
        let mut packed = Vec::new();
        self.file
            .by_ref()
            .take(u32::from_le_bytes(size).into())
            .read_to_end(&mut packed)?;
        let mut plain = Vec::with_capacity(BLOCK);
        self.streams[self.turn].run(
            &mut InBuffer::around(&packed),
            &mut OutBuffer::around(&mut plain),
        )?;
        self.turn = (self.turn + 1) % self.streams.len();
        self.block = Cursor::new(plain);
        Ok(())
    }
}

impl<R: BufRead> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.fill_buf()?.is_empty() && !self.file.fill_buf()?.is_empty() {
            self.next_block()?;
        }
        self.block.read(buffer)
    }
}
