//! A line of text for each call.

#![forbid(unsafe_code)]

mod arguments;
mod info_names;

use std::io::{self, Write};

use record::text::{StatusName, escape};
use record::time::{HostTime, Window};
use record::{ArgumentKind, Call, Parameter, Record};

use arguments::Shown;

/// Words the records of one stream.
#[derive(Clone, Debug)]
pub struct Lines {
    /// What its times and its window count from.
    began: HostTime,
    window: Window,
    thread: u32,
    note: String,
}

impl Lines {
    pub fn new(began: HostTime, window: Window) -> Self {
        Self {
            began,
            window,
            thread: 0,
            note: String::new(),
        }
    }

    /// Appends the record's line, if it has one.
    pub fn add(&mut self, record: &Record<'_>, out: &mut Vec<u8>) {
        let is_shown = |began: HostTime| self.window.contains(began.since(self.began));
        // Writing to a vector cannot fail.
        let _ = match *record {
            Record::Thread(id, _) => return self.thread = id,
            Record::Call(call) if is_shown(call.began) => self.add_call(call, out),
            Record::Zone(zone) if is_shown(zone.began) => (self.begin(zone.began, zone.ended, out))
                .and_then(|()| writeln!(out, "zone {:?}", zone.nesting.name)),
            _ => return,
        };
    }

    fn begin(&self, began: HostTime, ended: HostTime, out: &mut Vec<u8>) -> io::Result<()> {
        let seconds = began.since(self.began) as f64 / 1e9;
        let microseconds = ended.since(began) as f64 / 1e3;
        let thread = self.thread;
        write!(out, "{seconds:.6} thread {thread} {microseconds:.3} us ")
    }

    fn add_call(&mut self, call: &Call<'_>, out: &mut Vec<u8>) -> io::Result<()> {
        self.begin(call.began, call.returned, out)?;
        write!(out, "{}(", escape(&call.function.name))?;
        let mut separator = "";
        for (Parameter(name, kind), &value) in call.function.parameters.iter().zip(call.arguments) {
            let shown = Shown(*kind, value, call.text);
            write!(out, "{separator}{}={shown}", escape(name))?;
            separator = ", ";
        }
        write!(out, ") = {}", StatusName(call.status))?;
        if let Some(made) = call.made {
            write!(out, " -> {}", Shown(ArgumentKind::Pointer, made, ""))?;
        }
        self.note.clear();
        call.describe(&mut self.note);
        if !self.note.is_empty() {
            write!(out, " [{}]", escape(&self.note))?;
        }
        writeln!(out)
    }
}
