use tracy_opencl_os::{locks::guarded, uninterrupted, with_signals_blocked};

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
