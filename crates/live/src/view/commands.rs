//! Commands as device zones. A queue has a track for each thread that submits to it.

use std::sync::{Arc, Mutex};

use os::locks::{lock, lock_patiently};
use os::threads::{ByThread, Thread};
use record::time::{HostTime, MILLISECOND};
use record::{Call, Timing};
use rustc_hash::FxHashMap;

use crate::client::Connection;
use crate::locations::Location;
use crate::track::{NotReady, Track, Zone};
use crate::tracy::Tracy;

const OVERDUE: i64 = 300 * MILLISECOND;

#[derive(Default)]
pub struct Tracks {
    by_thread: ByThread<Track>,
    /// The track and the number there of each command that this viewer has no times of, by id.
    running: FxHashMap<u64, (usize, u64)>,
    viewer: Option<Connection>,
}

pub type Shared = Arc<Mutex<Option<Tracks>>>;

/// By queue number. A queue's tracks are `None` once they are closed.
#[derive(Default)]
pub struct Queues(Mutex<FxHashMap<u32, Shared>>);

impl Queues {
    /// One that was closed starts again, since the program can get it back from an event.
    pub fn of(&self, queue: u32) -> Shared {
        let new = || Arc::new(Mutex::new(Some(Tracks::default())));
        lock(&self.0).entry(queue).or_insert_with(new).clone()
    }

    pub fn update(&self, tracy: &Tracy) {
        let all: Vec<_> = lock(&self.0).values().cloned().collect();
        for queue in all {
            if let Some(tracks) = &mut *lock(&queue) {
                tracks.follow(tracy);
                for (_, track) in &mut tracks.by_thread.0 {
                    track.place(tracy, os::now() - OVERDUE);
                }
            }
        }
    }

    pub fn remove(&self, tracy: &Tracy, queue: u32) {
        let removed = lock(&self.0).remove(&queue);
        removed.inspect(|tracks| close(tracy, tracks));
    }

    pub fn close(&self, tracy: &Tracy) {
        let all = lock_patiently(&self.0).map(|all| all.clone());
        for (_, tracks) in all.iter().flatten() {
            close(tracy, tracks);
        }
    }
}

fn close(tracy: &Tracy, tracks: &Shared) {
    let tracks = lock_patiently(tracks).and_then(|mut tracks| tracks.take());
    for (_, track) in tracks.into_iter().flat_map(|tracks| tracks.by_thread.0) {
        track.close(tracy);
    }
}

impl Tracks {
    fn follow(&mut self, tracy: &Tracy) {
        let viewer = tracy.client.connection();
        if std::mem::replace(&mut self.viewer, viewer) != viewer {
            self.running = FxHashMap::default();
        }
    }
}

/// A command's zone while its enqueue call runs, or a zone of the program's while it is open.
pub struct DeviceZone {
    queue: Shared,
    track: usize,
    zone: Zone,
}

impl DeviceZone {
    #[inline]
    pub fn begin(
        tracy: &Tracy,
        queue: &Shared,
        name: &str,
        thread: &Thread,
        (location, call_stack, began): (&'static Location, u32, HostTime),
    ) -> Option<Self> {
        loop {
            let mut guard = lock(queue);
            let tracks = guard.as_mut()?;
            tracks.follow(tracy);
            let tracks = &mut tracks.by_thread;
            let track = tracks.position(thread.number).unwrap_or_else(|| {
                let is_short = tracy.is_short_of_rows(tracks.0.len());
                let passes_on = |track: &mut Track| is_short && !track.has_open_zone();
                let new = |ordinal| Track::new(name, ordinal, 0);
                tracks.add(thread.clone(), passes_on, new)
            });
            match tracks.0[track].1.begin(tracy, location, call_stack, began) {
                Err(NotReady::Replaying) => drop(guard),
                zone => {
                    let (queue, zone) = (queue.clone(), zone.ok()?);
                    return Some(Self { queue, track, zone });
                }
            }
            tracy.client.wait_for_replay();
        }
    }

    /// A call that failed leaves a marker.
    pub fn end_call(mut self, tracy: &Tracy, call: &Call<'_>) {
        self.zone.not_before = call.began;
        self.cover(tracy, call.command.map(|command| command.id));
        self.end(tracy);
    }

    /// Gives it the command with that id, or one that will have no times.
    pub fn cover(&self, tracy: &Tracy, command: Option<u64>) {
        if let Some(tracks) = &mut *lock(&self.queue) {
            let (_, track) = &mut tracks.by_thread.0[self.track];
            let number = track.add(tracy, self.zone, command.is_some());
            if let Some((number, command)) = number.zip(command) {
                tracks.running.insert(command, (self.track, number));
            }
        }
    }

    pub fn end(self, tracy: &Tracy) {
        if let Some(tracks) = &mut *lock(&self.queue) {
            tracks.by_thread.0[self.track].1.end(tracy, self.zone);
        }
    }
}

/// Shows commands that are over, given by id.
pub fn show(tracy: &Tracy, queue: &Shared, commands: &[(u64, Option<Timing>)]) {
    if let Some(tracks) = &mut *lock(queue) {
        for (id, timing) in commands {
            if let Some((track, number)) = tracks.running.remove(id) {
                let (_, track) = &mut tracks.by_thread.0[track];
                track.set_times(number, timing.as_ref());
            }
        }
        for (_, track) in &mut tracks.by_thread.0 {
            track.place(tracy, HostTime::default());
        }
    }
    tracy.flush();
}
