//! Commands as device zones. A queue has a track for each thread that submits to it.

mod zones;

use std::collections::BTreeMap;

use record::time::MILLISECOND;
use record::viewer::thread_row;
use record::{Call, Command, CommandName, Fault, Queue, Timed, Zone};
use rustc_hash::FxHashMap;

use crate::out::Out;
use crate::rows::{Body, Span, Submission, TrackId};
use crate::wire::Location;
use zones::{OpenZones, Times, Zones};

/// As in the live view, a row absorbs a correction of the clock of up to this much.
const MAX_CORRECTION: i64 = 2 * MILLISECOND;
/// Ids of names grow without bound.
const CACHED_NAMES: usize = 1 << 16;

#[derive(Default)]
pub struct Commands {
    tracks: Vec<Track>,
    /// By number: its name, and the indices of its tracks by stream. A thread that has ended passes its stream on.
    queues: FxHashMap<u32, (String, FxHashMap<usize, usize>)>,
    /// By stream, the indices of the tracks that have open zones.
    inside_zones: FxHashMap<usize, Vec<usize>>,
    zones: Zones,
    /// These two are by id. A command may have ended before its call returned, so either record can come first.
    submitted: FxHashMap<u64, Submitted>,
    ended: FxHashMap<u64, Ended>,
    locations: FxHashMap<u32, Location>,
    /// How many have no times, by cause.
    untimed: BTreeMap<&'static str, u64>,
}

struct Track {
    id: TrackId,
    open: OpenZones,
    /// The recorded start of the command that ends last, and its end.
    last: (i64, i64),
}

struct Submitted {
    track: usize,
    location: Location,
    call: Submission,
}

struct Ended {
    queue: u32,
    location: Location,
    enqueued: i64,
    /// With whether it ran alone, by the device's own clock.
    times: Result<(i64, i64, bool), Fault>,
}

impl Commands {
    pub fn submit(
        &mut self,
        out: &mut Out<'_>,
        (stream, thread): (usize, u32),
        call: &Call<'_>,
        command: &Command<'_>,
    ) {
        self.note(command.queue);
        let index = self.track(out, command.queue.number, Some(stream));
        let Track { id, open, .. } = &mut self.tracks[index];
        if open.is_empty() && call.zones.is_some() {
            let inside = self.inside_zones.entry(stream).or_default();
            inside.extend((!inside.contains(&index)).then_some(index));
        }
        let mut submission = Submission {
            thread,
            called: out.clock.at(call.began),
            returned: out.clock.at(call.returned),
            ..Submission::default()
        };
        submission.parent = self.zones.enter(out, (*id, open), call.zones, submission);
        let submitted = Submitted {
            track: index,
            location: self.locate(out, command.name),
            call: submission,
        };
        if let Some(ended) = self.ended.remove(&command.id) {
            self.show(out, submitted, ended.times);
        } else if let Some(twin) = self.submitted.insert(command.id, submitted) {
            self.show(out, twin, Err(Fault::Unfinished));
        }
    }

    pub fn end(&mut self, out: &mut Out<'_>, command: &Timed<'_>) {
        let times = times_of(out, command);
        if let Some(submitted) = self.submitted.remove(&command.id) {
            return self.show(out, submitted, times);
        }
        self.note(command.queue);
        let ended = Ended {
            queue: command.queue.number,
            location: self.locate(out, command.name),
            enqueued: out.clock.at(command.enqueued),
            times,
        };
        if let Some(twin) = self.ended.insert(command.id, ended) {
            self.show_without_call(out, twin);
        }
    }

    /// Zones that were given the event of a command from outside them. They get its times, beside it.
    pub fn end_again(&mut self, out: &mut Out<'_>, command: &Timed<'_>) {
        let Ok((start, end, _)) = times_of(out, command) else {
            return;
        };
        self.note(command.queue);
        let index = self.track(out, command.queue.number, None);
        let (call, mut open) = (
            unknown_call(out.clock.at(command.enqueued)),
            OpenZones::default(),
        );
        let zone = self
            .zones
            .enter(out, (self.tracks[index].id, &mut open), command.zones, call);
        self.zones.add_times(
            out,
            zone,
            Some(Times {
                start,
                end,
                is_marker: false,
            }),
        );
        self.zones.close_down_to(out, &mut open, 0);
    }

