//! What other vendors' drivers make of a command's stamps.

use crate::key_values::{Parsed, Value};
use crate::script::{END, QUEUED, START};
use crate::{clock, lock};
use std::sync::Mutex;

/// The stamp after the four that every command has.
pub const COMPLETE: usize = 4;

#[derive(Default)]
struct Habits {
    /// From when, and by how much.
    suspended: (u64, i64),
    queued_offset: i64,
    queued_step: u64,
    late_queued: bool,
    start_at_queued: bool,
    constant_times: Option<u64>,
    stamp_unit: Option<f64>,
    child_kernels: u64,
    untimed_markers: bool,
    early_markers: u64,
    /// When each `clFinish` was over, while batches share their times.
    batches: Option<Vec<u64>>,
}

static HABITS: Mutex<Option<Habits>> = Mutex::new(None);
static HAS_ANY: std::sync::OnceLock<()> = std::sync::OnceLock::new();

pub fn set(key: &str, value: Value) -> Parsed {
    let mut habits = lock(&HABITS);
    let habits = habits.get_or_insert_default();
    HAS_ANY.get_or_init(|| ());
    match key {
        "suspended" => habits.suspended = (clock::host_now(), value.nanoseconds()?),
        "queued_offset" => habits.queued_offset = value.nanoseconds()?,
        "queued_step" => habits.queued_step = value.length()?,
        "late_queued" => habits.late_queued = value.switch()?,
        "start_at_queued" => habits.start_at_queued = value.switch()?,
        "constant_times" => habits.constant_times = Some(value.length()?),
        "stamp_unit" => habits.stamp_unit = Some(value.number_in(1e-3..=1e6)?),
        "child_kernels" => habits.child_kernels = value.length()?,
        "untimed_markers" => habits.untimed_markers = value.switch()?,
        "early_markers" => habits.early_markers = value.length()?,
        "batch_times" => habits.batches = value.switch()?.then(Vec::new),
        _ => return Err("no such setting here"),
    }
    Ok(())
}

#[inline]
pub fn has_any() -> bool {
    HAS_ANY.get().is_some()
}

pub fn has_child_kernels() -> bool {
    lock(&HABITS)
        .as_ref()
        .is_some_and(|habits| habits.child_kernels > 0)
}

pub fn end_batch() {
    if let Some(batches) = lock(&HABITS)
        .as_mut()
        .and_then(|habits| habits.batches.as_mut())
    {
        batches.push(clock::host_now());
    }
}

/// What is reported as stamp `which`, given a finished command's true four. The clock must be the host's.
pub fn reported(which: usize, truth: [u64; 4], is_marker: bool) -> u64 {
    let habits = lock(&HABITS);
    let (mut stamp, is_on_device) = (truth[which.min(END)], which >= START);
    let Some(habits) = &*habits else { return stamp };
    if let Some(base) = habits.constant_times {
        return base + which.min(END) as u64;
    }
    if is_marker && is_on_device && habits.untimed_markers {
        return 0;
    }
    let batch = habits
        .batches
        .iter()
        .flatten()
        .find(|&&ended| ended >= truth[END]);
    match which {
        _ if !is_on_device && habits.late_queued && (truth[END] / 7).is_multiple_of(4) => {
            stamp = truth[END] + 2_000
        }
        _ if !is_on_device => {
            stamp = (stamp - stamp % habits.queued_step.max(1))
                .saturating_add_signed(habits.queued_offset)
        }
        _ if batch.is_some() => {
            stamp = batch.map_or(0, |ended| ended - 500 * u64::from(which == START))
        }
        START if is_marker && habits.early_markers > 0 => {
            stamp = truth[QUEUED] - habits.early_markers
        }
        START if habits.start_at_queued => stamp = truth[QUEUED],
        END if !is_marker => stamp = stamp.saturating_sub(habits.child_kernels).max(truth[START]),
        _ => {}
    }
    if is_on_device && truth[QUEUED] >= habits.suspended.0 {
        stamp = stamp.saturating_add_signed(habits.suspended.1);
    }
    habits
        .stamp_unit
        .map_or(stamp, |unit| (stamp as f64 / unit) as u64)
}
