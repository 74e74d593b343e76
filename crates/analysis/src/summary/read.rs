//! Reading a stored summary, with errors that tell the cause.

use record::text::escape;
use serde::Deserialize;

use super::{Summary, VERSION};

/// Why a text is not a usable summary.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the file is empty: its process is still running, or ended before it could write")]
    Empty,
    #[error("the file is cut short")]
    CutShort,
    #[error(
        "the summary is of version {0}, newer than version {VERSION} that this tracy-opencl reads"
    )]
    Newer(u64),
    #[error("not a summary: {}", escape(.0))]
    NotASummary(String),
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Summary {
    /// Reads the stored form. Unknown fields are ignored.
    pub fn from_json(json: &str) -> Result<Self, ReadError> {
        match json.trim_start().bytes().next() {
            None => return Err(ReadError::Empty),
            Some(b'{') => {}
            Some(_) => return Err(ReadError::NotASummary("it is not a JSON object".into())),
        }
        // The version comes first, since a newer one may give the other fields another shape.
        match parse::<Versioned>(json)?.version {
            VERSION => parse(json),
            0 => Err(ReadError::NotASummary("there is no version 0".into())),
            newer => Err(ReadError::Newer(newer)),
        }
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, ReadError> {
    // Without the trim, a newline that an editor added to a cut string would read as bad syntax.
    serde_json::from_str(json.trim_end()).map_err(|error| {
        if error.is_eof() {
            ReadError::CutShort
        } else {
            ReadError::NotASummary(error.to_string())
        }
    })
}
