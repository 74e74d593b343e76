//! Gives the outputs time to finish before Windows ends our threads.
//!
//! That happens before any DLL's exit handler runs. So the one function is diverted that every orderly end goes
//! through: `exit`, `ExitProcess`, and the default answer to Ctrl-C.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{
    AtomicBool,
    Ordering::{Relaxed, SeqCst},
};
use std::time::Duration;

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;

use super::process::HAS_ENDED;
use super::system_functions::divert_system_function;
use crate::background::is_our_thread;
pub use crate::call_depth::{enter_call, is_inside_call, leave_call};
use crate::wakeup::Wakeup;

/// A stopped thread may hold a lock that finishing needs.
const TIME_TO_FINISH: Duration = Duration::from_secs(10);

/// That of the thread which finishes the outputs.
pub static ARRIVED: Wakeup = Wakeup::new();
/// Set by [`on_unload`](crate::on_unload).
pub static HANDLER: OnceLock<extern "C" fn()> = OnceLock::new();
static ORIGINAL: OnceLock<usize> = OnceLock::new();
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_FINISHING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `$handler` as the process exits, after the program's `atexit` handlers, once [`catch`] has been called.
#[macro_export]
macro_rules! on_unload {
    ($handler:path) => {
        const _: () = {
            extern "C" fn note_handler() {
                $crate::termination::HANDLER.get_or_init(|| $handler);
            }
            $crate::on_load!(note_handler);
        };
    };
}

pub fn prepare() {}

pub fn catch() {
    // SAFETY: the stand-in has that function's type.
    let diverted = unsafe {
        divert_system_function(
            "ntdll.dll",
            "RtlExitUserProcess",
            exit as *const (),
            &ORIGINAL,
        )
    };
    if let Err(cause) = diverted {
        crate::say!(
            "the last commands will lack their times, since the layer cannot wait for them at exit: {cause}"
        );
    }
}

/// Whether Ctrl-C is ending the process.
#[inline]
pub fn has_come() -> bool {
    IS_INTERRUPTED.load(SeqCst)
}

/// The program would be dead by now, so it must do nothing more.
#[inline]
pub(crate) fn stop_outside_calls(depth: u32) {
    if IS_EXITING.load(Relaxed) && depth == 0 && !IS_FINISHING.get() && !is_our_thread() {
        std::thread::sleep(TIME_TO_FINISH);
    }
}

/// The thread that has had Ctrl-C goes on to end the process.
pub fn die_if_signalled() {}

extern "system" fn exit(status: i32) {
    let is_ctrl_c = status == STATUS_CONTROL_C_EXIT;
    if !IS_EXITING.swap(true, SeqCst) {
        IS_FINISHING.set(true);
        IS_INTERRUPTED.store(is_ctrl_c, SeqCst);
        HANDLER
            .get()
            .filter(|_| !crate::locks::is_busy())
            .inspect(|handler| handler());
    } else if !is_ctrl_c && !IS_FINISHING.get() {
        // The first status is the one that would have counted. Another Ctrl-C ends the process at once.
        std::thread::sleep(TIME_TO_FINISH);
    }
    HAS_ENDED.store(true, SeqCst);
    // SAFETY: that is the function's type.
    ORIGINAL.get().inspect(|&&original| unsafe {
        std::mem::transmute::<usize, extern "system" fn(i32)>(original)(status)
    });
}
