use tracy_opencl_os::{locks::guarded, own_stack, uninterrupted, with_signals_blocked};

fn blocked_signals() -> String {
    let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
    status
        .lines()
        .find(|line| line.starts_with("SigBlk"))
        .unwrap()
        .into()
}

#[test]
fn a_panic_gives_the_thread_its_signals_back() {
    let (before, all) = (blocked_signals(), with_signals_blocked(blocked_signals));
    assert_ne!(before, all);
    guarded::<()>(|| uninterrupted(|| panic!("on purpose")));
    assert_eq!(
        (blocked_signals(), uninterrupted(blocked_signals)),
        (before, all)
    );
}

#[test]
fn a_thread_keeps_its_stack_once_the_program_handles_a_collectors_signal() {
    extern "C" fn stop_the_world(_: i32) {}
    let changes_stack = || {
        let here = || {
            let local = 0;
            (&raw const local).addr()
        };
        here().abs_diff(own_stack::run(here)) > 1 << 14
    };
    let on_new_thread = || std::thread::spawn(changes_stack).join().unwrap();
    assert!(on_new_thread());
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGPWR, stop_the_world as *const () as usize) };
    assert!(!on_new_thread());
}
