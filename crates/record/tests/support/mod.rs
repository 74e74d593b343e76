//! Records for the tests of their consumers.

#![allow(dead_code)]

use record::time::{HostTime, Span};
use record::{
    Call, Command, CommandKind, CommandName, Consumer, Device, Function, Magnitude, Queue, Record,
    Selection, Timed, Timing, WorkSize,
};

pub fn function(id: u32, name: &str) -> Function {
    Function::new(id, name, Vec::new())
}

pub fn name(id: u32, text: &str, kind: CommandKind) -> CommandName {
    CommandName {
        id,
        text: text.into(),
        kind,
        ..CommandName::default()
    }
}

pub fn queue(number: u32, name: &str, label: &str, sub_device: Option<u32>) -> Queue {
    Queue {
        number,
        name: name.into(),
        device: Device {
            id: number,
            label: label.into(),
            sub_device,
            ..Device::default()
        },
    }
}

pub fn call(function: &Function, began: i64, duration: i64) -> Call<'_> {
    Call {
        function,
        depth: 0,
        began: HostTime(began),
        returned: HostTime(began + duration),
        status: 0,
        made: None,
        arguments: &[],
        text: "",
        note: "",
        command: None,
        bytes: 0,
        is_building: false,
        poll: None,
        stack: 0,
        detail: record::Detail::None,
        zones: None,
    }
}

pub fn command<'a>(id: u64, name: &'a CommandName, queue: &'a Queue) -> Command<'a> {
    Command {
        id,
        name,
        queue,
        selection: Selection::Timed,
        magnitude: Magnitude::default(),
        is_blocking: false,
        setup: None,
        bytes: 0,
        work: WorkSize::default(),
    }
}

pub fn timed(command: Command<'_>, enqueued: i64, waited: i64, duration: i64) -> Timed<'_> {
    let start = HostTime(enqueued + waited);
    let span = Span {
        start,
        end: start + duration,
        offset: 0,
        end_offset: 0,
    };
    let timing = Ok(Timing {
        duration_ns: duration as u64,
        waited_ns: Some(waited as u64),
        overlap_ns: 0,
        span,
        rate_error: 0.0,
    });
    let Command {
        id,
        name,
        queue,
        selection,
        ..
    } = command;
    Timed {
        weight: 1,
        id,
        name,
        queue,
        selection,
        enqueued: HostTime(enqueued),
        timing,
        magnitude: command.magnitude,
        bytes: command.bytes,
        work: command.work,
        stack: 0,
        zones: None,
    }
}

/// An enqueue call that takes 500 ns, and its command.
pub fn launch(
    consumer: &mut impl Consumer,
    command: Command<'_>,
    began: i64,
    waited: i64,
    duration: i64,
) {
    let task = function(99, "clEnqueueTask");
    consumer.consume(&Record::Call(&Call {
        command: Some(command),
        ..call(&task, began, 500)
    }));
    if command.selection != Selection::LeftOut {
        consumer.consume(&Record::Timed(&timed(command, began, waited, duration)));
    }
}
