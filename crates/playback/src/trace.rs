//! One viewer's trace of a run.

use std::net::TcpStream;

use record::time::SECOND;
use record::viewer::caveat;

use crate::player::Player;
use crate::run::Run;
use crate::stage::Stage;
use crate::wire::{Items, ViewerError, Welcome};

pub struct Trace<'a> {
    run: &'a Run,
    stage: Stage,
    prefixes: Vec<String>,
}

impl<'a> Trace<'a> {
    /// Greets the viewer that has connected.
    pub fn open(run: &'a Run, socket: TcpStream) -> Result<Self, ViewerError> {
        let first = run
            .processes
            .first()
            .map(|(header, _)| header.process.clone());
        let first = first.unwrap_or_default();
        let program = match run.processes.len() {
            ..=1 => first.title().into(),
            count => format!("{} ({count} processes)", first.title()),
        };
        let hosts = Vec::from_iter(run.hosts()).join(", ");
        let welcome = Welcome {
            program: &program,
            host: &format!("Played back from a recording by tracy-opencl\nHosts: {hosts}\n"),
            pid: first.pid,
            date: run.began_unix_ns / SECOND,
            first_ns: run.clock(Default::default()).first,
        };
        Ok(Self {
            run,
            stage: Stage::new(Items::open(socket, &welcome)?),
            prefixes: run.prefixes(),
        })
    }

    /// Whether the viewer is still there.
    pub fn is_open(&self) -> bool {
        self.stage.items.is_open()
    }

    /// For the process that was added to the run with that index.
    pub fn player(&mut self, index: usize) -> Player<'_> {
        let ((header, place), stage) = (&self.run.processes[index], &mut self.stage);
        (stage.prefix, stage.group) = (self.prefixes[index].clone(), index as u32);
        let placed = place
            .uses_wall_clock
            .then(|| "placed by the wall clock".into());
        for text in [Some(header.process.to_string()), caveat(header), placed]
            .iter()
            .flatten()
        {
            stage.inform(&stage.labelled(text));
        }
        Player::new(stage, self.run.clock(*place), header.process.pid)
    }

    /// Waits until the viewer has everything. Returns what the user must be told of Tracy's limits, as the viewer has been.
    pub fn finish(mut self) -> Result<Vec<String>, ViewerError> {
        let mut notices = self.stage.notices();
        if let zero @ 1.. = self.run.zero() {
            let seconds = zero as f64 / SECOND as f64;
            notices.push(format!(
                "Tracy holds 39 hours, so its times count from {seconds:.6} s into the run"
            ));
        }
        notices.iter().for_each(|text| self.stage.inform(text));
        self.stage.items.finish().map(|()| notices)
    }
}
