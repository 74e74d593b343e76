//! Whether a capture is whole. The capture tools do not notice a write that fails.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

const MAGIC: &[u8] = b"tr\xfdP";

/// After its header a capture is blocks, each behind its length, so the last must end with the file.
pub fn is_cut_short(path: &Path) -> io::Result<bool> {
    let (mut file, length) = (BufReader::new(File::open(path)?), path.metadata()?.len());
    let (mut header, mut size) = (Vec::new(), [0; 4]);
    (&mut file).take(6).read_to_end(&mut header)?;
    if !header.starts_with(MAGIC) {
        return Ok(false);
    }
    while file.read_exact(&mut size).is_ok() {
        file.seek_relative(u32::from_le_bytes(size).into())?;
        if file.stream_position()? == length {
            return Ok(false);
        }
    }
    Ok(true)
}
