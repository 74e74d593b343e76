//! The calls and commands that were under way when a recording's kept part began.
//!
//! A long stall is what `--keep-last` is there to keep, so they belong to that part.

use std::collections::HashSet;
use std::fs::File;
use std::io::Seek;

use record::time::HostTime;
use record::{Record, Timed, Timing};
use recording::{ReadError, Recording};

use super::part::Part;

#[derive(Default)]
pub struct UnderWay {
    /// `None` if nothing was dropped, or if that moment is not asked for.
    at: Option<HostTime>,
    /// Those that began before this are not asked for.
    since: HostTime,
    /// By id. A call does not tell when its command ends, so they are looked up beforehand.
    commands: HashSet<u64>,
}

impl UnderWay {
    /// `part` is as the user gave it. The file is left at its beginning.
    pub fn find(mut file: &File, part: &Part<'_>) -> Result<Self, ReadError> {
        let mut recording = Recording::open(file)?;
        // Carried calls have no zones.
        let is_asked =
            |at: &HostTime| part.zone.is_none() && part.window.contains(at.since(part.began));
        let at = recording.origin.kept_from_ns.map(HostTime).filter(is_asked);
        let since = part.began + part.window.after_ns as i64;
        let mut commands = HashSet::new();
        if let Some(at) = at {
            recording.replay(|_, record| {
                let command = match *record {
                    Record::Call(call) => call.command.map(|its| (its.id, call.returned)),
                    Record::Timed(its) => its.timing.ok().map(|timing| (its.id, timing.span.end)),
                    _ => None,
                };
                if let Some((id, ended)) = command
                    && ended > at
                    && record
                        .called()
                        .is_some_and(|called| (since..at).contains(&called))
                {
                    commands.insert(id);
                }
            })?;
        }
        file.rewind()?;
        Ok(Self {
            at,
            since,
            commands,
        })
    }

    pub fn has(&self, record: &Record<'_>) -> bool {
        let Some(at) = self.at else { return false };
        match *record {
            Record::Call(call) => match call.command {
                Some(command) => self.commands.contains(&command.id),
                None => (self.since..at).contains(&call.began) && at < call.returned,
            },
            Record::Timed(command) => self.commands.contains(&command.id),
            _ => false,
        }
    }

    /// Such a command keeps its whole time, but what lies before the kept part does not count as the device's busy time.
    pub fn discounted<'a>(&self, record: &Record<'a>) -> Option<Timed<'a>> {
        let (at, Record::Timed(command)) = (self.at?, *record) else {
            return None;
        };
        let timing = command.timing.ok()?;
        let before_ns = at.since(timing.span.start).min(timing.duration_ns);
        (before_ns > timing.overlap_ns).then_some(Timed {
            timing: Ok(Timing {
                overlap_ns: before_ns,
                ..timing
            }),
            ..*command
        })
    }
}
