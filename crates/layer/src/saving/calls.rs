//! What saving does before and after each of the program's calls.

use std::mem::ManuallyDrop;

use super::Saver;
use super::kernel_calls::{free, note_setup};
use super::launching::Launching;
use super::numbers::array;
use super::program_calls::{note_build, note_program};
use super::watch::Watch;
use crate::boundary::guarded;
use crate::call::Call;

/// A call that saving has seen begin. It needs no destructor, so that a call costs nothing for it while saving is off.
pub struct Watched {
    saver: &'static Saver,
    watch: Watch,
    launching: ManuallyDrop<Option<Box<Launching>>>,
}

impl Saver {
    #[cold]
    pub unsafe fn before(&'static self, call: &Call, watch: Watch, arguments: &[u64]) -> Watched {
        // SAFETY: see the module above.
        let launching = call.as_overhead(|| unsafe {
            self.waiting.before(call, arguments, watch == Watch::Read);
            match (watch, arguments) {
                (Watch::Launch, _) => return Launching::begin(self, call, arguments),
                // A callback may make kernels before the build returns.
                (Watch::Build, &[program, _, _, options, ..]) => {
                    note_build(self, program, options, [0; 3])
                }
                (Watch::Compile, &[program, _, _, options, count, headers, names, ..]) => {
                    note_build(self, program, options, [count, headers, names]);
                }
                (Watch::Free, &[_, pointer]) => free(self, &[pointer as usize]),
                (Watch::FreeLater, &[_, count, pointers, ..]) => free(self, array(pointers, count)),
                (Watch::CommandBuffer, _) => self.skip_command_buffers(),
                _ => {}
            }
            None
        });
        Watched {
            saver: self,
            watch,
            launching: ManuallyDrop::new(launching),
        }
    }
}

impl Watched {
    #[cold]
    pub unsafe fn after(self, call: &Call, arguments: &[u64]) {
        let Self {
            saver,
            watch,
            launching,
        } = self;
        // A callback may have forked, and the child must not touch its parent's queue.
        if os::is_forked() {
            return;
        }
        // SAFETY: see the module above.
        guarded(|| unsafe {
            if let Some(launching) = ManuallyDrop::into_inner(launching) {
                launching.end(saver, call, arguments);
            } else if call.has_succeeded() {
                note_program(saver, call, watch, arguments);
                note_setup(saver, call, watch, arguments);
            }
            saver.waiting.after(call);
            call.note_slow_work();
        });
    }
}
