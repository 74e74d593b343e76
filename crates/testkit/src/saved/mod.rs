//! Reads device zones back from a saved `.tracy` file.
//!
//! The file has no index, so everything before them must be stepped over.

mod blocks;
mod fields;

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};

use self::{blocks::Blocks, fields::Fields};
use crate::Total;

/// Each device zone's totals, by name, in a capture that the Tracy 0.15 server saved.
pub fn saved_totals(capture: &Path) -> Result<BTreeMap<String, Total>> {
    let read = || {
        let file = &mut Fields(Blocks::new(BufReader::new(File::open(capture)?))?);
        skip_header(file)?;
        let names = location_names(file)?;
        skip_host_events(file)?;
        let mut by_name = BTreeMap::<_, Total>::new();
        for (location, total) in device_totals(file)? {
            let name = names
                .get(&location)
                .context("a zone has no source location")?;
            by_name.entry(name.clone()).or_default().merge(total);
        }
        anyhow::Ok(by_name)
    };
    read().with_context(|| format!("cannot read {}", capture.display()))
}

/// All that a capture holds, to look for a text in, such as a source file that the client sent.
pub fn saved_text(capture: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    Blocks::new(BufReader::new(File::open(capture)?))?.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn skip_header(file: &mut Fields<impl Read>) -> Result<()> {
    let [.., major, minor, patch] = file.bytes::<8>()?;
    ensure!(
        (major, minor) == (0, 15),
        "its format is {major}.{minor}.{patch}, not 0.15"
    );
    file.skip(66)?; // timer, process and CPU
    file.string()?; // capture name
    file.string()?; // program name
    file.skip(16)?; // dates
    file.string()?; // host
    file.list(|package| {
        package.skip(4)?;
        package.list(|die| {
            die.skip(4)?;
            die.list(|core| core.skip(4).and_then(|()| core.skip_list(4)))
        })
    })?;
    file.skip(28)?; // crash
    file.list(|frames| {
        let [.., continuous] = frames.bytes::<9>()?;
        frames.skip_list(if continuous == 0 { 20 } else { 12 })
    })?;
    file.list(|sections| sections.skip(2).and_then(|()| sections.skip_list(15)))?;
    file.skip_list(5) // section descriptions
}

/// Static locations are numbered from 0 up, allocated ones from -1 down.
fn location_names<R: Read>(file: &mut Fields<R>) -> Result<HashMap<i16, String>> {
    const IS_INDEX: u8 = 1;
    const IS_SET: u8 = 2;
    let strings = file.list(|entry| Ok((entry.u64()?, entry.string()?)))?;
    let by_key: HashMap<_, _> = strings.iter().map(|(key, text)| (*key, text)).collect();
    let keys: HashMap<_, _> = file
        .list(|entry| Ok((entry.u64()?, entry.u64()?)))?
        .into_iter()
        .collect();
    for entry_size in [16, 24, 8, 8] {
        file.skip_list(entry_size)?; // threads' names and numbers
    }
    let string = |file: &mut Fields<R>| {
        let (value, [flags]) = (file.u64()?, file.bytes()?);
        anyhow::Ok(match flags & (IS_SET | IS_INDEX) {
            IS_SET => keys.get(&value).and_then(|key| by_key.get(key).copied()),
            0 | IS_INDEX => None,
            _ => strings.get(value as usize).map(|(_, text)| text),
        })
    };
    let name = |file: &mut Fields<R>| {
        let (name, function) = (string(file)?, string(file)?);
        file.skip(17)?; // file, line and colour
        Ok(name.or(function).map_or("???", String::as_str).to_owned())
    };
    let by_address: HashMap<_, _> = file
        .list(|entry| Ok((entry.u64()?, name(entry)?)))?
        .into_iter()
        .collect();
    let statics = (0..=i16::MAX).zip(file.list(Fields::u64)?);
    let statics = statics.filter_map(|(id, address)| Some((id, by_address.get(&address)?.clone())));
    Ok(statics
        .chain((i16::MIN..0).rev().zip(file.list(name)?))
        .collect())
}

fn skip_host_events(file: &mut Fields<impl Read>) -> Result<()> {
    file.skip_list(10)?; // CPU zone counts
    file.skip_list(10)?; // device zone counts
    file.list(|lock| {
        lock.skip(27)?;
        let threads = lock.u64()?;
        lock.skip(1)?;
        lock.skip(threads.saturating_mul(8))?;
        lock.skip_list(13) // events
    })?;
    file.skip_list(34)?; // messages
    file.skip_list(12)?; // zone texts and colours
    file.skip(16)?; // zone counts
    file.list(|thread| {
        thread.skip(29)?;
        skip_cpu_zones(thread)?;
        thread.skip_list(8)?; // messages
        thread.skip_list(11)?; // context switch samples
        thread.skip_list(11) // samples
    })?;
    Ok(())
}

fn skip_cpu_zones(file: &mut Fields<impl Read>) -> Result<()> {
    for _ in 0..u32::from_le_bytes(file.bytes()?) {
        file.bytes::<14>()?;
        skip_cpu_zones(file)?;
        file.bytes::<8>()?;
    }
    Ok(())
}

fn device_totals(file: &mut Fields<impl Read>) -> Result<BTreeMap<i16, Total>> {
    let mut totals = BTreeMap::new();
    file.skip(16)?; // zone counts
    file.list(|row| {
        row.skip(33)?;
        row.skip_list(11)?; // annotation names
        row.list(|lane| {
            lane.skip(8)?;
            add_device_zones(lane, &mut 0, &mut totals)
        })?;
        row.list(|notes| notes.skip(2).and_then(|()| notes.skip_list(16)))
    })?;
    Ok(totals)
}

/// Each device time is stored as a step from the one before, which `time` holds.
fn add_device_zones(
    file: &mut Fields<impl Read>,
    time: &mut i64,
    totals: &mut BTreeMap<i16, Total>,
) -> Result<()> {
    for _ in 0..file.u64()? {
        file.u64()?; // CPU begin
        *time = time.wrapping_add(file.u64()? as i64);
        let start = *time;
        let location = i16::from_le_bytes(file.bytes()?);
        file.bytes::<5>()?; // call stack and thread
        add_device_zones(file, time, totals)?;
        file.u64()?; // CPU end
        *time = time.wrapping_add(file.u64()? as i64);
        file.bytes::<2>()?; // query id
        if start >= 0 && *time >= 0 {
            totals.entry(location).or_default().add(*time - start);
        }
    }
    Ok(())
}
