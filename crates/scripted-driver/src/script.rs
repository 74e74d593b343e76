//! What one command is told to do, and to report.

use crate::key_values::{self, Parsed, Value};
use std::cell::Cell;

const STAMP_NAMES: [&str; 4] = ["queued", "submit", "start", "end"];
pub const QUEUED: usize = 0;
pub const SUBMIT: usize = 1;
pub const START: usize = 2;
pub const END: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Script {
    pub duration_ns: Option<u64>,
    pub enqueue_ns: Option<u64>,
    pub delay_ns: u64,
    pub hold: Option<u32>,
    pub failure: Option<i32>,
    pub status_error: Option<i32>,
    pub profiling_error: Option<i32>,
    reversed: bool,
    replacements: [Option<u64>; 4],
    shifts: [i64; 4],
}

thread_local! {
    /// The script that waits for this thread's next command, and its queue's address or 0.
    static NEXT: Cell<Option<(usize, Script)>> = const { Cell::new(None) };
}

impl Script {
    pub fn set_next(queue: usize, text: &str) -> Result<(), String> {
        let mut script = Self::default();
        key_values::for_each(text, |key, value| script.set(key, value))?;
        NEXT.set(Some((queue, script)));
        Ok(())
    }

    pub fn take_next(queue: usize) -> Self {
        match NEXT.get() {
            Some((wanted, script)) if wanted == 0 || wanted == queue => {
                NEXT.set(None);
                script
            }
            _ => Self::default(),
        }
    }

    /// What the command reports for one stamp, given the true four.
    pub fn reported(&self, stamp: usize, truth: [u64; 4]) -> u64 {
        let source = if self.reversed && stamp >= START {
            START + END - stamp
        } else {
            stamp
        };
        self.replacements[stamp]
            .unwrap_or(truth[source])
            .saturating_add_signed(self.shifts[stamp])
    }

    fn set(&mut self, key: &str, value: Value) -> Parsed {
        let stamp = |name| {
            STAMP_NAMES
                .iter()
                .position(|known| *known == name)
                .ok_or("no such key")
        };
        match key {
            "duration" => self.duration_ns = Some(value.length()?),
            "enqueue" => self.enqueue_ns = Some(value.length()?),
            "delay" => self.delay_ns = value.length()?,
            "hold" => self.hold = Some(value.number_in(..)?),
            "fail" => self.failure = Some(value.error_code()?),
            "status_error" => self.status_error = Some(value.error_code()?),
            "profiling_error" => self.profiling_error = Some(value.error_code()?),
            "reversed" => self.reversed = value.switch()?,
            "unset" => self.replacements = [value.switch()?.then_some(0); 4],
            "absurd" => {
                self.replacements[START] = value.switch()?.then_some(u64::MAX - 2_000);
                self.replacements[END] = value.switch()?.then_some(u64::MAX - 1_000);
            }
            "shift" => self.shifts = [value.nanoseconds()?; 4],
            _ => match key.strip_suffix("_shift") {
                Some(name) => self.shifts[stamp(name)?] = value.nanoseconds()?,
                None => self.replacements[stamp(key)?] = Some(value.nanoseconds()?),
            },
        }
        Ok(())
    }
}
