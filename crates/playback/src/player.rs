//! What a trace shows of each record.

use record::time::HostTime;
use record::{Record, Selection, Unreturned};

use crate::calls::Calls;
use crate::commands::Commands;
use crate::memory::Memory;
use crate::out::Out;
use crate::plots::Plots;
use crate::rows::Rows;
use crate::run::Clock;
use crate::stage::Stage;

/// One process's part of a trace.
pub struct Player<'a> {
    out: Out<'a>,
    calls: Calls,
    commands: Commands,
    memory: Memory,
    plots: Plots,
    /// The thread, the function, the beginning and the stack of each call that has not returned.
    unreturned: Vec<(u32, String, HostTime, u32)>,
    lost: u64,
    pid: u32,
}

impl<'a> Player<'a> {
    pub(crate) fn new(stage: &'a mut Stage, clock: Clock, pid: u32) -> Self {
        Self {
            out: Out {
                stage,
                rows: Rows::default(),
                clock,
            },
            calls: Calls::default(),
            commands: Commands::default(),
            memory: Memory::default(),
            plots: Plots::default(),
            unreturned: Vec::new(),
            lost: 0,
            pid,
        }
    }

    /// It needs every record. One that is not wanted lies outside the part of the run that was asked for.
    pub fn consume(&mut self, stream: usize, record: &Record<'_>, is_wanted: bool) {
        let Self {
            out,
            calls,
            commands,
            memory,
            ..
        } = self;
        if !out.stage.items.is_open() {
            return;
        }
        let is_shown = is_wanted && out.clock.shows(record);
        self.plots.consume(out, record, is_shown);
        match *record {
            Record::Thread(id, name) => {
                // So Tracy's client calls it in the live view.
                let name = if id == self.pid { "Main thread" } else { name };
                if calls.name_thread(out, stream, id, name) {
                    commands.end_thread(out, stream);
                }
            }
            Record::Made(object) => memory.add(stream, object, true),
            Record::Released(object) => memory.add(stream, object, false),
            Record::Call(call) => {
                memory.end_call(out, stream, call, |out| calls.thread_id(out, stream));
                if is_shown {
                    calls.add_call(out, stream, call);
                }
                if let Some(command) = call
                    .command
                    .filter(|its| is_shown && its.selection != Selection::LeftOut)
                {
                    let thread = calls.thread_id(out, stream);
                    commands.submit(out, (stream, thread), call, &command);
                }
            }
            Record::Zone(zone) => {
                commands.end_zone(out, stream, zone, is_shown);
                if is_shown {
                    calls.add_zone(out, stream, zone);
                }
            }
            _ if !is_shown => {}
            Record::Timed(command) => commands.end(out, command),
            Record::TimedAgain(command) => commands.end_again(out, command),
            Record::ProgramText(program) => out
                .stage
                .items
                .names()
                .add_program(program.id, program.source),
            Record::Kernel(kernel) => out.stage.add_code(kernel),
            Record::RawStack(stack) => out.rows.add_stack(&stack.with_addresses()),
            Record::Stack(stack) => out.rows.add_stack(stack),
            Record::Unreturned(call) => {
                let known = |began| (call.thread, call.function.into(), began, call.stack);
                self.unreturned.extend(call.began.map(known));
            }
            Record::Lost(records) => self.lost = self.lost.saturating_add(records),
            _ => {}
        }
    }

    /// Sends the rest. The recording has `ended` at that time.
    pub fn finish(mut self, ended: HostTime) {
        let out = &mut self.out;
        for &(thread, ref function, began, stack) in &self.unreturned {
            let call = Unreturned {
                thread,
                function,
                began: Some(began),
                stack,
            };
            self.calls.add_unreturned(out, &call, [began, ended]);
        }
        self.calls.finish(out);
        self.plots.settle(out, true);
        let untimed = self.commands.finish(out).into_iter();
        let untimed = untimed.map(|(cause, count)| {
            format!("commands with no times, which have zero length: {count} ({cause})")
        });
        let lost =
            (self.lost > 0).then(|| format!("records that the recording has lost: {}", self.lost));
        let Out { stage, rows, .. } = self.out;
        for text in untimed.chain(lost) {
            stage.inform(&stage.labelled(&text));
        }
        rows.finish(stage);
    }
}
