//! A line for each call.

mod arguments;
mod info_names;

use std::io::Write;

use record::text::{StatusName, escape};
use record::time::{HostTime, Window};
use record::{ArgumentKind, Call, Consumer, Parameter, Record};

use crate::sink::Sink;
use arguments::Shown;

/// One process's log.
#[derive(Debug)]
pub struct Log {
    pub sink: Sink,
    /// What its times and its window count from.
    pub began: HostTime,
    pub window: Window,
}

/// One thread's part of it.
#[derive(Debug)]
pub struct ThreadLog<'a> {
    log: &'a Log,
    thread: u32,
    text: String,
    line: Vec<u8>,
}

impl<'a> ThreadLog<'a> {
    pub fn new(log: &'a Log) -> Self {
        Self {
            log,
            thread: 0,
            text: String::new(),
            line: Vec::new(),
        }
    }

    fn begin_line(&mut self, elapsed_ns: u64, duration_ns: u64) -> std::io::Result<()> {
        let (seconds, microseconds) = (elapsed_ns as f64 / 1e9, duration_ns as f64 / 1e3);
        write!(
            self.line,
            "{seconds:.6} thread {} {microseconds:.3} us ",
            self.thread
        )
    }

    /// Each line is written at once, so that the log of a crash ends with the last call that returned.
    fn write(&mut self, call: &Call<'_>, elapsed_ns: u64) -> std::io::Result<()> {
        self.begin_line(elapsed_ns, call.duration_ns())?;
        let line = &mut self.line;
        write!(line, "{}(", escape(&call.function.name))?;
        let mut separator = "";
        for (Parameter(name, kind), &value) in call.function.parameters.iter().zip(call.arguments) {
            write!(
                line,
                "{separator}{}={}",
                escape(name),
                Shown(*kind, value, call.text)
            )?;
            separator = ", ";
        }
        write!(line, ") = {}", StatusName(call.status))?;
        if let Some(made) = call.made {
            write!(line, " -> {}", Shown(ArgumentKind::Pointer, made, ""))?;
        }
        self.text.clear();
        call.describe(&mut self.text);
        if !self.text.is_empty() {
            write!(line, " [{}]", escape(&self.text))?;
        }
        line.push(b'\n');
        self.log.sink.flush(line);
        Ok(())
    }
}

impl Consumer for ThreadLog<'_> {
    fn consume(&mut self, record: &Record<'_>) {
        match *record {
            Record::Thread(id, _) => self.thread = id,
            Record::Call(call) => {
                let elapsed_ns = call.began.since(self.log.began);
                if self.log.sink.is_open() && self.log.window.contains(elapsed_ns) {
                    // Writing to a vector cannot fail.
                    let _ = self.write(call, elapsed_ns);
                }
            }
            Record::Zone(zone) => {
                let elapsed_ns = zone.began.since(self.log.began);
                if self.log.sink.is_open() && self.log.window.contains(elapsed_ns) {
                    let _ = self
                        .begin_line(elapsed_ns, zone.ended.since(zone.began))
                        .and_then(|()| writeln!(self.line, "zone {:?}", zone.nesting.name));
                    self.log.sink.flush(&mut self.line);
                }
            }
            _ => {}
        }
    }
}