    /// Of a zone that is not shown only a part may be here, which must not pass for the whole.
    pub fn end_zone(&mut self, out: &mut Out<'_>, stream: usize, zone: &Zone<'_>, is_shown: bool) {
        let times = [zone.began, zone.ended].map(|time| out.clock.at(time));
        self.inside_zones
            .entry(stream)
            .or_default()
            .retain(|&index| {
                let open = &mut self.tracks[index].open;
                self.zones
                    .end(out, open, &zone.nesting.name, times, is_shown);
                !open.is_empty()
            });
    }

    pub fn end_thread(&mut self, out: &mut Out<'_>, stream: usize) {
        for index in self.inside_zones.remove(&stream).into_iter().flatten() {
            self.zones
                .close_down_to(out, &mut self.tracks[index].open, 0);
        }
    }

    /// Returns how many commands have no times, by cause.
    pub fn finish(mut self, out: &mut Out<'_>) -> BTreeMap<&'static str, u64> {
        for (_, ended) in BTreeMap::from_iter(std::mem::take(&mut self.ended)) {
            self.show_without_call(out, ended);
        }
        for (_, submitted) in BTreeMap::from_iter(std::mem::take(&mut self.submitted)) {
            self.show(out, submitted, Err(Fault::Unfinished));
        }
        for track in &mut self.tracks {
            self.zones.close_down_to(out, &mut track.open, 0);
        }
        self.untimed
    }

    fn note(&mut self, queue: &Queue) {
        let new = || (queue.name.clone(), FxHashMap::default());
        self.queues.entry(queue.number).or_insert_with(new);
    }

    /// With no stream, the queue's first.
    fn track(&mut self, out: &mut Out<'_>, queue: u32, stream: Option<usize>) -> usize {
        let (name, tracks) = self.queues.entry(queue).or_default();
        let known = match stream {
            Some(stream) => tracks.get(&stream),
            None => tracks.values().min(),
        };
        known.copied().unwrap_or_else(|| {
            let id = out.rows.add_track(thread_row(name, tracks.len()), None);
            tracks.insert(stream.unwrap_or(0), self.tracks.len());
            self.tracks.push(Track {
                id,
                open: OpenZones::default(),
                last: (0, 0),
            });
            self.tracks.len() - 1
        })
    }

    fn locate(&mut self, out: &mut Out<'_>, name: &CommandName) -> Location {
        if self.locations.len() >= CACHED_NAMES {
            self.locations.clear();
        }
        *self
            .locations
            .entry(name.id)
            .or_insert_with(|| out.stage.locate_command(name))
    }

    /// The record of its call was lost.
    fn show_without_call(&mut self, out: &mut Out<'_>, ended: Ended) {
        let submitted = Submitted {
            track: self.track(out, ended.queue, None),
            location: ended.location,
            call: unknown_call(ended.enqueued),
        };
        self.show(out, submitted, ended.times);
    }

    fn show(
        &mut self,
        out: &mut Out<'_>,
        command: Submitted,
        times: Result<(i64, i64, bool), Fault>,
    ) {
        let track = &mut self.tracks[command.track];
        let (start, end) = match times {
            Ok((start, end, is_alone)) => track.place(start, end, is_alone),
            Err(fault) => {
                *self.untimed.entry(fault.cause()).or_default() += 1;
                let marker = command.call.called.max(track.last.1);
                (marker, marker)
            }
        };
        let span = Span {
            track: track.id,
            start,
            end,
            location: command.location,
            depth: u16::MAX,
            body: Body::Device(command.call),
        };
        out.add(span);
        let times = Times {
            start,
            end,
            is_marker: times.is_err(),
        };
        self.zones.add_times(out, command.call.parent, Some(times));
    }
}

impl Track {
    /// A command that overlaps the last one only on the host's clock moves behind it, and keeps its length.
    fn place(&mut self, start: i64, end: i64, is_alone: bool) -> (i64, i64) {
        let (last_start, last_end) = self.last;
        let shift = match last_end - start {
            overlap @ 1..=MAX_CORRECTION if is_alone && end > last_start => overlap,
            _ => 0,
        };
        if end + shift >= last_end {
            self.last = (start, end + shift);
        }
        (start + shift, end + shift)
    }
}

fn times_of(out: &Out<'_>, command: &Timed<'_>) -> Result<(i64, i64, bool), Fault> {
    let timing = command.timing?;
    let [start, end] = [timing.span.start, timing.span.end].map(|time| out.clock.at(time));
    Ok((start, end, timing.overlap_ns == 0))
}

fn unknown_call(time: i64) -> Submission {
    Submission {
        called: time,
        returned: time,
        ..Submission::default()
    }
}
