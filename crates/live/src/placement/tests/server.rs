//! One row as Tracy's server builds it. It panics where the server's rules are broken.

use std::collections::VecDeque;

use crate::locations::Location;
use crate::placement::Timeline;
use record::time::HostTime;

#[derive(Clone, Copy, Debug)]
pub struct Zone {
    pub name: &'static str,
    pub depth: usize,
    pub start: i64,
    pub end: i64,
}

#[derive(Debug, Default)]
pub struct ServerRow {
    pub holds_places: bool,
    /// The Begins, by name, and the Ends that wait for their times.
    pub places: VecDeque<Option<&'static str>>,
    pub zones: Vec<Zone>,
    pub without_event: Vec<&'static str>,
    /// How often an anchor is forced, and the room that it takes.
    pub anchors: Option<(i64, i64)>,
    anchored: i64,
    open: Vec<usize>,
    last: i64,
}

impl ServerRow {
    pub fn is_complete(&self) -> bool {
        self.places.is_empty() && self.open.is_empty()
    }

    /// Times that never go back make siblings ascend, disjoint, and inside their parents.
    fn answer(&mut self, place: Option<&'static str>, at: HostTime) {
        assert!(at.0 >= self.last, "{at:?} follows {}", self.last);
        self.last = at.0;
        if self.holds_places {
            assert_eq!(self.places.pop_front(), Some(place));
        }
    }

    /// As in `outer 10-50 [inner 10-20 marker]`, in microseconds after `origin`.
    pub fn text(&self, origin: i64) -> String {
        let (mut text, mut depth) = (String::new(), 0);
        for zone in &self.zones {
            text += &"]".repeat(depth - zone.depth.min(depth));
            text += if zone.depth > depth { " [" } else { " " };
            text += zone.name;
            let (start, end) = ((zone.start - origin) / 1000, (zone.end - origin) / 1000);
            if zone.end == i64::MAX {
                text += &format!(" {start}-");
            } else if zone.end > zone.start {
                text += &format!(" {start}-{end}");
            }
            depth = zone.depth;
        }
        (text + &"]".repeat(depth)).trim_start().to_owned()
    }
}

impl Timeline for ServerRow {
    fn holds_places(&self) -> bool {
        self.holds_places
    }

    fn begin(&mut self, location: &'static Location, at: HostTime) {
        self.answer(Some(location.name()), at);
        self.zones.push(Zone {
            name: location.name(),
            depth: self.open.len(),
            start: at.0,
            end: i64::MAX,
        });
        self.open.push(self.zones.len() - 1);
    }

    fn end(&mut self, at: HostTime, is_marker: bool) {
        self.answer(None, at);
        let zone = &mut self.zones[self.open.pop().expect("an End follows a Begin")];
        zone.end = at.0;
        assert_eq!(is_marker, zone.start == zone.end, "{zone:?}");
    }

    fn reanchor(&mut self, _: HostTime, next: HostTime) -> i64 {
        let due = self
            .anchors
            .filter(|&(life, _)| next.0 - self.anchored >= life);
        due.map_or(0, |(_, room)| {
            self.anchored = next.0;
            room
        })
    }

    fn zone_has_no_event(&mut self, location: &'static Location) {
        self.without_event.push(location.name());
    }
}
