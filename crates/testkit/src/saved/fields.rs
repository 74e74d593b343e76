//! The numbers, strings and lists that a `.tracy` file is made of.

use std::io::{self, Read};

use anyhow::{Result, ensure};

pub struct Fields<R>(pub R);

impl<R: Read> Fields<R> {
    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    pub fn string(&mut self) -> Result<String> {
        let size = self.u64()?;
        let mut bytes = Vec::new();
        self.0.by_ref().take(size).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    /// Reads a count, and then that many entries.
    pub fn list<T>(&mut self, mut entry: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.u64()?).map(|_| entry(self)).collect()
    }

    pub fn skip(&mut self, size: u64) -> Result<()> {
        let skipped = io::copy(&mut self.0.by_ref().take(size), &mut io::sink())?;
        ensure!(skipped == size, "the file ends early");
        Ok(())
    }

    /// Skips a count, and that many entries of one size.
    pub fn skip_list(&mut self, entry_size: u64) -> Result<()> {
        let count = self.u64()?;
        self.skip(count.saturating_mul(entry_size))
    }
}
