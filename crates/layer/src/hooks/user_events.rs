//! Follows which queues a user event holds back, since NVIDIA's driver takes their QUEUED stamps only when it is set.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::pass;
use crate::arguments::Ptr;
use crate::boundary::guarded;
use crate::call::Call;
use crate::objects::{Object, Objects, find};
use crate::queues::Queue;

/// Whether a command with this wait list, or an earlier one of its queue, waits for a user event.
#[inline]
pub fn is_held_back(objects: &Objects, queue: &Arc<Queue>, waits: &[Ptr]) -> bool {
    for &event in waits {
        find!(objects, event, Object::UserEvent(Some(held)) => {
            if !held.iter().any(|its| Arc::ptr_eq(its, queue)) {
                held.push(queue.clone());
                queue.gates.fetch_add(1, Relaxed);
            }
        });
    }
    queue.gates.load(Relaxed) > 0
}

pub fn set(call: &mut Call, event: Ptr, driver: impl FnOnce() -> i32) -> i32 {
    // The commands may be over, and be collected, before the driver returns.
    guarded(|| {
        let held = find!(call.layer.objects, event, Object::UserEvent(held) => held.take());
        let now = os::now();
        for queue in held.flatten().into_iter().flatten() {
            queue.gates.fetch_sub(1, Relaxed);
            queue.device.timing.note_opening(now);
        }
    });
    pass(call, driver)
}
