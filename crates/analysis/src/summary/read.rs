//! Reading a stored summary, with errors that tell the cause.

use record::text::escape;
use serde::Deserialize;

use super::{Summary, VERSION};

const EMPTY: &str =
    "the file is empty: its process is still running, or ended before it could write";

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Summary {
    /// Reads the stored form. Unknown fields are ignored. The error is the cause, for a message.
    pub fn from_json(json: &str) -> Result<Self, String> {
        match json.trim_start().bytes().next() {
            None => return Err(EMPTY.into()),
            Some(b'{') => {}
            Some(_) => return Err("not a summary: it is not a JSON object".into()),
        }
        // The version comes first, since a newer one may give the other fields another shape.
        match parse::<Versioned>(json)?.version {
            VERSION => parse(json),
            0 => Err("not a summary: there is no version 0".into()),
            newer => Err(format!(
                "the summary is of version {newer}, newer than version {VERSION} that this tracy-opencl reads"
            )),
        }
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    // Without the trim, a newline that an editor added to a cut string would read as bad syntax.
    serde_json::from_str(json.trim_end()).map_err(|error| match error.is_eof() {
        true => "the file is cut short".into(),
        false => format!("not a summary: {}", escape(&error.to_string())),
    })
}
