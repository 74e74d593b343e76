//! Folds a run of `clGetEventInfo` polls into one zone with a count.
//!
//! Tracy stamps a zone's end when it is told, and only the polling thread can tell it. So a run
//! ends at once when the event that it waited for is over, and otherwise at the thread's next call.

use tracy_opencl::__layer::{HostTime, lock};
use tracy_opencl_outputs::timeline::Slice;

use crate::call::{Call, write_host_slice};
use crate::layer::Layer;
use crate::live::CpuZone;
use crate::objects;
use crate::threads::{State, Thread};

/// One answer to "has this event finished?".
#[derive(Clone, Copy, Debug)]
pub struct Poll {
    pub event: usize,
    pub is_over: bool,
}

#[derive(Debug, Default)]
pub struct Polls {
    run: Option<Run>,
    zone: Option<CpuZone>,
}

#[derive(Debug)]
struct Run {
    count: u64,
    began: HostTime,
    ended: HostTime,
    /// The last event that was found unfinished.
    awaited: Option<usize>,
    is_in_timeline: bool,
}

/// Before a call on a thread that has been polling. A further poll gets the run's zone back.
#[cold]
pub fn interrupt(layer: &Layer, thread: &Thread, is_poll: bool) -> Option<CpuZone> {
    if is_poll {
        return lock(&thread.state).polls.zone.take();
    }
    end_run(layer, thread);
    None
}

/// Must be called on `thread` itself.
pub fn end_run(layer: &Layer, thread: &Thread) {
    close(layer, &mut lock(&thread.state));
    thread.set_has_polls(false);
}

pub fn add(call: &mut Call, state: &mut State, poll: Poll, is_in_timeline: bool) {
    // A lone look at a finished event must not stretch to the next call, which may be far off.
    let is_lone = !call.thread.has_polls();
    let (began, ended) = (call.began, call.returned);
    let run = state.polls.run.get_or_insert(Run {
        count: 0,
        began,
        ended,
        awaited: None,
        is_in_timeline,
    });
    (run.count, run.ended) = (run.count + 1, ended);
    state.polls.zone = call.zone.take();
    call.thread.set_has_polls(true);
    if !poll.is_over {
        run.awaited = Some(poll.event);
    } else if run.awaited == Some(poll.event) {
        close(call.layer, state);
        call.thread.set_has_polls(false);
        call.waited_for = objects::queue_of_event(poll.event);
    } else if is_lone {
        close(call.layer, state);
    }
}

/// A poll has failed. The run so far keeps the zone, and the failure gets one of its own.
#[cold]
pub fn end_before_failure(call: &mut Call, state: &mut State) {
    if state.polls.run.is_some() {
        state.polls.zone = call.zone.take();
        close(call.layer, state);
        let location = call.function.number_and_location().1;
        call.zone = call
            .layer
            .live
            .as_ref()
            .and_then(|live| live.begin_zone(location));
    }
    call.thread.set_has_polls(false);
}

/// Puts an unfinished run in the timeline. Any thread may do this.
pub fn write_run(layer: &Layer, state: &mut State) {
    let Some(run) = state.polls.run.as_mut().filter(|run| run.is_in_timeline) else {
        return;
    };
    run.is_in_timeline = false;
    let detail = describe(run.count);
    let slice = Slice {
        name: "clGetEventInfo",
        start_ns: layer.elapsed(run.began),
        duration_ns: (run.ended - run.began).max(0) as u64,
        detail: Some(&detail),
        ..Slice::default()
    };
    write_host_slice(layer, state, &slice);
}

fn close(layer: &Layer, state: &mut State) {
    write_run(layer, state);
    if let (Some(run), Some(zone)) = (state.polls.run.take(), state.polls.zone.take()) {
        zone.end(&describe(run.count), Some(run.count), false);
    }
}

fn describe(count: u64) -> String {
    if count == 1 {
        "1 poll".into()
    } else {
        format!("{count} polls")
    }
}
