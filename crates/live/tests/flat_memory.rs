//! The view's heap, while a program brings ever new things. Tracy's client has an allocator of its own.

#[path = "../../record/tests/support/mod.rs"]
mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use record::{
    Calling, CommandKind, CommandName, Consumer, Frame, Object, ObjectKind, Program, Record, Stack,
};
use tracy_opencl_live::Cause;
use tracy_opencl_live::view::{ThreadView, View};

static HEAP: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HEAP.fetch_add(layout.size(), Relaxed), Relaxed);
        // SAFETY: the caller's promises hold for this call too.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Each round launches a kernel of a new program from a new stack, on a buffer of a new size. Returns the heap's peak.
fn launch(view: &View, thread: &mut ThreadView, rounds: Range<u32>) -> usize {
    let function = support::function(0, "clEnqueueNDRangeKernel");
    let queue = support::queue(1, "Queue 1", "GPU", None);
    for round in rounds {
        let program = Program {
            access: Vec::new(),
            id: round.into(),
            options: format!("-DN={round}"),
            source: format!("{round:4000}").into(),
            line: 1,
        };
        let name = CommandName {
            program: Some(Arc::new(program)),
            ..support::name(round * 1000, "step", CommandKind::Kernel)
        };
        let frame = Frame {
            function: format!("{round:500}").into(),
            ..Frame::default()
        };
        let stack = Stack {
            id: round + 1,
            frames: vec![frame],
            ..Stack::default()
        };
        let buffer = Object {
            kind: ObjectKind::Memory,
            handle: u64::from(round + 1) * 64,
            bytes: u64::from(round + 1),
        };
        let calling = Calling {
            function: &function,
            depth: 0,
            is_poll: false,
            command: Some((&name, &queue)),
            shows_stack: false,
        };
        thread.consume(&Record::Stack(&stack));
        thread.consume(&Record::Made(buffer));
        thread.consume(&Record::Calling(&calling));
        thread.consume(&Record::Call(&support::call(&function, 0, 1)));
        thread.consume(&Record::Released(buffer));
        if round % 100 == 0 {
            view.update();
        }
    }
    PEAK.load(Relaxed)
}

#[test]
fn new_programs_ids_sizes_and_stacks_take_no_more_memory_and_kernels_keep_their_name() {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let view = View::start(listener, None, os::LeakChecker::find(), None).unwrap();
    let view: &'static View = Box::leak(Box::new(view));
    let mut thread = ThreadView::new(view);
    let early = launch(view, &mut thread, 0..10_000);
    let late = launch(view, &mut thread, 10_000..60_000);
    assert!(early < 20 << 20, "{early}");
    assert!(late < early + (64 << 10), "{early}, then {late}");
    assert_eq!(view.tracy.notices.count(Cause::TooManyNames), 0);
}
