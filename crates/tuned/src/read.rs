//! Reading the file, with errors that tell the cause.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use record::text::{escape, escape_path};
use serde::Deserialize;

use crate::{Entry, Tuned, VERSION, divides};

const MAX_BYTES: u64 = 4 << 20;

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Tuned {
    /// The error names the file and the cause.
    pub fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| error.to_string())
            .and_then(|_| Self::from_bytes(&bytes))
            .map_err(|cause| format!("cannot apply {}: {cause}", escape_path(path)))
    }

    /// Unknown fields are ignored. The error is the cause.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(format!("it is larger than {} MiB", MAX_BYTES >> 20));
        }
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let json = text.trim_end();
        match json.trim_start().bytes().next() {
            None => return Err("the file is empty".into()),
            Some(b'{') => {}
            Some(_) => return Err("not a file of `tune`: it is not a JSON object".into()),
        }
        if is_malformed {
            return Err(format!("not valid {}: save it as UTF-8", encoding.name()));
        }
        // The version comes first, since a newer one may give the other fields another shape.
        let version = parse::<Versioned>(json)?.version;
        if version != VERSION {
            return Err(format!(
                "it is of version {version}, and this tracy-opencl reads version {VERSION}"
            ));
        }
        let tuned: Self = parse(json)?;
        for (number, entry) in (1..).zip(&tuned.kernels) {
            let in_entry = |cause| format!("entry {number} ({}): {cause}", escape(&entry.name));
            check(entry).map_err(in_entry)?;
        }
        Ok(tuned)
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| match error.is_eof() {
        true => "the file is cut short".into(),
        false => format!("not a file of `tune`: {}", escape(&error.to_string())),
    })
}

fn check(entry: &Entry) -> Result<(), &'static str> {
    let is_hash = |text: &str| {
        let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        text.len() == 16 && text.bytes().all(is_digit)
    };
    let (local, from) = (&entry.local, &entry.from);
    if entry.name.is_empty() || entry.device.is_empty() {
        Err("`name` and `device` must not be empty")
    } else if entry.name.contains(char::is_whitespace) {
        Err("`name` must have no spaces")
    } else if !is_hash(&entry.program) || !entry.includes.iter().all(|its| is_hash(its)) {
        Err("`program` and `includes` must be 16 hexadecimal digits in lower case")
    } else if !(1..=3).contains(&local.len()) || local.contains(&0) {
        Err("`local` must be one to three sizes, none of them 0")
    } else if !from.is_empty() && (from.len() != local.len() || from.contains(&0)) {
        Err("`from` must be empty, or as many sizes as `local` and none of them 0")
    } else if !entry.global.as_ref().is_none_or(|its| divides(local, its)) {
        Err("`local` must divide `global`")
    } else {
        Ok(())
    }
}
