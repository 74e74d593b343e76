//! Decides what each zone's place on its row shows. Plain data in, data out.
//!
//! The viewer never sorts a row, so times go out in the order in which zones began and ended, and
//! never go back. A zone that cannot keep to that is *detached*: its place closes as a marker, and
//! it is shown whole on an overlap row once it has finished.

mod backlog;
mod cursor;
mod decision;
mod placer;
#[cfg(test)]
mod tests;

pub use backlog::Backlog;
pub use decision::Urgency;
pub use placer::Placer;

use crate::locations::Location;
use record::time::HostTime;

/// Where the times go.
pub trait Timeline {
    /// Whether zones have a place here before they have times, which a marker must then fill.
    fn holds_places(&self) -> bool;
    fn begin(&mut self, location: &'static Location, at: HostTime);
    fn end(&mut self, at: HostTime, is_marker: bool);
    /// A chance to tie the row to Tracy's clock anew, between times `last` and `next`.
    /// Returns how much room later times must leave after `last`.
    fn reanchor(&mut self, last: HostTime, next: HostTime) -> i64;
    fn zone_has_no_event(&mut self, location: &'static Location);
    /// A parent's children go on without it, since there is no row to hold its place.
    fn parent_has_no_row(&mut self, _location: &'static Location) {}
}
